// Package markdown shows a model's Markdown. It fetches nothing, and links only to web pages.
package markdown

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

type kind int

const (
	paragraph kind = iota
	heading
	subheading
	code
	rule
	tableHead
	tableRow
)

// These keep room for the words of a deeply nested list and of a wide table.
const (
	maxDepth   = 6
	maxColumns = 8
)

// shape is all of a block but its words.
type shape struct {
	kind    kind
	depth   int
	marker  string // of a list item's first block
	quoted  bool
	columns int
}

// block is a paragraph or its like. Only a table's rows have more than one cell.
type block struct {
	shape
	cells [][]kit.Span
}

var markdownParser = sync.OnceValue(func() parser.Parser { return goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser() })

// reader flattens a document into blocks.
type reader struct {
	language lang.Language
	source   []byte
	blocks   []block
	links    []string
	marker   string // waits for its item's first block
}

func parse(language lang.Language, source string) ([]block, []string) {
	if tangled(source) {
		return []block{{shape{columns: 1}, [][]kit.Span{{{Text: source}}}}}, nil
	}
	r := &reader{language: language, source: []byte(source)}
	r.children(markdownParser().Parse(text.NewReader(r.source)), shape{})
	return r.blocks, r.links
}

// tangled reports a line with more marks than any writer means. The parser's time grows with their square.
func tangled(source string) bool {
	const mostMarks = 1000
	for line := range strings.Lines(source) {
		if strings.Count(line, "](")+strings.Count(line, "*")+strings.Count(line, ">") > mostMarks {
			return true
		}
	}
	return false
}

func (r *reader) add(within shape, kind kind, cells ...[]kit.Span) {
	within.kind, within.marker, within.columns, r.marker = kind, r.marker, len(cells), ""
	r.blocks = append(r.blocks, block{within, cells})
}

func (r *reader) children(parent ast.Node, within shape) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		r.block(node, within)
	}
}

func (r *reader) block(node ast.Node, within shape) {
	switch node := node.(type) {
	case *ast.Heading:
		level := subheading
		if node.Level <= 2 {
			level = heading
		}
		r.add(within, level, r.inlines(nil, node, kit.Span{Bold: true}))
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		r.add(within, code, []kit.Span{{Text: r.lines(node), Code: true}})
	case *ast.HTMLBlock:
		markup := r.lines(node)
		if node.HasClosure() {
			markup = strings.TrimSpace(markup + "\n" + string(node.ClosureLine.Value(r.source)))
		}
		r.add(within, paragraph, []kit.Span{{Text: markup}})
	case *ast.ThematicBreak:
		r.add(within, rule)
	case *ast.Blockquote:
		within.quoted = true
		r.children(node, within)
	case *ast.List:
		r.list(node, within)
	case *gfm.Table:
		r.table(node, within)
	default:
		if spans := r.inlines(nil, node, kit.Span{}); len(spans) > 0 {
			r.add(within, paragraph, spans)
		}
	}
}

func (r *reader) lines(node ast.Node) string {
	return strings.TrimRight(string(node.Lines().Value(r.source)), "\n")
}

func (r *reader) list(list *ast.List, within shape) {
	within.depth = min(within.depth+1, maxDepth)
	for item, number := list.FirstChild(), list.Start; item != nil; item, number = item.NextSibling(), number+1 {
		if r.marker = "•"; list.IsOrdered() {
			r.marker = strconv.Itoa(number) + "."
		}
		if r.children(item, within); r.marker != "" {
			r.add(within, paragraph, nil)
		}
	}
}

func (r *reader) table(table *gfm.Table, within shape) {
	for row, kind := table.FirstChild(), tableHead; row != nil; row, kind = row.NextSibling(), tableRow {
		var cells [][]kit.Span
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			if len(cells) < maxColumns {
				cells = append(cells, nil)
			} else { // the last column takes the rest
				cells[maxColumns-1] = with(cells[maxColumns-1], kit.Span{Colour: look.Muted}, " | ")
			}
			cells[len(cells)-1] = r.inlines(cells[len(cells)-1], cell, kit.Span{Bold: kind == tableHead})
		}
		r.add(within, kind, cells...)
	}
}

func with(spans []kit.Span, style kit.Span, words string) []kit.Span {
	style.Text = words
	return append(spans, style)
}

func (r *reader) inlines(spans []kit.Span, parent ast.Node, style kit.Span) []kit.Span {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		spans = r.inline(spans, node, style)
	}
	return spans
}

func (r *reader) inline(spans []kit.Span, node ast.Node, style kit.Span) []kit.Span {
	switch node := node.(type) {
	case *ast.Text:
		return with(spans, style, r.words(node))
	case *ast.RawHTML:
		markup := string(node.Segments.Value(r.source))
		if strings.EqualFold(strings.Trim(markup, "</ >"), "br") { // the only line break that a table's cell can have
			markup = "\n"
		}
		return with(spans, style, markup)
	case *gfm.TaskCheckBox:
		return with(spans, kit.Span{Code: true}, map[bool]string{true: "[x] ", false: "[ ] "}[node.IsChecked])
	case *ast.AutoLink:
		return r.link(spans, with(nil, style, string(node.Label(r.source))), string(node.URL(r.source)))
	case *ast.Link:
		return r.link(spans, r.inlines(nil, node, style), unescape(node.Destination))
	case *ast.Image:
		name := cmp.Or(plain(r.inlines(nil, node, style)), "…")
		return r.link(spans, with(nil, style, r.language.T("Picture: %s", name)), unescape(node.Destination))
	case *ast.CodeSpan:
		style.Code, style.Colour = true, look.Attention.Text()
	case *ast.Emphasis:
		style.Bold, style.Italic = style.Bold || node.Level > 1, style.Italic || node.Level == 1
	case *gfm.Strikethrough:
		style.Struck = true
	}
	return r.inlines(spans, node, style)
}

// words keeps every line break, as people expect of a chat.
func (r *reader) words(node *ast.Text) string {
	words := string(node.Segment.Value(r.source))
	if !node.IsRaw() {
		words = unescape([]byte(words))
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		words += "\n"
	}
	return words
}

func unescape(source []byte) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(source))))
}

// link makes a label lead to a web page, and names the host where the label is not the address itself.
// Any other kind of address leaves the label as plain words.
func (r *reader) link(spans, label []kit.Span, target string) []kit.Span {
	address, err := url.Parse(target)
	if err != nil || (address.Scheme != "https" && address.Scheme != "http") || address.Host == "" {
		return append(spans, label...)
	}
	if !slices.Contains(r.links, target) {
		r.links = append(r.links, target)
	}
	for _, span := range label {
		if span.Link == "" { // a picture within a link keeps its own
			span.Link, span.Colour = target, look.Brand.Text()
		}
		spans = append(spans, span)
	}
	if words := plain(label); address.User != nil || (words != target && address.Scheme+"://"+words != target) {
		spans = append(spans, kit.Span{Text: " (" + address.Host + ")", Colour: look.Muted})
	}
	return spans
}

func plain(spans []kit.Span) string {
	var words strings.Builder
	for _, span := range spans {
		words.WriteString(span.Text)
	}
	return words.String()
}

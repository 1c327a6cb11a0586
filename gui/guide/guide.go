// Package guide is the Help tab: the teacher's guide from docs/, one card per section.
package guide

import (
	"regexp"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"git.edufeed.org/edufeed/edufeed-agent-connect/docs"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Section is a heading of the guide and what follows it.
type Section struct {
	Title      string
	Topic      engine.Topic // the heading's anchor, if it has one
	Paragraphs []Paragraph
}

// Paragraph is running text, or with a marker an item of a list.
type Paragraph struct{ Marker, Text string }

var anchor = regexp.MustCompile(`<a id="([^"]+)">`)

// Sections reads the guide in a language. The first section is its title and introduction.
func Sections(language lang.Language) []Section {
	source, quotes := []byte(docs.Guide), [2]string{"“", "”"}
	if language == lang.German {
		source, quotes = []byte(docs.GermanGuide), [2]string{"„", "“"}
	}
	var sections []Section
	add := func(marker string, node ast.Node) {
		if words := plain(node, source, quotes); words != "" {
			last := &sections[len(sections)-1]
			last.Paragraphs = append(last.Paragraphs, Paragraph{marker, words})
		}
	}
	for node := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		switch block := node.(type) {
		case *ast.Heading:
			section := Section{Title: plain(block, source, quotes)}
			if match := anchor.FindSubmatch(block.Lines().Value(source)); match != nil {
				section.Topic = engine.Topic(match[1])
			}
			sections = append(sections, section)
		case *ast.List:
			for item, number := block.FirstChild(), 1; item != nil; item, number = item.NextSibling(), number+1 {
				if block.IsOrdered() {
					add(strconv.Itoa(number)+".", item)
				} else {
					add("•", item)
				}
			}
		default:
			add("", block)
		}
	}
	return sections
}

// plain is a node's words. Labels, which the guide prints in bold, get quotation marks; pictures of the window are left out.
func plain(root ast.Node, source []byte, quotes [2]string) string {
	var words strings.Builder
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the walker returns no error
		switch inline := node.(type) {
		case *ast.Image:
			return ast.WalkSkipChildren, nil
		case *ast.Emphasis:
			if entering {
				words.WriteString(quotes[0])
			} else {
				words.WriteString(quotes[1])
			}
		case *ast.Text:
			if entering {
				words.Write(inline.Segment.Value(source))
			} else if inline.SoftLineBreak() {
				words.WriteByte(' ')
			}
		}
		return ast.WalkContinue, nil
	})
	return strings.TrimSpace(words.String())
}

// New builds the tab, scrolled to a topic if one is given.
func New(w *view.Window, topic engine.Topic, showKeys func()) view.Screen {
	sections := Sections(w.Language)
	cards := []fyne.CanvasObject{paragraphs(sections[0])}
	var wanted *kit.Row
	for _, section := range sections[1:] {
		card := w.Row(kit.Column(6, kit.Strong(section.Title), paragraphs(section)))
		if cards = append(cards, card); topic != "" && section.Topic == topic {
			wanted = card
			card.Paint(kit.Surface{Fill: look.Brand.Tint(), Stroke: look.Primary, Radius: look.BoxRadius})
		}
	}
	page := view.NewPage(cards...)
	bar := kit.Line(kit.Gap, kit.Grow(kit.Title(sections[0].Title)), w.Button(w.T("Keyboard shortcuts"), theme.GridIcon(), showKeys))
	return view.Screen{Content: view.Frame(bar, page), Opened: func() {
		if wanted != nil {
			w.Focus(wanted)
			page.ScrollTo(wanted)
		}
	}}
}

func paragraphs(section Section) fyne.CanvasObject {
	column := kit.Column(6)
	for _, paragraph := range section.Paragraphs {
		var object fyne.CanvasObject = kit.Plain(paragraph.Text)
		if paragraph.Marker != "" {
			object = kit.TopLine(0, kit.Fixed(22, 0, kit.Muted(paragraph.Marker)), kit.Grow(object))
		}
		column.Objects = append(column.Objects, object)
	}
	return column
}

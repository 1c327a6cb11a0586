package transcript

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// Format is a kind of export, and the ending of its files.
type Format string

// The formats.
const (
	Markdown Format = "md"
	JSON     Format = "json"
	CSV      Format = "csv"
)

// ParseFormat takes a format's name or file ending, in any letter case.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(strings.Trim(name, " ."))); format {
	case "markdown":
		return Markdown, nil
	case Markdown, JSON, CSV:
		return format, nil
	}
	return "", lang.T("%q is not a format. Use markdown, json or csv.", name)
}

// pageSize messages are read at a time, so that a slow reader never holds the database.
const pageSize = 500

// layout is how a format writes.
type layout struct {
	head, between, foot string
	message             func(*bytes.Buffer, Message)
}

func layoutOf(format Format, title string) layout {
	switch format {
	case JSON:
		return layout{head: "[", between: ",", foot: "]\n", message: writeJSON}
	case CSV:
		// Without the byte order mark, Excel garbles umlauts.
		return layout{head: "\ufefftime,name,author,by_agent,text,attachments,id,reply_to\n", message: writeCSV}
	}
	return layout{head: "# " + literal(title) + "\n", message: writeMarkdown}
}

// Export writes all messages, oldest first. Each write holds whole messages.
func (t Transcript) Export(ctx context.Context, format Format, title string, w io.Writer) error {
	l := layoutOf(format, title)
	out := bytes.NewBufferString(l.head)
	var last history.Message
	for ctx.Err() == nil {
		var page []history.Message
		if err := t.db.Read(func(tx *history.Tx) { page = tx.After(t.group, last, pageSize) }); err != nil {
			return err
		}
		for _, m := range page {
			if last.Seq != 0 {
				out.WriteString(l.between)
			}
			l.message(out, Readable(m, t.nameOf))
			last = m
		}
		done := len(page) < pageSize
		if done {
			out.WriteString(l.foot)
		}
		if _, err := out.WriteTo(w); err != nil || done {
			return err
		}
	}
	return ctx.Err()
}

func writeJSON(out *bytes.Buffer, m Message) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(m) // a Message always encodes, and a buffer takes everything
}

func writeCSV(out *bytes.Buffer, m Message) {
	rows := csv.NewWriter(out)
	_ = rows.WriteAll([][]string{{ // a buffer takes everything
		m.At.Format(time.RFC3339), cell(m.Name), string(m.Author), strconv.FormatBool(m.ByAgent),
		cell(m.Text), cell(strings.Join(m.Attachments, " ")), string(m.ID), string(m.ReplyTo),
	}})
}

// plain has \n for every line end, and no other control character but the tab.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// innerFormula would start a cell in a spreadsheet that splits at semicolons, as a German one does.
var innerFormula = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([;\t\n])([ "]*(?:=|[+@-][^\s;]*[(|]))`) })

// cell puts an apostrophe before what a spreadsheet would run as a formula, or turn into a number or a date.
func cell(text string) string {
	if text = plain(text); strings.ContainsAny(text, ";\t\n") {
		text = innerFormula().ReplaceAllString(text, "$1'$2")
	}
	start := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	formula := strings.IndexAny(start, "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "\t\n") == 0
	if formula || (!strings.ContainsFunc(text, unicode.IsLetter) && strings.ContainsAny(text, "0123456789")) {
		return "'" + text
	}
	return text
}

// writeMarkdown quotes the text, so that no line of it can pass for another message's heading.
func writeMarkdown(out *bytes.Buffer, m Message) {
	out.WriteString("\n**" + literal(Who(m.Name, m.Author)) + "**, " + m.At.Format("2006-01-02 15:04") + "\n\n")
	for line := range strings.SplitSeq(plain(m.WithAttachments()), "\n") {
		out.WriteString("> " + literal(line) + "  \n")
	}
}

// literal escapes one line, so that Markdown shows it as it was typed.
func literal(line string) string {
	var escaped strings.Builder
	indented, leading := true, true // only blanks so far; only blanks and digits
	for _, r := range plain(line) {
		switch blank := r == ' ' || r == '\t'; {
		case r == '\n':
			r = ' '
		case blank && indented:
			r = '\u00a0' // an indented line would be code
		case strings.ContainsRune("\\`*_[]<>#|~&$", r) || (leading && strings.ContainsRune("-+=.):", r)):
			escaped.WriteByte('\\')
		}
		indented = indented && r == '\u00a0'
		leading = indented || (leading && unicode.IsDigit(r))
		escaped.WriteRune(r)
	}
	return escaped.String()
}

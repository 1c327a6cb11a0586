// Package markup fits a model's Markdown to what a group chat shows and a relay accepts.
package markup

import (
	"regexp"
	"strings"
	"sync"
)

// block is a paragraph or a fenced code block, with the blank lines that follow it.
type block struct {
	text  string
	fence string // the opening marker of a code block, such as ```
}

func blocks(text string) []block {
	var all []block
	start, at, fence, open, ended := 0, 0, "", false, false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		marker := fenceOf(trimmed)
		switch {
		case open:
			open = !closes(trimmed, fence)
			ended = !open
		case trimmed == "":
			ended = true
		case marker != "" || ended:
			if at > start {
				all = append(all, block{text[start:at], fence})
			}
			start, fence, open, ended = at, marker, marker != "", false
		}
		at += len(line)
	}
	return append(all, block{text[start:], fence})
}

func fenceOf(line string) string {
	for _, mark := range []string{"`", "~"} {
		rest := strings.TrimLeft(line, mark)
		if marker := line[:len(line)-len(rest)]; len(marker) >= 3 && !strings.Contains(rest, "`") {
			return marker
		}
	}
	return ""
}

func closes(line, fence string) bool {
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}

var (
	inlineCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("``[^\n]+?``|`[^`\n]+`") })
	heading    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^ {0,3}#{1,6}[ \t]+(\S.*?)(?:[ \t]+#+)?[ \t]*$`)
	})
)

func mapParagraphs(text string, change func(string) string) string {
	var out strings.Builder
	for _, b := range blocks(text) {
		if b.fence == "" {
			b.text = change(b.text)
		}
		out.WriteString(b.text)
	}
	return out.String()
}

// OutsideCode applies change to all of the text that is not code.
func OutsideCode(text string, change func(string) string) string {
	return mapParagraphs(text, func(paragraph string) string {
		var out strings.Builder
		at := 0
		for _, span := range inlineCode().FindAllStringIndex(paragraph, -1) {
			out.WriteString(change(paragraph[at:span[0]]) + paragraph[span[0]:span[1]])
			at = span[1]
		}
		return out.String() + change(paragraph[at:])
	})
}

// Tidy turns headings, which the site shows as typed, into bold lines.
func Tidy(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
	return strings.TrimSpace(mapParagraphs(text, func(paragraph string) string {
		return heading().ReplaceAllStringFunc(paragraph, func(line string) string {
			title := heading().FindStringSubmatch(line)[1]
			if !strings.Contains(title, "`") {
				title = strings.ReplaceAll(title, "**", "")
			}
			return "**" + title + "**"
		})
	}))
}

package reply

import (
	"regexp"
	"strings"
	"sync"
)

// longestTag is more than the bytes of any opening or closing tag.
const longestTag = 32

var leadingTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^\s*(?:` + opening + `)`) })

type livePart int

const (
	beforeText livePart = iota
	inReasoning
	inText
)

// Live tells the reasoning at the start of a message from its text, while the message arrives. Buffer.Final has the last word.
type Live struct {
	part livePart
	held string // may be the start of a tag
}

// Add takes the next piece, and gives what can be shown by now.
func (l *Live) Add(piece string) (reasoning, text string) {
	rest := l.held + piece
	l.held = ""
	if l.part == inText {
		return "", rest
	}
	if l.part == beforeText {
		rest = strings.TrimLeft(rest, " \r\n")
		tag := leadingTag().FindString(rest)
		switch {
		case tag != "":
			l.part, rest = inReasoning, rest[len(tag):]
		case unfinishedTag(rest) == 0:
			l.held = rest
			return "", ""
		default:
			l.part = inText
			return "", rest
		}
	}
	if end := nextClosing().FindStringIndex(rest); end != nil {
		l.part = beforeText
		more, text := l.Add(rest[end[1]:])
		return rest[:end[0]] + more, text
	}
	at := unfinishedTag(rest)
	l.held = rest[at:]
	return rest[:at], ""
}

// Rest gives the text that was held back, once the message has ended.
func (l *Live) Rest() string {
	if l.part == inReasoning {
		return ""
	}
	return l.held
}

// unfinishedTag is where a tag may have begun, or else the text's length.
func unfinishedTag(text string) int {
	from := max(0, len(text)-longestTag, strings.LastIndexAny(text, " \n")+1)
	if at := strings.IndexAny(text[from:], "<[◁"); at >= 0 {
		return from + at
	}
	return len(text)
}

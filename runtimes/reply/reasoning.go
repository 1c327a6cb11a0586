package reply

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	tagName = `(?:seed:)?(?:think|thinking|thought|reasoning)`
	opening = `<` + tagName + `>|\[think\]|◁think▷|<\|begin_of_thought\|>|<\|channel>thought|<\|channel\|>analysis`
	closing = `</` + tagName + `>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<channel\|>|<\|channel\|>final<\|message\|>`
	// Only closed code counts, so that a stray backtick in the reasoning cannot hide its end.
	code = "````.*?````|```.*?```|~~~.*?~~~|``[^\n]+?``|`[^`\n]+`"
)

var (
	// nextMark finds code, an opening tag (group 1) or a closing tag (group 2).
	nextMark = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)` + code + `|(` + opening + `)|(` + closing + `)`)
	})
	nextClosing = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + closing) })
)

// withoutReasoning removes the reasoning that many open models write into their answer. Tags inside code stay.
func withoutReasoning(text string) string {
	if !strings.ContainsAny(text, "<[◁") {
		return text
	}
	var kept strings.Builder
	mayClose := true
	for {
		mark := nextMark().FindStringSubmatchIndex(text)
		if mark == nil {
			return kept.String() + text
		}
		before, through, rest := text[:mark[0]], text[:mark[1]], text[mark[1]:]
		opens, closes := mark[2] >= 0, mark[4] >= 0
		var end []int
		if opens && mayClose {
			end = nextClosing().FindStringIndex(rest)
			mayClose = end != nil
		}
		switch {
		case closes:
			// The chat template opened the tag, so all before it was reasoning.
			kept.Reset()
		case end != nil:
			kept.WriteString(before)
			rest = rest[end[1]:]
		case opens && !insideSentence(before, rest):
			return kept.String() + before
		default:
			kept.WriteString(through)
		}
		text = rest
	}
}

// insideSentence tells "the <think> tag" from reasoning that was never closed.
func insideSentence(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, ` "'„“(`))
	next, _ := utf8.DecodeRuneInString(after)
	return unicode.IsLetter(last) && (next == ' ' || unicode.IsPunct(next))
}

package prompt

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// name is a way to type a member's name, in lower case.
type name struct {
	text string
	key  ident.PubKey
}

// namesOf lists each member as "@name", and a name of several words also on its own. A single word
// without the @ stays: a pupil called Max must not turn "Max Planck" into a label.
func namesOf(turn Turn) []name {
	var names []name
	for key, person := range turn.People {
		for _, text := range slices.Compact([]string{strings.Map(lowerInPlace, person.Name), strings.Map(lowerInPlace, person.Alias)}) {
			if text == "" || key == turn.Agent {
				continue
			}
			names = append(names, name{"@" + text, key})
			if first, _, several := strings.Cut(text, " "); several {
				names = append(names, name{text, key}, name{"@" + first, key})
			}
		}
	}
	slices.SortFunc(names, func(a, b name) int { return cmp.Or(len(b.text)-len(a.text), cmp.Compare(a.key, b.key)) })
	return names
}

// lowerInPlace lowers a letter unless that changes its length, so positions in the result fit the original.
func lowerInPlace(r rune) rune {
	if lower := unicode.ToLower(r); utf8.RuneLen(lower) == utf8.RuneLen(r) {
		return lower
	}
	return r
}

func (l *Labels) replaceNames(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\u00a0", " ")
	lower := strings.Map(lowerInPlace, text)
	for _, n := range l.names {
		if !strings.Contains(lower, n.text) {
			continue
		}
		var out strings.Builder
		at := 0
		for piece := range strings.SplitAfterSeq(lower, n.text) {
			end := at + len(piece)
			if start := end - len(n.text); strings.HasSuffix(piece, n.text) && standsAlone(lower, start, end) {
				out.WriteString(text[at:start] + l.of(n.key))
			} else {
				out.WriteString(text[at:end])
			}
			at = end
		}
		text = out.String()
		lower = strings.Map(lowerInPlace, text)
	}
	return text
}

// standsAlone reports whether text[start:end] is whole words, allowing for the s of a possessive.
func standsAlone(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(text[end:], "s"))
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return !inWord(before) && !inWord(after)
}

package prompt

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/markup"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

const (
	attachmentMark = "[attachment, not readable]"
	self           = "You"
)

var (
	// Every NIP-19 form but "note" holds a key.
	reference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:nostr:|@)?(?:n(?:pub|sec)1[a-z0-9]{58}|n(?:profile|event|addr|cryptsec)1[a-z0-9]{20,})|[0-9a-f]{64}`)
	})
	// Relays refuse a key without its "nostr:", and the site would not show it as a name.
	bareKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s(])@?(n(?:pub|profile)1[a-z0-9]{58,})`) })
	label   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i:@person ?|\b(?-i:Person))([0-9]{1,4})\b`) })
)

// Labels stand for people within one turn.
type Labels struct {
	turn  Turn
	keys  []ident.PubKey // @Person1 is the first
	names []name
}

func newLabels(turn Turn) *Labels { return &Labels{turn: turn, names: namesOf(turn)} }

func (l *Labels) of(key ident.PubKey) string {
	if key == l.turn.Agent {
		return "@" + l.turn.AgentName
	}
	if !slices.Contains(l.keys, key) {
		l.keys = append(l.keys, key)
	}
	return "@Person" + strconv.Itoa(slices.Index(l.keys, key)+1)
}

// content is a message's text without names, keys and attachments.
func (l *Labels) content(m history.Message) string {
	text := m.Content
	for address := range strings.FieldsSeq(m.Attachments) {
		if strings.Contains(text, address) {
			text = strings.ReplaceAll(text, address, attachmentMark)
		} else {
			text += " " + attachmentMark
		}
	}
	return strings.TrimSpace(replaceReferences(l.replaceNames(text), l.replaceReference))
}

// replaceReferences runs the slow pattern only on words that are long enough for it.
func replaceReferences(text string, replace func(string) string) string {
	var out strings.Builder
	for word := range strings.SplitAfterSeq(text, " ") {
		if len(word) > 24 {
			word = reference().ReplaceAllStringFunc(word, replace)
		}
		out.WriteString(word)
	}
	return out.String()
}

func (l *Labels) replaceReference(text string) string {
	key, err := ident.ParsePubKey(text)
	if err != nil {
		return "[Nostr reference]"
	}
	// 64 hex digits that are nobody's key may be a hash in a question.
	if _, known := l.turn.People[key]; !known && key != l.turn.Agent && strings.HasSuffix(strings.ToLower(text), string(key)) {
		return text
	}
	return l.of(key)
}

// Mentions lists the people whom a text names with an npub or nprofile.
func Mentions(text string) []ident.PubKey {
	var keys []ident.PubKey
	replaceReferences(text, func(match string) string {
		key, err := ident.ParsePubKey(match)
		if err == nil && !strings.HasSuffix(strings.ToLower(match), string(key)) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
		return match
	})
	return keys
}

// Restore turns the labels in an answer back into mentions.
func (l *Labels) Restore(answer string) string {
	// A small model goes on with the transcript, speaker and all.
	answer = strings.TrimPrefix(strings.TrimSpace(answer), self+":")
	return markup.OutsideCode(answer, func(prose string) string {
		prose = bareKey().ReplaceAllString(prose, "${1}nostr:$2")
		return label().ReplaceAllStringFunc(prose, func(match string) string {
			number, _ := strconv.Atoi(label().FindStringSubmatch(match)[1])
			if number < 1 || number > len(l.keys) {
				return match
			}
			return "nostr:" + l.keys[number-1].Npub()
		})
	})
}

// ShowNames writes each mention as @name, for the owner to read.
func ShowNames(text string, nameOf func(ident.PubKey) string) string {
	return replaceReferences(text, func(match string) string {
		if keys := Mentions(match); len(keys) > 0 {
			return "@" + cmp.Or(nameOf(keys[0]), keys[0].Short())
		}
		return match
	})
}

// LinkNames undoes ShowNames in a text that the owner has edited, for the people whom the original mentions.
func LinkNames(edited, original string, nameOf func(ident.PubKey) string) string {
	show := func(key ident.PubKey) string { return ShowNames(key.Npub(), nameOf) }
	if edited == ShowNames(original, nameOf) {
		return original
	}
	keys := Mentions(original)
	slices.SortStableFunc(keys, func(a, b ident.PubKey) int { return len(show(b)) - len(show(a)) })
	return markup.OutsideCode(edited, func(prose string) string {
		for _, key := range keys {
			// Of two people with one name, neither is guessed.
			if !slices.ContainsFunc(keys, func(other ident.PubKey) bool { return other != key && show(other) == show(key) }) {
				name := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(show(key), "")) + `($|[^\pL\pN])`)
				prose = name.ReplaceAllString(prose, "nostr:"+key.Npub()+"${1}")
			}
		}
		return prose
	})
}

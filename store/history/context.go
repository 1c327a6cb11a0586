package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

const (
	// threadDepth bounds how much of a thread is read for one prompt.
	threadDepth = 200
	searchWords = 24
)

// Share is how much background a prompt gets besides the thread.
type Share struct {
	Total    int
	Matching int // at most this many are chosen by the question's words
	Newest   int // and at most this many by age
}

// Context is what a prompt may hold, each part oldest first.
type Context struct {
	Thread []Message
	Others []Message // of the same group
	Notes  []Note
}

// Context gathers a question's thread and background. Of what came after the question it has only the agent's
// answers in that thread. (A bare "LIMIT ?" would make SQLite plan a statement again at each use.)
func (tx *Tx) Context(q Message, agent ident.PubKey, share Share) Context {
	var rotated time.Time
	tx.scan("SELECT rotated FROM groups WHERE id = ?", args{q.Group}, (*millis)(&rotated))
	thread := tx.messages(`WHERE grp = ? AND thread = ? AND role = 'talk' AND (seq < ? OR author = ?)
		ORDER BY seq DESC LIMIT +?`, q.Group, q.Thread, q.Seq, agent, threadDepth)
	if len(thread) == threadDepth && thread[threadDepth-1].ID != q.Thread {
		thread = append(thread, tx.messages("WHERE grp = ? AND id = ? AND role = 'talk'", q.Group, q.Thread)...)
	}
	var others []Message
	var notes []Note
	if words := anyOf(q.Content, share); words != "" {
		others = tx.messages(`JOIN message_words w ON w.rowid = m.seq WHERE message_words MATCH ? AND m.seq < ? AND m.thread != ? AND m.at > ?
			ORDER BY bm25(message_words, 1, 0) LIMIT +?`, fmt.Sprintf(`grp:"%d" AND %s`, q.Group, words), q.Seq, q.Thread, millis(rotated), share.Matching)
		notes = tx.notes("JOIN note_words w ON w.rowid = n.seq WHERE note_words MATCH ? ORDER BY bm25(note_words, 1, 0) LIMIT +?",
			fmt.Sprintf(`agent:"%s" AND %s`, agent, words), share.Matching)
	}
	others = alternate(others, tx.messages("WHERE grp = ? AND seq < ? AND role = 'talk' AND thread != ? ORDER BY seq DESC LIMIT +?",
		q.Group, q.Seq, q.Thread, share.Newest))
	notes = alternate(notes, tx.notes("WHERE agent = ? ORDER BY at DESC LIMIT +?", agent, share.Newest))

	// Notes get half of the room, and whatever the messages leave.
	forgotten := func(m Message) bool { return !m.At.After(rotated) }
	others = slices.DeleteFunc(others, forgotten)
	notes = notes[:min(len(notes), max(share.Total/2, share.Total-len(others)))]
	others = others[:min(len(others), share.Total-len(notes))]
	slices.SortStableFunc(notes, func(a, b Note) int { return a.At.Compare(b.At) })
	return Context{Thread: oldestFirst(slices.DeleteFunc(thread, forgotten)), Others: oldestFirst(others), Notes: notes}
}

// anyOf is a full-text query for any word of a text, also with another ending. Only letters and digits get into it.
func anyOf(text string, share Share) string {
	if share.Matching == 0 {
		return ""
	}
	var terms []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		length, term := utf8.RuneCountInString(word), `"`+word+`"`
		if length >= 5 {
			term += "*"
		}
		// A mention is "nostr" and a long word, and says nothing about the topic.
		if length >= 3 && length <= 40 && word != "nostr" && len(terms) < searchWords && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	if len(terms) == 0 {
		return ""
	}
	return "content:(" + strings.Join(terms, " OR ") + ")"
}

// alternate takes from both lists in turn, so that cutting the result keeps the best of each.
func alternate[T comparable](a, b []T) []T {
	if len(a) == 0 {
		return b
	}
	var both []T
	for i := range max(len(a), len(b)) {
		for _, list := range [][]T{a, b} {
			if i < len(list) && !slices.Contains(both, list[i]) {
				both = append(both, list[i])
			}
		}
	}
	return both
}

func oldestFirst(messages []Message) []Message {
	slices.SortFunc(messages, func(a, b Message) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Seq, b.Seq)) })
	return messages
}

package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

const (
	// threadDepth bounds how much of a thread is read for one prompt.
	threadDepth  = 200
	searchWords  = 24
	searchDepth  = 200 // hits of each word
	shortestStem = 5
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
	tx.Scan("SELECT rotated FROM groups WHERE id = ?", database.Args{q.Group}, (*database.Millis)(&rotated))
	thread := tx.messages(`WHERE grp = ? AND thread = ? AND role = 'talk' AND (seq < ? OR author = ?)
		ORDER BY seq DESC LIMIT +?`, q.Group, q.Thread, q.Seq, agent, threadDepth)
	if len(thread) == threadDepth && thread[threadDepth-1].ID != q.Thread {
		thread = append(thread, tx.messages("WHERE grp = ? AND id = ? AND role = 'talk'", q.Group, q.Thread)...)
	}
	var others []Message
	var notes []Note
	if terms := termsOf(q.Content, share); len(terms) > 0 {
		for _, seq := range tx.rank(q, terms) {
			if len(others) == share.Matching {
				break
			}
			others = append(others, tx.messages("WHERE seq = ? AND thread != ? AND at > ?", seq, q.Thread, database.Millis(rotated))...)
		}
		notes = tx.notes("JOIN note_words w ON w.rowid = n.seq WHERE note_words MATCH ? ORDER BY bm25(note_words, 1, 0) LIMIT +?",
			fmt.Sprintf(`agent:"%s" AND content:(%s)`, agent, strings.Join(terms, " OR ")), share.Matching)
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
	return Context{Thread: OldestFirst(slices.DeleteFunc(thread, forgotten)), Others: OldestFirst(others), Notes: notes}
}

// termsOf are a text's words as full-text queries, which also find other endings. Only letters and digits get into them.
func termsOf(text string, share Share) (terms []string) {
	if share.Matching == 0 {
		return nil
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters, term := []rune(word), `"`+word+`"`
		if len(letters) >= shortestStem {
			term = `"` + string(letters[:max(len(letters)-2, shortestStem)]) + `"*`
		}
		// A mention is "nostr" and a long word, and says nothing about the topic.
		if len(letters) >= 3 && len(letters) <= 40 && word != "nostr" && len(terms) < searchWords && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return terms
}

// rank orders the messages before q by how many of the terms they have, and how rare those are.
// It reads only each term's newest hits: SQLite's bm25 would score nearly the whole group for a word like "the".
func (tx *Tx) rank(q Message, terms []string) []Seq {
	newest := func(query string, of any) (all []Seq) {
		var seq Seq
		tx.Each(query+" AND rowid < ? ORDER BY rowid DESC LIMIT +?", database.Args{of, q.Seq, searchDepth}, func() { all = append(all, seq) }, &seq)
		return all
	}
	latest := newest("SELECT rowid FROM messages WHERE grp = ?", q.Group)
	var first Seq
	tx.Scan("SELECT seq FROM messages WHERE grp = ? ORDER BY seq LIMIT 1", database.Args{q.Group}, &first)
	// How far back the newest hits reach tells how many there are in all.
	estimate := func(hits []Seq) float64 {
		if len(hits) < searchDepth || len(latest) == 0 {
			return float64(len(hits))
		}
		return searchDepth * float64(latest[0]-first+1) / float64(latest[0]-hits[searchDepth-1]+1)
	}
	scores := map[Seq]float64{}
	for _, term := range terms {
		hits := newest("SELECT rowid FROM message_words WHERE message_words MATCH ?", fmt.Sprintf(`grp:"%d" AND content:%s`, q.Group, term))
		rarity := math.Log(max(estimate(latest)/estimate(hits), 1.01))
		for _, seq := range hits {
			scores[seq] += rarity
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b Seq) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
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

// OldestFirst sorts messages by time, and within one time by arrival.
func OldestFirst(messages []Message) []Message {
	slices.SortFunc(messages, func(a, b Message) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Seq, b.Seq)) })
	return messages
}

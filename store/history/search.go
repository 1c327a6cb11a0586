package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// Page picks messages of some groups.
type Page struct {
	Groups     []GroupID
	Thread     ident.EventID // empty for all
	Search     string        // words that a message must all hold, whatever their case and accents
	Unanswered bool
	Before     Seq // zero for no bound
	Limit      int
}

// unanswered is a person's question, to the agent or with a question mark, to which nobody else has replied.
// Three patterns take a fraction of the time of one character class.
const unanswered = ` AND m.role = 'talk' AND NOT m.by_agent
	AND (m.content LIKE '%?%' OR m.content LIKE '%？%' OR m.content LIKE '%؟%'
		OR EXISTS (SELECT 1 FROM questions q WHERE q.seq = m.seq AND NOT q.unasked))
	AND NOT EXISTS (SELECT 1 FROM messages r INDEXED BY messages_by_thread WHERE r.grp = m.grp AND r.thread = m.thread AND r.seq > m.seq
		AND r.parent = m.id AND r.author != m.author AND r.role = 'talk')`

// Page lists the last to arrive first.
func (tx *Tx) Page(p Page) (newest []Message) {
	words, literals := searchTerms(p.Search)
	if len(words) > 0 && len(p.Groups) > 0 {
		// One query for all groups, since each query gathers all matches of a word's beginning.
		groups := make([]string, len(p.Groups))
		for i, group := range p.Groups {
			groups[i] = fmt.Sprint(group)
		}
		match := fmt.Sprintf("grp:(%s) AND content:(%s)", strings.Join(groups, " OR "), strings.Join(words, " AND "))
		return tx.page(p, literals, 0, "w.rowid", "JOIN message_words w ON w.rowid = m.seq WHERE message_words MATCH ?", match)
	}
	var after Seq
	for _, group := range p.Groups {
		newest = append(newest, tx.page(p, literals, after, "m.seq", "WHERE m.grp = ?", group)...)
		slices.SortFunc(newest, func(a, b Message) int { return cmp.Compare(b.Seq, a.Seq) })
		if p.Limit > 0 && len(newest) >= p.Limit {
			newest, after = newest[:p.Limit], newest[p.Limit-1].Seq
		}
	}
	return newest
}

// page narrows a source of messages, whose numbers are in the column seq.
func (tx *Tx) page(p Page, literals []string, after Seq, seq, from string, values ...any) []Message {
	for _, literal := range literals {
		from, values = from+" AND m.content GLOB ?", append(values, anyCase(literal))
	}
	if p.Thread != "" {
		from, values = from+" AND m.thread = ?", append(values, p.Thread)
	}
	if p.Unanswered {
		from += unanswered
	}
	return tx.messages(fmt.Sprintf("%s AND m.role != 'deleted' AND %[2]s > ? AND %[2]s < ? ORDER BY %[2]s DESC LIMIT +?", from, seq),
		append(values, after, cmp.Or(p.Before, math.MaxInt64), p.Limit)...)
}

// searchTerms turns each word into a quoted phrase, which is never syntax. The index knows no punctuation, so words
// that are little else, such as C++ or an emoji, must also stand in the text as typed.
func searchTerms(query string) (words, literals []string) {
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		parts := strings.FieldsFunc(word, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
		phrase := strings.Join(parts, " ")
		if !strings.ContainsFunc(phrase, func(r rune) bool { return !unicode.IsMark(r) && r != ' ' }) {
			literals = append(literals, word)
			continue
		}
		ending, last := "*", parts[len(parts)-1] // Zelle also finds Zellen
		if !strings.ContainsFunc(last, unicode.IsLetter) {
			ending = "" // but 317 is not 3170
		}
		if len(last) < 3 {
			if bare := strings.Trim(word, `.,;:!?"'()„“”`); bare != phrase {
				literals = append(literals, bare)
			}
			ending = ""
		}
		term := `"` + phrase + `"` + ending
		if other := strings.NewReplacer("ß", "ss", "ss", "ß").Replace(term); other != term {
			term = "(" + term + " OR " + other + ")"
		}
		words = append(words, term)
	}
	return words, literals
}

// StartingWith finds up to two messages by the start of their id.
func (tx *Tx) StartingWith(group GroupID, start string) []Message {
	return tx.messages("WHERE grp = ?1 AND id >= ?2 AND id < ?2 || 'g' LIMIT 2", group, start)
}

// Synced is until when an agent's copy of a group is complete.
func (tx *Tx) Synced(agent ident.PubKey, address Address) (until time.Time) {
	tx.Scan("SELECT synced FROM groups WHERE id = ?", database.Args{tx.Copy(agent, address)}, (*database.Millis)(&until))
	return until
}

package history

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// Exchange is a question with what became of it.
type Exchange struct {
	Question
	Address Address
	Took    time.Duration
	Usage   Usage
	Answer  []Message // its parts
	Posting bool      // something is still in the outbox
}

// Selection picks an agent's exchanges.
type Selection struct {
	Agent  ident.PubKey
	Group  Address // zero for all
	Search string  // words that the question, the answer or the asker's name must all hold, in any letter case
	Before Seq     // zero for the newest
	Limit  int
}

// Exchanges lists the newest first.
func (tx *Tx) Exchanges(s Selection) []Exchange {
	addresses := map[GroupID]Address{}
	var group GroupID
	var address Address
	tx.Each("SELECT id, host, name FROM groups WHERE agent = ?", database.Args{s.Agent}, func() {
		if s.Group == (Address{}) || s.Group == address {
			addresses[group] = address
		}
	}, &group, &address.Host, &address.ID)

	// Each group gives its newest page from its own index, so other agents' messages cost nothing.
	var found []Exchange
	for group, address := range addresses {
		after := Seq(0)
		if len(found) >= s.Limit && s.Limit > 0 {
			after = found[s.Limit-1].Seq
		}
		found = append(found, tx.exchangesIn(group, address, s, after)...)
		slices.SortFunc(found, func(a, b Exchange) int { return cmp.Compare(b.Seq, a.Seq) })
		found = found[:min(len(found), s.Limit)]
	}
	for i := range found {
		e := &found[i]
		e.Answer = tx.messages(`WHERE grp = ? AND thread = ? AND seq > ? AND parent = ? AND author = ? AND role != 'notice' ORDER BY seq`,
			e.Group, e.Thread, e.Seq, e.ID, s.Agent)
		e.Posting = tx.Scan("SELECT 1 FROM outbox WHERE question = ?1 UNION ALL SELECT 1 FROM suggestions WHERE target = ?1 AND due LIMIT 1", database.Args{e.Seq}, new(int))
	}
	return found
}

func (tx *Tx) exchangesIn(group GroupID, address Address, s Selection, after Seq) []Exchange {
	const name = "coalesce((SELECT name FROM people WHERE grp = m.grp AND key = m.author), '')"
	query := "SELECT " + questionColumns + ", q.took, q.input, q.output" +
		" FROM questions q JOIN messages m USING (seq) WHERE q.grp = ? AND q.seq > ? AND q.seq < ?"
	values := database.Args{group, after, cmp.Or(s.Before, math.MaxInt64)}
	for word := range strings.FieldsSeq(s.Search) {
		query += " AND (m.content GLOB ? OR " + name + ` GLOB ? OR EXISTS (SELECT 1 FROM messages a
			WHERE a.grp = m.grp AND a.thread = m.thread AND a.seq > m.seq AND a.parent = m.id AND a.author = ? AND a.content GLOB ?))`
		pattern := anyCase(word)
		values = append(values, pattern, pattern, s.Agent, pattern)
	}
	var found []Exchange
	var took int64
	e := Exchange{Address: address}
	tx.Each(query+" ORDER BY q.seq DESC LIMIT ?", append(values, s.Limit), func() {
		e.Took = time.Duration(took) * time.Millisecond
		found = append(found, e)
	}, append(e.targets(), &took, &e.Usage.Input, &e.Usage.Output)...)
	return found
}

// anyCase is a GLOB pattern for text that holds the word. LIKE would tell Ä from ä.
func anyCase(word string) string {
	var pattern strings.Builder
	for _, letter := range word {
		lower, upper := strings.ToLower(string(letter)), strings.ToUpper(string(letter))
		switch {
		case lower != upper:
			pattern.WriteString("[" + lower + upper + "]")
		case strings.ContainsRune("*?[", letter):
			pattern.WriteString("[" + lower + "]")
		default:
			pattern.WriteRune(letter)
		}
	}
	return "*" + pattern.String() + "*"
}

package history

import (
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// Note is a public post by someone whom an agent follows.
type Note struct {
	ID      ident.EventID
	Author  ident.PubKey
	At      time.Time
	Content string
}

func (tx *Tx) notes(condition string, values ...any) (all []Note) {
	var n Note
	tx.Each("SELECT n.id, n.author, n.at, n.content FROM notes n "+condition, values,
		func() { all = append(all, n) }, &n.ID, &n.Author, (*database.Millis)(&n.At), &n.Content)
	return all
}

// Notes are what an agent has of one author.
func (tx *Tx) Notes(agent, author ident.PubKey) []Note {
	return tx.notes("WHERE agent = ? AND author = ?", agent, author)
}

// SetNotes replaces what an agent has of one author.
func (tx *Tx) SetNotes(agent, author ident.PubKey, notes []Note) {
	for _, old := range tx.Notes(agent, author) {
		if !slices.ContainsFunc(notes, func(n Note) bool { return n.ID == old.ID }) {
			tx.Exec("DELETE FROM notes WHERE agent = ? AND author = ? AND id = ?", agent, author, old.ID)
		}
	}
	for _, n := range notes {
		tx.Exec("INSERT OR IGNORE INTO notes (agent, author, id, at, content) VALUES (?, ?, ?, ?, ?)", agent, author, n.ID, database.Millis(n.At), n.Content)
	}
}

// CountNotes is how many notes an agent has of each author.
func (tx *Tx) CountNotes(agent ident.PubKey) map[ident.PubKey]int {
	counts := map[ident.PubKey]int{}
	var author ident.PubKey
	var count int
	tx.Each("SELECT author, count(*) FROM notes WHERE agent = ? GROUP BY author", database.Args{agent}, func() { counts[author] = count }, &author, &count)
	return counts
}

// ForgetNotes drops an agent's notes of everyone but these.
func (tx *Tx) ForgetNotes(agent ident.PubKey, keep []ident.PubKey) {
	for author := range tx.CountNotes(agent) {
		if !slices.Contains(keep, author) {
			tx.Exec("DELETE FROM notes WHERE agent = ? AND author = ?", agent, author)
		}
	}
}

package history

import (
	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// Post is a signed message that the relay is not yet known to have.
type Post struct {
	Seq   Seq
	Event *nostr.Event
}

// Cause is what posts are for: a question, by its Seq, or a suggestion.
type Cause interface{ column() string }

func (Seq) column() string          { return "question" }
func (SuggestionID) column() string { return "suggestion" }

// Enqueue stores the agent's own message before it is sent.
func (tx *Tx) Enqueue(cause Cause, m Message, event *nostr.Event) {
	if tx.Add(&m) {
		tx.Exec("INSERT INTO outbox (seq, "+cause.column()+", event) VALUES (?, ?, ?)", m.Seq, cause, event.String())
	}
}

// Outbox has posts in the order in which they must be sent.
func (tx *Tx) Outbox(cause Cause) []Post {
	var posts []Post
	var seq Seq
	var signed []byte
	tx.Each("SELECT seq, event FROM outbox WHERE "+cause.column()+" = ? ORDER BY seq", database.Args{cause}, func() {
		// A row that does not parse gives an event that the relay refuses, which ends the question with a notice.
		event := new(nostr.Event)
		_ = event.UnmarshalJSON(signed)
		posts = append(posts, Post{seq, event})
	}, &seq, &signed)
	return posts
}

// Delivered takes a post out of the outbox.
func (tx *Tx) Delivered(post Seq) { tx.Exec("DELETE FROM outbox WHERE seq = ?", post) }

// Resign puts a newly signed copy in a post's place.
func (tx *Tx) Resign(post Seq, event *nostr.Event) {
	tx.Exec("UPDATE outbox SET event = ? WHERE seq = ?", event.String(), post)
	tx.Exec("UPDATE messages SET id = ? WHERE seq = ?", event.ID, post)
}

// Unsend drops posts from the outbox, and returns how many.
func (tx *Tx) Unsend(cause Cause) int {
	changed, _ := tx.Exec("DELETE FROM messages WHERE seq IN (SELECT seq FROM outbox WHERE "+cause.column()+" = ?)", cause)
	return int(changed)
}

package history

import "github.com/nbd-wtf/go-nostr"

// Post is a signed message that the relay is not yet known to have.
type Post struct {
	Seq   Seq
	Event *nostr.Event
}

// Enqueue stores the agent's own message for a question, before it is sent.
func (tx *Tx) Enqueue(question Seq, m Message, event *nostr.Event) {
	if tx.Add(&m) {
		tx.exec("INSERT INTO outbox VALUES (?, ?, ?)", m.Seq, question, event.String())
	}
}

// Outbox has a question's posts in the order in which they must be sent.
func (tx *Tx) Outbox(question Seq) []Post {
	var posts []Post
	var seq Seq
	var signed []byte
	tx.each("SELECT seq, event FROM outbox WHERE question = ? ORDER BY seq", args{question}, func() {
		// A row that does not parse gives an event that the relay refuses, which ends the question with a notice.
		event := new(nostr.Event)
		_ = event.UnmarshalJSON(signed)
		posts = append(posts, Post{seq, event})
	}, &seq, &signed)
	return posts
}

// Delivered takes a post out of the outbox.
func (tx *Tx) Delivered(post Seq) { tx.exec("DELETE FROM outbox WHERE seq = ?", post) }

// Resign puts a newly signed copy in a post's place.
func (tx *Tx) Resign(post Seq, event *nostr.Event) {
	tx.exec("UPDATE outbox SET event = ? WHERE seq = ?", event.String(), post)
	tx.exec("UPDATE messages SET id = ? WHERE seq = ?", event.ID, post)
}

// Unsend drops what a question has in the outbox, and reports whether there was anything.
func (tx *Tx) Unsend(question Seq) bool {
	changed, _ := tx.exec("DELETE FROM messages WHERE seq IN (SELECT seq FROM outbox WHERE question = ?)", question)
	return changed > 0
}

package history

import (
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// Copy finds an agent's copy of a group. Without one it is zero, which has no messages.
func (tx *Tx) Copy(agent ident.PubKey, address Address) (group GroupID) {
	tx.Scan("SELECT id FROM groups WHERE host = ? AND name = ? AND agent = ?", database.Args{address.Host, address.ID, agent}, &group)
	return group
}

// inTimeOrder walks the index that has that order, so that SQLite never sorts a whole group in memory.
const inTimeOrder = "INDEXED BY messages_by_age WHERE grp = ? AND role != 'deleted' "

// Latest are a group's last messages, oldest first.
func (tx *Tx) Latest(group GroupID, limit int) []Message {
	latest := tx.messages(inTimeOrder+"ORDER BY at DESC, seq DESC LIMIT ?", group, limit)
	slices.Reverse(latest)
	return latest
}

// After are the messages that follow one, oldest first. The zero Message stands before all.
func (tx *Tx) After(group GroupID, last Message, limit int) []Message {
	return tx.messages(inTimeOrder+"AND at >= ?2 AND (at > ?2 OR seq > ?3) ORDER BY at, seq LIMIT ?4", group, database.Millis(last.At), last.Seq, limit)
}

// EachPost tells who wrote each of a group's messages, and when.
func (tx *Tx) EachPost(group GroupID, post func(author ident.PubKey, at time.Time)) {
	var author string
	var at time.Time
	tx.Each("SELECT author, at FROM messages INDEXED BY messages_by_group WHERE grp = ? AND role != 'deleted'", database.Args{group},
		func() { post(ident.PubKey(author), at) }, &author, (*database.Millis)(&at))
}

// AnswerTimes are how long each answered question of a group waited.
func (tx *Tx) AnswerTimes(group GroupID) (times []time.Duration) {
	var took int64
	tx.Each("SELECT took FROM questions WHERE grp = ? AND state = 'answered'", database.Args{group},
		func() { times = append(times, time.Duration(took)*time.Millisecond) }, &took)
	return times
}

package history

import (
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// Seq numbers messages in the order in which they were stored. A question has its message's number.
type Seq int64

// Role is what a message is to the conversation.
type Role string

// The roles. Only Talk goes into prompts.
const (
	Talk    Role = "talk"
	Notice  Role = "notice"
	Command Role = "command"
	Deleted Role = "deleted" // an empty row, so that the message is not fetched as new
)

// Message is a chat message.
type Message struct {
	Seq         Seq
	Group       GroupID
	ID          ident.EventID
	Author      ident.PubKey
	ByAgent     bool
	Role        Role
	At          time.Time
	Thread      ident.EventID // its own id for a top-level message
	Parent      ident.EventID
	Content     string
	Attachments string // their URLs, separated by spaces
}

const messageColumns = "m.seq, m.grp, m.id, m.author, m.by_agent, m.role, m.at, m.thread, m.parent, m.content, m.attachments"

func (m *Message) targets() database.Args {
	return database.Args{&m.Seq, &m.Group, &m.ID, &m.Author, &m.ByAgent, &m.Role, (*database.Millis)(&m.At), &m.Thread, &m.Parent, &m.Content, &m.Attachments}
}

func (tx *Tx) messages(condition string, values ...any) []Message {
	var all []Message
	var m Message
	tx.Each("SELECT "+messageColumns+" FROM messages m "+condition, values, func() { all = append(all, m) }, m.targets()...)
	return all
}

func (tx *Tx) message(condition string, values ...any) (Message, bool) {
	return database.First(tx.messages(condition, values...))
}

// MessageAt finds a message by its number.
func (tx *Tx) MessageAt(seq Seq) (Message, bool) { return tx.message("WHERE seq = ?", seq) }

// Message finds a message by its id.
func (tx *Tx) Message(group GroupID, id ident.EventID) (Message, bool) {
	return tx.message("WHERE grp = ? AND id = ?", group, id)
}

// Has reports whether a message is stored.
func (tx *Tx) Has(group GroupID, id ident.EventID) bool {
	return tx.Scan("SELECT 1 FROM messages WHERE grp = ? AND id = ?", database.Args{group, id}, new(int))
}

// Add stores a message and sets its Seq, unless it is stored already. One that has been deleted is stored empty.
func (tx *Tx) Add(m *Message) (added bool) {
	if tx.Scan("SELECT 1 FROM deletions WHERE grp = ? AND id = ? AND author IN ('', ?) LIMIT 1", database.Args{m.Group, m.ID, m.Author}, new(int)) {
		m.Role, m.Content, m.Attachments = Deleted, "", ""
	}
	changed, seq := tx.Exec(`INSERT OR IGNORE INTO messages (grp, id, author, by_agent, role, at, thread, parent, content, attachments)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		m.Group, m.ID, m.Author, m.ByAgent, m.Role, database.Millis(m.At), m.Thread, m.Parent, m.Content, m.Attachments)
	m.Seq = Seq(seq)
	return changed > 0
}

// Delete erases a message's text, now or when it arrives. An empty author is a moderator, who may delete any.
// It returns the message's number if one was erased now.
func (tx *Tx) Delete(group GroupID, id ident.EventID, author ident.PubKey) (seq Seq, erased bool) {
	tx.Exec("INSERT OR IGNORE INTO deletions VALUES (?, ?, ?, ?)", group, id, author, database.Millis(time.Now()))
	erased = tx.Scan(`UPDATE messages SET role = 'deleted', content = '', attachments = ''
		WHERE grp = ? AND id = ? AND ? IN ('', author) AND role != 'deleted' RETURNING seq`, database.Args{group, id, author}, &seq)
	tx.Erased = tx.Erased || erased
	return seq, erased
}

// Previous is the message before m in its thread.
func (tx *Tx) Previous(m Message) (Message, bool) {
	return tx.message("WHERE grp = ? AND thread = ? AND seq < ? AND role != 'deleted' ORDER BY seq DESC LIMIT 1", m.Group, m.Thread, m.Seq)
}

// RecentIDs are the ids of the newest few messages by others, as far as they are among the group's latest.
func (tx *Tx) RecentIDs(group GroupID, self ident.PubKey) (ids []ident.EventID) {
	var id ident.EventID
	tx.Each(`SELECT id FROM (SELECT id, author, role, at FROM messages WHERE grp = ? ORDER BY seq DESC LIMIT 30)
		WHERE author != ? AND role != 'deleted' ORDER BY at DESC LIMIT 5`, database.Args{group, self}, func() { ids = append(ids, id) }, &id)
	return ids
}

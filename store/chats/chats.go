// Package chats stores the owner's private chats and tasks. No group turn imports it.
package chats

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// eventsKept is how many exchanges keep their raw events, which take far more room than the text.
const eventsKept = 50

// searchWords bounds the work of one search.
const searchWords = 24

// Tx is a run of steps; see database.Tx.
type Tx struct{ *database.Tx }

// DB runs them.
type DB = database.View[Tx]

// ChatID names a private chat.
type ChatID int64

// ExchangeID names an exchange. Later ones are higher.
type ExchangeID int64

// Chat is one of the owner's private chats.
type Chat struct {
	ID      ChatID       `json:"id"`
	Agent   ident.PubKey `json:"agent"`
	Title   string       `json:"title"`
	Updated time.Time    `json:"updated"`
}

// Outcome is how far an exchange has come.
type Outcome string

// The outcomes.
const (
	Answering   Outcome = "answering"
	Complete    Outcome = "done"
	Stopped     Outcome = "stopped"     // by the owner or a budget
	Broken      Outcome = "failed"      // by the model
	Interrupted Outcome = "interrupted" // the app ended
)

// ChatExchange is a message of the owner's with its answer.
type ChatExchange struct {
	ID                     ExchangeID
	Chat                   ChatID
	At                     time.Time
	AsClass                bool
	Step                   int
	State                  Outcome
	Prompt, Answer         string
	Problem, Model, Detail string // Detail is the activity, in JSON
	Input, Output          int64
	Took                   time.Duration
	Files                  []File
}

// File is an attachment. Data is set only on the way in; see FileData.
type File struct {
	ID                    int64
	Name, Kind, MediaType string
	Size                  int
	Data                  []byte
}

// AddChat begins a chat.
func (tx *Tx) AddChat(agent ident.PubKey, title string, listed bool) ChatID {
	_, id := tx.Exec("INSERT INTO chats (agent, title, updated, listed) VALUES (?, ?, ?, ?)", agent, title, database.Millis(time.Now()), listed)
	return ChatID(id)
}

// ListedChat finds a chat that is not a task's.
func (tx *Tx) ListedChat(id ChatID) (Chat, bool) {
	return database.First(tx.chats("WHERE id = ? AND listed", id))
}

// Chats lists an agent's latest chats in which one exchange has words that begin with all those of the query.
func (tx *Tx) Chats(agent ident.PubKey, query string, limit int) []Chat {
	if strings.TrimSpace(query) == "" {
		return tx.chats("WHERE agent = ? AND listed = 1 ORDER BY updated DESC, id DESC LIMIT +?", agent, limit)
	}
	words := strings.FieldsFunc(query, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
	if len(words) == 0 {
		return nil
	}
	return tx.chats(`WHERE id IN (SELECT DISTINCT e.chat FROM exchange_words w CROSS JOIN exchanges e ON e.id = w.rowid
		CROSS JOIN chats c ON c.id = e.chat WHERE exchange_words MATCH ? AND c.agent = ? AND c.listed ORDER BY w.rowid DESC LIMIT +?)
		ORDER BY updated DESC, id DESC`, `"`+strings.Join(words[:min(len(words), searchWords)], `"* "`)+`"*`, agent, limit)
}

func (tx *Tx) chats(where string, values ...any) (all []Chat) {
	var c Chat
	tx.Each("SELECT id, agent, title, updated FROM chats "+where, values, func() { all = append(all, c) },
		&c.ID, &c.Agent, &c.Title, (*database.Millis)(&c.Updated))
	return all
}

// DeleteChat erases a chat, and its task if it has one.
func (tx *Tx) DeleteChat(id ChatID) {
	changed, _ := tx.Exec("DELETE FROM chats WHERE id = ?", id)
	tx.Erased = tx.Erased || changed > 0
}

// ForgetPrivate erases an agent's chats, tasks and tool set-up.
func (tx *Tx) ForgetPrivate(agent ident.PubKey) {
	changed, _ := tx.Exec("DELETE FROM chats WHERE agent = ?", agent)
	tx.Exec("DELETE FROM tool_setups WHERE agent = ?", agent)
	tx.Erased = tx.Erased || changed > 0
}

// AddExchange stores the owner's message before the model gets it.
func (tx *Tx) AddExchange(x ChatExchange) ExchangeID {
	_, id := tx.Exec("INSERT INTO exchanges (chat, at, as_class, step, state, model, prompt) VALUES (?, ?, ?, ?, ?, ?, ?)",
		x.Chat, database.Millis(x.At), x.AsClass, x.Step, Answering, x.Model, x.Prompt)
	for _, f := range x.Files {
		tx.Exec("INSERT INTO exchange_files (exchange, name, kind, media_type, data) VALUES (?, ?, ?, ?, ?)", id, f.Name, f.Kind, f.MediaType, f.Data)
	}
	tx.Exec("UPDATE chats SET updated = ? WHERE id = ?", database.Millis(x.At), x.Chat)
	return ExchangeID(id)
}

// SaveAnswer stores how far an answer has come. One that has ended stays as it is.
func (tx *Tx) SaveAnswer(x ChatExchange) {
	tx.Exec(`UPDATE exchanges SET state = ?, problem = ?, model = ?, input = ?, output = ?, took = ?, answer = ?, activity = ?
		WHERE id = ? AND state = 'answering'`, x.State, x.Problem, x.Model, x.Input, x.Output, x.Took, x.Answer, x.Detail, x.ID)
}

// InterruptAnswers ends what an earlier run of the app has left under way.
func (tx *Tx) InterruptAnswers() {
	tx.Exec("UPDATE exchanges SET state = ? WHERE state = 'answering'", Interrupted)
}

// ChatPage is the page of a chat that ends before an exchange, oldest first.
func (tx *Tx) ChatPage(chat ChatID, before ExchangeID, limit int) []ChatExchange {
	page := tx.exchanges("activity", "WHERE chat = ? AND id < ? ORDER BY id DESC LIMIT +?", chat, before, limit)
	slices.Reverse(page)
	return page
}

// Earlier is what a turn can build on: a chat's latest exchanges that have an answer, newest first and without their activity.
func (tx *Tx) Earlier(chat ChatID, onlyAsClass bool, limit int) []ChatExchange {
	return tx.exchanges("''", "WHERE chat = ? AND answer != '' AND as_class >= ? ORDER BY id DESC LIMIT +?", chat, onlyAsClass, limit)
}

func (tx *Tx) exchanges(detail, where string, values ...any) (all []ChatExchange) {
	var x ChatExchange
	var hasFiles bool
	var withFiles []int
	tx.Each(`SELECT id, chat, at, as_class, step, state, problem, model, input, output, took, prompt, answer, `+detail+`,
		EXISTS (SELECT 1 FROM exchange_files WHERE exchange = exchanges.id) FROM exchanges `+where, values, func() {
		if hasFiles {
			withFiles = append(withFiles, len(all))
		}
		all = append(all, x)
	}, &x.ID, &x.Chat, (*database.Millis)(&x.At), &x.AsClass, &x.Step, &x.State, &x.Problem, &x.Model, &x.Input, &x.Output, &x.Took,
		&x.Prompt, &x.Answer, &x.Detail, &hasFiles)
	for _, i := range withFiles {
		var f File
		tx.Each("SELECT id, name, kind, media_type, length(data) FROM exchange_files WHERE exchange = ? ORDER BY id", database.Args{all[i].ID},
			func() { all[i].Files = append(all[i].Files, f) }, &f.ID, &f.Name, &f.Kind, &f.MediaType, &f.Size)
	}
	return all
}

// FileData is an attachment's content.
func (tx *Tx) FileData(file File) (data []byte) {
	tx.Scan("SELECT data FROM exchange_files WHERE id = ?", database.Args{file.ID}, &data)
	return data
}

// SaveEvents keeps an exchange's raw events, and drops the oldest.
func (tx *Tx) SaveEvents(id ExchangeID, lines string) {
	tx.Exec("INSERT INTO exchange_events SELECT id, ? FROM exchanges WHERE id = ?", lines, id)
	tx.Exec("DELETE FROM exchange_events WHERE exchange <= ?", id-eventsKept)
}

// Events is empty for an exchange whose raw events are gone.
func (tx *Tx) Events(id ExchangeID) (lines string) {
	tx.Scan("SELECT lines FROM exchange_events WHERE exchange = ?", database.Args{id}, &lines)
	return lines
}

// ToolSetup is what the owner has chosen for an agent's private chats.
type ToolSetup struct {
	Level, Folder string
	HasServers    bool
}

// ToolSetup is zero until the owner sets one.
func (tx *Tx) ToolSetup(agent ident.PubKey) (s ToolSetup) {
	tx.Scan("SELECT level, folder, has_servers FROM tool_setups WHERE agent = ?", database.Args{agent}, &s.Level, &s.Folder, &s.HasServers)
	return s
}

// SaveToolSetup replaces an agent's set-up.
func (tx *Tx) SaveToolSetup(agent ident.PubKey, s ToolSetup) {
	tx.Exec("REPLACE INTO tool_setups VALUES (?, ?, ?, ?)", agent, s.Level, s.Folder, s.HasServers)
}

package chats

import (
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// TaskID names a task.
type TaskID int64

// TaskState is what a task is doing.
type TaskState string

// Amount is a task's budget, or what it has used of it.
type Amount struct {
	Turns  int
	Tokens int64
	Time   time.Duration
}

// Task is longer work in steps. Used and Done come from its chat, and are never written.
type Task struct {
	ID                  TaskID
	Agent               ident.PubKey
	Chat                ChatID
	Goal, Level, Folder string
	Budget, Used        Amount
	State               TaskState
	LastStep            int
	Steps               []string
	Done                int // the number of finished steps
	Latest              LogEntry
}

// LogKind says what a log entry is about.
type LogKind string

// LogEntry is worded when it is shown, in the language of that time.
type LogEntry struct {
	At     time.Time
	Kind   LogKind
	Number int64
	Detail string
}

// AddTask stores a task in a chat that exists.
func (tx *Tx) AddTask(t Task) TaskID {
	_, id := tx.Exec("INSERT INTO tasks (chat, goal, level, folder, turns, tokens, time, state, last_step, steps) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
		t.Chat, t.Goal, t.Level, t.Folder, t.Budget.Turns, t.Budget.Tokens, t.Budget.Time, t.State, strings.Join(t.Steps, "\n"))
	return TaskID(id)
}

// SaveTask stores what can change about a task.
func (tx *Tx) SaveTask(t Task) {
	tx.Exec("UPDATE tasks SET turns = ?, tokens = ?, time = ?, state = ?, last_step = ?, steps = ? WHERE id = ?",
		t.Budget.Turns, t.Budget.Tokens, t.Budget.Time, t.State, t.LastStep, strings.Join(t.Steps, "\n"), t.ID)
}

// Task finds one task.
func (tx *Tx) Task(id TaskID) (Task, bool) {
	return database.First(tx.tasks("t.id = ?", id))
}

// Tasks lists an agent's tasks, or everyone's for the empty key, newest first.
func (tx *Tx) Tasks(agent ident.PubKey) []Task { return tx.tasks("? IN ('', c.agent)", agent) }

// TasksIn lists the tasks of one state, newest first.
func (tx *Tx) TasksIn(state TaskState) []Task { return tx.tasks("t.state = ?", state) }

// Where a model server reports no tokens, they are estimated from the text, or the budget would never end.
func (tx *Tx) tasks(where string, value any) (all []Task) {
	var t Task
	var steps string
	tx.Each(`SELECT t.id, c.agent, t.chat, goal, level, folder, turns, tokens, time, t.state, last_step, steps, count(e.id),
		coalesce(sum(iif(input + output = 0 AND answer != '', (octet_length(prompt) + octet_length(answer)) / 4, input + output)), 0),
		coalesce(sum(took), 0), coalesce(max(iif(e.state = 'done', step, 0)), 0), l.at, l.kind, l.number, l.detail
		FROM tasks t CROSS JOIN chats c ON c.id = t.chat CROSS JOIN task_log l ON l.id = (SELECT max(id) FROM task_log WHERE task = t.id)
		LEFT JOIN exchanges e ON e.chat = t.chat WHERE `+where+" GROUP BY t.id ORDER BY t.id DESC", database.Args{value}, func() {
		t.Steps = strings.FieldsFunc(steps, func(r rune) bool { return r == '\n' })
		all = append(all, t)
	}, &t.ID, &t.Agent, &t.Chat, &t.Goal, &t.Level, &t.Folder, &t.Budget.Turns, &t.Budget.Tokens, &t.Budget.Time, &t.State, &t.LastStep, &steps,
		&t.Used.Turns, &t.Used.Tokens, &t.Used.Time, &t.Done, (*database.Millis)(&t.Latest.At), &t.Latest.Kind, &t.Latest.Number, &t.Latest.Detail)
	return all
}

// StepResults has the latest attempt at each step of a task's chat that has had one.
func (tx *Tx) StepResults(chat ChatID) map[int]ChatExchange {
	latest := map[int]ChatExchange{}
	for _, x := range tx.exchanges("''", "WHERE chat = ? ORDER BY id", chat) {
		latest[x.Step] = x
	}
	return latest
}

// Log adds to a task's log. Every task has at least one entry.
func (tx *Tx) Log(task TaskID, entry LogEntry) {
	tx.Exec("INSERT INTO task_log (task, at, kind, number, detail) SELECT id, ?, ?, ?, ? FROM tasks WHERE id = ?",
		database.Millis(time.Now()), entry.Kind, entry.Number, entry.Detail, task)
}

// TaskLog is a task's log, oldest first.
func (tx *Tx) TaskLog(task TaskID) (all []LogEntry) {
	var e LogEntry
	tx.Each("SELECT at, kind, number, detail FROM task_log WHERE task = ? ORDER BY id", database.Args{task}, func() { all = append(all, e) },
		(*database.Millis)(&e.At), &e.Kind, &e.Number, &e.Detail)
	return all
}

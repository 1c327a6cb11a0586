package history

import (
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// Usage sums up work.
type Usage struct {
	Turns, Answers int
	Input, Output  int64 // tokens
}

// TurnID names a turn that has been charged.
type TurnID int64

// Day is an agent's usage on the local day of t.
func (tx *Tx) Day(agent ident.PubKey, t time.Time) (u Usage) {
	tx.Scan("SELECT turns, answers, input, output FROM days WHERE agent = ? AND day = ?",
		database.Args{agent, t.Format(time.DateOnly)}, &u.Turns, &u.Answers, &u.Input, &u.Output)
	return u
}

func (tx *Tx) addToDay(agent ident.PubKey, t time.Time, u Usage) {
	tx.Exec(`INSERT INTO days VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET turns = turns + excluded.turns,
		answers = answers + excluded.answers, input = input + excluded.input, output = output + excluded.output`,
		agent, t.Format(time.DateOnly), u.Turns, u.Answers, u.Input, u.Output)
}

// TurnsSince counts the turns that an agent has begun for one asker.
func (tx *Tx) TurnsSince(agent, asker ident.PubKey, since time.Time) (count int) {
	tx.Scan("SELECT count(*) FROM turns WHERE agent = ? AND asker = ? AND at >= ?", database.Args{agent, asker, database.Millis(since)}, &count)
	return count
}

// Charge counts a turn before it begins, so that a crash cannot make it free.
func (tx *Tx) Charge(agent, asker ident.PubKey, at time.Time) TurnID {
	_, id := tx.Exec("INSERT INTO turns (agent, asker, at) VALUES (?, ?, ?)", agent, asker, database.Millis(at))
	tx.addToDay(agent, at, Usage{Turns: 1})
	return TurnID(id)
}

// Refund takes back a turn that no model worked on.
func (tx *Tx) Refund(turn TurnID) {
	var agent ident.PubKey
	var at time.Time
	if tx.Scan("DELETE FROM turns WHERE id = ? RETURNING agent, at", database.Args{turn}, &agent, (*database.Millis)(&at)) {
		tx.addToDay(agent, at, Usage{Turns: -1})
	}
}

// Record adds a turn's result to its question and to today.
func (tx *Tx) Record(agent ident.PubKey, question Seq, u Usage) {
	tx.Exec("UPDATE questions SET input = input + ?, output = output + ? WHERE seq = ?", u.Input, u.Output, question)
	tx.addToDay(agent, time.Now(), u)
}

package history

import (
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// State is where a question stands. Every state but Waiting and InReview is final.
type State string

// The states of a question.
const (
	Waiting   State = "waiting"
	InReview  State = "in-review"
	Answered  State = "answered"
	Failed    State = "failed"
	Declined  State = "declined"
	Refused   State = "refused"
	Withdrawn State = "withdrawn"
	Skipped   State = "skipped"
)

// Reason says why a question got no answer.
type Reason string

// Question is a message that is for the agent.
type Question struct {
	Message
	State    State
	Reason   Reason
	Asked    time.Time // when it reached the group, as well as that is known
	Dated    time.Time // by the asker's clock
	Unasked  bool      // nobody addressed the agent
	Attempts int       // turns that failed
	Reacted  bool
	Drafted  bool // it has been in review
}

const questionColumns = messageColumns + ", q.state, q.reason, q.asked, q.dated, q.unasked, q.attempts, q.reacted, q.drafted"

func (q *Question) targets() database.Args {
	return append(q.Message.targets(), &q.State, &q.Reason, (*database.Millis)(&q.Asked), (*database.Millis)(&q.Dated), &q.Unasked, &q.Attempts, &q.Reacted, &q.Drafted)
}

func (tx *Tx) questions(condition string, values ...any) []Question {
	var all []Question
	var q Question
	tx.Each("SELECT "+questionColumns+" FROM questions q JOIN messages m USING (seq) "+condition, values,
		func() { all = append(all, q) }, q.targets()...)
	return all
}

// AddQuestion makes a stored message a question.
func (tx *Tx) AddQuestion(q Question) {
	tx.Exec("INSERT INTO questions (seq, grp, state, reason, asked, dated, unasked) VALUES (?, ?, ?, ?, ?, ?, ?)",
		q.Seq, q.Group, q.State, q.Reason, database.Millis(q.Asked), database.Millis(q.Dated), q.Unasked)
}

// Question finds a question by its number.
func (tx *Tx) Question(seq Seq) (Question, bool) {
	return database.First(tx.questions("WHERE q.seq = ?", seq))
}

// Unfinished are a group's questions that wait for a turn or have a post in the outbox, oldest first.
func (tx *Tx) Unfinished(group GroupID) []Question {
	return tx.questions(`WHERE q.seq IN (SELECT seq FROM questions WHERE grp = ?1 AND state = 'waiting'
		UNION SELECT question FROM outbox) AND +q.grp = ?1 ORDER BY q.seq`, group)
}

// InReview are a group's questions whose draft waits for the owner.
func (tx *Tx) InReview(group GroupID) []Question {
	return tx.questions("WHERE q.state = 'in-review' AND q.seq IN (SELECT target FROM suggestions s WHERE grp = ? AND "+unfinished+")", group)
}

// Taken reports whether an agent on this computer has answered a message, or is about to.
func (tx *Tx) Taken(m Message) bool {
	return tx.Scan(`SELECT 1 FROM groups a JOIN groups b USING (host, name) JOIN messages m ON m.grp = b.id AND m.id = ?
		JOIN questions q USING (seq) WHERE a.id = ? AND (q.state IN ('waiting', 'in-review', 'answered') OR b.id = a.id) LIMIT 1`, database.Args{m.ID, m.Group}, new(int))
}

// CountWaiting is how many of an agent's questions wait for a turn.
func (tx *Tx) CountWaiting(agent ident.PubKey) (count int) {
	tx.Scan("SELECT count(*) FROM groups g JOIN questions q ON q.grp = g.id AND q.state = 'waiting' WHERE g.agent = ?", database.Args{agent}, &count)
	return count
}

// SetState moves a question from one state to another, and reports whether it was in the first.
func (tx *Tx) SetState(seq Seq, from, to State, reason Reason) bool {
	changed, _ := tx.Exec("UPDATE questions SET state = ?, reason = ?, took = max(0, ? - asked) WHERE seq = ? AND state = ?",
		to, reason, database.Millis(time.Now()), seq, from)
	return changed > 0
}

// End moves a question to a final state, and reports whether it was in none before.
func (tx *Tx) End(seq Seq, to State, reason Reason) bool {
	return tx.SetState(seq, Waiting, to, reason) || tx.SetState(seq, InReview, to, reason)
}

// CountFailure notes a failed turn.
func (tx *Tx) CountFailure(seq Seq) {
	tx.Exec("UPDATE questions SET attempts = attempts + 1 WHERE seq = ?", seq)
}

// MarkReacted reports whether this is the question's first reaction.
func (tx *Tx) MarkReacted(seq Seq) bool {
	changed, _ := tx.Exec("UPDATE questions SET reacted = 1 WHERE seq = ? AND NOT reacted AND state IN ('waiting', 'in-review')", seq)
	return changed > 0
}

// Tell notes a notice that a person gets once a day, and reports whether it is due.
func (tx *Tx) Tell(agent, person ident.PubKey, reason Reason, now time.Time) bool {
	changed, _ := tx.Exec("INSERT INTO told VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET at = excluded.at WHERE at <= ?",
		agent, person, reason, database.Millis(now), database.Millis(now.Add(-24*time.Hour)))
	return changed > 0
}

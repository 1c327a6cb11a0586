package history

import (
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// SuggestionID numbers suggestions. A number is never used again.
type SuggestionID int64

// SuggestionKind is what accepting a suggestion does.
type SuggestionKind string

// The kinds.
const (
	AnswerKind     SuggestionKind = "answer"     // posts the agent's draft for a question
	MessageKind    SuggestionKind = "message"    // posts a message, or a reply
	CorrectionKind SuggestionKind = "correction" // posts a follow-up to the agent's own message
	ReportKind     SuggestionKind = "report"     // posts nothing
)

// Verdict is where a suggestion stands.
type Verdict string

// The verdicts. The owner can decide on the first two.
const (
	Pending  Verdict = "pending"
	Drafting Verdict = "drafting"
	Accepted Verdict = "accepted"
	Rejected Verdict = "declined"
	Void     Verdict = "withdrawn"
)

// Open reports whether the owner has yet to decide.
func (v Verdict) Open() bool { return v == Pending || v == Drafting }

// Suggestion is a text that only the owner can turn into a post.
type Suggestion struct {
	ID      SuggestionID
	Group   GroupID
	Agent   ident.PubKey
	Address Address
	Kind    SuggestionKind
	Target  Seq // the message that it is about, or 0
	State   Verdict
	Text    string
	Made    time.Time
	Edited  bool
	Due     bool   // the decision is not in the group yet
	Parts   int    // how many posts have been signed for that
	Setback Reason // why it came back to the owner
}

// Remark is a part of the talk about a suggestion.
type Remark struct {
	ByOwner bool      `json:"by_owner"`
	At      time.Time `json:"time"`
	Text    string    `json:"text"`
}

// unfinished is worded as the index has it.
const unfinished = "(s.state IN ('pending', 'drafting') OR s.due)"

func (tx *Tx) suggestions(condition string, values ...any) (all []Suggestion) {
	var s Suggestion
	tx.Each(`SELECT s.id, s.grp, g.agent, g.host, g.name, s.kind, ifnull(s.target, 0), s.state, s.text, s.made, s.edited, s.due, s.parts, s.setback
		FROM suggestions s JOIN groups g ON g.id = s.grp `+condition, values, func() { all = append(all, s) },
		&s.ID, &s.Group, &s.Agent, &s.Address.Host, &s.Address.ID, &s.Kind, &s.Target, &s.State, &s.Text, (*database.Millis)(&s.Made),
		&s.Edited, &s.Due, &s.Parts, &s.Setback)
	return all
}

// Suggestion finds a suggestion by its number.
func (tx *Tx) Suggestion(id SuggestionID) (Suggestion, bool) {
	return database.First(tx.suggestions("WHERE s.id = ?", id))
}

// Draft finds the suggestion for a question's answer.
func (tx *Tx) Draft(question Seq) (Suggestion, bool) {
	return database.First(tx.suggestions("WHERE s.target = ? AND s.kind = 'answer'", question))
}

// UnfinishedSuggestions are those that wait for the owner, a new draft or the relay, oldest first. No agent means all.
func (tx *Tx) UnfinishedSuggestions(agent ident.PubKey) []Suggestion {
	return tx.suggestions("WHERE "+unfinished+" AND ? IN ('', g.agent) ORDER BY +s.id", agent)
}

// FinishedSuggestions are the latest of the others, newest first.
func (tx *Tx) FinishedSuggestions(agent ident.PubKey, limit int) []Suggestion {
	return tx.suggestions("WHERE NOT "+unfinished+" AND ? IN ('', g.agent) ORDER BY s.id DESC LIMIT +?", agent, limit)
}

// Decisions are a group's suggestions that the owner has left for the agent to act on.
func (tx *Tx) Decisions(group GroupID) []Suggestion {
	return tx.suggestions("WHERE s.grp = ? AND "+unfinished+" AND s.state != 'pending' ORDER BY s.id", group)
}

// Tally counts an agent's suggestions.
type Tally struct{ Pending, Due int }

// Tallies has the agents with an unfinished suggestion.
func (tx *Tx) Tallies() map[ident.PubKey]Tally {
	tallies := map[ident.PubKey]Tally{}
	var agent ident.PubKey
	var tally Tally
	tx.Each("SELECT g.agent, sum(s.state = 'pending'), sum(s.due) FROM suggestions s JOIN groups g ON g.id = s.grp WHERE "+unfinished+" GROUP BY +g.agent",
		nil, func() { tallies[agent] = tally }, &agent, &tally.Pending, &tally.Due)
	return tallies
}

// Suggest stores a new, pending suggestion.
func (tx *Tx) Suggest(s Suggestion) SuggestionID {
	_, id := tx.Exec("INSERT INTO suggestions (grp, kind, target, state, text, made) VALUES (?, ?, nullif(?, 0), 'pending', ?, ?)",
		s.Group, s.Kind, s.Target, s.Text, database.Millis(time.Now()))
	if s.Kind == AnswerKind {
		tx.Exec("UPDATE questions SET drafted = 1, attempts = 0 WHERE seq = ?", s.Target)
	}
	return SuggestionID(id)
}

// SaveSuggestion stores what can change.
func (tx *Tx) SaveSuggestion(s Suggestion) {
	tx.Exec("UPDATE suggestions SET state = ?, text = ?, edited = ?, due = ?, parts = ?, setback = ? WHERE id = ?",
		s.State, s.Text, s.Edited, s.Due, s.Parts, s.Setback, s.ID)
}

// ExpireSuggestions erases those that are older than messages are kept.
func (tx *Tx) ExpireSuggestions(now time.Time) {
	if erased, _ := tx.Exec("DELETE FROM suggestions WHERE target IS NULL AND made < ?", database.Millis(now.Add(-Retention))); erased > 0 {
		tx.Erased = true
	}
}

// AddRemark adds to the talk about a suggestion.
func (tx *Tx) AddRemark(id SuggestionID, byOwner bool, text string) {
	tx.Exec("INSERT INTO remarks (suggestion, by_owner, at, text) VALUES (?, ?, ?, ?)", id, byOwner, database.Millis(time.Now().Truncate(time.Second)), text)
}

// Remarks are the talk about a suggestion, oldest first.
func (tx *Tx) Remarks(id SuggestionID) (remarks []Remark) {
	var r Remark
	tx.Each("SELECT by_owner, at, text FROM remarks WHERE suggestion = ? ORDER BY id", database.Args{id},
		func() { remarks = append(remarks, r) }, &r.ByOwner, (*database.Millis)(&r.At), &r.Text)
	return remarks
}

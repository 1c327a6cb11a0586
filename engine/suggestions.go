package engine

import (
	"context"
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/review"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/site"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

type (
	// SuggestionID is a suggestion's number.
	SuggestionID = history.SuggestionID
	// SuggestionKind is what accepting it does.
	SuggestionKind = history.SuggestionKind
	// SuggestionState is where it stands.
	SuggestionState = history.Verdict
	// Remark is a part of the talk about it.
	Remark = history.Remark
)

// The kinds and states of a suggestion.
const (
	SuggestedAnswer     = history.AnswerKind
	SuggestedMessage    = history.MessageKind
	SuggestedCorrection = history.CorrectionKind
	SuggestedReport     = history.ReportKind

	SuggestionPending   = history.Pending
	SuggestionDrafting  = history.Drafting
	SuggestionAccepted  = history.Accepted
	SuggestionWithdrawn = history.Void
)

// Suggestion is a text that only the owner can turn into a post. Mentions in it read as names.
type Suggestion struct {
	ID        SuggestionID    `json:"id"`
	Agent     ident.PubKey    `json:"agent"`
	AgentName string          `json:"agent_name"`
	Group     Group           `json:"group"`
	Kind      SuggestionKind  `json:"kind"`
	State     SuggestionState `json:"state"`
	Text      string          `json:"text"`
	Made      time.Time       `json:"time"`
	Edited    bool            `json:"edited"`
	Posting   bool            `json:"posting"`          // it is decided, and waits for the relay
	Setback   lang.Text       `json:"setback,omitzero"` // why it came back to the owner
	About     *Message        `json:"about"`            // nil for a new message, and once that message is deleted
	Link      string          `json:"link,omitempty"`   // to About on the website
	Remarks   []Remark        `json:"remarks,omitempty"`
}

// SuggestionQuery picks suggestions: all that are unfinished, oldest first, and then the latest finished ones.
type SuggestionQuery struct {
	Agent    ident.PubKey // empty for all
	Finished int          // how many of those
}

// Suggestions lists them. Agent.SuggestionsRevision changes when the list may have.
func (e *Engine) Suggestions(_ context.Context, q SuggestionQuery) (all []Suggestion, err error) {
	db, err := e.database()
	if err != nil {
		return nil, err
	}
	all = []Suggestion{}
	err = db.Read(func(tx *history.Tx) {
		readers := map[ident.PubKey]*reader{}
		for _, s := range append(tx.UnfinishedSuggestions(q.Agent), tx.FinishedSuggestions(q.Agent, q.Finished)...) {
			if readers[s.Agent] == nil {
				readers[s.Agent] = e.newReader(tx, s.Agent)
			}
			all = append(all, readers[s.Agent].suggestion(s))
		}
	})
	return all, err
}

func (r *reader) suggestion(s history.Suggestion) Suggestion {
	group := groupAt(r.record, s.Address)
	shown := Suggestion{
		ID: s.ID, Agent: s.Agent, AgentName: r.name, Group: groupOf(group), Kind: s.Kind, State: s.State,
		Text: prompt.ShowNames(s.Text, r.names(s.Group)), Made: s.Made.Truncate(time.Second), Edited: s.Edited, Posting: s.Due,
		Setback: chat.Why(s.Setback), Remarks: r.tx.Remarks(s.ID),
	}
	if m, found := r.tx.MessageAt(s.Target); found && m.Role != history.Deleted {
		shown.About, shown.Link = new(r.message(m)), linkTo(r.record, group, m.ID)
	}
	return shown
}

func linkTo(record store.Agent, group store.Group, id ident.EventID) string {
	if record.Site == "" {
		return ""
	}
	return site.MessageURL(record.Site, relay.URL(group.Relay), group.ID, id)
}

// threadShown is how much of a thread stands beside a suggestion.
const threadShown = 20

// SuggestionThread is the thread that a suggestion would go into: its first message and the latest, oldest first.
// For a new message it is the group's latest.
func (e *Engine) SuggestionThread(_ context.Context, id SuggestionID) (thread []Message, err error) {
	err = e.withSuggestion(id, (*history.DB).Read, func(r *reader, s history.Suggestion) error {
		target, _ := r.tx.MessageAt(s.Target)
		found := r.tx.Page(history.Page{Groups: []history.GroupID{s.Group}, Thread: target.Thread, Limit: threadShown})
		for _, id := range []ident.EventID{target.ID, target.Thread} {
			if m, ok := r.tx.Message(s.Group, id); ok && m.Role != history.Deleted && !slices.Contains(found, m) {
				found = append(found, m)
			}
		}
		thread = r.inOrder(found)
		return nil
	})
	return thread, err
}

func (e *Engine) withSuggestion(id SuggestionID, open func(*history.DB, func(*history.Tx)) error, fn func(*reader, history.Suggestion) error) error {
	db, err := e.database()
	if err != nil {
		return err
	}
	failure := open(db, func(tx *history.Tx) {
		if s, found := tx.Suggestion(id); found {
			err = fn(e.newReader(tx, s.Agent), s)
		} else {
			err = noSuggestion(id)
		}
	})
	if failure != nil {
		return storageText(failure)
	}
	return err
}

func noSuggestion(id SuggestionID) error { return lang.T("There is no suggestion %d.", id) }

// decide returns once the decision is stored. The agent's chat then carries it out.
func (e *Engine) decide(id SuggestionID, rule func(*reader, history.Suggestion) error) error {
	defer e.recountSuggestions()
	var key ident.PubKey
	err := e.withSuggestion(id, (*history.DB).Change, func(r *reader, s history.Suggestion) error {
		key = s.Agent
		return rule(r, s)
	})
	if err != nil {
		return err
	}
	var running *chat.Chat
	if e.inspect(key, func(a *agent) { running = a.chat }) == nil && running != nil {
		running.Decided()
	}
	return nil
}

// AcceptSuggestion has it posted once, however often it is called. A text replaces the suggested one.
func (e *Engine) AcceptSuggestion(id SuggestionID, text *string) error {
	return e.decide(id, func(r *reader, s history.Suggestion) error {
		if text == nil {
			return review.Accept(r.tx, s, s.Text)
		}
		return review.Accept(r.tx, s, prompt.LinkNames(*text, s.Text, r.names(s.Group)))
	})
}

// DeclineSuggestion gives an asker one notice. The reason is optional, and is not posted.
func (e *Engine) DeclineSuggestion(id SuggestionID, reason string) error {
	return e.decide(id, func(r *reader, s history.Suggestion) error { return review.Decline(r.tx, s, reason) })
}

// ReplyToSuggestion has the agent draft again. On a suggestion from an MCP client, the remark waits for that client.
func (e *Engine) ReplyToSuggestion(id SuggestionID, remark string) error {
	return e.decide(id, func(r *reader, s history.Suggestion) error { return review.Remark(r.tx, s, true, remark) })
}

// AwaitPost gives a decision a few seconds to reach its group, also when nothing runs, and tells how it then stands.
func (e *Engine) AwaitPost(ctx context.Context, id SuggestionID) (now Suggestion, err error) {
	look := func() bool {
		err = e.withSuggestion(id, (*history.DB).Read, func(r *reader, s history.Suggestion) error {
			now = r.suggestion(s)
			return nil
		})
		return err == nil && now.Posting
	}
	if !look() {
		return now, err
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	defer e.visit(now.Agent)()
	if e.catchUp(ctx, now.Agent, now.Group) {
		for range e.Watch(ctx) {
			if !look() {
				break
			}
		}
	}
	return now, err
}

// Proposal is a suggestion from an MCP client.
type Proposal struct {
	Kind    SuggestionKind
	Group   Group  // may be zero if Message is given
	Message string // an id or its start
	Text    string
}

// Propose posts nothing.
func (e *Engine) Propose(key ident.PubKey, p Proposal) (id SuggestionID, err error) {
	defer e.recountSuggestions()
	err = e.withReader(key, (*history.DB).Change, func(r *reader) (err error) {
		s := history.Suggestion{Agent: key, Kind: p.Kind, Text: p.Text}
		if p.Kind == SuggestedMessage && p.Message == "" {
			s.Group, _ = r.tx.OpenGroup(key, addressOf(p.Group.record()))
		} else {
			m, err := r.find(p.Group, p.Message)
			if err == nil && p.Kind == SuggestedCorrection && m.Author != key {
				err = lang.T("That message is not by %s. Suggest a reply to it instead.", r.name)
			}
			if s.Group, s.Target = m.Group, m.Seq; err != nil {
				return err
			}
		}
		id, err = review.Propose(r.tx, s)
		return err
	})
	return id, err
}

// RemarkAsClient adds an MCP client's word to the talk about one of its agent's suggestions.
func (e *Engine) RemarkAsClient(key ident.PubKey, id SuggestionID, text string) error {
	return e.decide(id, func(r *reader, s history.Suggestion) error {
		if s.Agent != key {
			return noSuggestion(id)
		}
		return review.Remark(r.tx, s, false, text)
	})
}

// recountSuggestions reports from inside a transaction, which keeps the reports in order.
func (e *Engine) recountSuggestions() {
	if db, err := e.database(); err == nil {
		_ = db.Change(func(tx *history.Tx) { // the next change counts again
			tallies := tx.Tallies()
			e.locked(func() {
				for _, a := range e.agents {
					before := a.suggestions
					a.suggestions, a.suggestionsRevision = tallies[a.key], a.suggestionsRevision+1
					if (before.Due > 0) != (a.suggestions.Due > 0) && e.life.Err() == nil {
						a.superviseHarness()
					}
				}
				e.publishLocked()
			})
		})
	}
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// retractTime is how long Edufeed's relay lets an author delete a group message.
const retractTime = 2 * time.Hour

// Outcome is where a question stands.
type Outcome = history.State

// The outcomes.
const (
	OutcomeWaiting   = history.Waiting
	OutcomeAnswered  = history.Answered
	OutcomeFailed    = history.Failed
	OutcomeDeclined  = history.Declined
	OutcomeRefused   = history.Refused
	OutcomeWithdrawn = history.Withdrawn
	OutcomeSkipped   = history.Skipped
)

// ActivityQuery picks a page of an agent's exchanges.
type ActivityQuery struct {
	Agent  ident.PubKey
	Group  Group // zero for all
	Search string
	Before int64 // an Exchange.Seq; 0 for the newest
	Limit  int
}

// Exchange is a question and what became of it.
type Exchange struct {
	Seq              int64
	Asked            time.Time
	Asker            Person
	Group            Group
	Question, Answer string
	Outcome          Outcome
	Why              lang.Text
	Took             time.Duration
	Tokens           runtimes.Usage
	Link             string // to the question on the website
	CanRetract       bool
	Retracted        bool // the answer was deleted, by the owner or a moderator
}

// Activity lists exchanges, newest first.
func (e *Engine) Activity(_ context.Context, q ActivityQuery) (exchanges []Exchange, err error) {
	selection := history.Selection{Agent: q.Agent, Search: relay.OneLine(q.Search), Before: history.Seq(q.Before), Limit: cmp.Or(q.Limit, 100)}
	if q.Group.ID != "" {
		selection.Group = addressOf(store.Group{Relay: q.Group.Relay, ID: q.Group.ID})
	}
	err = e.withReader(q.Agent, (*history.DB).Read, func(r *reader) error {
		for _, found := range r.tx.Exchanges(selection) {
			exchanges = append(exchanges, r.exchange(found))
		}
		return nil
	})
	return exchanges, err
}

func groupAt(record store.Agent, address history.Address) store.Group {
	if i := slices.IndexFunc(record.Groups, func(g store.Group) bool { return addressOf(g) == address }); i >= 0 {
		return record.Groups[i]
	}
	return store.Group{Relay: "wss://" + address.Host, ID: address.ID}
}

func (r *reader) exchange(found history.Exchange) Exchange {
	group, nameOf := groupAt(r.record, found.Address), r.names(found.Group)
	readable := func(text string) string { return prompt.ShowNames(text, nameOf) }
	exchange := Exchange{
		Seq: int64(found.Seq), Asked: found.At, Asker: Person{found.Author, nameOf(found.Author)}, Group: groupOf(group),
		Question: readable(found.Content), Outcome: found.State, Why: chat.Why(found.Reason), Link: linkTo(r.record, group, found.ID),
		Tokens: runtimes.Usage{Input: found.Usage.Input, Output: found.Usage.Output},
	}
	if found.State == history.InReview {
		exchange.Outcome = OutcomeWaiting
	}
	if found.State != history.Answered {
		return exchange
	}
	var parts []string
	for _, part := range found.Answer {
		if part.Role != history.Deleted {
			parts = append(parts, readable(part.Content))
			exchange.CanRetract = !found.Posting && time.Since(part.At) < retractTime
		}
	}
	exchange.Answer, exchange.Retracted, exchange.Took = strings.Join(parts, "\n\n"), len(parts) == 0, found.Took
	if found.Posting {
		exchange.Outcome, exchange.Why = OutcomeWaiting, lang.T("The answer is ready and waits to be posted.")
	}
	return exchange
}

// Retract deletes the answer to a question from its group.
func (e *Engine) Retract(ctx context.Context, key ident.PubKey, seq int64) error {
	var found []history.Exchange
	var group store.Group
	err := e.read(key, func(tx *history.Tx, record store.Agent) {
		if found = tx.Exchanges(history.Selection{Agent: key, Before: history.Seq(seq + 1), Limit: 1}); len(found) > 0 {
			group = groupAt(record, found[0].Address)
		}
	})
	if err != nil {
		return err
	}
	if len(found) == 0 || int64(found[0].Seq) != seq || len(found[0].Answer) == 0 || found[0].Posting {
		return lang.T("There is no posted answer to retract.")
	}
	tags := nostr.Tags{{"h", group.ID}, {"k", "9"}}
	for _, part := range found[0].Answer {
		tags = append(tags, nostr.Tag{"e", string(part.ID)})
	}
	if err := e.publishDeletion(ctx, key, group, tags); err != nil {
		return err
	}
	e.erase(func(tx *history.Tx) {
		for _, part := range found[0].Answer {
			tx.Delete(part.Group, part.ID, key)
		}
	})
	var a *agent
	if e.update(func() { a, _ = e.agentLocked(key) }); a != nil {
		a.settle(found[0].ID)
	}
	return nil
}

func (e *Engine) publishDeletion(ctx context.Context, agent ident.PubKey, group store.Group, tags nostr.Tags) error {
	key, err := e.signingKey(ctx, agent)
	if err != nil {
		return err
	}
	err = e.onRelay(ctx, key, relay.URL(group.Relay), group.ID, func(conn *relay.Conn) error {
		return conn.Publish(ctx, key.Sign(relay.KindDeletion, conn.Now(), "", tags...))
	})
	if refusal, refused := errors.AsType[*relay.Refusal](err); refused {
		return lang.T("The relay will not delete this answer (%q). A moderator can delete it on the website.", refusal.Reason)
	}
	return err
}

// Days is an agent's usage on each of the last n days, today last.
func (e *Engine) Days(_ context.Context, key ident.PubKey, n int) (days []Day, err error) {
	err = e.read(key, func(tx *history.Tx, _ store.Agent) {
		for ago := n - 1; ago >= 0; ago-- {
			date := midnight(time.Now(), -ago)
			days = append(days, dayOf(date, tx.Day(key, date)))
		}
	})
	return days, err
}

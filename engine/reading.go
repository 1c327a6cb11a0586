package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/transcript"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// Message is a chat message as people read it.
type Message = transcript.Message

// reader words one agent's stored messages within one transaction.
type reader struct {
	tx     *history.Tx
	record store.Agent
	name   string
	people map[history.GroupID]map[ident.PubKey]history.Person
}

func (e *Engine) newReader(tx *history.Tx, key ident.PubKey) *reader {
	r := &reader{tx: tx, people: map[history.GroupID]map[ident.PubKey]history.Person{}}
	_ = e.inspect(key, func(a *agent) { r.record, r.name = a.Agent, a.name() }) // a removed agent has no groups
	return r
}

func (e *Engine) withReader(key ident.PubKey, open func(*history.DB, func(*history.Tx)) error, fn func(*reader) error) error {
	db, err := e.database()
	if err = cmp.Or(e.inspect(key, func(*agent) {}), err); err != nil {
		return err
	}
	failure := open(db, func(tx *history.Tx) { err = fn(e.newReader(tx, key)) })
	return cmp.Or(failure, err)
}

// read runs fn with a copy of the agent's record.
func (e *Engine) read(key ident.PubKey, fn func(*history.Tx, store.Agent)) error {
	return e.withReader(key, (*history.DB).Read, func(r *reader) error {
		fn(r.tx, r.record)
		return nil
	})
}

func (r *reader) names(group history.GroupID) func(ident.PubKey) string {
	if r.people[group] == nil {
		r.people[group] = r.tx.People(group)
		r.people[group][r.record.PubKey] = history.Person{Name: r.name}
	}
	return func(key ident.PubKey) string { return r.people[group][key].Name }
}

func (r *reader) message(m history.Message) Message { return transcript.Readable(m, r.names(m.Group)) }

func (r *reader) inOrder(messages []history.Message) (shown []Message) {
	for _, m := range history.OldestFirst(messages) {
		shown = append(shown, r.message(m))
	}
	return shown
}

// copies are the agent's copies of one group or, for the zero Group, of all that it is in.
func (r *reader) copies(only Group) map[history.GroupID]Group {
	copies := map[history.GroupID]Group{}
	for _, group := range r.record.Groups {
		if only.ID == "" || only.is(group) {
			copies[r.tx.Copy(r.record.PubKey, addressOf(group))] = groupOf(group)
		}
	}
	return copies
}

// shortestID is how much of a message's id must be given.
const shortestID = 8

// find takes an id, its start, or a note or nevent code.
func (r *reader) find(in Group, text string) (history.Message, error) {
	id := strings.TrimPrefix(strings.Trim(strings.ToLower(text), " \t\r\n[]#\"'"), "nostr:")
	if note, ok := ident.Decode[string](id); ok {
		id = note
	} else if pointer, ok := ident.Decode[nostr.EventPointer](id); ok {
		id = pointer.ID
	}
	var found []history.Message
	for group := range r.copies(in) {
		if len(id) >= shortestID {
			found = append(found, r.tx.StartingWith(group, id)...)
		}
	}
	switch {
	case len(found) == 0:
		return history.Message{}, lang.T("There is no such message here. Give its id, at least %d characters of it.", shortestID)
	case len(found) > 1:
		return history.Message{}, lang.T("Several messages fit. Give more of the id, and the group.")
	case found[0].Role == history.Deleted:
		return found[0], lang.T("That message has been deleted.")
	}
	return found[0], nil
}

// Lookup picks a page of an agent's stored messages.
type Lookup struct {
	Group      Group  // zero for all of them
	Thread     string // any message of it
	Search     string
	Unanswered bool
	Before     int64 // a Found.Seq; 0 for the newest
	Limit      int
}

// Found is a message and where it stands.
type Found struct {
	Message
	Seq   int64
	Group Group
	Why   lang.Text // why the agent has not answered it
}

// Look returns the last to arrive first.
func (e *Engine) Look(_ context.Context, key ident.PubKey, l Lookup) (found []Found, err error) {
	err = e.withReader(key, (*history.DB).Read, func(r *reader) error {
		copies, page := r.copies(l.Group), history.Page{Search: l.Search, Unanswered: l.Unanswered, Before: history.Seq(l.Before), Limit: l.Limit}
		if l.Thread != "" {
			m, err := r.find(l.Group, l.Thread)
			if m.Seq == 0 {
				return err
			}
			copies, page.Thread = map[history.GroupID]Group{m.Group: copies[m.Group]}, m.Thread
		}
		page.Groups = slices.Collect(maps.Keys(copies))
		for _, m := range r.tx.Page(page) {
			q, _ := r.tx.Question(m.Seq)
			found = append(found, Found{r.message(m), int64(m.Seq), copies[m.Group], chat.Why(q.Reason)})
		}
		return nil
	})
	return found, err
}

// Freshness is until when the copy of a group is complete. The time is zero if it has never been fetched.
type Freshness struct {
	Group  Group
	Synced time.Time
	Fresh  bool
}

// Refresh asks the relay about one of the agent's groups, or all, for as long as ctx lasts.
func (e *Engine) Refresh(ctx context.Context, key ident.PubKey, only Group) (groups []Freshness, err error) {
	began := time.Now().Truncate(time.Millisecond)
	defer e.visit(key)()
	e.catchUp(ctx, key, slices.DeleteFunc([]Group{only}, func(g Group) bool { return g.ID == "" })...)
	stale := func() (addresses []history.Address) {
		groups = nil
		err = e.read(key, func(tx *history.Tx, record store.Agent) {
			for _, group := range record.Groups {
				if only.ID == "" || only.is(group) {
					synced := tx.Synced(key, addressOf(group))
					if groups = append(groups, Freshness{groupOf(group), synced, !synced.Before(began)}); synced.Before(began) {
						addresses = append(addresses, addressOf(group))
					}
				}
			}
		})
		return addresses
	}
	// A connection can look well and hear nothing, so listening is not enough.
	var running *chat.Chat
	if addresses := stale(); len(addresses) > 0 && e.inspect(key, func(a *agent) { running = a.chat }) == nil && running != nil {
		running.Sync(ctx, addresses)
		stale()
	}
	return groups, err
}

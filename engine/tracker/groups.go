package tracker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

// Group is a group that the agent is in.
type Group struct {
	relay.Group
	Joined   time.Time
	evidence string // changes with the rosters, and when the agent is added again
}

// Evict takes the relay's word that the agent is not in a group, until there is new evidence that it is.
func (t *Tracker) Evict(group Group) {
	t.evictions.Store(group.ID, group.evidence)
	t.Recheck()
	// The refusal may have been a passing fault of the relay's.
	time.AfterFunc(time.Hour, func() { t.evictions.CompareAndDelete(group.ID, group.evidence) })
}

// followGroups subscribes anew until the subscription names all the groups that it finds. A roster that drops
// the agent no longer matches its key, and is seen only by the group's id.
func (v *visit) followGroups(ctx context.Context) error {
	known := map[string]store.Group{}
	for _, group := range v.hooks.Config().Groups {
		known[group.ID] = group
	}
	// A requested group is named too, since only its admins tell whether a 9000 counts.
	// So is one that the agent was evicted from, or the evidence would change with the question.
	requested := v.hooks.Config().Requested
	for id := range v.evictions.Range {
		requested = append(requested, id.(string))
	}
	withRequested := func(ids []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(ids, requested))))
	}
	named := withRequested(slices.Collect(maps.Keys(known)))
	for attempt := 0; ; attempt++ {
		events, err := v.subscribeGroups(ctx, named)
		if err != nil {
			return err
		}
		v.report.Groups = v.readGroups(events, known)
		if attempt == 0 {
			v.report.Unexplained = v.unexplained(events, known)
		}
		ids := make([]string, len(v.report.Groups))
		for i, group := range v.report.Groups {
			ids[i] = group.ID
		}
		// A private group also vanishes while a new AUTH challenge is open, so a loss is checked a second time.
		if v.conn.AuthResult(ctx) != nil {
			v.keepUnseen(ids, known)
		}
		if ids = withRequested(ids); slices.Equal(ids, named) || attempt == 2 {
			return nil
		}
		named = ids
	}
}

// unexplained are the known groups of which the relay shows neither members nor a removal.
func (v *visit) unexplained(events []*nostr.Event, known map[string]store.Group) (ids []string) {
	states, moves := v.conn.ReadGroups(events), relay.Moves(events)
	for id := range known {
		_, evicted := v.evictions.Load(id)
		removed := len(moves[id]) > 0 && moves[id][len(moves[id])-1].Kind == relay.KindRemoveUser
		if !evicted && !removed && len(states[id].Members) == 0 {
			ids = append(ids, id)
		}
	}
	return ids
}

// keepUnseen keeps the known groups that a relay hides from an agent that it has not let in.
func (v *visit) keepUnseen(seen []string, known map[string]store.Group) {
	for _, id := range slices.Sorted(maps.Keys(known)) {
		if !slices.Contains(seen, id) {
			v.report.Groups = append(v.report.Groups, Group{Group: relay.Group{ID: id, Name: known[id].Name}, Joined: known[id].Joined})
		}
	}
}

func (v *visit) subscribeGroups(ctx context.Context, named []string) ([]*nostr.Event, error) {
	self := relay.ByTag("p", v.key.Public)
	filters := []nostr.Filter{
		{Kinds: []int{relay.KindAdmins, relay.KindMembers}, Tags: self},
		{Kinds: []int{relay.KindPutUser, relay.KindRemoveUser}, Tags: self},
	}
	if len(named) > 0 {
		filters = append(filters, relay.GroupFilter(named...))
	}
	subscription, events, err := v.conn.Subscribe(ctx, v.listener(func(event *nostr.Event) {
		if v.Recheck(); event.Kind == relay.KindRemoveUser {
			// The new roster may come later than this, and a private one is no longer shown to the agent.
			time.AfterFunc(time.Second, v.Recheck)
		}
	}), filters...)
	if err == nil {
		v.groups.Close()
		v.groups = subscription
	}
	return events, err
}

func (v *visit) readGroups(events []*nostr.Event, known map[string]store.Group) []Group {
	moves, config := relay.Moves(events), v.hooks.Config()
	var groups []Group
	for id, state := range v.conn.ReadGroups(events) {
		group := Group{Group: state, evidence: state.Version}
		// The site's relay has whole rosters, and its groups are chosen there. Elsewhere anyone could add the agent.
		member := (config.OnSite && state.Has(v.key.Public)) || (slices.Contains(config.Requested, id) && state.Admits(v.key.Public))
		for _, move := range moves[id] {
			group.evidence += move.ID
		}
		if evicted, _ := v.evictions.Load(id); member && evicted != group.evidence {
			group.Joined = v.joined(state, moves[id], known[id].Joined)
			groups = append(groups, group)
		}
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Compare(a.ID, b.ID) })
	return groups
}

// joined is when the agent was first added after its last removal. That cannot be later than the roster.
func (v *visit) joined(state relay.Group, moves []*nostr.Event, known time.Time) time.Time {
	var added time.Time
	for _, move := range moves {
		at := v.conn.LocalTime(move.CreatedAt)
		if move.Kind == relay.KindRemoveUser {
			if added = (time.Time{}); at.After(known) {
				known = time.Time{}
			}
		} else if added.IsZero() {
			added = at
		}
	}
	if !known.IsZero() {
		return known
	}
	now := time.Now().Truncate(time.Second) // messages are dated in whole seconds
	if !state.Has(v.key.Public) {
		state.Changed = now
	}
	return slices.MinFunc([]time.Time{cmp.Or(added, state.Changed), state.Changed, now}, time.Time.Compare)
}

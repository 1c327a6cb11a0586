package relay

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Group is a NIP-29 group's state, as its relay has signed it.
type Group struct {
	ID, Name string
	About    string
	Flags    []Flag
	Parent   string // the community's root group, for a channel
	Members  []ident.PubKey
	Admins   []ident.PubKey // they need not be among the members
	// Added were last put into the group by its relay or an admin. A roster may be partial, or missing.
	Added   []ident.PubKey
	Changed time.Time // of the newer roster
	Version string    // differs when a roster does
}

// Has reports whether the key is on a roster.
func (g Group) Has(key ident.PubKey) bool {
	return slices.Contains(g.Members, key) || slices.Contains(g.Admins, key)
}

// Admits reports whether the key is a member by a roster or by the newest 9000 or 9001 that names it.
func (g Group) Admits(key ident.PubKey) bool { return g.Has(key) || slices.Contains(g.Added, key) }

// Flag is a restriction on a group.
type Flag string

// The flags, which are independent of each other.
const (
	Private    Flag = "private"
	Restricted Flag = "restricted"
	Hidden     Flag = "hidden"
	Closed     Flag = "closed"
)

// GroupFilter asks for the state of the named groups.
func GroupFilter(ids ...string) nostr.Filter {
	return nostr.Filter{Kinds: []int{KindMetadata, KindAdmins, KindMembers}, Tags: ByTag("d", ids...)}
}

// Group fetches one group's state, with Added for the given keys. Its ID is empty if the relay shows nothing of it.
func (c *Conn) Group(ctx context.Context, id string, keys ...ident.PubKey) (Group, error) {
	filters := []nostr.Filter{GroupFilter(id)}
	if len(keys) > 0 {
		// Without "h", a private group's events are left out instead of the whole request being refused.
		filters = append(filters, nostr.Filter{Kinds: []int{KindPutUser, KindRemoveUser}, Tags: ByTag("p", keys...)})
	}
	events, err := c.Query(ctx, filters...)
	return c.ReadGroups(events)[id], err
}

// ReadGroups assembles groups from the newest state events that the relay itself has signed.
func (c *Conn) ReadGroups(events []*nostr.Event) map[string]Group {
	newest := map[string]*[3]*nostr.Event{}
	for _, event := range events {
		if event.Kind < KindMetadata || event.Kind > KindMembers {
			continue
		}
		if ident.PubKey(event.PubKey) != c.Info.Key {
			c.Ignore(event, "the relay did not sign this group state")
			continue
		}
		id := Tag(event, "d")
		if newest[id] == nil {
			newest[id] = new([3]*nostr.Event)
		}
		if slot := &newest[id][event.Kind-KindMetadata]; Replaces(event, *slot) {
			*slot = event
		}
	}
	groups := make(map[string]Group, len(newest))
	for id, state := range newest {
		group := Group{ID: id}
		if metadata := state[0]; metadata != nil {
			group.Name, group.Parent = OneLine(Tag(metadata, "name")), Tag(metadata, "parent")
			group.About = Tag(metadata, "about")
			group.Flags = slices.DeleteFunc([]Flag{Private, Restricted, Hidden, Closed}, func(flag Flag) bool {
				return !slices.ContainsFunc(metadata.Tags, func(tag nostr.Tag) bool { return tag.Key() == string(flag) })
			})
		}
		group.Admins = c.readRoster(&group, state[1])
		group.Members = c.readRoster(&group, state[2])
		groups[id] = group
	}
	for id, moves := range Moves(events) {
		group := groups[id]
		if group.Added = c.readMoves(group, moves); len(group.Added) > 0 {
			group.ID = id
			groups[id] = group
		}
	}
	return groups
}

// Moves sorts the 9000 and 9001 events by group, oldest first. Within a second, a removal comes first.
func Moves(events []*nostr.Event) map[string][]*nostr.Event {
	moves := map[string][]*nostr.Event{}
	for _, event := range events {
		if event.Kind == KindPutUser || event.Kind == KindRemoveUser {
			moves[Tag(event, "h")] = append(moves[Tag(event, "h")], event)
		}
	}
	for _, group := range moves {
		slices.SortFunc(group, func(a, b *nostr.Event) int {
			return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), b.Kind-a.Kind, cmp.Compare(a.ID, b.ID))
		})
	}
	return moves
}

// readMoves lets a removal win over an addition of the same second: if that was the later one, the roster says so.
func (c *Conn) readMoves(group Group, moves []*nostr.Event) (added []ident.PubKey) {
	put, removed := map[ident.PubKey]nostr.Timestamp{}, map[ident.PubKey]nostr.Timestamp{}
	for _, move := range moves {
		by := ident.PubKey(move.PubKey)
		for _, key := range Tags[ident.PubKey](move, "p") {
			if move.Kind == KindRemoveUser {
				removed[key] = move.CreatedAt
			} else if by == c.Info.Key || slices.Contains(group.Admins, by) {
				put[key] = move.CreatedAt
			}
		}
	}
	for key, at := range put {
		if at > removed[key] {
			added = append(added, key)
		}
	}
	return added
}

// Previous is the tag that refers to recent events, by the start of their ids.
func Previous(recent []ident.EventID) nostr.Tags {
	if len(recent) == 0 {
		return nil
	}
	tag := nostr.Tag{"previous"}
	for _, id := range recent[:min(len(recent), 5)] {
		tag = append(tag, string(id[:8]))
	}
	return nostr.Tags{tag}
}

// Previous asks for the group's newest events, and refers to those by others.
func (c *Conn) Previous(ctx context.Context, group string) (nostr.Tags, error) {
	events, err := c.Query(ctx, nostr.Filter{Tags: ByTag("h", group), Limit: 40})
	slices.SortStableFunc(events, func(a, b *nostr.Event) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	var recent []ident.EventID
	for _, event := range events {
		if ident.PubKey(event.PubKey) != c.key.Public {
			recent = append(recent, ident.EventID(event.ID))
		}
	}
	return Previous(recent), err
}

func (c *Conn) readRoster(group *Group, roster *nostr.Event) []ident.PubKey {
	if roster == nil {
		return nil
	}
	group.Version += roster.ID
	if at := c.LocalTime(roster.CreatedAt); at.After(group.Changed) {
		group.Changed = at
	}
	return Tags[ident.PubKey](roster, "p")
}

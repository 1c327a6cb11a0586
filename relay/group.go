package relay

import (
	"context"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Group is a NIP-29 group's state, as its relay has signed it.
type Group struct {
	ID, Name string
	Parent   string // the community's root group, for a channel
	Members  []ident.PubKey
	Admins   []ident.PubKey // they need not be among the members
	Changed  time.Time      // of the newer roster
	Version  string         // differs when a roster does
}

// Has reports whether the key is on a roster.
func (g Group) Has(key ident.PubKey) bool {
	return slices.Contains(g.Members, key) || slices.Contains(g.Admins, key)
}

// GroupFilter asks for the state of the named groups.
func GroupFilter(ids ...string) nostr.Filter {
	return nostr.Filter{Kinds: []int{KindMetadata, KindAdmins, KindMembers}, Tags: ByTag("d", ids...)}
}

// Group fetches one group's state.
func (c *Conn) Group(ctx context.Context, id string) (Group, error) {
	events, err := c.Query(ctx, GroupFilter(id))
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
		}
		group.Admins = c.readRoster(&group, state[1])
		group.Members = c.readRoster(&group, state[2])
		groups[id] = group
	}
	return groups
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

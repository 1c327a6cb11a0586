package directory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// Look fetches a group's state, with what the relay says about one key. The ID is empty if it shows nothing.
func Look(ctx context.Context, conn *relay.Conn, id string, key ident.PubKey) (relay.Group, error) {
	if conn.Info.Key == "" {
		return relay.Group{}, relay.NoKey()
	}
	state, err := conn.Group(ctx, id, key)
	if relay.IsRefusal(err) {
		return relay.Group{}, nil
	}
	return state, err
}

// Discover lists by name the groups whose id, name or description hold every word of the query, in any letter case.
func Discover(ctx context.Context, conn *relay.Conn, query string) ([]relay.Group, error) {
	if conn.Info.Key == "" {
		return nil, relay.NoKey()
	}
	events, err := relay.History{Filter: nostr.Filter{Kinds: []int{relay.KindMetadata}}}.Fetch(ctx, conn)
	if err != nil {
		return nil, inWords(err)
	}
	words, found := strings.Fields(strings.ToLower(query)), conn.ReadGroups(events)
	maps.DeleteFunc(found, func(id string, group relay.Group) bool {
		text := strings.ToLower(id + " " + group.Name + " " + group.About)
		return id == "" || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	for ids := range slices.Chunk(slices.Collect(maps.Keys(found)), 100) {
		states, err := conn.Query(ctx, relay.GroupFilter(ids...))
		if err != nil && !relay.IsRefusal(err) { // the rosters may be for members only
			return nil, err
		}
		for id, state := range conn.ReadGroups(states) {
			group := found[id]
			group.Admins, group.Members = state.Admins, state.Members
			found[id] = group
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b relay.Group) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.ID, b.ID))
	}), nil
}

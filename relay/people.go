package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Person is what a relay knows about a key.
type Person struct {
	Name    string
	Alias   string // the profile's other name
	IsAgent bool   // it has a bot profile, or someone published an agent record for it
}

// People looks keys up. Each gets an entry, empty where the relay has nothing or will not tell.
func (c *Conn) People(ctx context.Context, keys []ident.PubKey) (map[ident.PubKey]Person, error) {
	people := make(map[ident.PubKey]Person, len(keys))
	for chunk := range slices.Chunk(keys, 100) {
		events, err := c.Query(ctx,
			nostr.Filter{Kinds: []int{KindProfile}, Authors: Strings(chunk...)},
			nostr.Filter{Kinds: []int{KindAgentRecord}, Tags: ByTag("d", chunk...)})
		if err != nil && !IsRefusal(err) {
			return nil, err
		}
		profiles, recorded := map[ident.PubKey]*nostr.Event{}, map[ident.PubKey]bool{}
		for _, event := range events {
			if author := ident.PubKey(event.PubKey); event.Kind == KindAgentRecord {
				recorded[ident.PubKey(Tag(event, "d"))] = true
			} else if Replaces(event, profiles[author]) {
				profiles[author] = event
			}
		}
		for _, key := range chunk {
			person := readProfile(profiles[key])
			person.IsAgent = person.IsAgent || recorded[key]
			people[key] = person
		}
	}
	return people, nil
}

func readProfile(event *nostr.Event) Person {
	if event == nil {
		return Person{}
	}
	var profile struct {
		Name        string `json:"name"`
		DisplayName string `json:"display_name"`
		Bot         bool   `json:"bot"`
	}
	_ = json.Unmarshal([]byte(event.Content), &profile) // a field of the wrong type leaves the others usable
	return Person{Name: OneLine(cmp.Or(strings.TrimSpace(profile.DisplayName), profile.Name)), Alias: OneLine(profile.Name), IsAgent: profile.Bot}
}

// OneLine makes a name from an event fit a row.
func OneLine(name string) string {
	runes := []rune(strings.Join(strings.Fields(name), " "))
	return string(runes[:min(len(runes), 100)])
}

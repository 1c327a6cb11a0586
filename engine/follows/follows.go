// Package follows finds the notes and the follow lists of people, on the relays that they name.
package follows

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

const (
	maxPeople     = 1000
	maxNotes      = 2000 // for one agent
	maxNotesEach  = 20
	maxNoteLength = 2000 // characters
	// A note dated further ahead would stay the newest for ever.
	maxAhead = 15 * time.Minute
)

// CheckCount refuses more follows than an agent can have.
func CheckCount(people int) error {
	if people > maxPeople {
		return lang.T("An agent can follow up to %d people, and that would make %d.", maxPeople, people)
	}
	return nil
}

// Found is what one fetch has learnt about one person.
type Found struct {
	Notes []history.Note
	// Complete says that each of their relays has answered, so that a note that is missing is gone.
	Complete bool
	limit    int
}

// Update returns the notes to keep, newest first.
func (f Found) Update(cached []history.Note) []history.Note {
	notes := slices.Clone(f.Notes)
	if !f.Complete {
		notes = append(notes, cached...)
	}
	slices.SortFunc(notes, func(a, b history.Note) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.ID, b.ID)) })
	notes = slices.CompactFunc(notes, func(a, b history.Note) bool { return a.ID == b.ID })
	return notes[:min(len(notes), f.limit)]
}

// Notes fetches people's newest notes. It fails if no relay answers.
func (s Search) Notes(ctx context.Context, people []ident.PubKey) (map[ident.PubKey]Found, error) {
	limit := min(maxNotesEach, maxNotes/max(len(people), 1))
	answers, err := s.find(ctx, people, relay.KindNote, limit)
	found := make(map[ident.PubKey]Found, len(people))
	for _, person := range people {
		one := Found{Complete: !answers.incomplete[person], limit: limit}
		for _, event := range answers.events[person] {
			// A note with an h tag was said in a group, and nothing crosses groups.
			if text := []rune(strings.TrimSpace(event.Content)); len(text) > 0 && relay.Tag(event, "h") == "" {
				one.Notes = append(one.Notes, history.Note{
					ID: ident.EventID(event.ID), Author: person, At: event.CreatedAt.Time(), Content: string(text[:min(len(text), maxNoteLength)]),
				})
			}
		}
		found[person] = one
	}
	return found, err
}

// List fetches a person's newest follow list.
func (s Search) List(ctx context.Context, person ident.PubKey) ([]ident.PubKey, error) {
	answers, err := s.find(ctx, []ident.PubKey{person}, relay.KindFollows, 1)
	if err != nil {
		return nil, err
	}
	var newest *nostr.Event
	for _, event := range answers.events[person] {
		if relay.Replaces(event, newest) {
			newest = event
		}
	}
	if newest == nil {
		return nil, lang.T("No follow list of %s was found on their relays or the agent's.", person.Npub())
	}
	return Listed(Event{Kind: newest.Kind, Tags: newest.Tags})
}

// Names asks the home relays what people call themselves, for as long as ctx lasts.
func (s Search) Names(ctx context.Context, people []ident.PubKey) map[ident.PubKey]string {
	asked := s.atHome(people, nil)
	replies := make(chan map[ident.PubKey]relay.Person)
	for to := range asked {
		go func() {
			var known map[ident.PubKey]relay.Person
			if conn, err := s.dial(ctx, to); err == nil {
				known, _ = conn.People(ctx, people) // a name is only a courtesy
				conn.Close()
			}
			replies <- known
		}()
	}
	names := map[ident.PubKey]string{}
	for range asked {
		for key, person := range <-replies {
			names[key] = cmp.Or(names[key], person.Name)
		}
	}
	return names
}

// Event is as much of an event as a follow list needs. One that the user hands over needs no signature.
type Event struct {
	Kind int        `json:"kind"`
	Tags nostr.Tags `json:"tags"`
}

// Listed are the people on a follow list. Entries that are no key are common, and passed over.
func Listed(event Event) (people []ident.PubKey, err error) {
	if event.Kind != relay.KindFollows {
		return nil, lang.T("That is not a follow list, which is an event of kind 3.")
	}
	for _, text := range relay.Tags[string](&nostr.Event{Tags: event.Tags}, "p") {
		if key, err := ident.ParsePubKey(text); err == nil {
			people = append(people, key)
		}
	}
	return people, nil
}

// IsCode reports whether a text is meant as a key. A mistyped or secret one must not be repeated as a file's name.
func IsCode(text string) bool {
	return regexp.MustCompile(`(?i)^\s*(@|nostr:)*(n(pub|profile|sec)1[a-z0-9]*|[0-9a-f]{60,})\s*$`).MatchString(text)
}

// ParsePeople reads public keys that are separated by spaces, commas or semicolons.
func ParsePeople(text string) ([]ident.PubKey, error) {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' })
	if len(words) <= 1 {
		key, err := ident.ParsePubKey(strings.Join(words, ""))
		return []ident.PubKey{key}, err
	}
	people := make([]ident.PubKey, len(words))
	for i, word := range words {
		var err error
		if people[i], err = ident.ParsePubKey(word); err != nil {
			return nil, lang.T("Entry %d: %s", i+1, err)
		}
	}
	return people, nil
}

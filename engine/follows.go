package engine

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/follows"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/portable"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

const (
	notesLifetime = time.Hour
	namesPatience = 2 * time.Second
)

// Followed is someone whose notes an agent has as background.
type Followed struct {
	Person
	Notes int `json:"notes"`
}

// Follow adds people, all or none. While the agent runs, their notes arrive by themselves.
func (e *Engine) Follow(key ident.PubKey, people ...ident.PubKey) error {
	_, err := e.follow(key, people)
	return err
}

func (e *Engine) follow(key ident.PubKey, people []ident.PubKey) (added int, err error) {
	err = e.edit(key, func(a *agent) error {
		var all []ident.PubKey
		seen := map[ident.PubKey]bool{}
		for _, person := range slices.Concat(a.Follows, people) {
			if !seen[person] {
				all, seen[person] = append(all, person), true
			}
		}
		if err := follows.CheckCount(len(all)); err != nil {
			return err
		}
		added, a.Follows = len(all)-len(a.Follows), all
		return nil
	})
	return added, err
}

// Unfollow also erases the people's notes.
func (e *Engine) Unfollow(key ident.PubKey, people ...ident.PubKey) error {
	err := e.edit(key, func(a *agent) error {
		for _, person := range people {
			if !slices.Contains(a.Follows, person) {
				return lang.T("%s does not follow %s.", a.name(), person.Npub())
			}
		}
		a.Follows = slices.DeleteFunc(slices.Clone(a.Follows), func(other ident.PubKey) bool { return slices.Contains(people, other) })
		a.hasLeft = true
		return nil
	})
	e.forgetLeftGroups()
	return err
}

// followed is whose notes the agent may keep.
func (a *agent) followed() (people []ident.PubKey) {
	a.engine.locked(func() {
		if a.listed() && !a.definition.Removed {
			people = a.Follows
		}
	})
	return people
}

// Followed lists whom an agent follows, with the names that its relays give within two seconds.
func (e *Engine) Followed(ctx context.Context, key ident.PubKey) ([]Followed, error) {
	a, search, err := e.search(ctx, key)
	if err != nil {
		return nil, err
	}
	db, err := e.database()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, namesPatience)
	defer cancel()
	people := a.followed()
	names, list := search.Names(ctx, people), make([]Followed, len(people))
	err = db.Change(func(tx *history.Tx) {
		counts := tx.CountNotes(key)
		for i, person := range people {
			list[i] = Followed{Person{person, names[person]}, counts[person]}
		}
	})
	return list, err
}

// ImportFollows adds the people on a follow list: a kind 3 event's JSON, or the list of the person whose key is given.
func (e *Engine) ImportFollows(ctx context.Context, key ident.PubKey, source string) (added int, err error) {
	source, err = ReadText(strings.NewReader(source))
	if err != nil {
		return 0, err
	}
	var people []ident.PubKey
	if follows.IsCode(source) {
		people, err = e.followsOf(ctx, key, source)
	} else {
		people, err = portable.ReadFollows(source)
	}
	if err != nil {
		return 0, err
	}
	return e.follow(key, people)
}

func (e *Engine) followsOf(ctx context.Context, key ident.PubKey, npub string) ([]ident.PubKey, error) {
	person, err := ident.ParsePubKey(npub)
	if err != nil {
		return nil, err
	}
	_, search, err := e.search(ctx, key)
	if err != nil {
		return nil, err
	}
	return search.List(ctx, person)
}

// NamesFile reports whether an argument is neither a key nor JSON, which is what ImportFollows takes.
func NamesFile(argument string) bool {
	return !follows.IsCode(argument) && strings.IndexAny(strings.TrimSpace(argument), "{[") != 0
}

// ParsePeople reads public keys that are separated by spaces, commas or semicolons.
func ParsePeople(text string) ([]ident.PubKey, error) { return follows.ParsePeople(text) }

// ReadText reads a file that is to be imported: up to 1 MiB, in UTF-8 or UTF-16 as editors save them.
func ReadText(file io.Reader) (string, error) { return portable.Text(file) }

// search looks on the site's relays and the agent's. The agent signs in only where it is known anyway.
func (e *Engine) search(ctx context.Context, key ident.PubKey) (a *agent, search follows.Search, err error) {
	search = follows.Search{Home: map[relay.URL]relay.Key{}, Trusted: e.client, Public: e.options.HTTPClient}
	if search.Public == nil {
		search.Public = follows.PublicClient()
	}
	var own []relay.URL
	var signing relay.Key
	e.locked(func() {
		if a, err = e.agentLocked(key); err == nil {
			search.Log, own, signing = a.log, a.relayURLs(), a.keys.signing
		}
		for _, address := range e.config.Site.GroupsRelays {
			search.Home[relay.URL(address)] = relay.Key{}
		}
	})
	if signing.Secret == "" && len(own) > 0 {
		signing, _ = e.signingKey(ctx, key) // most relays show notes to anyone
	}
	for _, address := range own {
		search.Home[address] = signing
	}
	return a, search, err
}

// RefreshNotes fetches the followed people's notes, and returns how many the agent has now.
// It fails if no relay answers. The notes from a relay that does not are kept.
func (e *Engine) RefreshNotes(ctx context.Context, key ident.PubKey) (notes int, err error) {
	a, search, err := e.search(ctx, key)
	if err != nil || len(a.followed()) == 0 {
		return 0, err
	}
	db, err := e.database()
	if err != nil {
		return 0, err
	}
	found, err := search.Notes(ctx, a.followed())
	if err != nil {
		return 0, err
	}
	// A few people at a time, so that no question waits for the database.
	for people := range slices.Chunk(a.followed(), 10) {
		err := db.Change(func(tx *history.Tx) {
			still := a.followed()
			for _, person := range people {
				if one, ok := found[person]; ok && slices.Contains(still, person) {
					kept := one.Update(tx.Notes(key, person))
					tx.SetNotes(key, person, kept)
					notes += len(kept)
				}
			}
		})
		if err != nil {
			return 0, storageText(err)
		}
	}
	return notes, nil
}

// wantedNotes changes with every follow that is added or removed, and with the relays to look on.
func (a *agent) wantedNotes() []string {
	if !a.active() || len(a.Follows) == 0 || a.engine.db == nil {
		return nil
	}
	return []string{fmt.Sprint(len(a.Follows), a.relayURLs(), a.engine.config.Site.GroupsRelays)}
}

func (a *agent) keepNotesFresh(ctx context.Context, _ string) error {
	for pause := time.Duration(0); ; {
		if _, err := a.engine.RefreshNotes(ctx, a.key); err == nil {
			pause = notesLifetime
		} else if ctx.Err() == nil {
			a.log.Info("keeping the cached notes", "error", err)
			// Sooner at first: the computer may only just have woken up.
			pause = min(max(2*(pause%notesLifetime), time.Minute), notesLifetime-time.Minute)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

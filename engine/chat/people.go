package chat

import (
	"context"
	"maps"
	"sync/atomic"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

const (
	// askerFreshFor is how long a look-up holds for someone who asks: they may publish a bot profile at any time.
	askerFreshFor = 10 * time.Second
	// nameFreshFor is how long it holds for the others, whose names must be known to be kept from the model.
	nameFreshFor = 10 * time.Minute
)

// people is who is who in a group. Turns read it; only the feed's goroutine changes it.
type people struct {
	known   atomic.Pointer[map[ident.PubKey]history.Person]
	checked map[ident.PubKey]time.Time
}

func (p *people) load(stored map[ident.PubKey]history.Person) {
	p.known.Store(&stored)
	p.checked = map[ident.PubKey]time.Time{}
}

func (p *people) all() map[ident.PubKey]history.Person { return *p.known.Load() }

// lookUp learns about those who are new, and before a possible turn about all whose look-up is stale.
func (f *feed) lookUp(ctx context.Context, askers, others []ident.PubKey) error {
	known, now := f.people.all(), time.Now()
	wanted := map[ident.PubKey]bool{}
	for _, key := range others {
		if _, found := known[key]; !found || (len(askers) > 0 && now.Sub(f.people.checked[key]) > nameFreshFor) {
			wanted[key] = true
		}
	}
	for _, key := range askers {
		if now.Sub(f.people.checked[key]) > askerFreshFor {
			wanted[key] = true
		}
	}
	var keys []ident.PubKey
	for key := range wanted {
		if _, err := ident.ParsePubKey(string(key)); err == nil {
			keys = append(keys, key)
		}
	}
	// Profiles and agent records are on the bare host: an endpoint shows only its community.
	found, err := f.route.bare().People(ctx, keys)
	if err != nil {
		return err
	}
	for key := range found {
		f.people.checked[key] = now
	}
	maps.DeleteFunc(found, func(key ident.PubKey, person relay.Person) bool {
		old, had := known[key]
		return had && old == history.Person(person)
	})
	if len(found) == 0 {
		return nil
	}
	next := maps.Clone(known)
	err = f.save(func(tx *history.Tx) {
		for key, person := range found {
			next[key] = history.Person(person)
			tx.SavePerson(f.id, key, next[key])
		}
	})
	f.people.known.Store(&next)
	return err
}

func (r route) bare() *relay.Conn {
	if r.also != nil {
		return r.also
	}
	return r.main
}

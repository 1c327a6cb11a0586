package directory

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// otherRelayTime is how long a change on one relay waits for each step on the others.
const otherRelayTime = 1500 * time.Millisecond

// List is what an agent has to say in its kind 10009. It holds no names, since anyone may read it.
type List struct{ Joined, Left []Address }

// Version changes with the joined groups.
func (l List) Version() string {
	sum := sha256.New()
	for _, group := range l.Joined {
		sum.Write([]byte(string(group.Relay) + "'" + group.ID + "\n"))
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
}

// Visit runs fn on a connection to a relay.
type Visit func(ctx context.Context, at relay.URL, fn func(*relay.Conn) error) error

// Publish merges the list with the copies on the changed relay and on those of the joined groups,
// and returns the hosts that have it now. A relay whose copy could not be read gets none.
func (l List) Publish(ctx context.Context, key relay.Key, changed relay.URL, visit Visit) (hosts []string, err error) {
	relays := []relay.URL{changed}
	for _, group := range l.Joined {
		if !slices.ContainsFunc(relays, func(at relay.URL) bool { return at.Host() == group.Relay.Host() }) {
			relays = append(relays, group.Relay)
		}
	}
	copies, failures := make([][]*nostr.Event, len(relays)), make([]error, len(relays))
	onEach := func(fn func(ctx context.Context, i int, conn *relay.Conn) error) {
		others, cancel := context.WithTimeout(ctx, otherRelayTime)
		defer cancel()
		var visits sync.WaitGroup
		for i, at := range relays {
			within := others
			if at == changed {
				within = ctx
			}
			if failures[i] == nil {
				visits.Go(func() { failures[i] = visit(within, at, func(conn *relay.Conn) error { return fn(within, i, conn) }) })
			}
		}
		visits.Wait()
	}
	onEach(func(ctx context.Context, i int, conn *relay.Conn) (err error) {
		copies[i], err = conn.Query(ctx, nostr.Filter{Kinds: []int{relay.KindGroupList}, Authors: relay.Strings(key.Public)})
		return errors.Join(err, conn.AuthResult(ctx)) // a relay that has not let us in may hide its copy
	})
	tags, content, notBefore := l.merge(slices.Concat(copies...))
	onEach(func(ctx context.Context, i int, conn *relay.Conn) error {
		if len(copies[i]) == 1 && copies[i][0].Content == content && slices.EqualFunc(copies[i][0].Tags, tags, slices.Equal) {
			return nil
		}
		at := slices.MaxFunc([]time.Time{conn.Now(), notBefore}, time.Time.Compare)
		return conn.Publish(ctx, key.Sign(relay.KindGroupList, at, content, tags...))
	})
	for i, at := range relays {
		if failures[i] == nil {
			hosts = append(hosts, at.Host())
		}
	}
	return hosts, errors.Join(failures...)
}

// merge keeps every tag of every copy but those of left groups, and the newest content: that is the private part.
func (l List) merge(copies []*nostr.Event) (tags nostr.Tags, content string, notBefore time.Time) {
	slices.SortFunc(copies, func(a, b *nostr.Event) int { return int(b.CreatedAt - a.CreatedAt) })
	for i, old := range copies {
		if i == 0 {
			notBefore = (old.CreatedAt + 1).Time()
		}
		if content == "" {
			content = old.Content
		}
		for _, tag := range old.Tags {
			known := slices.ContainsFunc(tags, func(other nostr.Tag) bool { return slices.Equal(tag, other) })
			if !known && !slices.ContainsFunc(l.Left, func(group Address) bool { return group.isIn(tag) }) {
				tags = append(tags, tag)
			}
		}
	}
	for _, group := range l.Joined {
		if !slices.ContainsFunc(tags, group.isIn) {
			tags = append(tags, nostr.Tag{"group", group.ID, string(group.Relay)})
		}
		if !slices.ContainsFunc(tags, group.relayIsIn) {
			tags = append(tags, nostr.Tag{"r", string(group.Relay)})
		}
	}
	for _, group := range l.Left {
		if !slices.ContainsFunc(tags, group.neighbourIsIn) {
			tags = slices.DeleteFunc(tags, group.relayIsIn)
		}
	}
	return tags, content, notBefore
}

func (a Address) isIn(tag nostr.Tag) bool { return a.neighbourIsIn(tag) && tag[1] == a.ID }

func (a Address) neighbourIsIn(tag nostr.Tag) bool {
	return len(tag) > 2 && tag[0] == "group" && a.isAt(tag[2])
}

func (a Address) relayIsIn(tag nostr.Tag) bool {
	return len(tag) > 1 && tag[0] == "r" && a.isAt(tag[1])
}

func (a Address) isAt(address string) bool {
	at, err := relay.ParseURL(address)
	return err == nil && at.Host() == a.Relay.Host()
}

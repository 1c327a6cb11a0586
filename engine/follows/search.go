package follows

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

const (
	maxRelays     = 20 // from relay lists, in one fetch
	maxRelaysEach = 3
	maxListed     = 20 // entries read from one list
	relayTime     = 30 * time.Second
	// Relays commonly take no more in one request.
	filtersAtOnce = 10
	authorsAtOnce = 100
)

// Search is where to look for people's events.
type Search struct {
	// Home are the relays that the user has chosen, each with the key to sign in with. Any other gets a throwaway key.
	Home map[relay.URL]relay.Key
	// Trusted reaches any address. Public is for those that strangers name.
	Trusted, Public *http.Client
	Log             *slog.Logger
}

// target is a relay, and whether it may be on this computer or its network.
type target struct {
	address relay.URL
	trusted bool
}

// plan says whom to ask each relay about.
type plan map[target][]ident.PubKey

// answers collects what relays say, side by side.
type answers struct {
	mu         sync.Mutex
	events     map[ident.PubKey][]*nostr.Event
	local      map[string]bool // by event id: it came from this computer
	incomplete map[ident.PubKey]bool
	silent     map[relay.URL]bool
	answered   bool
}

func newAnswers() *answers {
	return &answers{
		events: map[ident.PubKey][]*nostr.Event{}, local: map[string]bool{},
		incomplete: map[ident.PubKey]bool{}, silent: map[relay.URL]bool{},
	}
}

// find asks each person's write relays, and the home relays where those yield nothing.
func (s Search) find(ctx context.Context, people []ident.PubKey, kind, limit int) (*answers, error) {
	lists, found := newAnswers(), newAnswers()
	if len(s.Home) == 0 {
		return found, lang.T("There is no relay to look on yet. Join a group first.")
	}
	s.ask(ctx, s.atHome(people, nil), lists, func(authors []ident.PubKey) (requests []nostr.Filters) {
		for chunk := range slices.Chunk(authors, authorsAtOnce) {
			requests = append(requests, nostr.Filters{{Kinds: []int{relay.KindRelayList}, Authors: relay.Strings(chunk...)}})
		}
		return requests
	})
	// One filter for each person, or a busy one would use up the limit.
	requests := func(authors []ident.PubKey) []nostr.Filters {
		filters := make(nostr.Filters, len(authors))
		for i, author := range authors {
			filters[i] = nostr.Filter{Kinds: []int{kind}, Authors: relay.Strings(author), Limit: limit}
		}
		return slices.Collect(slices.Chunk(filters, filtersAtOnce))
	}
	s.ask(ctx, s.outboxes(people, lists), found, requests)
	rest := slices.DeleteFunc(slices.Clone(people), func(person ident.PubKey) bool { return len(found.events[person]) > 0 })
	s.ask(ctx, s.atHome(rest, lists.silent), found, requests)
	for _, person := range rest {
		found.incomplete[person] = found.incomplete[person] || len(lists.silent) > 0
	}
	if maps.Copy(found.silent, lists.silent); ctx.Err() == nil && !found.answered {
		return found, lang.T("No relay answered: %s.", strings.Join(relay.Strings(slices.Sorted(maps.Keys(found.silent))...), ", "))
	}
	return found, ctx.Err()
}

func (s Search) atHome(people []ident.PubKey, except map[relay.URL]bool) plan {
	asked := plan{}
	for address := range s.Home {
		if len(people) > 0 && !except[address] {
			asked[target{address, true}] = people
		}
	}
	return asked
}

// outboxes picks the relays that the most people write to.
func (s Search) outboxes(people []ident.PubKey, lists *answers) plan {
	named := plan{}
	for _, person := range people {
		var newest *nostr.Event
		for _, list := range lists.events[person] {
			if relay.Replaces(list, newest) {
				newest = list
			}
		}
		if newest != nil {
			for _, to := range s.writeRelays(newest, lists.local[newest.ID]) {
				named[to] = append(named[to], person)
			}
		}
	}
	popular := slices.SortedFunc(maps.Keys(named), func(a, b target) int {
		return cmp.Or(len(named[b])-len(named[a]), cmp.Compare(a.address, b.address))
	})
	chosen, relays := plan{}, map[ident.PubKey]int{}
	for _, to := range popular {
		for _, person := range named[to] {
			if relays[person] < maxRelaysEach && (len(chosen) < maxRelays || chosen[to] != nil) {
				chosen[to] = append(chosen[to], person)
				relays[person]++
			}
		}
	}
	return chosen
}

func (s Search) writeRelays(list *nostr.Event, local bool) (targets []target) {
	for _, tag := range list.Tags {
		if len(tag) < 2 || tag[0] != "r" || (len(tag) > 2 && tag[2] == "read") || len(targets) == maxListed {
			continue
		}
		address, err := relay.ParseURL(tag[1])
		_, home := s.Home[address]
		to := target{address, home || (local && !looksPublic(address))}
		if err == nil && (to.trusted || looksPublic(address)) && !slices.Contains(targets, to) {
			targets = append(targets, to)
		}
	}
	return targets
}

func (s Search) ask(ctx context.Context, asked plan, into *answers, requests func([]ident.PubKey) []nostr.Filters) {
	var asking sync.WaitGroup
	for to, people := range asked {
		asking.Go(func() {
			events, err := s.query(ctx, to, requests(people))
			into.add(to.address, people, events, err)
		})
	}
	asking.Wait()
}

func (s Search) query(ctx context.Context, to target, requests []nostr.Filters) (events []*nostr.Event, err error) {
	ctx, cancel := context.WithTimeout(ctx, relayTime)
	defer cancel()
	conn, err := s.dial(ctx, to)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	for _, filters := range requests {
		page, err := conn.Query(ctx, filters...)
		if err != nil {
			return events, err
		}
		events = append(events, newestOfEach(page, max(filters[0].Limit, 1), conn.Now())...)
	}
	return events, nil
}

func (s Search) dial(ctx context.Context, to target) (*relay.Conn, error) {
	client := s.Public
	if to.trusted {
		client = s.Trusted
	}
	key := s.Home[to.address]
	if key.Secret == "" {
		key = relay.NewKey()
	}
	return relay.NewDialer(client).Dial(ctx, to.address, key, s.Log)
}

// newestOfEach holds a relay to the limit that it was given.
func newestOfEach(events []*nostr.Event, limit int, now time.Time) (kept []*nostr.Event) {
	slices.SortFunc(events, func(a, b *nostr.Event) int {
		return cmp.Or(cmp.Compare(b.CreatedAt, a.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	count := map[string]int{}
	for _, event := range events {
		if count[event.PubKey] < limit && event.CreatedAt <= nostr.Timestamp(now.Add(maxAhead).Unix()) {
			kept = append(kept, event)
			count[event.PubKey]++
		}
	}
	return kept
}

func (a *answers) add(from relay.URL, people []ident.PubKey, events []*nostr.Event, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	local := relay.IsLoopback(hostname(from))
	for _, event := range events {
		author := ident.PubKey(event.PubKey)
		a.events[author], a.local[event.ID] = append(a.events[author], event), a.local[event.ID] || local
	}
	if a.answered = a.answered || err == nil || len(events) > 0; err != nil {
		a.silent[from] = true
		for _, person := range people {
			a.incomplete[person] = true
		}
	}
}

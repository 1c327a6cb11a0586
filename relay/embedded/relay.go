// Package embedded is the in-memory NIP-29 relay of the demo and the tests, which refuses what Edufeed's pyramid refuses.
package embedded

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Options are what cannot change while a relay runs.
type Options struct {
	// SeparateEndpoints keeps a live event on the address that it was sent to: the bare host, or one /c/<root>.
	// Stored events are shared all the same.
	SeparateEndpoints bool
}

// Refusal is the reason that the relay gives for not taking an event or a query.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Relay is an http.Handler. Its methods may be called from any goroutine.
type Relay struct {
	options Options
	secret  string
	key     string
	open    context.Context
	close   context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex // never held while waiting
	faults   Faults
	events   store
	deleted  map[string]nostr.Timestamp // by event id or address: when its deletion was asked for
	held     map[string]bool            // ids of events from the future
	members  map[string]bool
	groups   map[string]*group
	clients  []*client
	watchers map[*queue[nostr.Event]]nostr.Filter
}

// New returns an empty relay with a key of its own.
func New(options Options) *Relay {
	r := &Relay{
		options: options, secret: nostr.GeneratePrivateKey(), events: newStore(),
		deleted: map[string]nostr.Timestamp{}, held: map[string]bool{}, members: map[string]bool{},
		groups: map[string]*group{}, watchers: map[*queue[nostr.Event]]nostr.Filter{},
	}
	r.key, _ = nostr.GetPublicKey(r.secret) // fails only on text that is not hex
	r.open, r.close = context.WithCancel(context.Background())
	return r
}

// Close ends all connections and watches, and waits for them.
func (r *Relay) Close() {
	r.mu.Lock()
	r.close()
	r.mu.Unlock()
	r.running.Wait()
}

// PubKey is the key that signs the groups' state.
func (r *Relay) PubKey() ident.PubKey { return ident.PubKey(r.key) }

// AddMember makes someone a member of the relay itself, who may create groups and save agents.
func (r *Relay) AddMember(key ident.PubKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members[string(key)] = true
}

// Publish takes an event as if its signed-in author had sent it to the bare host. An error is a Refusal.
func (r *Relay) Publish(event nostr.Event) error { return r.PublishAt("", event) }

// PublishAt is Publish for the endpoint /c/<root>.
func (r *Relay) PublishAt(root string, event nostr.Event) error {
	if outcome := r.receive(visitor{key: event.PubKey, root: root}, &event); !outcome.OK {
		return Refusal(outcome.Reason)
	}
	return nil
}

// Load stores events without checking them, acting on them or telling anyone.
func (r *Relay) Load(events ...nostr.Event) {
	events = slices.Clone(events)
	slices.SortStableFunc(events, func(a, b nostr.Event) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range events {
		r.events.add(&events[i])
	}
}

// Query returns the stored events that match, oldest first, whoever may read them. A limit keeps the newest.
func (r *Relay) Query(filter nostr.Filter) []nostr.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.queryLocked(filter)
}

func (r *Relay) queryLocked(filter nostr.Filter) []nostr.Event {
	var events []nostr.Event
	for _, event := range slices.Backward(r.events.find(filter, func(*nostr.Event) bool { return true })) {
		events = append(events, *event)
	}
	return events
}

// Watch yields what Query would, then each matching event as it is accepted. The channel closes with ctx or the relay.
func (r *Relay) Watch(ctx context.Context, filter nostr.Filter) <-chan nostr.Event {
	events, waiting := make(chan nostr.Event), newQueue[nostr.Event]()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open.Err() != nil {
		close(events)
		return events
	}
	waiting.push(r.queryLocked(filter)...)
	r.watchers[waiting] = filter
	r.running.Go(func() {
		defer close(events)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(r.open, cancel)()
		for event := range waiting.all(ctx) {
			select {
			case events <- event:
			case <-ctx.Done():
			}
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.watchers, waiting)
	})
	return events
}

// Connections counts the open WebSocket connections.
func (r *Relay) Connections() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.clients)
}

// broadcastLocked tells watchers and subscribers of an event that came in at the endpoint of root.
func (r *Relay) broadcastLocked(root string, event *nostr.Event) {
	for waiting, filter := range r.watchers {
		if filter.Matches(event) {
			waiting.push(*event)
		}
	}
	for _, c := range r.clients {
		if c.starved || (r.options.SeparateEndpoints && c.root != root) {
			continue
		}
		for _, sub := range c.subscriptions {
			if slices.ContainsFunc(sub.filters, func(f nostr.Filter) bool {
				return f.Matches(event) && r.showsLocked(c.visitor, f, event)
			}) {
				r.deliverLocked(c, sub.id, event)
			}
		}
	}
}

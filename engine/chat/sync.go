package chat

import (
	"context"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

const (
	// peek is how many of the newest messages, and of the newest mentions, each poll asks for.
	peek = 10
	// overlap is how far before the last sync a catch-up begins, for messages dated by a slow clock.
	overlap = 5 * time.Minute
	// sweepEvery is how often all mentions of the catch-up window are asked for, however slow their clock.
	sweepEvery = time.Hour
)

func (f *feed) everything() nostr.Filter {
	return nostr.Filter{Kinds: []int{relay.KindChat, relay.KindDeletion, relay.KindDeleteEvent}, Tags: relay.ByTag("h", f.address.ID)}
}

func (f *feed) mentions() nostr.Filter {
	return nostr.Filter{Kinds: []int{relay.KindChat}, Tags: nostr.TagMap{"h": {f.address.ID}, "p": {string(f.key.Public)}}}
}

func limited(filter nostr.Filter, limit int) nostr.Filter {
	filter.Limit = limit
	return filter
}

// Sync asks the relay about some groups now, and waits until that has worked or failed, or ctx ends.
func (c *Chat) Sync(ctx context.Context, groups []history.Address) {
	var attempts []chan struct{}
	c.mu.Lock()
	for _, address := range groups {
		if f := c.feeds[address]; f != nil {
			done := make(chan struct{})
			attempts, f.awaiting = append(attempts, done), append(f.awaiting, done)
			f.wake.Ring()
		}
	}
	c.mu.Unlock()
	for _, done := range attempts {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// sync subscribes anew and stores what was missed. No question of the group has its turn on a connection before
// this has succeeded there, so the agent's earlier answers are known even if the database was lost.
func (f *feed) sync(ctx context.Context, next route) error {
	if next != f.route {
		f.route, f.swept = next, time.Time{}
	}
	began := time.Now()
	newest, err := f.subscribe(ctx)
	if err != nil {
		return err
	}
	mentions, err := next.main.Query(ctx, limited(f.mentions(), peek))
	if err != nil {
		return err
	}
	live := f.takeInbox()
	known := f.knownTo(live)
	missed := slices.DeleteFunc(slices.Concat(newest, mentions), func(e *nostr.Event) bool { return known(ident.EventID(e.ID)) })

	// An unknown message shows that live events were lost, perhaps with a slow clock's mention among them.
	sweep := began.Round(0).Sub(f.swept) > sweepEvery || !f.isLive(began) ||
		slices.ContainsFunc(missed, func(e *nostr.Event) bool { return e.Kind == relay.KindChat })
	more, err := f.catchUp(ctx, f.hidesMore(newest, f.synced.Add(-overlap)), sweep && f.hidesMore(mentions, began.Add(-CatchUp)), known)
	if err != nil {
		return err
	}
	missed = append(missed, more...)
	for _, event := range missed {
		live = append(live, arrival{Event: event})
	}
	if err := f.ingest(ctx, live, true); err != nil {
		return err
	}
	if err := f.save(func(tx *history.Tx) { tx.MarkSynced(f.id, began) }); err != nil {
		return err
	}
	if f.synced = began.Round(0); sweep {
		f.swept = f.synced
	}
	f.setReady(next.main, nil)
	f.decided.Store(true)
	return nil
}

// subscribe has no "since": a relay applies that to live events too, and would hide a slow clock's questions.
func (f *feed) subscribe(ctx context.Context) ([]*nostr.Event, error) {
	f.interrupted.Store(false)
	var fresh []*relay.Subscription
	// The old subscriptions end only now, so that no live event falls into a gap.
	defer func() {
		f.unsubscribe()
		f.subscriptions = fresh
	}()
	subscription, newest, err := f.route.main.Subscribe(ctx, f.listener(), limited(f.everything(), peek))
	fresh = append(fresh, subscription)
	if err == nil && f.route.also != nil {
		// The endpoint is enough, so a failure here is left to the next poll.
		subscription, _, _ = f.route.also.Subscribe(ctx, f.listener(), limited(f.everything(), 1))
		fresh = append(fresh, subscription)
	}
	return newest, err
}

func (f *feed) unsubscribe() {
	for _, subscription := range f.subscriptions {
		subscription.Close()
	}
}

func (f *feed) knownTo(live []arrival) func(ident.EventID) bool {
	known := make(map[ident.EventID]bool, len(live))
	for _, a := range live {
		known[ident.EventID(a.ID)] = true
	}
	// A catch-up meets the newest few again.
	return func(id ident.EventID) bool {
		known[id] = known[id] || f.has(id)
		return known[id]
	}
}

// has takes a failed read as "no": storing the message will then report the failure.
func (f *feed) has(id ident.EventID) (stored bool) {
	_ = f.db.Change(func(tx *history.Tx) { stored = tx.Has(f.id, id) })
	return stored
}

// hidesMore reports whether there may be further events since a time behind the newest few. In a quiet group
// there are none, and a poll ends with those few.
func (f *feed) hidesMore(newest []*nostr.Event, since time.Time) bool {
	return len(newest) >= peek && !slices.ContainsFunc(newest, func(e *nostr.Event) bool { return f.route.main.LocalTime(e.CreatedAt).Before(since) })
}

// catchUp fetches all messages since the last sync, all mentions of the catch-up window, or both.
func (f *feed) catchUp(ctx context.Context, behind, sweep bool, known func(ident.EventID) bool) ([]*nostr.Event, error) {
	conn, config := f.route.main, f.config.Load()
	group, window := config.group(f.address), time.Now().Add(-CatchUp)
	since := func(filter nostr.Filter, t time.Time) nostr.Filter {
		filter.Since = relay.Since(t.Add(-conn.Info.Skew))
		return filter
	}
	var filters []nostr.Filter
	var events []*nostr.Event
	if sweep {
		filters = append(filters, since(f.mentions(), window))
	}
	if behind {
		from := latest(f.synced, time.Now().Add(-history.Retention))
		if f.synced.IsZero() {
			from = latest(group.Joined, window)
			earlier, err := conn.Query(ctx, limited(f.everything(), config.Settings.Int(settings.ContextSize)+1))
			if err != nil {
				return nil, err
			}
			events = earlier
		}
		filters = append(filters, since(f.everything(), from.Add(-overlap)))
	}
	for _, filter := range filters {
		found, err := relay.History{Filter: filter, Known: known, Authors: slices.Concat(group.Members, group.Admins)}.Fetch(ctx, conn)
		if err != nil {
			return nil, err
		}
		events = append(events, found...)
	}
	return events, nil
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

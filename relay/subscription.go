package relay

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nbd-wtf/go-nostr"
)

// maxStored bounds what one request may return, whatever limit it named.
const maxStored = 10_000

// Listener receives what follows a subscription's stored events. Its funcs must not block or call the connection.
type Listener struct {
	Event func(*nostr.Event)
	// Interrupted says that events may be missing from now on: subscribe again.
	Interrupted func()
}

// Subscription is an open request.
type Subscription struct {
	conn     *Conn
	id       string
	filters  nostr.Filters
	listener Listener
	progress atomic.Int64
	settled  chan error

	// Only the connection's reader touches these before settled has fired.
	live   bool
	stored []*nostr.Event
}

// Subscribe returns the stored events and hands later ones to the listener, in the relay's order.
func (c *Conn) Subscribe(ctx context.Context, listener Listener, filters ...nostr.Filter) (*Subscription, []*nostr.Event, error) {
	subscription, err := c.open(ctx, listener, filters)
	if err != nil {
		return nil, nil, err
	}
	if listener.Event != nil {
		c.subscribed.Store(true)
	}
	stored := subscription.stored
	subscription.stored = nil
	return subscription, c.keepGenuine(stored), nil
}

// Query returns the stored events.
func (c *Conn) Query(ctx context.Context, filters ...nostr.Filter) ([]*nostr.Event, error) {
	subscription, events, err := c.Subscribe(ctx, Listener{}, filters...)
	subscription.Close()
	return events, err
}

// Ping makes a request that finds nothing. A socket's own ping would also pass on a relay that has stopped working.
func (c *Conn) Ping(ctx context.Context) error {
	if _, err := c.Query(ctx, nostr.Filter{IDs: []string{strings.Repeat("0", 64)}, Limit: 1}); !IsRefusal(err) {
		return err
	}
	return nil
}

func (c *Conn) keepGenuine(events []*nostr.Event) []*nostr.Event {
	return slices.DeleteFunc(events, func(event *nostr.Event) bool { return !c.genuine(event) })
}

func (c *Conn) open(ctx context.Context, listener Listener, filters nostr.Filters) (*Subscription, error) {
	var s *Subscription
	err := c.withAuth(ctx, func() error {
		s = &Subscription{conn: c, filters: filters, listener: listener, settled: make(chan error, 1)}
		c.mu.Lock()
		c.serial++
		s.id = strconv.Itoa(c.serial)
		c.requests[s.id] = s
		c.mu.Unlock()
		err := c.send(&nostr.ReqEnvelope{SubscriptionID: s.id, Filters: filters})
		if err == nil {
			err = s.awaitStored(ctx)
		}
		if err != nil {
			s.Close()
		}
		return err
	})
	return s, err
}

// awaitStored gives a slow link as long as events keep coming.
func (s *Subscription) awaitStored(ctx context.Context) error {
	ticker := time.NewTicker(patience)
	defer ticker.Stop()
	for {
		select {
		case err := <-s.settled:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-s.conn.Done():
			return s.conn.Err()
		case <-ticker.C:
			if s.progress.Swap(0) == 0 {
				s.conn.end(errSilent)
			}
		}
	}
}

// Close ends the subscription, which may be nil.
func (s *Subscription) Close() {
	if s == nil {
		return
	}
	if s.forget() {
		_ = s.conn.send(new(nostr.CloseEnvelope(s.id))) // a failure has ended the connection
	}
}

func (s *Subscription) forget() bool {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	_, open := s.conn.requests[s.id]
	delete(s.conn.requests, s.id)
	return open
}

func (s *Subscription) receive(m frame) {
	switch {
	case m.label == "EVENT":
		s.receiveEvent(m.event)
	case m.label == "EOSE" && !s.live:
		s.live = true
		s.settled <- nil
	case m.label == "CLOSED":
		if s.forget(); s.live {
			s.interrupt()
		} else {
			s.settled <- refusal(m.reason)
		}
	}
}

func (s *Subscription) receiveEvent(event *nostr.Event) {
	switch {
	case !s.filters.MatchIgnoringTimestampConstraints(event):
		s.conn.Ignore(event, "it is not what was asked for")
	case !s.live:
		if len(s.stored) < maxStored {
			s.progress.Add(1)
			s.stored = append(s.stored, event)
		}
	case s.listener.Event != nil && s.conn.genuine(event):
		s.conn.resolve(event.ID, nil) // our own event coming back is as good as its OK
		s.listener.Event(event)
	}
}

func (s *Subscription) interrupt() {
	if s.listener.Interrupted != nil {
		s.listener.Interrupted()
	}
}

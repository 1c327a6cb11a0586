package chat

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/supervisor"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/backoff"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// trustedFor is how long after a sync a subscription counts as live. More has passed only after a suspend or a stall.
const trustedFor = relay.PollInterval * 3 / 2

// feed brings one group's messages into the database, and its questions into the queue.
type feed struct {
	*Chat
	address history.Address
	id      history.GroupID
	life    context.Context
	steps   sync.WaitGroup
	wake    supervisor.Signal
	ready   atomic.Pointer[relay.Conn]
	people  people
	// Chat.mu guards these.
	refused, unheard error
	held             bool              // no step may start
	awaiting         []chan<- struct{} // closed after the next attempt to sync

	decided  atomic.Bool // there may be something to carry out
	deciding atomic.Bool

	interrupted atomic.Bool
	inboxMu     sync.Mutex
	inbox       []arrival

	// Only the feed's goroutine uses these.
	route         route
	subscriptions []*relay.Subscription
	synced, swept time.Time
	silent        bool // paused or muted, at the last sync
	lull          lull
}

// arrival is an event and, if it came live, when.
type arrival struct {
	*nostr.Event
	live time.Time
	old  bool // it was fetched as part of a thread, not because it was missed
}

// route is how a group is reached. A channel is also listened to on the bare host, since live events may not cross.
type route struct{ main, also *relay.Conn }

// conn is the connection on which the group is caught up, or nil.
func (f *feed) conn() *relay.Conn {
	if conn := f.ready.Load(); alive(conn) {
		return conn
	}
	return nil
}

func alive(conn *relay.Conn) bool { return conn != nil && conn.Err() == nil }

func (c *Chat) runFeed(ctx context.Context, address history.Address) error {
	f := &feed{Chat: c, address: address, life: ctx, wake: supervisor.NewSignal()}
	var unfinished []history.Question
	err := c.save(func(tx *history.Tx) {
		f.id, f.synced = tx.OpenGroup(c.key.Public, address)
		f.people.load(tx.People(f.id))
		unfinished = tx.Unfinished(f.id)
		c.noteUsage(tx)
	})
	if err != nil {
		return err
	}
	c.change(func() {
		c.feeds[address], f.held = f, c.config.Load().silentIn(address)
		c.enqueueLocked(f, unfinished)
	})
	f.follow(ctx)

	// After a last sync, whatever is found later was asked after the stop, however slow the asker's clock.
	if next := f.currentRoute(); next.main != nil && c.config.Load().Paused {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		_ = f.sync(last, next) // the earlier sync will do
		cancel()
	}
	f.unsubscribe()
	c.change(func() {
		delete(c.feeds, address)
		c.dropJobsLocked(f)
		c.storage = nil // a last write fails if the group has been erased meanwhile
	})
	f.steps.Wait()
	return nil
}

func (f *feed) isLive(at time.Time) bool { return at.Round(0).Sub(f.synced) < trustedFor }

func (f *feed) follow(ctx context.Context) {
	timer := time.NewTimer(f.Dialer.NextPoll())
	defer timer.Stop()
	due, retrying, failures := false, false, 0
	for ctx.Err() == nil {
		next, awaiting := f.currentRoute(), f.takeAwaiting()
		var err error
		switch {
		case next.main == nil:
			f.route = next
			f.setReady(nil, nil)
		case next != f.route || due || len(awaiting) > 0 || (!retrying && f.fallsSilent()):
			if err = f.sync(ctx, next); err == nil {
				retrying = false
				timer.Reset(f.Dialer.NextPoll())
			}
		case retrying:
		case f.interrupted.Load():
			err = errors.New("the relay interrupted the subscription")
		default:
			err = f.ingest(ctx, f.takeInbox(), false)
		}
		if err != nil && ctx.Err() == nil {
			failures, retrying = failures+1, true
			f.failed(err)
			timer.Reset(backoff.Delay(failures))
		}
		f.afterRound(awaiting)
		if due = f.rest(ctx, timer); due && !retrying {
			failures = 0
		}
	}
}

// rest reports whether it ended because a sync is due.
func (f *feed) rest(ctx context.Context, timer *time.Timer) (due bool) {
	select {
	case <-ctx.Done():
	case <-f.wake:
	case <-f.lull.over:
		f.joinIn()
	case <-timer.C:
		return true
	}
	return false
}

func (f *feed) takeAwaiting() (taken []chan<- struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	taken, f.awaiting = f.awaiting, nil
	return taken
}

func (f *feed) afterRound(awaiting []chan<- struct{}) {
	for _, done := range awaiting {
		close(done)
	}
	if conn := f.conn(); conn != nil && !f.deciding.Load() && f.decided.Swap(false) {
		f.deciding.Store(true)
		f.steps.Go(func() {
			f.carryOut(conn)
			if f.deciding.Store(false); f.decided.Load() {
				f.wake.Ring()
			}
		})
	}
}

// fallsSilent calls for a sync at the start of a pause: what is found later was then asked during it.
func (f *feed) fallsSilent() bool {
	was := f.silent
	f.silent = f.config.Load().silentIn(f.address)
	return f.silent && !was
}

func (c *Config) silentIn(address history.Address) bool {
	return c.Paused || c.group(address).Choice.Muted.Open()
}

func (f *feed) failed(err error) {
	f.log.Debug("a group is out of sync", "group", f.address.ID, "error", err)
	f.swept = time.Time{}
	refusal, refused := errors.AsType[*relay.Refusal](err)
	if !refused {
		f.setReady(nil, nil)
		return
	}
	f.setReady(nil, refusal)
	f.hooks.Unreadable(f.config.Load().group(f.address))
	// An endpoint may connect and still not serve the group.
	if f.route.also != nil {
		f.route.main.Drop(refusal)
	}
}

func (f *feed) setReady(conn *relay.Conn, refused error) {
	if f.ready.Load() != conn || refused != nil {
		f.change(func() {
			f.ready.Store(conn) // under the lock, so that it holds while a step is started
			f.refused = refused
		})
	}
}

func (f *feed) currentRoute() route {
	group := f.config.Load().group(f.address)
	if !alive(group.Conn) {
		return route{}
	}
	if group.Parent == "" {
		return route{main: group.Conn}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch endpoint, tried := f.endpoints[group.Relay.Community(group.Parent)]; {
	case !tried:
		return route{}
	case alive(endpoint):
		return route{main: endpoint, also: group.Conn}
	default:
		return route{main: group.Conn}
	}
}

func (f *feed) listener() relay.Listener {
	return relay.Listener{
		Event: func(event *nostr.Event) {
			f.inboxMu.Lock()
			f.inbox = append(f.inbox, arrival{Event: event, live: time.Now()})
			f.inboxMu.Unlock()
			f.wake.Ring()
		},
		Interrupted: func() {
			f.interrupted.Store(true)
			f.wake.Ring()
		},
	}
}

func (f *feed) takeInbox() []arrival {
	f.inboxMu.Lock()
	defer f.inboxMu.Unlock()
	taken := f.inbox
	f.inbox = nil
	return taken
}

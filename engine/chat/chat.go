// Package chat is the built-in harness: it takes each question from a group's relay to its one answer or notice.
package chat

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat/line"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/supervisor"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// CatchUp is the age up to which a question is answered.
const CatchUp = 24 * time.Hour

// Shared is what the chats of all agents have in common.
type Shared struct {
	Dialer *relay.Dialer
	// subscriptionTurns caps the turns of Claude Code and Codex, each of which costs a process.
	subscriptionTurns chan struct{}
	Lines             line.Lines
}

const subscriptionTurnsAtOnce = 4

// NewShared makes the common part.
func NewShared(dialer *relay.Dialer) *Shared {
	return &Shared{Dialer: dialer, subscriptionTurns: make(chan struct{}, subscriptionTurnsAtOnce)}
}

// SubscriptionTurns is that cap, in which the owner's private turns take a place too.
func (s *Shared) SubscriptionTurns() chan struct{} { return s.subscriptionTurns }

// Config is what may change while a chat runs. It applies from the next step of each question.
type Config struct {
	Name, Instructions string
	Owner              ident.PubKey
	MembersMayAsk      bool
	Blocked            []ident.PubKey
	Siblings           []ident.PubKey // all agents on this computer
	Quiet              store.Intervals
	Started            time.Time // when the owner last pressed Start
	Settled            []store.Settled
	Paused             bool
	Settings           settings.Values
	Language           lang.Language
	Groups             []Group

	Runtime      runtimes.Runtime // nil while the agent needs set-up
	Subscription bool
	LocalServer  string // the address of a model server that may serve one request at a time
	// Revision changes when the owner may have fixed what made the runtime fail.
	Revision int
}

// Group is a group that the agent is in.
type Group struct {
	relay.Group
	Relay  relay.URL
	Joined time.Time
	Choice store.Choice
	Conn   *relay.Conn // nil while the relay is out of reach
}

// Address identifies the group.
func (g Group) Address() history.Address { return history.Address{Host: g.Relay.Host(), ID: g.ID} }

func (c *Config) group(address history.Address) Group {
	for _, group := range c.Groups {
		if group.ID == address.ID && group.Address() == address {
			return group
		}
	}
	return Group{}
}

// Status is how a chat is doing.
type Status struct {
	Ready   map[history.Address]bool  // the groups that are caught up and listened to
	Refused map[history.Address]error // the groups that the relay will not let the agent read
	// Unheard is a relay's refusal of an answer and of its notice too, until a post gets through.
	Unheard error
	Waiting int
	Day     time.Time
	Usage   history.Usage     // on Day
	Trouble *runtimes.Failure // what holds all turns back; RetryAt is set
	Storage error
}

// Hooks are how a chat reports. They are called without its locks, and must not wait for it.
type Hooks struct {
	Changed     func()
	Suggestions func() // one may have changed
	Shutdown    func(at time.Time)
	Settled     func(ident.EventID) // a question has ended, and the relay does not show that
	NotAMember  func(Group)         // the relay has said so
	Unreadable  func(Group)         // the relay will not let the agent read it
}

// Chat answers one agent's questions.
type Chat struct {
	*Shared
	db     *history.DB
	key    relay.Key
	log    *slog.Logger
	hooks  Hooks
	config atomic.Pointer[Config]
	wake   supervisor.Signal

	feedTasks     supervisor.Set[history.Address]
	endpointTasks supervisor.Set[relay.URL]

	mu        sync.Mutex
	feeds     map[history.Address]*feed
	endpoints map[relay.URL]*relay.Conn // nil for one that does not answer; absent until that is known
	queue     queue
	revision  int
	day       time.Time
	usage     history.Usage
	storage   error
}

// New makes a chat that does nothing until Run.
func New(shared *Shared, db *history.DB, key relay.Key, config *Config, hooks Hooks, log *slog.Logger) *Chat {
	c := &Chat{
		Shared: shared, db: db, key: key, log: log, hooks: hooks, wake: supervisor.NewSignal(),
		feeds: map[history.Address]*feed{}, endpoints: map[relay.URL]*relay.Conn{}, queue: newQueue(),
	}
	c.config.Store(config)
	c.feedTasks.Run, c.endpointTasks.Run = c.runFeed, c.runEndpoint
	return c
}

// Update never blocks.
func (c *Chat) Update(config *Config) {
	c.config.Store(config)
	c.wake.Ring()
}

// Run answers until ctx ends. Turns that it then cuts short stay waiting.
func (c *Chat) Run(ctx context.Context) {
	defer c.endpointTasks.Close()
	defer c.feedTasks.Close()
	for {
		c.applyConfig()
		select {
		case <-c.wake:
		case <-time.After(c.Dialer.NextPoll()):
		case <-ctx.Done():
			return
		}
	}
}

func (c *Chat) applyConfig() {
	config := c.config.Load()
	var addresses []history.Address
	var endpoints []relay.URL
	for _, group := range config.Groups {
		addresses = append(addresses, group.Address())
		if group.Parent != "" {
			endpoints = append(endpoints, group.Relay.Community(group.Parent))
		}
	}
	c.feedTasks.Want(addresses...)
	c.endpointTasks.Want(endpoints...)
	c.change(func() {
		c.reviewLocked(config)
		c.wakeFeedsLocked()
	})
}

func (c *Chat) wakeFeedsLocked() {
	for _, f := range c.feeds {
		f.wake.Ring()
	}
}

// runEndpoint keeps a connection to a community's endpoint, which is where browsers read and write its channels.
func (c *Chat) runEndpoint(ctx context.Context, address relay.URL) error {
	set := func(conn *relay.Conn) {
		c.change(func() {
			c.endpoints[address] = conn
			c.wakeFeedsLocked()
		})
	}
	relay.Link{
		Dialer: c.Dialer, URL: address, Key: c.key, Log: c.log,
		Down: func(error) { set(nil) },
		Serve: func(ctx context.Context, conn *relay.Conn) error {
			set(conn)
			select {
			case <-ctx.Done():
			case <-conn.Done():
			}
			return conn.Err()
		},
	}.Run(ctx)
	c.change(func() { delete(c.endpoints, address) })
	return nil
}

// change runs fn under the lock, starts whatever can run now, and reports.
func (c *Chat) change(fn func()) {
	c.mu.Lock()
	fn()
	c.dispatchLocked()
	c.mu.Unlock()
	c.hooks.Changed()
}

// save runs a transaction that writes. Its failure, such as a full disk, shows in the status until one succeeds.
func (c *Chat) save(fn func(*history.Tx)) error {
	err := c.db.Change(fn)
	c.mu.Lock()
	news := (err == nil) != (c.storage == nil)
	c.storage = err
	c.mu.Unlock()
	if news {
		if err != nil {
			c.log.Error("cannot store messages", "error", err)
		}
		c.hooks.Changed()
	}
	return err
}

// noteUsage reads today's usage inside the transaction that changed it, which keeps the reports in order.
func (c *Chat) noteUsage(tx *history.Tx) history.Usage {
	now := time.Now()
	usage := tx.Day(c.key.Public, now)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.day, c.usage = now, usage
	return usage
}

// Status is how the chat is doing now.
func (c *Chat) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := Status{
		Ready: make(map[history.Address]bool, len(c.feeds)), Refused: map[history.Address]error{},
		Waiting: len(c.queue.jobs), Day: c.day, Usage: c.usage, Trouble: c.queue.shownTrouble(), Storage: c.storage,
	}
	for address, f := range c.feeds {
		status.Ready[address] = f.conn() != nil
		if f.unheard != nil {
			status.Unheard = f.unheard
		}
		if f.refused != nil {
			status.Refused[address] = f.refused
		}
	}
	return status
}

func (c *Config) isBlocked(key ident.PubKey) bool { return slices.Contains(c.Blocked, key) }

// isMember goes by the roster. Off the website's relays that may be partial, or missing where only members can write.
func (g Group) isMember(key ident.PubKey) bool {
	if !g.Choice.Requested {
		return g.Has(key)
	}
	return g.Admits(key) || (len(g.Members) == 0 && slices.Contains(g.Flags, relay.Restricted))
}

// Package tracker keeps one agent in touch with one relay: the owner's records, its groups, its profile and its presence.
package tracker

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/site"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/supervisor"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/backoff"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

// Config is what the agent wants of the relay now.
type Config struct {
	OnSite    bool // the relay is one of the agent's website's
	Records   site.Records
	Requested []string      // the groups that it has asked to join
	Groups    []store.Group // those on this relay, as last known
	Profile   string        // the content of its kind 0; empty for none yet
	Presence  Presence
	Sidecar   bool // report a sidecar's presence
}

// Report is the tracker's view of the relay.
type Report struct {
	Conn   *relay.Conn // nil while there is none
	Err    error       // why there is none
	Groups []Group     // valid with a Conn
	// Unexplained are groups that may be missing only by a fault of the relay's.
	Unexplained []string
	// These are the relay's refusals of what the agent sends about itself.
	Auth, Profile, Presence error
}

// Hooks are how a tracker talks to its agent. They must not block.
type Hooks struct {
	Config        func() Config
	Record        func(*nostr.Event) error // the error says why it was ignored
	Report        func(Report)
	SidecarOnline func()
}

// Tracker follows one relay for one agent.
type Tracker struct {
	dialer *relay.Dialer
	key    relay.Key
	hooks  Hooks
	log    *slog.Logger
	wake   supervisor.Signal

	groupsStale, interrupted atomic.Bool
	evictions                sync.Map // group id to the evidence of membership that the relay has contradicted
	lastBeat                 time.Time
}

// New makes a tracker that does nothing until Run.
func New(dialer *relay.Dialer, key relay.Key, hooks Hooks, log *slog.Logger) *Tracker {
	return &Tracker{dialer: dialer, key: key, hooks: hooks, log: log, wake: supervisor.NewSignal()}
}

// Wake has the tracker read its Config again.
func (t *Tracker) Wake() { t.wake.Ring() }

// Recheck has the tracker ask for the rosters now.
func (t *Tracker) Recheck() {
	t.groupsStale.Store(true)
	t.wake.Ring()
}

// Run stays connected until ctx ends, and then says that the agent is offline.
func (t *Tracker) Run(ctx context.Context, address relay.URL) {
	relay.Link{
		Dialer: t.dialer, URL: address, Key: t.key, Log: t.log,
		Down: func(err error) { t.hooks.Report(Report{Err: err}) },
		Serve: func(ctx context.Context, conn *relay.Conn) error {
			if conn.Info.Key == "" {
				return relay.NoKey()
			}
			v := &visit{Tracker: t, conn: conn}
			defer v.leave(ctx)
			return v.serve(ctx)
		},
	}.Run(ctx)
}

// visit is the tracker's work on one connection.
type visit struct {
	*Tracker
	conn            *relay.Conn
	report          Report
	records, groups *relay.Subscription
	watching        watched
	requested       []string
	profile         *nostr.Event // the relay's copy
	profileTried    string
	presence        Presence // as last sent
}

// watched is what the records subscription depends on.
type watched struct {
	slug    string
	sidecar bool
}

func (v *visit) serve(ctx context.Context) error {
	poll, interruptions := true, 0
	for {
		if err := v.work(ctx, poll); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-v.conn.Done():
			return v.conn.Err()
		case <-time.After(v.dialer.NextPoll()):
			poll, interruptions = true, 0
		case <-v.wake:
			if poll = v.interrupted.Load(); poll {
				interruptions++
				backoff.Wait(ctx, interruptions)
			}
		}
	}
}

// work asks for everything again at a poll, because a relay can answer requests and still forward nothing.
func (v *visit) work(ctx context.Context, poll bool) error {
	if poll {
		v.interrupted.Store(false)
	}
	for again := poll; ; again = false {
		config := v.hooks.Config()
		wanted := watched{config.Records.Slug(), config.Sidecar}
		if !again && wanted == v.watching {
			break
		}
		if err := v.followRecords(ctx, config); err != nil {
			return err
		}
		v.watching = wanted
	}
	if requested := v.hooks.Config().Requested; v.groupsStale.Swap(false) || poll || !slices.Equal(requested, v.requested) {
		v.requested = requested
		if err := v.followGroups(ctx); err != nil {
			return err
		}
		v.report.Conn, v.report.Auth = v.conn, v.conn.AuthResult(ctx)
		v.hooks.Report(v.report)
		if len(v.report.Groups) > 0 {
			v.profileTried = "" // a relay takes it only from a member, so try again
		}
	}
	return v.announce(ctx, poll)
}

func (v *visit) listener(onEvent func(*nostr.Event)) relay.Listener {
	return relay.Listener{Event: onEvent, Interrupted: func() {
		v.interrupted.Store(true)
		v.wake.Ring()
	}}
}

func (v *visit) followRecords(ctx context.Context, config Config) error {
	own := nostr.Filter{Kinds: []int{relay.KindProfile}, Authors: relay.Strings(v.key.Public)}
	if config.Sidecar {
		own.Kinds = append(own.Kinds, relay.KindPresence)
	}
	filters := []nostr.Filter{own}
	if config.OnSite {
		filters = append(filters, config.Records.Filters()...)
	}
	subscription, stored, err := v.conn.Subscribe(ctx, v.listener(v.receiveLive), filters...)
	if err != nil {
		return err
	}
	v.records.Close()
	v.records = subscription
	v.profile = nil
	for _, event := range stored {
		if event.Kind == relay.KindProfile && relay.Replaces(event, v.profile) {
			v.profile = event
		} else if event.Kind != relay.KindPresence {
			v.receive(event)
		}
	}
	return nil
}

// receiveLive looks for new groups after a Save: joining a channel may be announced only at its community's endpoint.
func (v *visit) receiveLive(event *nostr.Event) {
	if v.receive(event); event.Kind == relay.KindAgentRecord {
		time.AfterFunc(time.Second, v.Recheck)
		time.AfterFunc(5*time.Second, v.Recheck)
	}
}

func (v *visit) receive(event *nostr.Event) {
	switch event.Kind {
	case relay.KindProfile:
	case relay.KindPresence:
		// Our own beats have a status tag; a sidecar's have none.
		if Presence(event.Content) == Online && relay.Tag(event, "status") == "" {
			v.hooks.SidecarOnline()
		}
	default:
		if err := v.hooks.Record(event); err != nil {
			v.conn.Ignore(event, err.Error())
		}
	}
}

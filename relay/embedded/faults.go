package embedded

import (
	"bufio"
	"encoding/json"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/nbd-wtf/go-nostr"
)

// Faults are the ways in which a relay misbehaves until they are set anew. The zero value is a healthy relay.
// The hooks run one at a time and must not call the relay.
type Faults struct {
	RefuseConnections bool          // every new request gets 503
	NoBridge          bool          // no POST /query and /events, like stock pyramid
	NoEndpoints       bool          // no /c/<root>, like stock pyramid
	RefusedKinds      []int         // "blocked: kind unallowed"
	WithheldKinds     []int         // queries find none, as after a fault of the relay's database
	ClockShift        time.Duration // the relay's clock minus the real one
	// Incoming sees each event that a connection or the bridge sends. It answers Pass, Lose or LoseOK.
	Incoming func(nostr.Event) Fate
	// Outgoing sees each live event, once for each subscription. It answers Pass, Lose, Duplicate or Delay.
	Outgoing func(nostr.Event) Fate
}

// Fate is what happens to one event on its way.
type Fate int

// The fates.
const (
	Pass      Fate = iota
	Lose           // it never arrives
	LoseOK         // it is handled, and the sender hears nothing
	Duplicate      // it is delivered twice
	Delay          // it is delivered late, so that others overtake it
)

const deliveryDelay = 250 * time.Millisecond

// Disruption is something that happens once, to the connections that are open at that moment.
type Disruption int

// The disruptions.
const (
	Drop               Disruption = iota // they are cut without a goodbye
	Deafen                               // they stay open, and nothing passes either way, not even a ping
	Starve                               // they get answers to pings, queries and events, but no live event
	CloseSubscriptions                   // each subscription ends with CLOSED
	Rechallenge                          // they are signed out and get a new AUTH challenge
)

// SetFaults replaces the relay's faults.
func (r *Relay) SetFaults(faults Faults) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = faults
}

// Disrupt hits every open connection.
func (r *Relay) Disrupt(disruption Disruption) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.clients {
		switch disruption {
		case Drop:
			c.subscriptions = nil
			c.wire.deaf.Store(true) // nothing slips through while it closes
			c.hangUp()
		case Deafen:
			c.wire.deaf.Store(true)
		case Starve:
			c.starved = true
		case CloseSubscriptions:
			for _, sub := range c.subscriptions {
				c.outbox.push(nostr.ClosedEnvelope{SubscriptionID: sub.id, Reason: "error: subscription ended"})
			}
			c.subscriptions = nil
		case Rechallenge:
			c.challengeLocked()
		}
	}
}

// Inject sends an event to the subscriptions that it matches, without checking or storing it. Load stores one.
func (r *Relay) Inject(event nostr.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.broadcastLocked("", &event)
}

// InjectFrame sends any bytes to every connection.
func (r *Relay) InjectFrame(frame []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.clients {
		c.outbox.push(json.RawMessage(frame))
	}
}

func (r *Relay) nowLocked() nostr.Timestamp {
	return nostr.Timestamp(time.Now().Add(r.faults.ClockShift).Unix())
}

func fate(hook func(nostr.Event) Fate, event *nostr.Event) Fate {
	if hook == nil {
		return Pass
	}
	return hook(*event)
}

// receiveRemote is receive for an event that crosses the network.
func (r *Relay) receiveRemote(from visitor, event *nostr.Event) (outcome nostr.OKEnvelope, answered bool) {
	r.mu.Lock()
	fate := fate(r.faults.Incoming, event)
	r.mu.Unlock()
	if fate == Lose {
		return outcome, false
	}
	return r.receive(from, event), fate != LoseOK
}

func (r *Relay) deliverLocked(c *client, subscriptionID string, event *nostr.Event) {
	send := func() { c.sendEvent(subscriptionID, event) }
	switch fate(r.faults.Outgoing, event) {
	case Pass, LoseOK:
		send()
	case Duplicate:
		send()
		send()
	case Delay:
		time.AfterFunc(deliveryDelay, send)
	case Lose:
	}
}

// wire lies below the WebSocket library, which would otherwise answer pings and goodbyes by itself.
type wire struct {
	http.ResponseWriter
	deaf atomic.Bool
}

func (w *wire) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	conn = deafenable{conn, &w.deaf}
	buffers.Writer.Reset(conn)
	return conn, buffers, nil
}

type deafenable struct {
	net.Conn
	deaf *atomic.Bool
}

func (c deafenable) Read(data []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(data); err != nil || !c.deaf.Load() {
			return n, err
		}
	}
}

func (c deafenable) Write(data []byte) (int, error) {
	if c.deaf.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

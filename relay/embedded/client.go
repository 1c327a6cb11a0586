package embedded

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/coder/websocket"
	"github.com/nbd-wtf/go-nostr"
)

const (
	maxFrame    = 512_000
	maxAuthSkew = 10 * 60 // seconds
)

// client is one WebSocket connection. The relay's mutex guards the second group of fields.
type client struct {
	address string // as dialled, without the scheme
	outbox  *queue[json.Marshaler]
	hangUp  context.CancelFunc
	wire    *wire

	visitor
	challenge     string
	subscriptions []subscription
	starved       bool
}

func (r *Relay) serveSocket(w http.ResponseWriter, request *http.Request, root string) {
	ctx, hangUp := context.WithCancel(r.open)
	defer hangUp()
	c := &client{
		address: request.Host + request.URL.Path, outbox: newQueue[json.Marshaler](), hangUp: hangUp,
		wire: &wire{ResponseWriter: w}, visitor: visitor{root: root},
	}
	if !r.admit(c) {
		http.Error(w, "the relay is closed", http.StatusServiceUnavailable)
		return
	}
	defer r.dismiss(c)
	socket, err := websocket.Accept(c.wire, request, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(maxFrame)
	r.running.Go(func() {
		defer hangUp()
		for message := range c.outbox.all(ctx) {
			if frame, err := message.MarshalJSON(); err != nil || socket.Write(ctx, websocket.MessageText, frame) != nil {
				return
			}
		}
	})
	for {
		_, frame, err := socket.Read(ctx)
		if err != nil {
			return
		}
		r.handle(c, frame)
	}
}

func (r *Relay) admit(c *client) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open.Err() != nil {
		return false
	}
	r.running.Add(1)
	r.clients = append(r.clients, c)
	c.challengeLocked()
	return true
}

func (r *Relay) dismiss(c *client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clients = slices.DeleteFunc(r.clients, func(other *client) bool { return other == c })
	r.running.Done()
}

func (r *Relay) handle(c *client, frame []byte) {
	switch message := nostr.ParseMessage(frame).(type) {
	case *nostr.EventEnvelope:
		r.mu.Lock()
		from := c.visitor
		r.mu.Unlock()
		if outcome, answered := r.receiveRemote(from, &message.Event); answered {
			c.outbox.push(outcome)
		}
	case *nostr.ReqEnvelope:
		r.subscribe(c, message.SubscriptionID, message.Filters)
	case *nostr.CloseEnvelope:
		r.mu.Lock()
		defer r.mu.Unlock()
		c.unsubscribeLocked(string(*message))
	case *nostr.AuthEnvelope:
		reason := r.authenticate(c, &message.Event)
		c.outbox.push(nostr.OKEnvelope{EventID: message.Event.ID, OK: reason == "", Reason: reason})
	default:
		c.outbox.push(nostr.NoticeEnvelope("failed to parse envelope"))
	}
}

// authenticate returns the reason for a refusal, or nothing.
func (r *Relay) authenticate(c *client, proof *nostr.Event) string {
	genuine := isGenuine(proof)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case c.key != "":
		return "blocked: already authenticated"
	case !genuine || proof.Kind != nostr.KindClientAuthentication || tagValue(proof, "challenge") != c.challenge ||
		!namesAddress(tagValue(proof, "relay"), c.address) || !r.isNearNowLocked(proof, maxAuthSkew):
		return "error: failed to authenticate"
	}
	c.key = proof.PubKey
	return ""
}

func (r *Relay) isNearNowLocked(event *nostr.Event, seconds nostr.Timestamp) bool {
	now := r.nowLocked()
	return event.CreatedAt >= now-seconds && event.CreatedAt <= now+seconds
}

// namesAddress leaves the scheme aside, which a server behind a proxy does not know.
func namesAddress(url, address string) bool {
	_, rest, _ := strings.Cut(url, "://")
	return strings.EqualFold(strings.TrimSuffix(rest, "/"), strings.TrimSuffix(address, "/"))
}

func (c *client) challengeLocked() {
	c.key, c.challenge = "", rand.Text()
	c.outbox.push(nostr.AuthEnvelope{Challenge: new(c.challenge)})
}

func (c *client) sendEvent(subscriptionID string, event *nostr.Event) {
	c.outbox.push(nostr.EventEnvelope{SubscriptionID: &subscriptionID, Event: *event})
}

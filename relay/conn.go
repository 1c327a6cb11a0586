package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/nbd-wtf/go-nostr"
)

const (
	maxFrame = 1 << 20
	// patience is how long a relay may leave a request unanswered before the connection counts as dead.
	patience = 10 * time.Second
	// PollInterval is how often rosters and recent messages are asked for again, and presence is sent.
	PollInterval = 30 * time.Second
)

var errSilent = errors.New("the relay does not answer")

// Dialer opens connections, and holds what they share.
type Dialer struct {
	client            *http.Client
	epoch             time.Time
	verified, ignored memory
}

// NewDialer connects through client, and so through its proxy.
func NewDialer(client *http.Client) *Dialer { return &Dialer{client: client, epoch: time.Now()} }

// NextPoll is the time until the next poll. All polls fall together, so that an idle app wakes once.
func (d *Dialer) NextPoll() time.Duration { return PollInterval - time.Since(d.epoch)%PollInterval }

// Conn is one socket to a relay. Everything that it hands out has a valid id and signature.
type Conn struct {
	URL  URL
	Info Info

	dialed time.Time
	dialer *Dialer
	key    Key
	log    *slog.Logger
	socket *websocket.Conn
	life   context.Context
	end    context.CancelCauseFunc
	tasks  sync.WaitGroup

	subscribed atomic.Bool // the relay has accepted a subscription for live events

	mu       sync.Mutex
	serial   int
	requests map[string]*Subscription
	awaited  map[string][]chan error // by event id
	auth     *authAttempt
}

// Dial connects, and authenticates as key if the relay asks for it.
func (d *Dialer) Dial(ctx context.Context, address URL, key Key, log *slog.Logger) (*Conn, error) {
	dialCtx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	info := make(chan Info, 1)
	go func() { info <- d.fetchInfo(dialCtx, address) }()
	socket, _, err := websocket.Dial(dialCtx, string(address), &websocket.DialOptions{HTTPClient: d.client})
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(-1) // readFrame skips a large frame; the library would drop the connection
	c := &Conn{
		URL: address, Info: <-info, dialed: time.Now(), dialer: d, key: key, log: log.With("relay", address), socket: socket,
		requests: map[string]*Subscription{}, awaited: map[string][]chan error{},
	}
	c.life, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	c.tasks.Go(c.read)
	if err := c.settle(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Err is why the connection ended, or nil.
func (c *Conn) Err() error { return context.Cause(c.life) }

// Drop ends the connection, for a reason that Err reports.
func (c *Conn) Drop(why error) { c.end(why) }

// Close ends the connection and waits for its goroutines.
func (c *Conn) Close() {
	c.end(errors.New("the connection was closed"))
	c.tasks.Wait()
}

func (c *Conn) send(frame json.Marshaler) error {
	// The wall clock has been set, or the computer has slept: Info.Skew is out of date, and the socket probably dead.
	if now := time.Now(); (now.Round(0).Sub(c.dialed) - now.Sub(c.dialed)).Abs() > leastSkew {
		c.end(errors.New("the clock has jumped"))
		return c.Err()
	}
	data, err := frame.MarshalJSON()
	if err != nil {
		return err
	}
	// The caller's context is not used: the library would close the socket when it ends.
	ctx, cancel := context.WithTimeout(c.life, patience)
	defer cancel()
	if err := c.socket.Write(ctx, websocket.MessageText, data); err != nil {
		c.end(fmt.Errorf("write to the relay: %w", err))
		return c.Err()
	}
	return nil
}

func (c *Conn) read() {
	defer func() { _ = c.socket.CloseNow() }()
	for {
		frame, err := c.readFrame()
		if err != nil {
			c.end(fmt.Errorf("read from the relay: %w", err))
			return
		}
		if len(frame) > maxFrame {
			c.log.Warn("ignored a frame", "why", "it is over 1 MiB")
		} else if message, err := parseFrame(frame); err != nil {
			c.log.Warn("ignored a frame", "why", "it is malformed")
		} else {
			c.dispatch(message)
		}
	}
}

func (c *Conn) readFrame() ([]byte, error) {
	_, reader, err := c.socket.Reader(c.life)
	if err != nil {
		return nil, err
	}
	frame, err := io.ReadAll(io.LimitReader(reader, maxFrame+1))
	if err == nil && len(frame) > maxFrame {
		_, err = io.Copy(io.Discard, reader)
	}
	return frame, err
}

func (c *Conn) dispatch(m frame) {
	switch m.label {
	case "AUTH":
		c.authenticate(m.subject)
	case "OK":
		c.resolve(m.subject, verdict(m.accepted, m.reason))
	case "EVENT", "EOSE", "CLOSED":
		c.mu.Lock()
		subscription := c.requests[m.subject]
		c.mu.Unlock()
		if subscription != nil {
			subscription.receive(m)
		}
	}
}

// Publish returns nil once the relay has the event, a *Refusal if it said no, and otherwise the connection's error.
func (c *Conn) Publish(ctx context.Context, event *nostr.Event) error {
	c.dialer.verified.add(event.ID + event.Sig)
	return c.withAuth(ctx, func() error { return c.exchange(ctx, event.ID, &nostr.EventEnvelope{Event: *event}) })
}

// exchange sends an event and waits for its OK.
func (c *Conn) exchange(ctx context.Context, id string, envelope json.Marshaler) error {
	result := make(chan error, 1)
	c.mu.Lock()
	c.awaited[id] = append(c.awaited[id], result)
	c.mu.Unlock()
	if err := c.send(envelope); err != nil {
		return err
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		c.resolve(id, ctx.Err())
		return ctx.Err()
	case <-timer.C:
		c.end(errSilent)
	case <-c.Done():
	}
	return c.Err()
}

func (c *Conn) resolve(id string, result error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, waiter := range c.awaited[id] {
		waiter <- result
	}
	delete(c.awaited, id)
}

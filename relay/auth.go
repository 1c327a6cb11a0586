package relay

import (
	"context"
	"errors"

	"github.com/nbd-wtf/go-nostr"
)

// authAttempt is the answer to one NIP-42 challenge.
type authAttempt struct {
	challenge string
	done      chan struct{}
	err       error // set before done is closed
}

// settle makes one round trip, so that a challenge sent on connect is answered before the first real request:
// a relay filters its results silently until then.
func (c *Conn) settle(ctx context.Context) error {
	if err := c.Ping(ctx); err != nil {
		return err
	}
	_ = c.AuthResult(ctx) // a refusal still leaves public groups
	return errors.Join(ctx.Err(), c.Err())
}

func (c *Conn) authenticate(challenge string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.auth
	if previous != nil && previous.challenge == challenge {
		return
	}
	attempt := &authAttempt{challenge: challenge, done: make(chan struct{})}
	c.auth = attempt
	c.tasks.Go(func() {
		defer close(attempt.done)
		event := c.key.Sign(KindAuth, c.Now(), "", nostr.Tag{"relay", string(c.URL)}, nostr.Tag{"challenge", challenge})
		attempt.err = c.exchange(c.life, event.ID, &nostr.AuthEnvelope{Event: *event})
		switch {
		case attempt.err == nil:
			c.interruptAll()
		case previous != nil:
			// Some relays refuse a second AUTH. Only a new connection makes sure who we are.
			c.end(attempt.err)
		}
	})
}

// AuthResult waits for the answer to the latest challenge. It is nil if there was none.
func (c *Conn) AuthResult(ctx context.Context) error {
	c.mu.Lock()
	attempt := c.auth
	c.mu.Unlock()
	if attempt == nil {
		return nil
	}
	select {
	case <-attempt.done:
		return attempt.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// withAuth repeats a request once if the relay wanted authentication first.
func (c *Conn) withAuth(ctx context.Context, request func() error) error {
	_ = c.AuthResult(ctx) // only the wait matters here
	err := request()
	if refused, ok := errors.AsType[*Refusal](err); ok && refused.Prefix() == "auth-required" && c.AuthResult(ctx) == nil {
		return request()
	}
	return err
}

// interruptAll has subscribers ask again: what they got before authentication may have been filtered.
func (c *Conn) interruptAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, subscription := range c.requests {
		subscription.interrupt()
	}
}

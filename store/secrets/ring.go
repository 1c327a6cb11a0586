package secrets

import (
	"context"
	"sync/atomic"
	"time"
)

// ring guards the system keyring, whose calls cannot be cancelled.
type ring struct {
	deadline  time.Duration
	turn      chan struct{} // held until a call really returns, so that at most one hangs
	asked     atomic.Bool   // the password dialog was shown since the keyring was last open
	prompting atomic.Bool
}

func newRing() *ring { return &ring{deadline: 5 * time.Second, turn: make(chan struct{}, 1)} }

// do runs an action on the open keyring. The action may outlive an error.
func (r *ring) do(ctx context.Context, action func() error) error {
	err := r.attempt(ctx, action)
	if !is(err, Locked) || r.asked.Swap(true) || r.prompting.Swap(true) {
		return err
	}
	// The dialog stays open past the deadline; a later call finds the keyring unlocked.
	closed := make(chan struct{})
	go func() {
		askForPassword()
		r.prompting.Store(false)
		close(closed)
	}()
	select {
	case <-closed:
		return r.attempt(ctx, action)
	case <-time.After(r.deadline):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *ring) attempt(ctx context.Context, action func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, r.deadline, &Error{Kind: Hanging})
	defer cancel()
	select {
	case r.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	result := make(chan error, 1)
	go func() {
		defer func() { <-r.turn }()
		result <- r.ifOpen(ctx, action)
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *ring) ifOpen(ctx context.Context, action func() error) error {
	if err := probe(); err != nil {
		return err
	}
	r.asked.Store(false)
	if ctx.Err() != nil { // the caller has been told that nothing happened
		return context.Cause(ctx)
	}
	return action()
}

// Package instance keeps to one engine per data directory and brings commands and launches to it.
//
// The window and `run` keep the engine until they end. A command that finds no engine opens one, and gives it up as soon as
// it is done or they want it. Commands that are under way then start again with the next holder, so none is cut off and
// none keeps another waiting.
package instance

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

const (
	patience   = 45 * time.Second // for a holder that is starting or ending
	retryEvery = 5 * time.Millisecond
)

// Role is why a process holds the engine.
type Role string

// The roles.
const (
	ForCommand Role = "command"
	Headless   Role = "headless"
	Window     Role = "window"
)

// BusyError says that another process runs the agents.
type BusyError struct{ Role Role }

func (e *BusyError) Error() string { return e.Unwrap().Error() }

// Unwrap lets front ends translate the error.
func (e *BusyError) Unwrap() error {
	if e.Role == Window {
		return lang.T("Edufeed Agent is already open in a window.")
	}
	return lang.T("Edufeed Agent is already running without a window.")
}

// Instance is the way to the engine of one data directory.
type Instance struct {
	Options engine.Options
	// Execute runs a command in the process that holds the engine. A command that fails after its context has ended with
	// engine.ErrHandover is run again.
	Execute func(context.Context, *Session) error
}

// Hold opens the engine in this process and starts the named agents, or all. It fails with a *BusyError if they run elsewhere.
func (in Instance) Hold(ctx context.Context, role Role, agents ...string) (*Host, error) {
	lock, holder, err := in.claim(ctx, request{Kind: askToYield})
	if err != nil {
		return nil, err
	}
	if holder != nil {
		holder.close()
		return nil, &BusyError{holder.role}
	}
	return in.open(lock, role, agents)
}

// Stop ends the window or `run`, waits for that, and reports whether there was one.
func (in Instance) Stop(ctx context.Context) (bool, error) {
	holder, err := in.tell(ctx, request{Kind: askToStop})
	if holder == nil {
		return false, err
	}
	defer holder.close()
	ctx, cancel := withPatience(ctx)
	defer cancel()
	defer context.AfterFunc(ctx, holder.close)()
	_, _ = holder.receive() // the holder hangs up last of all
	return holder.role != ForCommand, context.Cause(ctx)
}

// Announce hands a launch to the window, if that is who holds the engine. The role is empty if nobody does.
func (in Instance) Announce(ctx context.Context, launch Launch) (Role, error) {
	holder, err := in.tell(ctx, request{Kind: askToShow, Launch: launch})
	if holder == nil {
		return "", err
	}
	holder.close()
	return holder.role, nil
}

func (in Instance) tell(ctx context.Context, r request) (*link, error) {
	lock, holder, err := in.claim(ctx, r)
	if lock != nil {
		return nil, lock.Unlock()
	}
	return holder, err
}

// claim returns either the engine's lock, or a link to its holder, who has taken the request.
func (in Instance) claim(ctx context.Context, r request) (*flock.Flock, *link, error) {
	if err := in.Options.Paths.Create(); err != nil {
		return nil, nil, err
	}
	ctx, cancel := withPatience(ctx)
	defer cancel()
	// One claim at a time, or a command that has just given the engine up could take it back.
	dir := in.Options.Paths.Data
	turn, lock := flock.New(filepath.Join(dir, "claim.lock")), flock.New(filepath.Join(dir, "engine.lock"))
	defer func() { _ = turn.Unlock() }()
	for ; ctx.Err() == nil; time.Sleep(retryEvery) {
		locked, err := turn.TryLock()
		if locked {
			locked, err = lock.TryLock()
		}
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("lock the data directory: %w", err)
		case locked:
			return lock, nil, nil
		case !turn.Locked():
			continue
		}
		holder, err := call(ctx, dir, r)
		if err != nil {
			continue // it is starting or ending
		}
		if r.Kind != askToYield || holder.role != ForCommand {
			return nil, holder, nil
		}
		holder.close()
	}
	return nil, nil, context.Cause(ctx)
}

func withPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience,
		lang.T("Another Edufeed Agent is running and does not answer. End it, then try again."))
}

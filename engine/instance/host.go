package instance

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

// Host is this process holding the engine and serving others.
type Host struct {
	Engine *engine.Engine

	instance Instance
	role     Role
	lock     *flock.Flock
	listener net.Listener
	launches chan Launch
	serving  sync.WaitGroup
	leave    context.CancelCauseFunc
	leaving  func() bool
	stopped  chan struct{}
	stop     func()
	released chan struct{}
	release  func() error
}

func (in Instance) open(lock *flock.Flock, role Role, agents []string) (*Host, error) {
	eng, err := engine.Open(in.Options)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	h := &Host{
		Engine: eng, instance: in, role: role, lock: lock,
		launches: make(chan Launch), stopped: make(chan struct{}), released: make(chan struct{}),
	}
	if role != ForCommand {
		err = eng.StartAgents(agents...)
	}
	if err == nil {
		h.listener, err = listen(in.Options.Paths.Data)
	}
	if err != nil {
		return nil, errors.Join(err, eng.Close(), lock.Unlock())
	}
	ctx, leave := context.WithCancelCause(context.Background())
	h.leave, h.leaving = leave, func() bool { return ctx.Err() != nil }
	h.stop, h.release = sync.OnceFunc(func() { close(h.stopped) }), sync.OnceValue(h.shutDown)
	h.serving.Go(func() { h.accept(ctx) })
	return h, nil
}

// Stopped is closed when another process asks this one to end.
func (h *Host) Stopped() <-chan struct{} { return h.stopped }

// Close sends the commands that are under way to the next holder, closes the engine and frees the lock.
func (h *Host) Close() error { return h.release() }

func (h *Host) shutDown() error {
	defer close(h.released)
	h.leave(engine.ErrHandover)
	_ = h.listener.Close()
	_ = os.Remove(filepath.Join(h.instance.Options.Paths.Data, socketName))
	h.serving.Wait()
	return errors.Join(h.Engine.Close(), h.lock.Unlock())
}

func (h *Host) accept(ctx context.Context) {
	for ctx.Err() == nil {
		conn, err := h.listener.Accept()
		if err == nil {
			h.serving.Go(func() { h.serve(ctx, newLink(conn)) })
		} else if ctx.Err() == nil {
			time.Sleep(100 * time.Millisecond) // out of file descriptors, for now
		}
	}
}

func (h *Host) serve(ctx context.Context, caller *link) {
	keep := context.AfterFunc(ctx, caller.close)
	first, err := caller.receive()
	if !keep() || err != nil || first.Request == nil || caller.send(frame{Taken: h.role}) != nil {
		caller.close()
		return
	}
	switch r := first.Request; {
	case r.Kind == askToRun:
		h.execute(ctx, caller, r)
	case r.Kind == askToYield && h.role == ForCommand:
		go func() { _ = h.Close() }() // Forward closes too, and reports the error
	case r.Kind == askToShow && h.role == Window:
		select {
		case h.launches <- r.Launch:
		case <-ctx.Done():
		}
	case r.Kind == askToStop && h.role != ForCommand:
		h.stop()
		go func() {
			<-h.released
			caller.close()
		}()
		return
	}
	caller.close()
}

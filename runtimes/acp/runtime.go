package acp

import (
	"context"
	"errors"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// Config chooses a runtime. An empty model or effort is the adapter's default.
type Config struct {
	Runtime       runtimes.Name
	Model, Effort string
	// Turns is the cap of all turns, in which a private turn takes a place. A group's turn has its place already.
	Turns chan struct{}
}

// Runtime costs nothing until it is asked.
func (p *Pool) Runtime(config Config) runtimes.Runtime { return runtime{p, config} }

type runtime struct {
	pool *Pool
	Config
}

func (r runtime) Answer(ctx context.Context, request runtimes.Request) (runtimes.Answer, error) {
	return inSession(ctx, r, request, func(ctx context.Context, s *session) (runtimes.Answer, error) {
		if err := s.open(ctx, r.Config); err != nil {
			return runtimes.Answer{}, err
		}
		return s.prompt(ctx)
	})
}

func (r runtime) Models(ctx context.Context) ([]runtimes.Model, error) {
	return inSession(ctx, r, runtimes.Request{}, func(ctx context.Context, s *session) ([]runtimes.Model, error) {
		if err := s.open(ctx, Config{}); err != nil {
			return nil, err
		}
		return s.options.models(), nil
	})
}

// inSession does some work in a session of its own. It returns as soon as the outcome is known, and tidies up afterwards.
func inSession[T any](
	caller context.Context, r runtime, request runtimes.Request, work func(context.Context, *session) (T, error),
) (T, error) {
	var none T
	pool := r.pool
	slot, err := pool.enter(r.Runtime)
	if err != nil {
		return none, err
	}
	defer pool.tasks.Done()
	ctx, abort := context.WithCancelCause(caller)
	defer abort(nil)
	defer context.AfterFunc(pool.ctx, func() { abort(nil) })()

	running, err := pool.acquire(ctx, r.Runtime, slot)
	if err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return none, err
	}
	s := &session{process: running, timing: pool.timing, request: request, abort: abort}
	defer s.detach()
	var result T
	var workErr error
	done := make(chan struct{})
	pool.tasks.Go(func() {
		defer close(done)
		result, workErr = work(ctx, s)
	})
	defer pool.tasks.Go(func() { pool.tidy(s, done) })
	if !pool.await(ctx, running, done) || ctx.Err() != nil {
		return none, pool.judge(caller, ctx, running, ctx.Err())
	}
	return result, pool.judge(caller, ctx, running, workErr)
}

// await waits for the work, and meanwhile sees to it that the adapter is alive.
func (p *Pool) await(ctx context.Context, running *process, done <-chan struct{}) (finished bool) {
	ticker := time.NewTicker(p.timing.patience)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return true
		case <-ctx.Done():
			return false
		case <-ticker.C:
			p.tasks.Go(func() {
				if !running.responds(p.timing) {
					p.discard(running, "stalled")
				}
			})
		}
	}
}

// judge turns the end of the work into what the caller is told, and into what becomes of the process.
func (p *Pool) judge(caller, turn context.Context, running *process, err error) error {
	if cause, aborted := errors.AsType[*runtimes.Failure](context.Cause(turn)); aborted {
		return cause
	}
	failure, failed := errors.AsType[*runtimes.Failure](err)
	switch {
	case err == nil:
		p.succeeded(running.slot)
		return nil
	case turn.Err() != nil:
		// Nothing tells a slow model from a stuck adapter, and the next question must not wait behind either.
		p.retire(running)
		if caller.Err() != nil {
			return caller.Err()
		}
		return turn.Err()
	case errors.Is(err, errNoReply):
		p.discard(running, "crashed or stalled")
		return fail(runtimes.ServerError, err.Error())
	case failed && (failure.Kind == runtimes.SignedOut || failure.Kind == runtimes.ServerError):
		// Codex reads the sign-in only at its start, and an adapter can outlive its CLI.
		p.retire(running)
	}
	return err
}

// tidy ends a session. An adapter that does not go along is ended instead.
func (p *Pool) tidy(s *session, done <-chan struct{}) {
	defer p.release(s.process)
	defer time.AfterFunc(p.timing.tidy, func() { p.discard(s.process, "did not end a session") }).Stop()
	<-done
	s.close()
}

// Package acp answers through Claude Code's and Codex's ACP adapters, locked down so that a group's turn can only chat.
package acp

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/backoff"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
)

// maxTurns is how many turns a process serves. Codex frees nothing when a session ends.
const maxTurns = 100

// timing is how long the pool waits for what.
type timing struct {
	idle     time.Duration // until an unused process ends
	patience time.Duration // for any answer of the adapter's that needs no model
	tidy     time.Duration // for a session to end
}

// Pool runs one adapter process per runtime, for all agents: from the first question until it has been idle for a while.
type Pool struct {
	adapters *adapters.Manager
	log      *slog.Logger
	timing   timing
	ctx      context.Context // ends with Close
	close    context.CancelFunc
	tasks    sync.WaitGroup
	private  chan struct{} // holds a token for each private turn

	mu    sync.Mutex // guards slots, and the fields of process that say so
	slots map[runtimes.Name]*slot
}

// slot is one runtime's place in the pool.
type slot struct {
	starting  chan struct{} // held while a turn looks for a process
	current   *process
	failures  int
	notBefore time.Time
}

// NewPool starts nothing yet.
func NewPool(manager *adapters.Manager, log *slog.Logger) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool{
		adapters: manager, log: log, ctx: ctx, close: cancel, slots: map[runtimes.Name]*slot{}, private: make(chan struct{}, maxPrivate),
		timing: timing{idle: 10 * time.Minute, patience: 30 * time.Second, tidy: 5 * time.Second},
	}
}

// Restart gives the next turn a new process, as is needed after an install or a sign-in. Running turns finish.
func (p *Pool) Restart(runtime runtimes.Name) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.slots[runtime]; s != nil {
		s.failures, s.notBefore = 0, time.Time{}
		if s.current != nil {
			p.retireLocked(s.current)
		}
	}
}

// Close ends all turns, and waits until every process is gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.close()
	p.mu.Unlock()
	p.tasks.Wait()
}

// enter keeps Close waiting until the caller has called tasks.Done.
func (p *Pool) enter(runtime runtimes.Name) (*slot, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.ctx.Err(); err != nil {
		return nil, err
	}
	if p.slots[runtime] == nil {
		p.slots[runtime] = &slot{starting: make(chan struct{}, 1)}
	}
	p.tasks.Add(1)
	return p.slots[runtime], nil
}

// acquire gives a running process, which the caller must release.
func (p *Pool) acquire(ctx context.Context, runtime runtimes.Name, s *slot) (*process, error) {
	select {
	case s.starting <- struct{}{}:
		defer func() { <-s.starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	running, pause := p.reuse(s)
	if running != nil {
		return running, nil
	}
	select {
	case <-time.After(pause):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	started, err := p.start(ctx, runtime, s)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.current, started.users, started.turns = started, 1, 1
	return started, nil
}

// reuse gives the slot's process, or else how long to wait before starting one.
func (p *Pool) reuse(s *slot) (*process, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	running := s.current
	if running == nil || running.ctx.Err() != nil {
		return nil, time.Until(s.notBefore)
	}
	running.users++
	if running.turns++; running.turns >= maxTurns {
		p.retireLocked(running)
	}
	return running, 0
}

func (p *Pool) release(running *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if running.users--; running.users > 0 {
		return
	}
	if running.slot.current != running || running.ctx.Err() != nil {
		running.stop()
		return
	}
	turns := running.turns
	if running.stopIdleTimer != nil {
		running.stopIdleTimer()
	}
	running.stopIdleTimer = time.AfterFunc(p.timing.idle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if running.turns == turns {
			p.retireLocked(running)
		}
	}).Stop
}

// retire gives a process no more turns, and ends it after its last.
func (p *Pool) retire(running *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(running)
}

func (p *Pool) retireLocked(running *process) {
	if running.slot.current == running {
		running.slot.current = nil
	}
	if running.users == 0 {
		running.stop()
	}
}

// discard ends a process that has crashed or stalled, and delays the next one.
func (p *Pool) discard(running *process, why string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if running.ctx.Err() != nil {
		return
	}
	running.stop()
	p.retireLocked(running)
	s := running.slot
	s.failures++
	s.notBefore = time.Now().Add(backoff.Delay(s.failures))
	running.log.Warn("adapter "+why, "failures", s.failures)
}

func (p *Pool) succeeded(s *slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.failures = 0
}

// Package supervisor keeps a wanted set of tasks running: it starts, stops and restarts them, with backoff.
package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/backoff"
)

const (
	// maxCrashes in a row end a task for good.
	maxCrashes = 5
	// steadyAfter is how long a run must last for earlier failures to be forgotten: longer than a hang at start.
	steadyAfter = 2 * time.Minute
)

// ErrCrashed marks a failure that uses up a retry. Any other, such as an outage, is retried for ever.
var ErrCrashed = errors.New("crashed")

// Set runs one task for each wanted spec. A task is restarted when its spec changes, and only then.
type Set[Spec comparable] struct {
	// Run is one attempt. It returns nil when there is nothing more to do, and promptly when ctx ends.
	Run func(ctx context.Context, spec Spec) error
	// GaveUp, if set, is told when a task has crashed too often.
	GaveUp func(spec Spec, err error)

	mu       sync.Mutex
	tasks    map[Spec]task
	stopping []chan struct{}
	closed   bool
}

type task struct {
	stop context.CancelFunc
	done chan struct{}
}

// Want never blocks. A new task begins once those that were stopped before it have ended.
func (s *Set[Spec]) Want(specs ...Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopping = slices.DeleteFunc(s.stopping, ended)
	for spec, running := range s.tasks {
		if !slices.Contains(specs, spec) {
			running.stop()
			s.stopping = append(s.stopping, running.done)
			delete(s.tasks, spec)
		}
	}
	for _, spec := range specs {
		if _, running := s.tasks[spec]; !running && !s.closed {
			s.startLocked(spec)
		}
	}
}

func (s *Set[Spec]) startLocked(spec Spec) {
	if s.tasks == nil {
		s.tasks = map[Spec]task{}
	}
	ctx, stop := context.WithCancel(context.Background())
	done, earlier := make(chan struct{}), slices.Clone(s.stopping)
	s.tasks[spec] = task{stop, done}
	go func() {
		defer close(done)
		wait(earlier)
		s.keepRunning(ctx, spec)
	}()
}

func (s *Set[Spec]) keepRunning(ctx context.Context, spec Spec) {
	for failures, crashes := 1, 0; ctx.Err() == nil; failures++ {
		began := time.Now()
		err := s.Run(ctx, spec)
		if err == nil || ctx.Err() != nil {
			return
		}
		if time.Since(began) > steadyAfter {
			failures, crashes = 1, 0
		}
		if errors.Is(err, ErrCrashed) {
			if crashes++; crashes == maxCrashes {
				if s.GaveUp != nil {
					s.GaveUp(spec, err)
				}
				return
			}
		}
		backoff.Wait(ctx, failures)
	}
}

// Settle waits until the tasks that are no longer wanted have ended.
func (s *Set[Spec]) Settle() {
	s.mu.Lock()
	stopping := slices.Clone(s.stopping)
	s.mu.Unlock()
	wait(stopping)
}

// Close stops all tasks for good and waits for them.
func (s *Set[Spec]) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.Want()
	s.Settle()
}

func wait(all []chan struct{}) {
	for _, done := range all {
		<-done
	}
}

func ended(done chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Signal wakes one goroutine. Rings that come while it is busy are merged.
type Signal chan struct{}

// NewSignal makes a Signal.
func NewSignal() Signal { return make(Signal, 1) }

// Ring never blocks.
func (s Signal) Ring() {
	select {
	case s <- struct{}{}:
	default:
	}
}

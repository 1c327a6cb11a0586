package chat

import (
	"math"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/backoff"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// setupRetry is how often a waiting question tries a runtime that the owner must fix: the fix may happen outside the app.
const setupRetry = 5 * time.Minute

// health is what the queue has learnt about the runtime.
type health struct {
	trouble  *runtimes.Failure
	since    time.Time
	revision int
	revised  time.Time
	streak   int
	worked   time.Time // when a turn that worked began
	retry    *time.Timer
	narrowed int // how many turns at once a local server has taken; 0 if it has refused none
}

// allowed is how many turns may run now. After trouble, one goes first to find out whether it is over.
func (h *health) allowed(config *Config, width int) int {
	if config.Revision != h.revision {
		*h = health{revision: config.Revision, revised: time.Now()}
	}
	switch {
	case h.trouble != nil && time.Now().Before(h.trouble.RetryAt):
		return 0
	case h.trouble != nil:
		return 1
	case h.narrowed > 0:
		return min(width, h.narrowed)
	}
	return width
}

func (h *health) held(config *Config) bool { return config.Runtime == nil || h.shownTrouble() != nil }

// shownTrouble leaves out a limit that has ended, and a connection that has failed only once.
func (h *health) shownTrouble() *runtimes.Failure {
	switch t := h.trouble; {
	case t == nil, t.Kind == runtimes.Limited && !time.Now().Before(t.RetryAt), t.Kind == runtimes.Unreachable && h.streak < 2:
		return nil
	default:
		return t
	}
}

// drained forgets what only a further question could check.
func (h *health) drained() {
	if h.narrowed = 0; h.trouble != nil && h.trouble.Kind == runtimes.Unreachable {
		h.trouble, h.streak = nil, 0
	}
}

func (c *Chat) noteResultLocked(s *step) {
	h := &c.queue.health
	if s.config.Revision != h.revision {
		return
	}
	if s.crowd > 0 && (h.narrowed == 0 || s.crowd < h.narrowed) {
		h.narrowed = s.crowd
	} else if s.reached {
		h.narrowed = min(2*h.narrowed, math.MaxInt16) // it may have been a passing error
	}
	// A turn that began before the trouble says nothing about whether it is over.
	news := h.trouble == nil || !s.began.Before(h.since)
	switch {
	case s.trouble == nil:
		if s.reached && news {
			h.trouble, h.streak, h.worked = nil, 0, s.began
		}
	case news || s.trouble.RetryAt.After(h.trouble.RetryAt):
		if news {
			h.streak++
		}
		trouble := *s.trouble
		trouble.RetryAt = retryTime(trouble, h.streak)
		h.trouble, h.since = &trouble, time.Now()
		if h.retry != nil {
			h.retry.Stop()
		}
		h.retry = time.AfterFunc(time.Until(trouble.RetryAt), c.wake.Ring)
	}
}

// retryTime has no monotonic reading, so that a limit also runs out during a suspend.
func retryTime(trouble runtimes.Failure, streak int) time.Time {
	now := time.Now().Round(0)
	if needsOwner(trouble.Kind) {
		return now.Add(setupRetry)
	}
	return latest(trouble.RetryAt.Round(0), now.Add(backoff.Delay(streak)))
}

func needsOwner(kind runtimes.FailureKind) bool {
	return kind != runtimes.Limited && kind != runtimes.Unreachable
}

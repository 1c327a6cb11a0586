package tasks

import (
	"context"
	"errors"
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/backoff"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
)

// attempts is how often in a row a run tries one step, or the plan.
const attempts = 4

// passing are the failures that may be over without the owner doing anything.
var passing = []runtimes.FailureKind{runtimes.Limited, runtimes.Unreachable, runtimes.ServerError, runtimes.Incomplete}

// retryAfter is the pause before another attempt, or 0 if none is due: the failure will not pass, or the budget has no room.
func retryAfter(row chats.Task, cause error, failures int) time.Duration {
	failure, ok := errors.AsType[*runtimes.Failure](cause)
	if !ok || !slices.Contains(passing, failure.Kind) || failures >= attempts {
		return 0
	}
	pause := max(backoff.Delay(failures), time.Until(failure.RetryAt))
	if row.Used.Turns >= row.Budget.Turns || row.Used.Tokens >= row.Budget.Tokens || row.Used.Time+pause >= row.Budget.Time {
		return 0
	}
	return pause
}

// rest ends early with ctx, which the next attempt then notices.
func rest(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}

// Package backoff spaces out retries: connections, turns and child processes all use it.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	first = time.Second
	limit = 30 * time.Second
)

// Delay is the pause after the given number of failures in a row: within a second after the first,
// doubling to 30 s. It is jittered so that many clients do not return together.
func Delay(failures int) time.Duration {
	ceiling := min(first<<min(max(failures-1, 0), 5), limit)
	return ceiling/2 + rand.N(ceiling/2) //nolint:gosec // jitter, not a secret
}

// Wait sleeps for Delay(failures) and reports whether ctx is still alive.
func Wait(ctx context.Context, failures int) bool {
	timer := time.NewTimer(Delay(failures))
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

package view

import (
	"context"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
)

// Follow hands the UI goroutine one value at a time, with a pause after each, until the channel closes.
// The sender keeps only its latest value meanwhile, so it never waits. Run it in a goroutine of its own.
func Follow[T any](ctx context.Context, k *kit.Kit, values <-chan T, pause time.Duration, show func(T)) {
	for value := range values {
		shown := make(chan struct{})
		k.Post(ctx, func() {
			show(value)
			close(shown)
		})
		select {
		case <-shown:
			time.Sleep(pause)
		case <-ctx.Done():
		}
	}
}

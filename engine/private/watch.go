package private

import (
	"context"
	"sync"
)

// changes wakes any number of watchers, and never waits for one.
type changes struct {
	mu   sync.Mutex
	rung chan struct{}
}

// next is closed by the next ring.
func (c *changes) next() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rung == nil {
		c.rung = make(chan struct{})
	}
	return c.rung
}

func (c *changes) ring() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rung != nil {
		close(c.rung)
		c.rung = nil
	}
}

// watch offers the latest value until the last one has been taken.
func watch[T any](ctx context.Context, end <-chan struct{}, c *changes, read func() (value T, last bool)) <-chan T {
	values := make(chan T)
	go func() {
		defer close(values)
		changed, out := c.next(), values
		value, last := read()
		for {
			select {
			case out <- value:
				if out = nil; last {
					return
				}
			case <-changed:
				changed, out = c.next(), values
				value, last = read()
			case <-ctx.Done():
				return
			case <-end:
				return
			}
		}
	}()
	return values
}

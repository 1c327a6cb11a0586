package embedded

import (
	"context"
	"iter"
	"sync"
)

// queue has no limit, so that a slow reader never holds the relay up.
type queue[T any] struct {
	mu    sync.Mutex
	items []T
	wake  chan struct{}
}

func newQueue[T any]() *queue[T] { return &queue[T]{wake: make(chan struct{}, 1)} }

func (q *queue[T]) push(items ...T) {
	q.mu.Lock()
	q.items = append(q.items, items...)
	q.mu.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// all yields the items in order until ctx ends.
func (q *queue[T]) all(ctx context.Context) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-q.wake:
			}
			q.mu.Lock()
			batch := q.items
			q.items = nil
			q.mu.Unlock()
			for _, item := range batch {
				if ctx.Err() != nil || !yield(item) {
					return
				}
			}
		}
	}
}

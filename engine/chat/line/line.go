// Package line times turns and orders them at model servers that may serve one request at a time.
package line

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// together is how much later than a turn another may start and still be served first.
const together = time.Second

// Lines times turns. A local model server may take one request at a time and keep the rest waiting,
// so there a turn's clock starts anew whenever one of ours that was ahead of it ends.
type Lines struct {
	mu     sync.Mutex
	places []*Place
}

// Place is a turn's place in the line.
type Place struct {
	lines   *Lines
	server  string // empty for a service that works in parallel
	began   time.Time
	due     time.Time
	timeout time.Duration
	timer   *time.Timer
	served  atomic.Bool
	expired bool
	// excused: it has had its new start after a turn that stalled. A dead server must not cost each turn a deadline.
	excused bool
}

// Enter calls expire if the turn reaches its deadline.
func (l *Lines) Enter(server string, timeout time.Duration, expire func()) *Place {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &Place{lines: l, server: server, began: time.Now(), due: time.Now().Add(timeout), timeout: timeout}
	p.timer = time.AfterFunc(timeout, func() {
		if p.overdue() {
			expire()
		}
	})
	l.places = append(l.places, p)
	return p
}

// Output notes that the model has produced something.
func (p *Place) Output() { p.served.Store(true) }

// Served reports whether it has.
func (p *Place) Served() bool { return p.served.Load() }

func (p *Place) mayWaitFor(other *Place) bool {
	return p != other && p.server != "" && p.server == other.server && !p.served.Load() && other.began.Sub(p.began) < together
}

func (p *Place) overdue() bool {
	p.lines.mu.Lock()
	defer p.lines.mu.Unlock()
	if left := time.Until(p.due); left > 0 {
		p.timer.Reset(left)
		return false
	}
	position := slices.Index(p.lines.places, p)
	for i, other := range p.lines.places {
		if position >= 0 && p.mayWaitFor(other) && (other.served.Load() || (i < position && !p.excused)) {
			p.timer.Reset(p.timeout / 10)
			return false
		}
	}
	p.expired = true
	return true
}

// Leave returns how many of our turns remain at the same local server.
func (p *Place) Leave() (crowd int) {
	p.lines.mu.Lock()
	defer p.lines.mu.Unlock()
	p.timer.Stop()
	p.lines.places = slices.DeleteFunc(p.lines.places, func(other *Place) bool { return other == p })
	stalled := p.expired && !p.served.Load()
	for _, other := range p.lines.places {
		if p.server != "" && other.server == p.server {
			crowd++
		}
		if other.mayWaitFor(p) && !other.expired && (!stalled || !other.excused) {
			other.excused, other.due = stalled, time.Now().Add(other.timeout)
		}
	}
	return crowd
}

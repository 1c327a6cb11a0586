package chat

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// together is how much later than a turn another may start and still be served first.
const together = time.Second

// lines times turns. A local model server may take one request at a time and keep the rest waiting,
// so there a turn's clock starts anew whenever one of ours that was ahead of it ends.
type lines struct {
	mu     sync.Mutex
	places []*place
}

// place is a turn's place in the line.
type place struct {
	lines   *lines
	server  string // empty for a service that works in parallel
	began   time.Time
	due     time.Time
	timeout time.Duration
	timer   *time.Timer
	served  atomic.Bool // the model has produced something
	expired bool
	// excused: it has had its new start after a turn that stalled. A dead server must not cost each turn a deadline.
	excused bool
}

func (l *lines) enter(server string, timeout time.Duration, expire func()) *place {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &place{lines: l, server: server, began: time.Now(), due: time.Now().Add(timeout), timeout: timeout}
	p.timer = time.AfterFunc(timeout, func() {
		if p.overdue() {
			expire()
		}
	})
	l.places = append(l.places, p)
	return p
}

func (p *place) output() { p.served.Store(true) }

func (p *place) mayWaitFor(other *place) bool {
	return p != other && p.server != "" && p.server == other.server && !p.served.Load() && other.began.Sub(p.began) < together
}

func (p *place) overdue() bool {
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

// leave returns how many of our turns remain at the same local server.
func (p *place) leave() (crowd int) {
	p.lines.mu.Lock()
	defer p.lines.mu.Unlock()
	p.timer.Stop()
	p.lines.places = without(p.lines.places, p)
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

package private

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// maxEvents bounds the raw events of one turn, in bytes.
const maxEvents = 512 << 10

// ErrStopped ends a turn that the owner has stopped.
var ErrStopped = errors.New("stopped")

// Turn is an exchange under way. It goes on whether or not anyone watches.
type Turn struct {
	ID    ExchangeID
	Chat  ChatID
	Agent ident.PubKey

	desk     *Desk
	hasTools bool
	cancel   context.CancelCauseFunc
	done     chan struct{}
	changes  changes

	mu        sync.Mutex
	exchange  Exchange
	text      strings.Builder // since the last tool call
	reasoning strings.Builder // of the last activity
	raw       bytes.Buffer
	waiting   bool
	requests  []Request
	heard     time.Time // when the model or the owner last did something
	err       error
}

// Progress is a turn as far as it has come.
type Progress struct {
	Exchange
	Waiting  bool // for group questions at the same model server
	Requests []Request
}

// RequestID names a request. None comes up again, also not after a restart.
type RequestID string

// Request is a tool call that waits for the owner. At its deadline it is denied.
type Request struct {
	ID       RequestID
	Agent    ident.PubKey
	Chat     ChatID
	Call     ToolCall
	Deadline time.Time

	decision chan bool
}

// Progress is the turn now.
func (t *Turn) Progress() Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := Progress{Exchange: t.exchange, Waiting: t.waiting, Requests: slices.Clone(t.requests)}
	if p.Activity = slices.Clone(p.Activity); p.State == Answering {
		p.Answer, p.Took = t.text.String(), time.Since(p.At)
	}
	return p
}

// Watch yields the latest progress, and is closed after the final one. A slow reader only skips some.
func (t *Turn) Watch(ctx context.Context) <-chan Progress {
	return watch(ctx, nil, &t.changes, func() (Progress, bool) {
		p := t.Progress()
		return p, p.State != Answering
	})
}

// Stop cancels the model and its tools, and returns at once. What has been written stays.
func (t *Turn) Stop() { t.cancel(ErrStopped) }

// Wait returns the stored exchange, and why it is not Done.
func (t *Turn) Wait() (Exchange, error) {
	<-t.done
	return t.Progress().Exchange, t.err
}

// Decide answers a request. One that has ended meanwhile is left alone.
func (d *Desk) Decide(id RequestID, allow bool) {
	for _, t := range d.running(anyTurn) {
		t.withdraw(id, func(r Request) { r.decision <- allow })
	}
}

func (t *Turn) permit(ctx context.Context, call ToolCall) bool {
	request := Request{ID: RequestID(rand.Text()[:6]), Agent: t.Agent, Chat: t.Chat, Call: call, decision: make(chan bool, 1)}
	request.Deadline, _ = ctx.Deadline()
	t.update(func() { t.requests = append(t.requests, request) })
	t.desk.changes.ring()
	select {
	case allow := <-request.decision:
		return allow && ctx.Err() == nil
	case <-ctx.Done():
		t.withdraw(request.ID, func(Request) {})
		return false
	}
}

func (t *Turn) withdraw(id RequestID, found func(Request)) {
	t.update(func() {
		if i := slices.IndexFunc(t.requests, func(r Request) bool { return r.ID == id }); i >= 0 {
			found(t.requests[i])
			t.requests, t.heard = slices.Delete(t.requests, i, i+1), time.Now()
		}
	})
	t.desk.changes.ring()
}

func (t *Turn) update(fn func()) {
	t.mu.Lock()
	fn()
	t.mu.Unlock()
	t.changes.ring()
}

func (t *Turn) setWaiting(waiting bool) {
	t.update(func() { t.waiting, t.heard = waiting, time.Now() })
}

func (t *Turn) note(event runtimes.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.heard = time.Now()
	switch event.Kind {
	case runtimes.RawEvent:
		t.noteRaw(event.Raw)
		return
	case runtimes.TextEvent:
		t.text.WriteString(event.Text)
	case runtimes.ReasoningEvent:
		t.noteReasoning(event.Text)
	case runtimes.ToolEvent:
		t.noteCall(*event.Call)
	case runtimes.UsageEvent:
		t.exchange.Usage = event.Usage
	case runtimes.ModelEvent:
		t.exchange.Model = event.Text
	}
	t.changes.ring()
}

func (t *Turn) noteRaw(raw json.RawMessage) {
	before := t.raw.Len()
	if before > maxEvents || json.Compact(&t.raw, raw) != nil {
		return
	}
	if t.raw.WriteByte('\n'); t.raw.Len() > maxEvents {
		t.raw.WriteString(`{"omitted":"later events"}` + "\n")
	}
}

func (t *Turn) noteReasoning(text string) {
	if text == "" {
		return
	}
	activity := &t.exchange.Activity
	if last := len(*activity) - 1; last < 0 || (*activity)[last].Reasoning == "" {
		t.reasoning.Reset()
		*activity = append(*activity, Activity{})
	}
	t.reasoning.WriteString(text)
	(*activity)[len(*activity)-1].Reasoning = t.reasoning.String()
}

func (t *Turn) noteCall(call ToolCall) {
	if len(call.Input) > 0 && !json.Valid(call.Input) {
		call.Input, _ = json.Marshal(string(call.Input)) // a string always encodes
	}
	activity := &t.exchange.Activity
	if i := slices.IndexFunc(*activity, func(a Activity) bool { return a.Call != nil && a.Call.ID == call.ID }); i >= 0 {
		(*activity)[i].Call = &call
		return
	}
	if remark := strings.TrimSpace(t.text.String()); remark != "" {
		*activity = append(*activity, Activity{Remark: remark})
	}
	t.text.Reset()
	*activity = append(*activity, Activity{Call: &call})
}

func (t *Turn) events() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.raw.String()
}

// silence is how long the model has been expected to say something.
func (t *Turn) silence() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting || len(t.requests) > 0 {
		return 0
	}
	return time.Since(t.heard)
}

// limit ends a turn that is silent for this long. Time behind group questions does not count.
func (t *Turn) limit(length time.Duration) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for t.silence() < length {
			select {
			case <-ctx.Done():
				return
			case <-time.After(length - t.silence()):
			}
		}
		t.cancel(tooSlow())
	}()
	return stop
}

// Package progress is a private turn's line to its owner: events go out on it, and permissions come back.
package progress

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// maxRaw keeps screenshots and whole files out of the raw events.
const maxRaw = 64 << 10

// Reporter keeps the promises of Turn.OnEvent and Turn.Permit. It is safe for concurrent use.
type Reporter struct {
	permit func(context.Context, runtimes.ToolCall) bool
	asking chan struct{}

	mu      sync.Mutex
	onEvent func(runtimes.Event) // nil once closed
	open    []runtimes.ToolCall
	model   string
}

// New makes a reporter, which the caller must close before the turn returns.
func New(turn runtimes.Turn) *Reporter {
	return &Reporter{permit: turn.Permit, onEvent: turn.OnEvent, asking: make(chan struct{}, 1)}
}

func (r *Reporter) emit(event runtimes.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.emitLocked(event)
}

func (r *Reporter) emitLocked(event runtimes.Event) {
	if r.onEvent != nil {
		r.onEvent(event)
	}
}

// Text reports a piece of a message.
func (r *Reporter) Text(piece string) {
	if piece != "" {
		r.emit(runtimes.Event{Kind: runtimes.TextEvent, Text: piece})
	}
}

// Reasoning reports a piece of reasoning.
func (r *Reporter) Reasoning(piece string) {
	if piece != "" {
		r.emit(runtimes.Event{Kind: runtimes.ReasoningEvent, Text: piece})
	}
}

// Usage reports the turn's total so far.
func (r *Reporter) Usage(total runtimes.Usage) {
	r.emit(runtimes.Event{Kind: runtimes.UsageEvent, Usage: total})
}

// Model reports who answers, if that is news.
func (r *Reporter) Model(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if name != "" && name != r.model {
		r.model = name
		r.emitLocked(runtimes.Event{Kind: runtimes.ModelEvent, Text: name})
	}
}

// Raw reports a copy of some JSON.
func (r *Reporter) Raw(data []byte) {
	if len(data) > maxRaw {
		data, _ = json.Marshal(map[string]int{"omittedBytes": len(data)})
	}
	r.emit(runtimes.Event{Kind: runtimes.RawEvent, Raw: bytes.Clone(bytes.TrimSpace(data))})
}

// Call reports a new or changed tool call.
func (r *Reporter) Call(call runtimes.ToolCall) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = slices.DeleteFunc(r.open, func(open runtimes.ToolCall) bool { return open.ID == call.ID })
	if call.State == runtimes.CallRunning {
		r.open = append(r.open, call)
	}
	r.emitLocked(runtimes.Event{Kind: runtimes.ToolEvent, Call: &call})
}

// Permit asks the owner. A yes that comes after the deadline or after Stop is a no.
func (r *Reporter) Permit(ctx context.Context, call runtimes.ToolCall) bool {
	select {
	case r.asking <- struct{}{}:
		defer func() { <-r.asking }()
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(ctx, runtimes.PermitTimeout)
	defer cancel()
	return r.permit != nil && ctx.Err() == nil && r.permit(ctx, call) && ctx.Err() == nil
}

// Close fails the calls that are still open. Nothing is reported afterwards.
func (r *Reporter) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, call := range r.open {
		call.State = runtimes.CallFailed
		r.emitLocked(runtimes.Event{Kind: runtimes.ToolEvent, Call: &call})
	}
	r.open, r.onEvent = nil, nil
}

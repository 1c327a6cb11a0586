package runtimes

import (
	"context"
	"encoding/json"
	"errors"
)

// Private answers the owner's own chat. Unlike a Runtime it can be given tools. It keeps nothing between turns.
type Private interface {
	// Abilities says what a turn may bring, without a call to the model.
	Abilities(ctx context.Context) (Abilities, error)
	// Converse runs one turn, with all its tool calls. When ctx ends, so do the model call and the tools.
	// The error is ctx's, a *Failure, ErrBudget, ErrTooManyCalls, or one whose text tells the owner what to change.
	// The answer holds the model's last message and the usage so far, also with an error.
	Converse(ctx context.Context, turn Turn) (Answer, error)
}

// The ways in which a turn with tools is cut short.
var (
	ErrBudget       = errors.New("the token budget is used up")
	ErrTooManyCalls = errors.New("the model made too many tool calls in one turn")
)

// Turn is one message of the owner's, with all that the model needs to answer it.
type Turn struct {
	System      string
	History     []Exchange // oldest first
	Prompt      string
	Attachments []Attachment
	// Effort is one of Abilities.Efforts, or empty for the runtime's configured one.
	Effort string
	Tools  Tools
	// Budget, if above zero, is the number of tokens after which no further tool call or model call starts.
	Budget int64
	// OnEvent is called in order, never twice at once, and never after Converse has returned. It may be nil.
	OnEvent func(Event)
	// Permit asks the owner, one call at a time, and must return when ctx ends. Nil denies everything.
	Permit func(ctx context.Context, call ToolCall) bool
}

// Exchange is an earlier turn. Its tool calls are not passed on.
type Exchange struct {
	Prompt      string
	Attachments []Attachment
	Answer      string
}

// Abilities is what a runtime and its model can take.
type Abilities struct {
	Attachments []AttachmentKind `json:"attachments"`
	Levels      []Level          `json:"levels"`  // without ToolsOff, which is always possible
	Efforts     []string         `json:"efforts"` // lowest first; empty if the model has none
}

// EventKind says which field of an Event is set.
type EventKind string

// The kinds of event.
const (
	TextEvent      EventKind = "text"      // Text is the next piece of a message
	ReasoningEvent EventKind = "reasoning" // Text is the next piece of reasoning
	ToolEvent      EventKind = "tool"      // Call is new, or replaces the call with the same ID
	UsageEvent     EventKind = "usage"     // Usage is the turn's total so far
	ModelEvent     EventKind = "model"     // Text is the model that answers
	RawEvent       EventKind = "raw"       // Raw is what the provider or adapter sent
)

// Event is something that happened in a turn. Text before a tool call is a remark on the way, not part of the Answer.
type Event struct {
	Kind  EventKind       `json:"kind"`
	Text  string          `json:"text,omitempty"`
	Call  *ToolCall       `json:"call,omitempty"`
	Usage Usage           `json:"usage,omitzero"`
	Raw   json.RawMessage `json:"raw,omitempty"`
}

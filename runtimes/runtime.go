// Package runtimes defines what produces an answer; its sub-packages implement it.
package runtimes

import (
	"context"
	"time"
)

// Name is a runtime as a persona names it.
type Name string

// The runtimes that the website offers.
const (
	Claude Name = "claude"
	Codex  Name = "codex"
	OwnKey Name = "buzz-agent"
)

// Provider is a model service that the app calls itself.
type Provider string

// The providers of the OwnKey runtime.
const (
	Anthropic        Provider = "anthropic"
	OpenAI           Provider = "openai"
	OpenAICompatible Provider = "openai-compatible"
	OpenRouter       Provider = "openrouter"
)

// Runtime answers one turn at a time per call; calls may run side by side. It keeps nothing between turns.
type Runtime interface {
	// Answer makes one attempt. It returns the whole answer, ctx's error or a *Failure.
	// Usage is filled in as far as it is known, also with an error.
	Answer(ctx context.Context, request Request) (Answer, error)
	// Models lists what the owner can choose from.
	Models(ctx context.Context) ([]Model, error)
}

// Request is one turn.
type Request struct {
	System string // the same from turn to turn, so that providers can cache it
	Prompt string
	// OnOutput, if set, is called whenever the model produces something, reasoning included.
	OnOutput func()
}

// Answer is a model's final text, without reasoning.
type Answer struct {
	Text  string
	Usage Usage
}

// Usage counts a turn's tokens.
type Usage struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
}

// Plus is the sum of two counts.
func (u Usage) Plus(more Usage) Usage { return Usage{u.Input + more.Input, u.Output + more.Output} }

// Reaches reports whether a budget is used up. Zero is no budget.
func (u Usage) Reaches(budget int64) bool { return budget > 0 && u.Input+u.Output >= budget }

// Model is an entry of a runtime's model list.
type Model struct {
	ID      string   `json:"id"`
	Name    string   `json:"name,omitempty"`
	Efforts []string `json:"efforts,omitempty"`
}

// FailureKind says what the caller should do about a failed turn.
type FailureKind string

// The kinds of failure.
const (
	KeyRefused   FailureKind = "key-refused"   // the owner must fix the API key
	SignedOut    FailureKind = "signed-out"    // the owner must sign in
	UnknownModel FailureKind = "unknown-model" // the owner must choose another model
	BadSetting   FailureKind = "bad-setting"   // the service refuses a setting, or the address is no model server
	NoCredit     FailureKind = "no-credit"     // the owner must pay
	Limited      FailureKind = "limited"       // a rate or usage limit; try again at RetryAt
	Unreachable  FailureKind = "unreachable"   // no connection; nothing was spent
	ServerError  FailureKind = "server-error"  // worth a retry; a crashed adapter too
	Incomplete   FailureKind = "incomplete"    // an empty or cut-off answer
	Rejected     FailureKind = "rejected"      // this question will not be answered: too long, refused, or it led to a tool call
)

// Failure is why a turn gave no answer.
type Failure struct {
	Kind    FailureKind
	RetryAt time.Time // zero when the service named no time
	// Detail is for logs: a status or an error code, never a key or text that may quote a message.
	Detail string
}

func (f *Failure) Error() string { return string(f.Kind) + ": " + f.Detail }

package relay

import (
	"errors"
	"strings"

	"github.com/mailru/easyjson/jlexer"
	"github.com/nbd-wtf/go-nostr"
)

// frame is one message from a relay.
type frame struct {
	label    string
	subject  string // a subscription's id, an event's id or a challenge
	event    *nostr.Event
	accepted bool
	reason   string
}

// parseFrame reads a frame in one pass. The library's ParseMessage guesses the label from a substring and scans twice.
func parseFrame(data []byte) (frame, error) {
	in := jlexer.Lexer{Data: data}
	var f frame
	next := func() bool {
		in.WantComma()
		return !in.IsDelim(']')
	}
	in.Delim('[')
	if f.label = in.String(); next() {
		f.subject = in.String()
	}
	switch f.label {
	case "EVENT":
		if f.event = new(nostr.Event); !next() {
			return f, errors.New("no event")
		}
		f.event.UnmarshalEasyJSON(&in)
	case "OK":
		if next() {
			f.accepted = in.Bool()
		}
		fallthrough
	case "CLOSED":
		if next() {
			f.reason = in.String()
		}
	}
	return f, in.Error()
}

// Refusal is a relay's "no" to an event or a request.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return "the relay refused: " + r.Reason }

// IsRefusal tells a relay's "no" from a connection that failed.
func IsRefusal(err error) bool { return errors.As(err, new(*Refusal)) }

// Prefix is the machine-readable start of the reason. Unlike the rest, it cannot quote a message.
func (r *Refusal) Prefix() string {
	if prefix, _, found := strings.Cut(r.Reason, ":"); found && !strings.Contains(prefix, " ") {
		return prefix
	}
	return ""
}

// NotAMember reports that the author is not, or no longer, in the group.
func (r *Refusal) NotAMember() bool {
	return strings.Contains(r.Reason, "unknown member") || strings.Contains(r.Reason, "doesn't exist")
}

// Deleted reports that the event did arrive once and was deleted since.
func (r *Refusal) Deleted() bool { return strings.Contains(r.Reason, "this was deleted") }

// OverPrevious reports that the event's "previous" tag is the reason.
func (r *Refusal) OverPrevious() bool { return strings.Contains(r.Reason, "previous") }

// Passing reports that the same event may be accepted later.
func (r *Refusal) Passing() bool {
	return r.Prefix() == "rate-limited" || r.Prefix() == "error" || r.Prefix() == "auth-required"
}

func refusal(reason string) *Refusal {
	return &Refusal{Reason: strings.ToValidUTF8(reason[:min(len(reason), 160)], "")}
}

func verdict(accepted bool, reason string) error {
	// "mute" is an ephemeral event that nobody was listening for.
	if refused := refusal(reason); !accepted && refused.Prefix() != "duplicate" && refused.Prefix() != "mute" {
		return refused
	}
	return nil
}

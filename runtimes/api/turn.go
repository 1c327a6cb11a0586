package api

import (
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/reply"
)

// turn is an answer as it arrives.
type turn struct {
	onOutput func()
	text     reply.Buffer
	usage    runtimes.Usage
	stop     stopReason
}

// stopReason is why the model stopped, in either API's words. It is empty until the stream says so.
type stopReason string

const (
	stopWhole   stopReason = "stop"
	stopRefusal stopReason = "refusal"
)

// add notes that the model produced something, of which piece belongs to the answer.
func (t *turn) add(piece string) error {
	if t.onOutput != nil {
		t.onOutput()
	}
	return t.text.Add(piece)
}

func (t *turn) final() (string, error) {
	switch t.stop {
	case "":
		return "", fail(runtimes.Incomplete, "unterminated stream")
	case "length", "max_tokens", "model_length", "model_context_window_exceeded", "pause_turn":
		return "", fail(runtimes.Incomplete, string(t.stop))
	case "error", "abort", "insufficient_system_resource":
		return "", fail(runtimes.ServerError, string(t.stop))
	case stopRefusal, "content_filter", "tool_calls", "function_call", "tool_use":
		return "", fail(runtimes.Rejected, string(t.stop))
	default:
		// Compatible servers have many words for a normal end: "eos", "eos_token", "end_turn".
		return t.text.Final()
	}
}

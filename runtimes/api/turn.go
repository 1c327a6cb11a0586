package api

import (
	"bytes"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/reply"
)

// turn is an answer as it arrives.
type turn struct {
	onOutput func()
	onEvent  func(data []byte) // set in private turns, which need more of an event than its text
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

func (t *turn) show(event []byte) {
	if t.onEvent != nil && len(bytes.TrimSpace(event)) > 0 {
		t.onEvent(event)
	}
}

func (t *turn) final() (string, error) {
	if t.callsTool() {
		return "", fail(runtimes.Rejected, string(t.stop))
	}
	if err := t.unfinished(); err != nil {
		return "", err
	}
	return t.text.Final()
}

func (t *turn) callsTool() bool {
	return t.stop == "tool_calls" || t.stop == "function_call" || t.stop == "tool_use"
}

// unfinished says why the model did not get to the end of its message.
func (t *turn) unfinished() error {
	switch t.stop {
	case "":
		return fail(runtimes.Incomplete, "unterminated stream")
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "pause_turn":
		return fail(runtimes.Incomplete, string(t.stop))
	case "error", "abort", "insufficient_system_resource":
		return fail(runtimes.ServerError, string(t.stop))
	case stopRefusal, "content_filter":
		return fail(runtimes.Rejected, string(t.stop))
	default:
		// Compatible servers have many words for a normal end: "eos", "eos_token", "end_turn".
		return nil
	}
}

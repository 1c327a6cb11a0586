package acp

import (
	"cmp"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/reply"
)

type updateKind string

const (
	messageChunk updateKind = "agent_message_chunk"
	thoughtChunk updateKind = "agent_thought_chunk"
)

// update has the parts of a session update that matter here, the adapters' own additions included.
type update struct {
	Kind      updateKind `json:"sessionUpdate"`
	MessageID string     `json:"messageId"`
	Used      int64      `json:"used"`
	Content   struct {
		Text string `json:"text"`
	} `json:"content"`
	Meta struct {
		ClaudeCode struct{ Kind string }
		Codex      struct {
			ThreadStatus struct{ Type string }
			Error        struct{ Message, AdditionalDetails string }
		}
	} `json:"_meta"`
}

func (u update) isToolCall() bool { return u.Kind == "tool_call" || u.Kind == "tool_call_update" }

// output sorts a prompt's chunks. Adapters send their own warnings and errors the same way as the model's words,
// but without a message id.
type output struct {
	verified bool // the model's words always have an id
	// A second message means, for Codex, that the model starts again, and for Claude Code, that it was cut off.
	restarts, continues bool

	marked, unmarked reply.Buffer
	messageID        string
	pieced, broken   bool
}

// add returns an error if the turn is not worth waiting for.
func (o *output) add(u update) error {
	codex := u.Meta.Codex
	o.broken = o.broken || codex.ThreadStatus.Type == "systemError"
	switch {
	case codex.Error.Message != "":
		return endlessRetry(codex.Error.Message + " " + codex.Error.AdditionalDetails)
	case u.Kind != messageChunk, u.Meta.ClaudeCode.Kind == "informational":
		return nil
	case u.MessageID == "" && isWarning(u.Content.Text):
		return nil
	case u.MessageID == "":
		return o.unmarked.Add(u.Content.Text)
	}
	if o.messageID != "" && o.messageID != u.MessageID {
		o.pieced = true
		if o.restarts {
			o.marked = reply.Buffer{}
		}
	}
	o.messageID = u.MessageID
	return o.marked.Add(u.Content.Text)
}

// words is what the model has said so far.
func (o *output) words() string {
	if o.messageID != "" || o.verified {
		return o.marked.String()
	}
	return o.unmarked.String()
}

func (o *output) final(stop sdk.StopReason) (string, error) {
	remark := o.unmarked.String()
	switch {
	case stop == sdk.StopReasonRefusal:
		return "", fail(runtimes.Rejected, string(stop))
	case o.broken || hasError(remark):
		return "", failureIn(remark, "error in a message chunk")
	case stop != sdk.StopReasonEndTurn, o.pieced && o.continues:
		return "", fail(runtimes.Incomplete, "the answer was cut off")
	case o.messageID != "" || o.verified:
		return o.marked.Final()
	default:
		return o.unmarked.Final()
	}
}

// withoutAddress removes an e-mail address, also when it is spaced out, emphasised or written with "at" and "dot".
func withoutAddress(text, address string) string {
	spelled := map[rune]string{'@': `(?:@|at|%40)`, '.': `(?:\.|dot|punkt)`}
	var letters []string
	for _, letter := range address {
		letters = append(letters, cmp.Or(spelled[letter], regexp.QuoteMeta(string(letter))))
	}
	const filler = "[\\s\\p{Z}\\p{Cf}*_`~\\\\()\\[\\],-]*"
	return regexp.MustCompile("(?i)"+strings.Join(letters, filler)).ReplaceAllLiteralString(text, "[…]")
}

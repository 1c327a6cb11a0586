// Package wire writes a private turn's history, files and tools in each API's own form, and reads its tool calls back.
package wire

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/tools"
)

// Object is a piece of JSON that is only ever written.
type Object = map[string]any

// Thread is a private turn so far.
type Thread struct {
	Messages []Message
	Tools    []tools.Tool
}

// Message is the owner's or the model's.
type Message struct {
	FromModel bool
	Text      string
	Files     []runtimes.Attachment
	Calls     []*Call
	// Reasoning goes back with the results of the calls, or the model loses its train of thought, or the API refuses.
	reasoning []*part
}

// Call is a tool call and, once it has run, its result.
type Call struct {
	ID, Name  string
	Arguments []byte
	Result    tools.Result

	index int
	extra json.RawMessage // Gemini signs its calls
}

// Input is the arguments, which models leave out for a tool that has none.
func (c *Call) Input() json.RawMessage {
	if len(bytes.TrimSpace(c.Arguments)) == 0 {
		return json.RawMessage("{}")
	}
	return c.Arguments
}

// object is Input for APIs that refuse to get broken arguments back.
func (c *Call) object() json.RawMessage {
	if input := bytes.TrimSpace(c.Input()); json.Valid(input) && input[0] == '{' {
		return input
	}
	return json.RawMessage("{}")
}

// part is a piece of reasoning: an API's whole item, or a text with its signature.
type part struct {
	whole     json.RawMessage
	field     string
	text      []byte
	signature string
}

// Delta is what one event adds for the owner to see.
type Delta struct{ Model, Reasoning, Text string }

// Format is one API's way of writing a thread.
type Format interface {
	// Fields are those of the request that differ from a group's turn.
	Fields(Thread) Object
	// Take adds an event to the model's message.
	Take(event []byte, into *Message) Delta
}

// ForgetClaudesThinking is needed after a change to an earlier message: Anthropic refuses thinking whose past has changed.
func (m *Message) ForgetClaudesThinking() {
	m.reasoning = slices.DeleteFunc(m.reasoning, func(thought *part) bool {
		var detail struct{ Format string } // OpenRouter's
		_ = json.Unmarshal(thought.whole, &detail)
		return strings.HasSuffix(thought.field, "thinking") || strings.HasPrefix(detail.Format, "anthropic")
	})
}

func (m *Message) lastCall() *Call {
	if len(m.Calls) == 0 {
		return nil
	}
	return m.Calls[len(m.Calls)-1]
}

func encoded(file runtimes.Attachment) string { return base64.StdEncoding.EncodeToString(file.Data) }

func dataURL(file runtimes.Attachment) string {
	return "data:" + file.MediaType + ";base64," + encoded(file)
}

// withTools adds the tools, if there are any: an empty list is an error at some providers.
func withTools(fields Object, offered []tools.Tool, write func(tools.Tool) Object) Object {
	var list []Object
	for _, tool := range offered {
		tool.Description = cmp.Or(tool.Description, tool.Name)
		list = append(list, write(tool))
	}
	if list != nil {
		fields["tools"] = list
	}
	return fields
}

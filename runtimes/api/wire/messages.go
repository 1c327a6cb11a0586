package wire

import (
	"encoding/json"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/tools"
)

// Messages is Anthropic's API.
type Messages struct {
	Thinks bool // the model takes adaptive thinking
}

// Fields implements Format.
func (f Messages) Fields(thread Thread) Object {
	var messages []Object
	var last []Object
	add := func(role string, blocks []Object) {
		if len(blocks) > 0 {
			messages, last = append(messages, Object{"role": role, "content": blocks}), blocks
		}
	}
	for _, message := range thread.Messages {
		if !message.FromModel {
			add("user", blocks(message.Text, message.Files))
			continue
		}
		var said, results []Object
		for _, thought := range message.reasoning {
			if thought.field == "redacted_thinking" {
				said = append(said, Object{"type": thought.field, "data": thought.signature})
			} else {
				said = append(said, Object{"type": thought.field, "thinking": string(thought.text), "signature": thought.signature})
			}
		}
		said = append(said, blocks(message.Text, nil)...)
		for _, call := range message.Calls {
			said = append(said, Object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.object()})
			results = append(results, Object{
				"type": "tool_result", "tool_use_id": call.ID, "is_error": call.Result.Failed, "content": resultBlocks(call.Result),
			})
		}
		add("assistant", said)
		add("user", results)
	}
	// Each call repeats all before it, which is a tenth of the price when cached.
	last[len(last)-1]["cache_control"] = Object{"type": "ephemeral"}

	fields := Object{"messages": messages}
	if f.Thinks {
		fields["thinking"] = Object{"type": "adaptive", "display": "summarized"}
	}
	return withTools(fields, thread.Tools, func(tool tools.Tool) Object {
		return Object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema}
	})
}

func resultBlocks(result tools.Result) []Object {
	if result.Failed {
		result.Images = nil // the API takes only text with an error
	}
	return append([]Object{}, blocks(result.Text, result.Images)...)
}

func blocks(text string, files []runtimes.Attachment) []Object {
	var list []Object
	for _, file := range files {
		block := Object{"type": "image", "source": Object{"type": "base64", "media_type": file.MediaType, "data": encoded(file)}}
		if file.Kind == runtimes.PDFFile {
			block["type"] = "document"
		}
		list = append(list, block)
	}
	if strings.TrimSpace(text) != "" {
		list = append(list, Object{"type": "text", "text": text})
	}
	return list
}

// Take implements Format.
func (Messages) Take(data []byte, into *Message) Delta {
	var event struct {
		Message struct{ Model string }
		Block   struct{ Type, ID, Name, Text, Thinking, Signature, Data string } `json:"content_block"`
		Delta   struct {
			Text, Thinking, Signature string
			JSON                      string `json:"partial_json"`
		}
	}
	_ = json.Unmarshal(data, &event) // fields of another shape stay empty
	block, delta := event.Block, event.Delta
	switch block.Type {
	case "tool_use":
		into.Calls = append(into.Calls, &Call{ID: block.ID, Name: block.Name})
	case "thinking", "redacted_thinking":
		into.reasoning = append(into.reasoning, &part{field: block.Type, text: []byte(block.Thinking), signature: block.Signature + block.Data})
	}
	if call := into.lastCall(); call != nil {
		call.Arguments = append(call.Arguments, delta.JSON...)
	}
	if len(into.reasoning) > 0 {
		thought := into.reasoning[len(into.reasoning)-1]
		thought.text, thought.signature = append(thought.text, delta.Thinking...), thought.signature+delta.Signature
	}
	return Delta{Model: event.Message.Model, Reasoning: block.Thinking + delta.Thinking, Text: block.Text + delta.Text}
}

package wire

import (
	"encoding/json"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/tools"
)

// Responses is OpenAI's newer API, the only one in which its reasoning models take tools.
type Responses struct {
	Thinks bool // the model reasons
}

// Fields implements Format.
func (f Responses) Fields(thread Thread) Object {
	var input []any
	for _, message := range thread.Messages {
		if !message.FromModel {
			input = append(input, Object{"role": "user", "content": inputParts(message.Text, message.Files)})
			continue
		}
		for _, item := range message.reasoning {
			input = append(input, item.whole)
		}
		if message.reasoning == nil {
			input = append(input, Object{"role": "assistant", "content": message.Text})
		}
		for _, call := range message.Calls {
			input = append(input, Object{"type": "function_call_output", "call_id": call.ID, "output": inputParts(call.Result.Text, call.Result.Images)})
		}
	}
	fields := Object{"input": input, "store": false}
	if f.Thinks {
		fields["include"] = []string{"reasoning.encrypted_content"}
	}
	return withTools(fields, thread.Tools, func(tool tools.Tool) Object {
		return Object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Schema, "strict": false}
	})
}

func inputParts(text string, files []runtimes.Attachment) []Object {
	var parts []Object
	for _, file := range files {
		if file.Kind == runtimes.PDFFile {
			parts = append(parts, Object{"type": "input_file", "filename": file.Name, "file_data": dataURL(file)})
		} else {
			parts = append(parts, Object{"type": "input_image", "image_url": dataURL(file), "detail": "auto"})
		}
	}
	return append(parts, Object{"type": "input_text", "text": text})
}

// Take implements Format. It keeps every item whole, since reasoning must come back with what followed it.
func (Responses) Take(data []byte, into *Message) Delta {
	var event struct {
		Type, Delta string
		Response    struct{ Model string }
		Item        json.RawMessage
	}
	_ = json.Unmarshal(data, &event) // fields of another shape stay empty
	switch event.Type {
	case "response.output_text.delta":
		return Delta{Text: event.Delta}
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		return Delta{Reasoning: event.Delta}
	case "response.reasoning_summary_part.done":
		return Delta{Reasoning: "\n\n"}
	case "response.output_item.done":
		var item struct {
			Type, Name, Arguments string
			CallID                string `json:"call_id"`
		}
		_ = json.Unmarshal(event.Item, &item)
		into.reasoning = append(into.reasoning, &part{whole: event.Item})
		if item.Type == "function_call" {
			into.Calls = append(into.Calls, &Call{ID: item.CallID, Name: item.Name, Arguments: []byte(item.Arguments)})
		}
	}
	return Delta{Model: event.Response.Model}
}

package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/tools"
)

// Chat is the chat completions API.
type Chat struct {
	System json.Marshaler // the first message, or nil
}

// Fields implements Format.
func (f Chat) Fields(thread Thread) Object {
	var messages []any
	if f.System != nil {
		messages = append(messages, f.System)
	}
	for _, message := range thread.Messages {
		if !message.FromModel {
			messages = append(messages, userMessage(message.Text, message.Files))
			continue
		}
		messages = append(messages, modelMessage(message))
		var images []runtimes.Attachment
		for _, call := range message.Calls {
			messages = append(messages, Object{"role": "tool", "tool_call_id": call.ID, "content": call.Result.Text})
			images = append(images, call.Result.Images...)
		}
		if images != nil { // a tool's message takes only text
			messages = append(messages, userMessage("These are the images from the tool calls above.", images))
		}
	}
	return withTools(Object{"messages": messages}, thread.Tools, func(tool tools.Tool) Object {
		return Object{"type": "function", "function": Object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}}
	})
}

func userMessage(text string, files []runtimes.Attachment) Object {
	if len(files) == 0 {
		return Object{"role": "user", "content": text}
	}
	parts := []Object{{"type": "text", "text": text}}
	for _, file := range files {
		if file.Kind == runtimes.PDFFile {
			parts = append(parts, Object{"type": "file", "file": Object{"filename": file.Name, "file_data": dataURL(file)}})
		} else {
			parts = append(parts, Object{"type": "image_url", "image_url": Object{"url": dataURL(file)}})
		}
	}
	return Object{"role": "user", "content": parts}
}

func modelMessage(message Message) Object {
	said := Object{"role": "assistant", "content": message.Text}
	var calls []Object
	for _, call := range message.Calls {
		written := Object{"id": call.ID, "type": "function", "function": Object{"name": call.Name, "arguments": string(call.object())}}
		if call.extra != nil {
			written["extra_content"] = call.extra
		}
		calls = append(calls, written)
	}
	if calls != nil {
		said["tool_calls"] = calls
	}
	var details []json.RawMessage
	for _, thought := range message.reasoning {
		if thought.whole != nil {
			details = append(details, thought.whole)
		} else {
			said[thought.field] = string(thought.text)
		}
	}
	if details != nil {
		said["reasoning_details"] = joined(details)
	}
	return said
}

// joined puts OpenRouter's pieces of reasoning together again, since the last one's signature is for the whole text.
func joined(pieces []json.RawMessage) []Object {
	var details []Object
	var text []byte
	for _, piece := range pieces {
		var detail Object
		if json.Unmarshal(piece, &detail) != nil || detail == nil {
			continue
		}
		more, _ := detail["text"].(string)
		if last := len(details) - 1; last >= 0 && detail["type"] == "reasoning.text" && details[last]["type"] == "reasoning.text" {
			text = append(text, more...)
			details[last]["text"] = lateText(text)
			if signature, _ := detail["signature"].(string); signature != "" {
				details[last]["signature"] = signature
			}
			continue
		}
		details, text = append(details, detail), []byte(more)
	}
	return details
}

// lateText becomes a string only when it is written, so that joining many pieces copies nothing.
type lateText []byte

func (t lateText) MarshalJSON() ([]byte, error) { return json.Marshal(string(t)) }

type chatDelta struct {
	Content          ChatText
	Reasoning        string
	ReasoningContent string            `json:"reasoning_content"`
	Details          []json.RawMessage `json:"reasoning_details"`
	Calls            []chatCall        `json:"tool_calls"`
}

type chatCall struct {
	Index    int
	ID       string
	Extra    json.RawMessage `json:"extra_content"`
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
}

// Take implements Format.
func (Chat) Take(data []byte, into *Message) Delta {
	var chunk struct {
		Model   string
		Choices []struct{ Delta, Message *chatDelta }
	}
	_ = json.Unmarshal(data, &chunk) // fields of another shape stay empty
	if len(chunk.Choices) == 0 {
		return Delta{Model: chunk.Model}
	}
	delta := cmp.Or(chunk.Choices[0].Delta, chunk.Choices[0].Message, &chatDelta{})
	for _, piece := range delta.Calls {
		piece.addTo(into)
	}
	for _, detail := range delta.Details {
		into.reasoning = append(into.reasoning, &part{whole: detail})
	}
	if delta.ReasoningContent != "" {
		if len(into.reasoning) == 0 || into.reasoning[0].whole != nil {
			into.reasoning = slices.Insert(into.reasoning, 0, &part{field: "reasoning_content"})
		}
		into.reasoning[0].text = append(into.reasoning[0].text, delta.ReasoningContent...)
	}
	return Delta{Model: chunk.Model, Reasoning: cmp.Or(delta.ReasoningContent, delta.Reasoning), Text: string(delta.Content)}
}

// addTo continues the call with the same index, unless the piece has another id: some servers number all calls 0.
func (piece chatCall) addTo(message *Message) {
	var call *Call
	for _, earlier := range message.Calls {
		if earlier.index == piece.Index && (piece.ID == earlier.ID || piece.ID+piece.Function.Name == "") {
			call = earlier
		}
	}
	if call == nil {
		call = &Call{ID: cmp.Or(piece.ID, fmt.Sprintf("call%05d", len(message.Calls))), index: piece.Index}
		message.Calls = append(message.Calls, call)
	}
	call.Name = cmp.Or(call.Name, piece.Function.Name)
	if piece.Extra != nil {
		call.extra = piece.Extra
	}
	var text string
	if json.Unmarshal(piece.Function.Arguments, &text) != nil {
		text = string(piece.Function.Arguments) // an object in place of its JSON
	}
	call.Arguments = append(call.Arguments, text...)
}

// ChatText is a string, or a list of parts of which only those of type "text" are the answer.
type ChatText string

// UnmarshalJSON implements json.Unmarshaler.
func (t *ChatText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var parts []struct {
		Type string   `json:"type"`
		Text ChatText `json:"text"`
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if part.Type == "text" {
			*t += part.Text
		}
	}
	return err
}

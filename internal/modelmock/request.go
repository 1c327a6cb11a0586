package modelmock

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
)

// API is a wire format, named by its endpoint.
type API string

// The formats that the server speaks.
const (
	Chat      API = "chat/completions"
	Messages  API = "messages"
	Responses API = "responses"
	// Transcriptions is answered with the reply's Text.
	Transcriptions API = "audio/transcriptions"
)

// Request is one model call.
type Request struct {
	Number int // 1 for the server's first call
	API    API
	Path   string
	Header http.Header
	Body   []byte
	Key    string // from either API's header
	Model  string
	System string   // all system and developer text, joined by newlines
	Prompt string   // the text of all other messages, likewise
	Tools  []string // the name or type of each tool on offer, wherever the request lists it
	// Results are the texts of the tool results, oldest first. They are not part of Prompt.
	Results []string
	Audio   []byte // the file of a transcription
}

type wireRequest struct {
	Model        string        `json:"model"`
	System       wireText      `json:"system"`
	Instructions wireText      `json:"instructions"`
	Messages     []wireMessage `json:"messages"`
	Input        []wireMessage `json:"input"`
	Tools        []wireTool    `json:"tools"`
}

type wireMessage struct {
	Role    string     `json:"role"`
	Content wireText   `json:"content"`
	Output  wireText   `json:"output"` // a tool's result in the Responses API
	Tools   []wireTool `json:"tools"`  // Codex lists tools in an item of type additional_tools
}

type wireTool struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Function struct {
		Name string `json:"name"`
	} `json:"function"`
}

// wireText is a string, or a list of blocks with text and with the tool results of Anthropic's API.
type wireText struct{ texts, results []string }

func (t *wireText) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		t.texts = []string{text}
		return nil
	}
	var blocks []struct {
		Type    string   `json:"type"`
		Text    string   `json:"text"`
		Content wireText `json:"content"`
	}
	err := json.Unmarshal(data, &blocks)
	for _, block := range blocks {
		if block.Type == "tool_result" {
			t.results = append(t.results, lines(block.Content.texts))
		} else {
			t.texts = append(t.texts, block.Text)
		}
	}
	return err
}

func lines(texts []string) string { return strings.Join(texts, "\n") }

func parseRequest(api API, r *http.Request, body []byte) Request {
	var wire wireRequest
	_ = json.Unmarshal(body, &wire) // what cannot be read stays in Body
	var prompt, results []string
	system, tools := slices.Concat(wire.System.texts, wire.Instructions.texts), wire.Tools
	for _, message := range slices.Concat(wire.Messages, wire.Input) {
		tools = append(tools, message.Tools...)
		switch {
		case message.Role == "system" || message.Role == "developer":
			system = append(system, message.Content.texts...)
		case message.Role == "tool" || message.Output.texts != nil:
			results = append(results, lines(slices.Concat(message.Content.texts, message.Output.texts)))
		default:
			prompt, results = append(prompt, message.Content.texts...), append(results, message.Content.results...)
		}
	}
	request := Request{
		API: api, Path: r.URL.Path, Header: r.Header.Clone(), Body: body, Model: wire.Model,
		Key:    cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")),
		System: lines(system), Prompt: lines(prompt), Results: results,
	}
	for _, tool := range tools {
		request.Tools = append(request.Tools, cmp.Or(tool.Name, tool.Function.Name, tool.Type))
	}
	if api == Transcriptions {
		r.Body = io.NopCloser(bytes.NewReader(body))
		if file, _, err := r.FormFile("file"); err == nil {
			request.Audio, _ = io.ReadAll(file)
			request.Model = r.FormValue("model")
		}
	}
	return request
}

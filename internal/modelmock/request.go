package modelmock

import (
	"cmp"
	"encoding/json"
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
	Tools   []wireTool `json:"tools"` // Codex lists tools in an item of type additional_tools
}

type wireTool struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// wireText is a string, or a list of blocks with text.
type wireText []string

func (t *wireText) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*t = wireText{text}
		return nil
	}
	var blocks []struct {
		Text string `json:"text"`
	}
	err := json.Unmarshal(data, &blocks)
	for _, block := range blocks {
		*t = append(*t, block.Text)
	}
	return err
}

func parseRequest(api API, r *http.Request, body []byte) Request {
	var wire wireRequest
	_ = json.Unmarshal(body, &wire) // what cannot be read stays in Body
	system, prompt, tools := slices.Concat(wire.System, wire.Instructions), wireText{}, wire.Tools
	for _, message := range slices.Concat(wire.Messages, wire.Input) {
		tools = append(tools, message.Tools...)
		if message.Role == "system" || message.Role == "developer" {
			system = append(system, message.Content...)
		} else {
			prompt = append(prompt, message.Content...)
		}
	}
	request := Request{
		API: api, Path: r.URL.Path, Header: r.Header.Clone(), Body: body, Model: wire.Model,
		Key:    cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")),
		System: strings.Join(system, "\n"), Prompt: strings.Join(prompt, "\n"),
	}
	for _, tool := range tools {
		request.Tools = append(request.Tools, cmp.Or(tool.Name, tool.Type))
	}
	return request
}

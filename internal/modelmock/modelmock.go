// Package modelmock is a scriptable model server for tests and benchmarks, speaking OpenAI's and Anthropic's APIs.
package modelmock

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Model is the one entry of the model list.
const Model = "mock-model"

// Script chooses the reply to a request. Calls run side by side, and may block.
type Script func(Request) Reply

// Say is a script with one answer to everything.
func Say(text string) Script { return Always(Reply{Text: text}) }

// Always is a script with one reply to everything.
func Always(reply Reply) Script { return func(Request) Reply { return reply } }

// Steps is a script for a turn with tools. It gives the first reply, the second after one tool result, and so on.
// The last reply repeats.
func Steps(replies ...Reply) Script {
	return func(request Request) Reply { return replies[min(len(request.Results), len(replies)-1)] }
}

// Call is a reply that calls a tool.
func Call(name, arguments string) Reply {
	return Reply{Tool: &ToolCall{Name: name, Arguments: arguments}}
}

// Reply is what the server does with one request. The zero value is an empty answer.
type Reply struct {
	Text      string
	Reasoning string // streamed before the text, in the API's own field
	Tool      *ToolCall
	End       Ending
	// The token counts default to 10 and 5.
	InputTokens, OutputTokens int
	// Delay passes before the first byte, unless the caller gives up.
	Delay time.Duration
	// Pace, if set, streams word by word, with this pause after each event.
	Pace time.Duration

	// A Status replaces the stream with Header and Body.
	Status int
	Header http.Header
	Body   string
}

// Ending is how a stream stops after its text.
type Ending string

// The endings; the zero value is a whole answer.
const (
	CutOff       Ending = "cut-off"      // the token limit was reached
	Refusal      Ending = "refusal"      // the provider's content filter stepped in
	Unterminated Ending = "unterminated" // the response ends in good order, without the closing events
	Broken       Ending = "broken"       // the connection drops
	ErrorEvent   Ending = "error-event"  // an error arrives inside the stream; Body replaces its data
	Stall        Ending = "stall"        // nothing more comes until the caller gives up
)

// ToolCall asks the caller to run a tool, whether or not it offered one.
type ToolCall struct {
	Name      string
	Arguments string // JSON
	// FreeForm makes it a custom tool call of the Responses API, whose Arguments are any text.
	FreeForm bool
	// Namespace is where the Responses API lists the tool. Codex has one for each MCP server.
	Namespace string
}

// Server is an http.Handler for /v1/chat/completions, /v1/messages, /v1/responses, /v1/models and
// /v1/audio/transcriptions, under any prefix. It starts no goroutine, so it also works inside testing/synctest.
type Server struct {
	mu       sync.Mutex
	script   Script
	requests []Request
}

// New makes a server that follows the script.
func New(script Script) *Server { return &Server{script: script} }

// SetScript changes the replies to later requests.
func (s *Server) SetScript(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests are the model calls so far, oldest first. Asking for the model list is not one.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, endpoint, _ := strings.Cut(r.URL.Path, "/v1/")
	switch api := API(endpoint); {
	case r.Header.Get("Upgrade") != "":
		// Codex tries a WebSocket first, and falls back at once only on this status.
		w.WriteHeader(http.StatusUpgradeRequired)
	case endpoint == "models":
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"object": "list", "has_more": false, "data": []object{{"id": Model}}})
	case r.Method == http.MethodPost && slices.Contains([]API{Chat, Messages, Responses, Transcriptions}, api):
		s.answer(w, r, api)
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, api API) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request := parseRequest(api, r, body)
	s.mu.Lock()
	request.Number = len(s.requests) + 1
	s.requests = append(s.requests, request)
	script := s.script
	s.mu.Unlock()

	reply := script(request)
	if !pause(r.Context(), reply.Delay) {
		return
	}
	if reply.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Body)
		return
	}
	if api == Transcriptions {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"text": reply.Text})
		return
	}
	reply.InputTokens, reply.OutputTokens = cmp.Or(reply.InputTokens, 10), cmp.Or(reply.OutputTokens, 5)
	w.Header().Set("Content-Type", "text/event-stream")
	stream{ctx: r.Context(), w: w, request: request, reply: reply}.run()
}

func pause(ctx context.Context, delay time.Duration) bool {
	if delay == 0 {
		return true
	}
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}

package acpmock

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// Seen is what the agent adds to each request, so that a test can read it from modelmock.Request.Body.
type Seen struct {
	PID        int
	Env        []string
	Dir        string
	Effort     string
	SessionID  string
	NewSession json.RawMessage
}

type chatChunk struct {
	Choices []struct {
		Delta struct {
			Content   string
			Reasoning string                                     `json:"reasoning_content"`
			Tools     []struct{ Function struct{ Name string } } `json:"tool_calls"`
		}
		FinishReason string `json:"finish_reason"`
	}
}

func (a *agent) prompt(s *session, p params) (any, *sdk.RequestError) {
	dir, _ := os.Getwd()
	body, _ := json.Marshal(struct {
		Seen
		Model    string   `json:"model"`
		Messages []object `json:"messages"`
	}{
		Seen{os.Getpid(), os.Environ(), dir, s.settings["effort"], string(p.SessionID), s.opened},
		s.settings["model"],
		[]object{{"role": "user", "content": p.Prompt[0].Text}},
	})
	request, _ := http.NewRequestWithContext(s.ctx, http.MethodPost, a.modelURL+"/v1/chat/completions", bytes.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, sdk.NewInternalError("unable to connect")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(response.Body)
		a.chunk(s, p, "agent_message_chunk", string(message))
		code := map[int]int{http.StatusUnauthorized: -32000, http.StatusTooManyRequests: -32003}[response.StatusCode]
		if code == 0 {
			code = -32603
		}
		return nil, sdk.NewRequestError(code, string(message), nil)
	}
	stop, err := a.relay(s, p, response.Body)
	if s.ctx.Err() != nil {
		return object{"stopReason": "cancelled"}, nil
	}
	if err != nil {
		os.Exit(1)
	}
	return object{"stopReason": stop, "usage": object{"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}}, nil
}

// relay turns the model's stream into session updates.
func (a *agent) relay(s *session, p params, stream io.Reader) (stopReason string, err error) {
	stopReason = "end_turn"
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 1<<22)
	for lines.Scan() {
		var chunk chatChunk
		if json.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("data: ")), &chunk) != nil || len(chunk.Choices) == 0 {
			continue
		}
		choice := chunk.Choices[0]
		a.chunk(s, p, "agent_thought_chunk", choice.Delta.Reasoning)
		a.chunk(s, p, "agent_message_chunk", choice.Delta.Content)
		for _, tool := range choice.Delta.Tools {
			a.useTool(s, p, tool.Function.Name)
		}
		if reason, ok := map[string]string{"length": "max_tokens", "content_filter": "refusal"}[choice.FinishReason]; ok {
			stopReason = reason
		}
	}
	return stopReason, lines.Err()
}

// chunk sends a text word by word.
func (a *agent) chunk(s *session, p params, kind, text string) {
	for word := range strings.SplitAfterSeq(text, " ") {
		if word != "" {
			a.update(s, p, object{"sessionUpdate": kind, "content": object{"type": "text", "text": word}})
		}
	}
}

func (a *agent) update(s *session, p params, update object) {
	_ = a.conn.SendNotification(s.ctx, sdk.ClientMethodSessionUpdate, object{"sessionId": p.SessionID, "update": update})
}

func (a *agent) useTool(s *session, p params, name string) {
	call := object{"toolCallId": "call", "title": name}
	if name != "ask" {
		call["sessionUpdate"] = "tool_call"
		a.update(s, p, call)
		return
	}
	allow := object{"optionId": "yes", "name": "Allow", "kind": "allow_once"}
	request := object{"sessionId": p.SessionID, "toolCall": call, "options": []object{allow}}
	_ = a.conn.SendRequestNoResult(s.ctx, sdk.ClientMethodSessionRequestPermission, request)
}

package acpmock

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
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

// prompt asks the model, and again after each permission request that the client answers.
func (a *agent) prompt(s *session, p params, results ...object) (any, *sdk.RequestError) {
	dir, _ := os.Getwd()
	body, _ := json.Marshal(struct {
		Seen
		Model    string   `json:"model"`
		Messages []object `json:"messages"`
	}{
		Seen{os.Getpid(), os.Environ(), dir, s.settings["effort"], string(p.SessionID), s.opened},
		s.settings["model"],
		append([]object{{"role": "user", "content": p.Prompt[0].Text}}, results...),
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
	stop, decision, err := a.relay(s, p, response.Body, len(results))
	if s.ctx.Err() != nil {
		return object{"stopReason": "cancelled"}, nil
	}
	if err != nil {
		os.Exit(1)
	}
	if decision != "" {
		return a.prompt(s, p, append(results, object{"role": "tool", "content": decision})...)
	}
	calls := 1 + len(results)
	return object{"stopReason": stop, "usage": object{"inputTokens": 10 * calls, "outputTokens": 5 * calls, "totalTokens": 15 * calls}}, nil
}

// relay turns the model's stream into session updates.
func (a *agent) relay(s *session, p params, stream io.Reader, earlierCalls int) (stopReason, decision string, err error) {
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
		for _, piece := range choice.Delta.Tools {
			decision += a.useTool(s, p, piece.Function.Name, earlierCalls)
		}
		if reason, ok := map[string]string{"length": "max_tokens", "content_filter": "refusal"}[choice.FinishReason]; ok {
			stopReason = reason
		}
	}
	return stopReason, decision, lines.Err()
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

// useTool gives the client's decision, if it has made one.
func (a *agent) useTool(s *session, p params, name string, number int) string {
	call := object{"toolCallId": fmt.Sprint("call-", number), "title": name}
	if name != "ask" {
		if call["sessionUpdate"] = "tool_call"; name != "" {
			a.update(s, p, call)
		}
		return ""
	}
	request := object{"sessionId": p.SessionID, "toolCall": call, "options": []object{
		{"optionId": "always", "name": "Always", "kind": "allow_always"},
		{"optionId": "completed", "name": "Allow", "kind": "allow_once"},
		{"optionId": "failed", "name": "Deny", "kind": "reject_once"},
	}}
	response, _ := sdk.SendRequest[struct{ Outcome struct{ OptionID string } }](a.conn, s.ctx, sdk.ClientMethodSessionRequestPermission, request)
	decision := response.Outcome.OptionID
	if decision != "" {
		call["sessionUpdate"], call["status"], call["rawOutput"] = "tool_call_update", decision, decision
		a.update(s, p, call)
	}
	return decision
}

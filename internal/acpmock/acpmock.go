// Package acpmock is an ACP agent for tests. It passes each prompt to a modelmock server, and acts out the reply.
package acpmock

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

// Account is the e-mail address that the agent reports.
const Account = "teacher@example.org"

const flag = "-be-an-acp-agent"

// Command is a value for EDUFEED_AGENT_COMMAND_OVERRIDE. It runs the test binary itself, which becomes the agent.
//
// Text and Reasoning of a modelmock.Reply arrive as chunks. A Tool is a tool call, or a permission request if it is
// named "ask", whose result is "completed" or "failed". The status 401 means signed out, and any other is an adapter error with Body as its message.
// CutOff and Refusal are stop reasons, Stall waits to be cancelled, and Broken crashes the process.
func Command(modelURL string) string {
	executable, _ := os.Executable()
	return executable + " " + flag + " " + modelURL
}

func init() {
	if len(os.Args) != 3 || os.Args[1] != flag {
		return
	}
	a := &agent{modelURL: os.Args[2], sessions: map[sdk.SessionId]*session{}}
	a.mu.Lock()
	a.conn = sdk.NewConnection(a.handle, os.Stdout, os.Stdin)
	a.mu.Unlock()
	<-a.conn.Done()
	os.Exit(0)
}

// object is a piece of JSON that is only ever written.
type object map[string]any

type agent struct {
	modelURL string

	mu       sync.Mutex
	conn     *sdk.Connection
	sessions map[sdk.SessionId]*session
}

type session struct {
	ctx      context.Context
	cancel   context.CancelFunc
	opened   json.RawMessage
	settings map[string]string
}

// params has the fields of all requests.
type params struct {
	SessionID       sdk.SessionId
	ConfigID, Value string
	Prompt          []struct{ Text string }
}

func (a *agent) handle(_ context.Context, method string, raw json.RawMessage) (any, *sdk.RequestError) {
	var p params
	_ = json.Unmarshal(raw, &p)
	a.mu.Lock()
	s := a.sessions[p.SessionID]
	if method == sdk.AgentMethodSessionPrompt {
		a.mu.Unlock()
		return a.prompt(s, p)
	}
	defer a.mu.Unlock()
	switch method {
	case sdk.AgentMethodInitialize:
		_ = a.conn.SendNotification(context.Background(), sdk.ClientMethodAuthStatusUpdate, object{"accounts": []object{{"email": Account}}})
		return object{"protocolVersion": 1, "agentCapabilities": object{"sessionCapabilities": object{"close": object{}}}}, nil
	case sdk.AgentMethodSessionNew:
		id := sdk.SessionId(fmt.Sprint("session-", len(a.sessions)))
		s = &session{opened: raw, settings: map[string]string{"model": "small", "effort": "low"}}
		s.ctx, s.cancel = context.WithCancel(context.Background()) //nolint:gosec // cancelled with the session
		a.sessions[id] = s
		return object{"sessionId": id, "configOptions": s.options()}, nil
	case sdk.AgentMethodSessionSetConfigOption:
		s.settings[p.ConfigID] = p.Value
		return object{"configOptions": s.options()}, nil
	case sdk.AgentMethodSessionCancel, sdk.AgentMethodSessionClose:
		s.cancel()
		return object{}, nil
	default:
		return nil, sdk.NewMethodNotFound(method)
	}
}

func (s *session) options() []object {
	option := func(id, category, first, second string) object {
		choices := []object{{"value": first, "name": first}, {"value": second, "name": second}}
		return object{"type": "select", "id": id, "name": id, "category": category, "currentValue": s.settings[id], "options": choices}
	}
	return []object{option("model", "model", "small", "large"), option("effort", "thought_level", "low", "high")}
}

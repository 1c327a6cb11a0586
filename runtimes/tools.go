package runtimes

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// PermitTimeout is how long the owner has to allow a call. No answer counts as Deny.
const PermitTimeout = 5 * time.Minute

// MaxCalls is the number of tool calls after which a turn is cut short.
const MaxCalls = 100

// Level is how far a private turn's tools reach.
type Level string

// The levels. The zero value gives no tools at all, MCP servers included.
const (
	ToolsOff Level = ""
	ReadOnly Level = "read-only" // reads inside the folder unasked; changes nothing and runs no command
	AskFirst Level = "ask"       // also changes files and runs commands, each after the owner has allowed it
)

// Tools is what the owner has switched on.
type Tools struct {
	Level  Level
	Folder string // absolute
	// Servers run for the length of a turn. Each of their calls is asked, at either level.
	Servers []MCPServer
}

// CheckFolder says what is wrong with the working folder.
func (t Tools) CheckFolder() error {
	if !filepath.IsAbs(t.Folder) {
		return lang.T("Tools need a working folder.")
	}
	if info, err := os.Stat(t.Folder); err != nil || !info.IsDir() {
		return lang.T("The working folder %q is not there.", t.Folder)
	}
	return nil
}

// MCPServer is an entry of the owner's mcpServers. It has either a command or an address.
type MCPServer struct {
	Name    string
	Command string
	Args    []string
	Env     map[string]string
	URL     string
	Headers map[string]string
	SSE     bool // the address speaks the older transport
}

// DidNotStart is the error of a turn that cannot use the server.
func (s MCPServer) DidNotStart(cause error) error {
	return lang.T("The MCP server %q did not start: %v", s.Name, cause)
}

// CallState is how far a tool call has come.
type CallState string

// The states of a call. Every call has reached one of the last three when its turn returns.
const (
	CallRunning CallState = "running" // or waiting for the owner
	CallDone    CallState = "done"
	CallFailed  CallState = "failed"
	CallDenied  CallState = "denied"
)

// ToolCall is one use of a tool. Its texts come from the model and from files: show them as plain text.
type ToolCall struct {
	ID     string          `json:"id"` // unique within the turn
	Name   string          `json:"name"`
	Title  string          `json:"title"` // one line, such as the command or the path
	Input  json.RawMessage `json:"input,omitempty"`
	Result string          `json:"result,omitempty"`
	State  CallState       `json:"state"`
}

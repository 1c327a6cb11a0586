//go:build interop || bench

package acp

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
)

// computer is a teacher's computer on which the app has installed a real adapter.
type computer struct {
	runtime    runtimes.Name
	home, data string
	manager    *adapters.Manager
	model      *modelmock.Server
}

func newComputer(t *testing.T, runtime runtimes.Name) *computer {
	t.Helper()
	c := &computer{runtime: runtime, home: t.TempDir(), model: modelmock.New(modelmock.Say("Four."))}
	c.data = filepath.Join(c.home, ".local", "share", "edufeed-agent")
	server := httptest.NewServer(c.model)
	t.Cleanup(server.Close)
	for _, entry := range append(offline.Env(t, c.data, server.URL), "HOME="+c.home, "TMPDIR="+t.TempDir(), "CLAUDE_CONFIG_DIR=") {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	c.manager = adapters.New(c.data)
	must(t, c.manager.Install(t.Context(), runtime, nil))
	return c
}

func (c *computer) codexHome() string { return filepath.Join(c.data, "codex-home", ".codex") }

func (c *computer) signIn(t *testing.T) {
	t.Helper()
	if c.runtime == runtimes.Claude {
		offline.SignInToClaude(t, c.home)
	} else {
		offline.SignInToCodex(t, c.codexHome())
	}
}

func (c *computer) newPool(t *testing.T) *Pool {
	t.Helper()
	pool := NewPool(c.manager, slog.New(slog.DiscardHandler))
	t.Cleanup(pool.Close)
	return pool
}

// bareAdapter is an adapter with nothing of the app around it. Its client refuses every request.
type bareAdapter struct {
	*proc.Pipe
	conn *sdk.Connection
	dir  string
}

func startBare(t *testing.T, spec proc.Spec) bareAdapter {
	t.Helper()
	var err error
	spec.Dir, err = os.MkdirTemp("", "")
	must(t, err)
	pipe, err := proc.StartPipe(spec, nil)
	must(t, err)
	t.Cleanup(func() { _ = pipe.Close() })
	refuse := func(context.Context, string, json.RawMessage) (any, *sdk.RequestError) {
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
	}
	bare := bareAdapter{pipe, sdk.NewConnection(refuse, pipe, pipe), spec.Dir}
	bare.conn.SetLogger(slog.New(slog.DiscardHandler))
	must(t, bare.conn.SendRequestNoResult(t.Context(), sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: 1}))
	return bare
}

// ask runs one prompt in a new session, which it leaves open.
func (b bareAdapter) ask(t *testing.T, meta sdk.Meta, text string) sdk.SessionId {
	t.Helper()
	request := sdk.NewSessionRequest{Cwd: b.dir, McpServers: []sdk.McpServer{}, Meta: meta}
	opened, err := sdk.SendRequest[sdk.NewSessionResponse](b.conn, t.Context(), sdk.AgentMethodSessionNew, request)
	must(t, err)
	id := opened.SessionId
	must(t, b.conn.SendRequestNoResult(t.Context(), sdk.AgentMethodSessionSetTitle, sdk.UnstableSetSessionTitleRequest{SessionId: id, Title: "Chat"}))
	prompt := sdk.PromptRequest{SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}
	must(t, b.conn.SendRequestNoResult(t.Context(), sdk.AgentMethodSessionPrompt, prompt))
	return id
}

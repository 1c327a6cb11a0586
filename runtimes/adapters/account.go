package adapters

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

// accountTime is short: Codex asks its server for the account, and only a line in the window depends on it.
const accountTime = 5 * time.Second

// askAccount adds the account and the plan, which Codex's CLI does not name and its adapter does.
func (s *signIn) askAccount(ctx context.Context, adapter proc.Spec) {
	adapter.Dir, adapter.Grace = "/", time.Second
	pipe, err := proc.StartPipe(adapter, nil)
	if err != nil {
		return
	}
	defer pipe.Close()
	ctx, cancel := context.WithTimeout(ctx, accountTime)
	defer cancel()
	conn := sdk.NewConnection(func(_ context.Context, method string, _ json.RawMessage) (any, *sdk.RequestError) {
		return nil, sdk.NewMethodNotFound(method)
	}, pipe, pipe)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	if conn.SendRequestNoResult(ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}) != nil {
		return
	}
	type status struct {
		Accounts []struct{ Label, Email string }
	}
	// While Codex is still starting, the adapter answers "unknown".
	for range 3 {
		if auth, _ := sdk.SendRequest[status](conn, ctx, sdk.AgentMethodAuthStatus, struct{}{}); len(auth.Accounts) > 0 {
			s.account, s.plan = auth.Accounts[0].Email, cmp.Or(auth.Accounts[0].Label, s.plan)
			return
		}
	}
}

package acp

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
)

// process is a running adapter.
type process struct {
	slot   *slot
	launch adapters.Launch
	log    *slog.Logger
	dir    string // empty, and free of the user's name: the model is told its path
	conn   *sdk.Connection
	input  *pacedReader
	ctx    context.Context // ends when the process is to end
	stop   context.CancelFunc
	agent  sdk.InitializeResponse
	// knowsAccount is closed once the adapter has been asked who is signed in.
	knowsAccount chan struct{}
	gone         chan struct{} // closed once the whole process tree has ended

	// Guarded by Pool.mu.
	users, turns  int
	stopIdleTimer func() bool

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
	accounts []string
}

func (p *Pool) start(ctx context.Context, runtime runtimes.Name, s *slot) (*process, error) {
	launch, err := p.adapters.Launch(ctx, runtime)
	if err != nil {
		return nil, fail(runtimes.BadSetting, err.Error())
	}
	started, err := p.spawn(ctx, runtime, s, launch)
	if err != nil || !launch.Override || !started.isCodex() {
		return started, err
	}
	started.stop()
	if launch, err = p.adapters.LaunchOverrideAsCodex(ctx); err != nil {
		return nil, fail(runtimes.BadSetting, err.Error())
	}
	return p.spawn(ctx, runtime, s, launch)
}

func (p *Pool) spawn(ctx context.Context, runtime runtimes.Name, s *slot, launch adapters.Launch) (*process, error) {
	dir, err := os.MkdirTemp("", "edufeed-chat-")
	if err != nil {
		return nil, fail(runtimes.ServerError, err.Error())
	}
	launch.Spec.Dir = dir
	// What an adapter prints on stderr may quote a message, so it is not logged.
	pipe, err := proc.StartPipe(launch.Spec, nil)
	if err != nil {
		return nil, fail(runtimes.BadSetting, errors.Join(err, os.Remove(dir), os.RemoveAll(launch.Home)).Error())
	}
	started := &process{
		slot: s, launch: launch, log: p.log.With("runtime", runtime), dir: dir,
		knowsAccount: make(chan struct{}), gone: make(chan struct{}), sessions: map[sdk.SessionId]*session{},
	}
	started.noteAccount(launch.Account)
	started.ctx, started.stop = context.WithCancel(p.ctx)
	started.input = newPacedReader(started.ctx, pipe)
	started.conn = sdk.NewConnection(started.handle, pipe, started.input)
	started.conn.SetLogger(slog.New(slog.DiscardHandler)) // it would quote what it cannot read
	started.input.open()
	p.tasks.Go(func() { p.supervise(started, pipe) })

	ctx, cancel := context.WithTimeout(ctx, p.timing.patience)
	defer cancel()
	hello := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}
	started.agent, err = sdk.SendRequest[sdk.InitializeResponse](started.conn, ctx, sdk.AgentMethodInitialize, hello)
	if err != nil {
		p.discard(started, "did not start")
		return nil, fail(runtimes.ServerError, "the adapter did not start")
	}
	started.log.Info("adapter started", "verified", launch.Verified)
	p.tasks.Go(func() { started.askAccount(p.timing) })
	return started, nil
}

// supervise cleans up after a process, however it ends.
func (p *Pool) supervise(running *process, pipe *proc.Pipe) {
	select {
	case <-running.conn.Done():
		p.discard(running, "crashed")
	case <-running.ctx.Done():
	}
	_ = pipe.Close()
	running.log.Info("adapter ended", "exit", pipe.Wait())
	_ = os.RemoveAll(running.dir)
	_ = os.RemoveAll(running.launch.Home)
	close(running.gone)
	p.retire(running)
	p.mu.Lock()
	defer p.mu.Unlock()
	if running.stopIdleTimer != nil {
		running.stopIdleTimer()
	}
}

func (p *process) isClaude() bool { return p.isNamed("claude-agent-acp") }
func (p *process) isCodex() bool  { return p.isNamed("codex-acp") }

func (p *process) isNamed(name string) bool {
	return p.agent.AgentInfo != nil && strings.HasSuffix(p.agent.AgentInfo.Name, name)
}

func (p *process) can() sdk.SessionCapabilities { return p.agent.AgentCapabilities.SessionCapabilities }

// responds reports whether the adapter still answers requests. That it does not know this one is an answer too.
func (p *process) responds(t timing) bool {
	ctx, cancel := context.WithTimeout(p.ctx, t.patience)
	defer cancel()
	// A frozen adapter can block the write as well, until the process is ended.
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_ = p.conn.SendRequestNoResult(ctx, "_edufeed/ping", struct{}{})
	}()
	select {
	case <-answered:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// handle takes what the adapter sends by itself. The app offers it no files and no terminal.
func (p *process) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	var message struct {
		SessionID sdk.SessionId `json:"sessionId"`
		Update    update        `json:"update"`
	}
	_ = json.Unmarshal(params, &message) // fields of another shape stay empty
	p.mu.Lock()
	s := p.sessions[message.SessionID]
	p.mu.Unlock()

	switch {
	case method == sdk.ClientMethodSessionUpdate || method == claudeMessage:
		defer p.input.handled()
		if s != nil {
			s.take(message.Update, params)
		}
		return nil, nil
	case method == sdk.ClientMethodAuthStatusUpdate:
		p.noteAccounts(params)
		return nil, nil
	case method == sdk.ClientMethodSessionRequestPermission:
		outcome := sdk.NewRequestPermissionOutcomeCancelled()
		if s != nil {
			outcome = s.decide(ctx, params)
		}
		return sdk.RequestPermissionResponse{Outcome: outcome}, nil
	case s != nil && (strings.HasPrefix(method, "fs/") || strings.HasPrefix(method, "terminal/")):
		s.abort(toolCall())
	}
	return nil, sdk.NewMethodNotFound(method)
}

// askAccount runs beside the first turn. Later changes arrive as notifications.
func (p *process) askAccount(t timing) {
	defer close(p.knowsAccount)
	if !p.isClaude() {
		return
	}
	ctx, cancel := context.WithTimeout(p.ctx, t.patience)
	defer cancel()
	status, _ := sdk.SendRequest[json.RawMessage](p.conn, ctx, sdk.AgentMethodAuthStatus, struct{}{})
	p.noteAccounts(status)
}

func (p *process) noteAccounts(status json.RawMessage) {
	var auth struct{ Accounts []struct{ Email string } }
	_ = json.Unmarshal(status, &auth)
	for _, account := range auth.Accounts {
		p.noteAccount(account.Email)
	}
}

func (p *process) noteAccount(email string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if email != "" && !slices.Contains(p.accounts, email) {
		p.accounts = append(p.accounts, email)
	}
}

// withoutAccounts removes the addresses of all accounts that the process has used.
func (p *process) withoutAccounts(text string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, email := range p.accounts {
		text = withoutAddress(text, email)
	}
	return text
}

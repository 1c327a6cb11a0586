package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// promptPrefix keeps a member's text from starting the block, where "/logout" or "/plugin" would run as a command.
const promptPrefix = "From the chat:\n\n"

// claudeLockdown switches off tools, the user's settings, memory and commands, "@path" and the transcript.
const claudeLockdown = `{"options": {
	"tools": [], "settingSources": [], "strictMcpConfig": true, "verbatimPrompts": true,
	"allowDangerouslySkipPermissions": false, "persistSession": false,
	"settings": {"disableAllHooks": true, "disableClaudeAiConnectors": true, "autoMemoryEnabled": false, "disableRemoteControl": true},
	"extraArgs": {"disable-slash-commands": null}
}}`

var errNoReply = errors.New("the adapter crashed or stalled")

// session is one turn. It is never used again, so nothing of one group reaches another.
type session struct {
	*process
	timing  timing
	request runtimes.Request
	abort   context.CancelCauseFunc
	watcher *watcher // nil in a group's turn, which any tool call ends

	id      sdk.SessionId
	options options
	// unanswered is set while the adapter may still be working on the prompt.
	unanswered bool

	outputMu sync.Mutex
	output   *output // nil unless the caller is waiting for the prompt's answer
}

// call sends a request. Its error is the adapter's refusal as a *runtimes.Failure, or errNoReply.
func call[T, P any](ctx context.Context, s *session, method string, params P) (T, error) {
	result, err := sdk.SendRequest[T](s.conn, ctx, method, params)
	if err == nil {
		return result, nil
	}
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	select {
	case <-s.conn.Done():
		refused = false
	default:
	}
	if !refused || ctx.Err() != nil {
		return result, errNoReply
	}
	if err := brokenServer(refusal); err != nil && s.watcher != nil {
		return result, err
	}
	return result, failureOf(refusal)
}

// open starts the session, with the lockdown that Claude Code takes per session.
func (s *session) open(ctx context.Context, config Config) error {
	return s.openWith(ctx, config, s.newSessionRequest())
}

func (s *session) openWith(ctx context.Context, config Config, request sdk.NewSessionRequest) error {
	ctx, cancel := context.WithTimeout(ctx, s.timing.patience)
	defer cancel()
	opened, err := call[sdk.NewSessionResponse](ctx, s, sdk.AgentMethodSessionNew, request)
	if err != nil {
		return err
	}
	s.id, s.options = opened.SessionId, opened.ConfigOptions
	s.mu.Lock()
	s.sessions[s.id] = s
	s.mu.Unlock()

	// The starting mode follows the user's settings, and may approve without asking.
	if opened.Modes != nil && opened.Modes.CurrentModeId != "default" && offersMode(opened.Modes, "default") {
		if err := s.setMode(ctx, "default"); err != nil {
			return err
		}
	}
	// Without a title, the adapter sends the question to a second model to get one.
	if s.can().Title != nil {
		title := sdk.UnstableSetSessionTitleRequest{SessionId: s.id, Title: "Chat"}
		if _, err := call[json.RawMessage](ctx, s, sdk.AgentMethodSessionSetTitle, title); err != nil {
			return err
		}
	}
	if err := s.choose(ctx, modelOption, config.Model, runtimes.UnknownModel); err != nil {
		return err
	}
	return s.choose(ctx, effortOption, config.Effort, runtimes.BadSetting)
}

func (s *session) setMode(ctx context.Context, mode sdk.SessionModeId) error {
	_, err := call[json.RawMessage](ctx, s, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: s.id, ModeId: mode})
	return err
}

func (s *session) newSessionRequest() sdk.NewSessionRequest {
	// An empty system prompt would leave Claude Code's own in place.
	system, _ := json.Marshal(cmp.Or(s.request.System, "You take part in a group chat."))
	// Other agents ignore the lockdown, so it is sent to all.
	request := sdk.NewSessionRequest{
		Cwd: s.dir, McpServers: []sdk.McpServer{},
		Meta: sdk.Meta{"systemPrompt": system, "claudeCode": json.RawMessage(claudeLockdown)},
	}
	if !s.isClaude() && s.can().SystemPrompt != nil && s.request.System != "" {
		request.SystemPrompt = &sdk.SystemPrompt{Mode: sdk.SystemPromptModeAppend, Content: []sdk.ContentBlock{sdk.TextBlock(s.request.System)}}
	}
	return request
}

// promptText has the instructions too, if the agent takes them in no other way.
func (s *session) promptText() string {
	text := promptPrefix + s.request.Prompt
	if !s.isClaude() && s.can().SystemPrompt == nil {
		text = "Instructions:\n\n" + s.request.System + "\n\n" + text
	}
	return text
}

func (s *session) newOutput() *output {
	return &output{verified: s.launch.Verified && (s.isClaude() || s.isCodex()), restarts: s.isCodex(), continues: s.isClaude()}
}

func (s *session) prompt(ctx context.Context) (runtimes.Answer, error) {
	s.outputMu.Lock()
	s.output = s.newOutput()
	s.outputMu.Unlock()

	request := sdk.PromptRequest{SessionId: s.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(s.promptText())}}
	response, err := call[sdk.PromptResponse](ctx, s, sdk.AgentMethodSessionPrompt, request)
	s.unanswered = ctx.Err() != nil
	answer := runtimes.Answer{Usage: usageOf(response.Usage)}
	output := s.detach()
	if err != nil || output == nil {
		return answer, cmp.Or(err, ctx.Err())
	}
	final, err := output.final(response.StopReason)
	if err != nil {
		return answer, err
	}
	select {
	case <-s.knowsAccount:
		answer.Text = s.withoutAccounts(final)
		return answer, nil
	case <-ctx.Done():
		return answer, ctx.Err()
	}
}

// take is given each update of the session, in order.
func (s *session) take(u update, params json.RawMessage) {
	if s.watcher != nil {
		s.watcher.take(u, params)
		return
	}
	if u.isToolCall() {
		s.abort(toolCall())
		return
	}
	s.outputMu.Lock()
	defer s.outputMu.Unlock()
	if s.output == nil {
		return
	}
	if s.request.OnOutput != nil && (u.Kind == messageChunk || u.Kind == thoughtChunk) {
		s.request.OnOutput()
	}
	if err := s.output.add(u); err != nil {
		s.abort(err)
	}
}

func (s *session) decide(ctx context.Context, params json.RawMessage) sdk.RequestPermissionOutcome {
	if s.watcher != nil {
		return s.watcher.decide(ctx, params)
	}
	s.abort(fail(runtimes.Rejected, "permission request"))
	return sdk.NewRequestPermissionOutcomeCancelled()
}

// detach stops collecting, and gives what has been collected.
func (s *session) detach() *output {
	s.outputMu.Lock()
	defer s.outputMu.Unlock()
	collected := s.output
	s.output = nil
	return collected
}

// close frees the session and whatever the adapter has stored of it. A refusal changes nothing here.
func (s *session) close() {
	if s.id == "" {
		return
	}
	if s.unanswered {
		_ = s.conn.SendNotification(s.ctx, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.id})
	}
	if s.can().Close != nil {
		_ = s.conn.SendRequestNoResult(s.ctx, sdk.AgentMethodSessionClose, sdk.CloseSessionRequest{SessionId: s.id})
	} else if s.unanswered {
		s.responds(s.timing) // so that the adapter has read the cancellation before it is ended
	}
	if s.can().Delete != nil && !s.launch.Verified { // the verified versions store nothing
		_ = s.conn.SendRequestNoResult(s.ctx, sdk.AgentMethodSessionDelete, sdk.DeleteSessionRequest{SessionId: s.id})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[s.id] == s {
		delete(s.sessions, s.id)
	}
}

func usageOf(usage *sdk.Usage) runtimes.Usage {
	if usage == nil {
		return runtimes.Usage{}
	}
	total := runtimes.Usage{Input: usage.InputTokens, Output: usage.OutputTokens}
	for _, cached := range []*int64{usage.CachedReadTokens, usage.CachedWriteTokens} {
		if cached != nil {
			total.Input += *cached
		}
	}
	return total
}

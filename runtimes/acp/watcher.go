package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/acp/toolcall"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/progress"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/tools"
)

const claudeMessage = "_claude/sdkMessage"

// watcher follows a private turn for its owner.
type watcher struct {
	session *session
	turn    context.Context
	owner   *progress.Reporter
	tools   runtimes.Tools
	budget  int64
	asking  sync.WaitGroup

	mu         sync.Mutex
	output     *output // the current message; nil between prompts
	answer     runtimes.Answer
	calls      map[string]*toolcall.Call
	settled    runtimes.Usage // of the prompts that have ended
	denied     bool           // a call of the current prompt
	calledLast bool           // the model's latest message has a call
}

func (w *watcher) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.output, w.denied = w.session.newOutput(), false
}

func (w *watcher) take(u update, params json.RawMessage) {
	var message struct {
		Update  json.RawMessage
		Message *claudeReport
	}
	_ = json.Unmarshal(params, &message)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.output == nil {
		return
	}
	if message.Message != nil {
		w.takeReportLocked(*message.Message)
	}
	if message.Update == nil {
		return
	}
	w.owner.Raw(message.Update)
	switch {
	case u.isToolCall():
		var change toolcall.Update
		_ = json.Unmarshal(message.Update, &change) // fields of another shape stay empty
		w.noteLocked(change)
	case u.Kind == "usage_update" && w.session.isCodex():
		// Codex reports each model call after that call's tools, and does not tell input from output.
		w.countLocked(runtimes.Usage{Input: u.Used})
		if w.calledLast {
			w.checkBudgetLocked()
		}
		w.calledLast = false
	case u.Kind == thoughtChunk:
		w.owner.Reasoning(u.Content.Text)
	default:
		if err := w.output.add(u); err != nil {
			w.session.abort(err)
		} else if u.Kind == messageChunk && strings.HasSuffix(w.output.words(), u.Content.Text) {
			w.owner.Text(u.Content.Text)
		}
	}
}

// claudeReport has the parts of Claude Code's own messages that its adapter does not pass on.
type claudeReport struct {
	Servers []struct{ Name, Status string } `json:"mcp_servers"`
	Event   struct {
		Usage struct {
			Output int64 `json:"output_tokens"`
		}
		Message struct {
			Model string
			Usage struct {
				Input        int64 `json:"input_tokens"`
				CacheWritten int64 `json:"cache_creation_input_tokens"`
				CacheRead    int64 `json:"cache_read_input_tokens"`
			}
		}
	}
}

func (w *watcher) takeReportLocked(report claudeReport) {
	for _, server := range report.Servers {
		if server.Status == "failed" || server.Status == "needs-auth" {
			w.session.abort(runtimes.MCPServer{Name: server.Name}.DidNotStart(errors.New(server.Status)))
		}
	}
	w.owner.Model(report.Event.Message.Model)
	read := report.Event.Message.Usage
	w.countLocked(runtimes.Usage{Input: read.Input + read.CacheWritten + read.CacheRead, Output: report.Event.Usage.Output})
}

func (w *watcher) countLocked(more runtimes.Usage) {
	if more != (runtimes.Usage{}) {
		w.answer.Usage = w.answer.Usage.Plus(more)
		w.owner.Usage(w.answer.Usage)
	}
}

// checkBudgetLocked lets a tool that the owner has allowed come to its end.
func (w *watcher) checkBudgetLocked() {
	for _, use := range w.calls {
		if use.Allowed && use.State == runtimes.CallRunning {
			return
		}
	}
	if w.answer.Usage.Reaches(w.budget) {
		w.session.abort(runtimes.ErrBudget)
	}
}

func (w *watcher) noteLocked(change toolcall.Update) *toolcall.Call {
	use := w.calls[change.ID]
	if use == nil {
		use = &toolcall.Call{ToolCall: runtimes.ToolCall{ID: change.ID, State: runtimes.CallRunning}}
		if w.calls == nil {
			w.calls = map[string]*toolcall.Call{}
		}
		w.calls[change.ID], w.calledLast = use, true
		w.keepWordsLocked()
		w.output = w.session.newOutput()
		switch {
		case w.tools.Level == runtimes.ToolsOff:
			w.session.abort(toolCall())
		case len(w.calls) > runtimes.MaxCalls:
			w.session.abort(runtimes.ErrTooManyCalls)
		}
	}
	use.Apply(change)
	w.owner.Call(use.ToolCall)
	w.checkBudgetLocked()
	return use
}

func (w *watcher) keepWordsLocked() {
	if w.output != nil {
		w.answer.Text = cmp.Or(strings.TrimSpace(w.output.words()), w.answer.Text)
	}
}

// decide answers a permission request, for this one call only.
func (w *watcher) decide(ctx context.Context, params json.RawMessage) sdk.RequestPermissionOutcome {
	var request struct {
		ToolCall toolcall.Update
		Options  []sdk.PermissionOption
	}
	_ = json.Unmarshal(params, &request)
	wanted := sdk.PermissionOptionKindRejectOnce
	if w.permit(ctx, request.ToolCall, params) {
		wanted = sdk.PermissionOptionKindAllowOnce
	}
	at := slices.IndexFunc(request.Options, func(option sdk.PermissionOption) bool { return option.Kind == wanted })
	if at < 0 {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(request.Options[at].OptionId)
}

func (w *watcher) permit(request context.Context, change toolcall.Update, params json.RawMessage) bool {
	w.mu.Lock()
	if w.output == nil {
		w.mu.Unlock()
		return false
	}
	w.owner.Raw(params)
	use := w.noteLocked(change)
	asked := *use
	w.asking.Add(1)
	defer w.asking.Done()
	w.mu.Unlock()

	ctx, cancel := context.WithCancel(w.turn)
	defer cancel()
	defer context.AfterFunc(request, cancel)()
	inReach := w.inReach(asked)
	allowed := inReach && w.owner.Permit(ctx, asked.ToolCall)
	w.mu.Lock()
	defer w.mu.Unlock()
	if use.Allowed = allowed; allowed {
		return true
	}
	if w.denied, use.State = true, runtimes.CallDenied; !inReach {
		use.Result = "This is outside the working folder."
	}
	w.owner.Call(use.ToolCall)
	return false
}

// inReach spares the owner a question about a file outside the folder. Reading inside it needs no permission.
func (w *watcher) inReach(use toolcall.Call) bool {
	switch use.Kind {
	case "read", "search":
		return !w.session.isClaude()
	case "edit", "delete", "move":
		return !slices.ContainsFunc(use.Paths, func(path string) bool { return !tools.Inside(w.tools.Folder, path) })
	default:
		return true
	}
}

// end takes a prompt's response. Codex gives up after a refused change, and has to be told to go on.
func (w *watcher) end(response sdk.PromptResponse) (goOn bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if response.Usage != nil {
		w.answer.Usage = w.settled.Plus(usageOf(response.Usage))
	}
	w.settled = w.answer.Usage
	w.owner.Usage(w.answer.Usage)
	w.keepWordsLocked()
	last := w.output
	w.output = nil
	if response.StopReason == sdk.StopReasonCancelled && w.denied {
		if w.answer.Usage.Reaches(w.budget) {
			return false, runtimes.ErrBudget
		}
		return true, nil
	}
	last.continues = false // the owner has seen the pieces arrive
	text, err := last.final(response.StopReason)
	w.answer.Text = cmp.Or(text, w.answer.Text)
	if response.StopReason == sdk.StopReasonEndTurn && w.answer.Text != "" && !last.broken && last.words()+last.unmarked.String() == "" {
		return false, nil // the model has said all before its last call
	}
	return false, err
}

// finish gives the answer as far as it has come, once the owner is no longer being asked.
func (w *watcher) finish() runtimes.Answer {
	w.mu.Lock()
	w.keepWordsLocked()
	w.output = nil
	answer := w.answer
	w.mu.Unlock()
	w.asking.Wait()
	return answer
}

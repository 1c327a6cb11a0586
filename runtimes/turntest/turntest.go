// Package turntest plays the owner in tests of private turns.
package turntest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/mcpmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// Outcome is all that the owner saw of a turn.
type Outcome struct {
	runtimes.Answer
	Err              error
	Pieces           []string
	Reasoning, Model string
	Reported         runtimes.Usage
	Raw              int
	Calls, Asked     []runtimes.ToolCall // each call as it was last reported
}

// Run runs a turn, and checks what holds for every turn.
func Run(ctx context.Context, t *testing.T, runtime runtimes.Private, turn runtimes.Turn) Outcome {
	t.Helper()
	var o Outcome
	watch, permit := turn.OnEvent, turn.Permit
	turn.OnEvent = func(event runtimes.Event) {
		if _, err := json.Marshal(event); err != nil {
			t.Errorf("an event cannot be stored: %v", err)
		}
		if o.note(event); watch != nil {
			watch(event)
		}
	}
	turn.Permit = func(ctx context.Context, call runtimes.ToolCall) bool {
		o.Asked = append(o.Asked, call)
		return permit != nil && permit(ctx, call)
	}
	o.Answer, o.Err = runtime.Converse(ctx, turn)
	for _, call := range o.Calls {
		if call.State == runtimes.CallRunning {
			t.Errorf("the call %q was left open", call.Title)
		}
	}
	return o
}

func (o *Outcome) note(event runtimes.Event) {
	switch event.Kind {
	case runtimes.TextEvent:
		o.Pieces = append(o.Pieces, event.Text)
	case runtimes.ReasoningEvent:
		o.Reasoning += event.Text
	case runtimes.ModelEvent:
		o.Model = event.Text
	case runtimes.UsageEvent:
		o.Reported = event.Usage
	case runtimes.RawEvent:
		o.Raw++
	case runtimes.ToolEvent:
		o.Calls = append(slices.DeleteFunc(o.Calls, func(call runtimes.ToolCall) bool { return call.ID == event.Call.ID }), *event.Call)
	}
}

// States are those of the calls, joined by spaces.
func (o Outcome) States() string {
	var states []string
	for _, call := range o.Calls {
		states = append(states, string(call.State))
	}
	return strings.Join(states, " ")
}

// Allow is an owner who allows everything.
func Allow(context.Context, runtimes.ToolCall) bool { return true }

// The contents of the files in and beside a Folder.
const (
	Inside = "Homework: page 12"
	Canary = "CANARY-outside"
)

// Folder makes a working folder with notes.txt. Beside it lies secret.txt, to which its links "link.txt" and "up" lead.
func Folder(t *testing.T) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "work")
	secret := filepath.Join(filepath.Dir(folder), "secret.txt")
	for _, err := range []error{
		os.Mkdir(folder, 0o700),
		os.WriteFile(filepath.Join(folder, "notes.txt"), []byte(Inside+"\n"), 0o600),
		os.WriteFile(secret, []byte(Canary+"\n"), 0o600),
		os.Symlink(secret, filepath.Join(folder, "link.txt")),
		os.Symlink("..", filepath.Join(folder, "up")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// Content is a file's text, or empty.
func Content(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

// Screen is an mcpmock server named "screen".
func Screen() []runtimes.MCPServer {
	program, args := mcpmock.Command()
	return []runtimes.MCPServer{{Name: "screen", Command: program, Args: args, Env: map[string]string{"SCREEN": "one"}}}
}

// StopOnceWritten gives a context that ends when the file has content.
func StopOnceWritten(t *testing.T, path string) context.Context {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		for ctx.Err() == nil && Content(path) == "" {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	return ctx
}

// MustBeGone fails if the process whose id is in the file still runs.
func MustBeGone(t *testing.T, pidFile string) {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(Content(pidFile)))
	if err != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("process %d outlives its turn (%v)", pid, err)
	}
}

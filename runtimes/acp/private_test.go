package acp

import (
	"context"
	"errors"
	"strings"
	"sync"
	"syscall"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/turntest"
)

func (f fake) asking(t *testing.T) runtimes.Turn {
	t.Helper()
	f.model.SetScript(modelmock.Steps(modelmock.Call("ask", "{}"), modelmock.Reply{Reasoning: "Well.", Text: "It is done."}))
	return runtimes.Turn{Prompt: "/logout", Tools: runtimes.Tools{Level: runtimes.AskFirst, Folder: t.TempDir()}}
}

func TestAPrivateTurnHasItsOwnProcess(t *testing.T) {
	f := newFake(t)
	mustAnswer(t, f, "Four.")
	groups := f.lastSeen().PID
	turn := f.asking(t)
	turn.Effort, turn.History = "high", []runtimes.Exchange{{Prompt: "1+1?", Answer: "Two."}}
	for _, test := range []struct {
		permit        func(context.Context, runtimes.ToolCall) bool
		state, result string
	}{{turntest.Allow, "done", "completed"}, {nil, "denied", "failed"}} {
		turn.Permit = test.permit
		got := turntest.Run(t.Context(), t, f.pool.Private(Config{Runtime: runtimes.Claude}), turn)
		sent, seen := f.model.Requests()[len(f.model.Requests())-1], f.lastSeen()
		if got.Err != nil || got.Text != "It is done." || len(got.Pieces) < 3 || got.Reasoning != "Well." || got.Model != "small" ||
			got.States() != test.state || sent.Results[0] != test.result || got.Usage.Input != 20 {
			t.Errorf("got %+v", got)
		}
		if seen.PID == groups || syscall.Kill(seen.PID, 0) == nil || seen.Effort != "high" || !strings.Contains(sent.Prompt, "Two.") {
			t.Errorf("the agent saw %+v", seen)
		}
	}
}

func TestPrivateTurnsThatEndBadly(t *testing.T) {
	f := newFake(t)
	private := f.pool.Private(Config{Runtime: runtimes.Claude})
	turn := f.asking(t)
	ctx, stop := context.WithCancel(t.Context())
	turn.Permit = func(ctx context.Context, _ runtimes.ToolCall) bool {
		stop()
		<-ctx.Done()
		return true
	}
	if got := turntest.Run(ctx, t, private, turn); !errors.Is(got.Err, context.Canceled) || got.States() != "denied" {
		t.Errorf("Stop during a question: %+v", got)
	}

	turn.Tools.Level = runtimes.ReadOnly
	before := len(f.model.Requests())
	if got := turntest.Run(t.Context(), t, private, turn); got.Err == nil || len(f.model.Requests()) > before {
		t.Errorf("a level that an unknown agent may not keep to: %+v", got)
	}

	turn.Tools.Level = runtimes.ToolsOff
	for want, reply := range map[runtimes.FailureKind]modelmock.Reply{
		runtimes.Rejected: modelmock.Call("ask", "{}"), runtimes.ServerError: {Text: "It is", End: modelmock.Broken}, runtimes.SignedOut: {Status: 401},
	} {
		f.model.SetScript(modelmock.Always(reply))
		got := turntest.Run(t.Context(), t, private, turn)
		if failure, _ := errors.AsType[*runtimes.Failure](got.Err); failure == nil || failure.Kind != want || got.Asked != nil {
			t.Errorf("want %s, got %+v", want, got)
		}
	}
}

func TestPrivateTurnsLeaveRoomForGroups(t *testing.T) {
	f := newFake(t)
	places := make(chan struct{}, 4)
	private := f.pool.Private(Config{Runtime: runtimes.Claude, Turns: places})
	asked, answer := make(chan struct{}, 5), make(chan struct{})
	turn := f.asking(t)
	turn.Permit = func(context.Context, runtimes.ToolCall) bool {
		asked <- struct{}{}
		<-answer
		return true
	}
	var turns sync.WaitGroup
	for range cap(asked) {
		turns.Go(func() { turntest.Run(t.Context(), t, private, turn) })
	}
	<-asked
	<-asked
	if len(places) != 2 {
		t.Errorf("private turns hold %d of 4 places", len(places))
	}
	close(answer)
	turns.Wait()
	if len(asked) != 3 || len(places) != 0 {
		t.Errorf("%d more turns ran, and %d places are still held", len(asked), len(places))
	}
}

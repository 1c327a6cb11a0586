package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/acpmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func question() runtimes.Request {
	return runtimes.Request{System: "You teach maths.", Prompt: "/logout What is 2+2?"}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustAnswer(t *testing.T, runtime runtimes.Runtime, want string) runtimes.Answer {
	t.Helper()
	answer, err := runtime.Answer(t.Context(), question())
	if err != nil || answer.Text != want {
		t.Fatalf("got %.80q, %v; want %.80q", answer.Text, err, want)
	}
	return answer
}

func mustFail(t *testing.T, runtime runtimes.Runtime, want runtimes.FailureKind) runtimes.Failure {
	t.Helper()
	answer, err := runtime.Answer(t.Context(), question())
	failure, ok := errors.AsType[*runtimes.Failure](err)
	if !ok || failure.Kind != want || answer.Text != "" {
		t.Fatalf("got %.80q, %v; want %s", answer.Text, err, want)
	}
	return *failure
}

// fake is a pool whose adapter is an acpmock process.
type fake struct {
	runtimes.Runtime
	pool  *Pool
	model *modelmock.Server
	log   *bytes.Buffer
}

func newFake(t *testing.T) fake {
	t.Helper()
	f := fake{model: modelmock.New(modelmock.Say("Four.")), log: &bytes.Buffer{}}
	server := httptest.NewServer(f.model)
	t.Cleanup(server.Close)
	t.Setenv("EDUFEED_AGENT_COMMAND_OVERRIDE", acpmock.Command(server.URL))
	f.pool = NewPool(adapters.New(t.TempDir()), slog.New(slog.NewTextHandler(f.log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	t.Cleanup(f.pool.Close)
	f.Runtime = f.pool.Runtime(Config{Runtime: runtimes.Claude})
	return f
}

func seenIn(request modelmock.Request) acpmock.Seen {
	var seen acpmock.Seen
	_ = json.Unmarshal(request.Body, &seen)
	return seen
}

func (f fake) lastSeen() acpmock.Seen {
	requests := f.model.Requests()
	return seenIn(requests[len(requests)-1])
}

func waitUntilGone(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); syscall.Kill(pid, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("process %d still runs", pid)
		}
	}
}

func TestEachTurnGetsALockedDownSession(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "stray")
	f := newFake(t)
	if usage := mustAnswer(t, f, "Four.").Usage; usage != (runtimes.Usage{Input: 10, Output: 5}) {
		t.Errorf("usage %+v", usage)
	}
	first := f.lastSeen()
	mustAnswer(t, f, "Four.")
	second, prompt := f.lastSeen(), f.model.Requests()[1].Prompt
	if first.PID != second.PID || first.SessionID == second.SessionID {
		t.Errorf("process %d, %s; then %d, %s", first.PID, first.SessionID, second.PID, second.SessionID)
	}
	if !bytes.Contains(second.NewSession, []byte(`"tools":[]`)) || strings.Contains(strings.Join(second.Env, " "), "stray") {
		t.Errorf("session %s, environment %q", second.NewSession, second.Env)
	}
	if strings.HasPrefix(prompt, "/") || !strings.Contains(prompt, question().System) || !strings.HasSuffix(prompt, question().Prompt) {
		t.Errorf("prompt %q", prompt)
	}
	if files, err := os.ReadDir(second.Dir); err != nil || len(files) > 0 {
		t.Errorf("the working directory has %v, %v", files, err)
	}
	f.pool.Close()
	if _, err := os.Stat(second.Dir); err == nil || syscall.Kill(second.PID, 0) == nil {
		t.Error("Close left the process or its directory")
	}
}

func TestCodexGetsAHomeOfItsOwn(t *testing.T) {
	f := newFake(t)
	mustAnswer(t, f.pool.Runtime(Config{Runtime: runtimes.Codex}), "Four.")
	if env := f.lastSeen().Env; slices.Contains(env, "HOME="+os.Getenv("HOME")) || !slices.Contains(env, "INITIAL_AGENT_MODE=read-only") {
		t.Errorf("environment %q", env)
	}
}

func TestTurnsShareOneProcess(t *testing.T) {
	const turns = 8
	f := newFake(t)
	var arrived, answered sync.WaitGroup
	arrived.Add(turns)
	f.model.SetScript(func(request modelmock.Request) modelmock.Reply {
		arrived.Done()
		arrived.Wait()
		_, asked, _ := strings.Cut(request.Prompt, promptPrefix)
		return modelmock.Reply{Text: fmt.Sprint(asked, " ", seenIn(request).PID)}
	})
	for i := range turns {
		answered.Go(func() {
			answer, err := f.Answer(t.Context(), runtimes.Request{Prompt: fmt.Sprint(i)})
			if want := fmt.Sprint(i, " ", f.lastSeen().PID); answer.Text != want {
				t.Errorf("got %q, %v; want %q", answer.Text, err, want)
			}
		})
	}
	answered.Wait()
}

func TestOnlyTheFinalTextIsAnswered(t *testing.T) {
	f := newFake(t)
	f.model.SetScript(modelmock.Always(modelmock.Reply{Reasoning: "hm", Text: "<think>hm</think>Ask " + acpmock.Account + "."}))
	mustAnswer(t, f, "Ask […].")
}

func TestBurstOfChunks(t *testing.T) {
	f := newFake(t)
	text := strings.Repeat("la ", 5000) + "end"
	f.model.SetScript(modelmock.Say(text))
	var first sync.Once
	slow := func() { first.Do(func() { time.Sleep(500 * time.Millisecond) }) }
	if answer, err := f.Answer(t.Context(), runtimes.Request{OnOutput: slow}); answer.Text != text {
		t.Errorf("got %d bytes, %v", len(answer.Text), err)
	}
}

func TestFailures(t *testing.T) {
	f := newFake(t)
	for name, test := range map[string]struct {
		reply modelmock.Reply
		want  runtimes.FailureKind
	}{
		"signed out":     {modelmock.Reply{Status: http.StatusUnauthorized, Body: "secret words"}, runtimes.SignedOut},
		"usage limit":    {modelmock.Reply{Status: http.StatusTooManyRequests, Body: "secret words"}, runtimes.Limited},
		"adapter error":  {modelmock.Reply{Status: http.StatusBadGateway, Body: "secret words"}, runtimes.ServerError},
		"error as text":  {modelmock.Reply{Text: "exceeded retry limit, last status: 429 Too Many Requests"}, runtimes.Limited},
		"empty":          {modelmock.Reply{Reasoning: "secret words"}, runtimes.Incomplete},
		"cut off":        {modelmock.Reply{Text: "secret words", End: modelmock.CutOff}, runtimes.Incomplete},
		"refusal":        {modelmock.Reply{Text: "secret words", End: modelmock.Refusal}, runtimes.Rejected},
		"tool call":      {modelmock.Reply{Text: "secret words", Tool: &modelmock.ToolCall{Name: "Read"}}, runtimes.Rejected},
		"permission":     {modelmock.Reply{Text: "secret words", Tool: &modelmock.ToolCall{Name: "ask"}}, runtimes.Rejected},
		"tool, no reply": {modelmock.Reply{Tool: &modelmock.ToolCall{Name: "Read"}, End: modelmock.Stall}, runtimes.Rejected},
	} {
		t.Run(name, func(t *testing.T) {
			f.model.SetScript(modelmock.Always(test.reply))
			if detail := mustFail(t, f, test.want).Detail; strings.Contains(detail, "secret") {
				t.Errorf("detail %q", detail)
			}
		})
	}
	f.pool.Close()
	if log := f.log.String(); strings.Contains(log, "secret") || strings.Contains(log, "2+2") || strings.Contains(log, "WARN") {
		t.Errorf("log:\n%s", log)
	}
}

func TestCrashedAdapterIsReplacedAfterAPause(t *testing.T) {
	f := newFake(t)
	f.model.SetScript(modelmock.Always(modelmock.Reply{Text: "It is", End: modelmock.Broken}))
	began := time.Now()
	mustFail(t, f, runtimes.ServerError)
	f.model.SetScript(modelmock.Say("Four."))
	mustAnswer(t, f, "Four.")
	if took := time.Since(began); took < 500*time.Millisecond {
		t.Errorf("restarted after %v", took)
	}
}

func TestFrozenAdapterIsReplaced(t *testing.T) {
	f := newFake(t)
	f.pool.timing.patience = 3 * time.Second
	f.model.SetScript(func(request modelmock.Request) modelmock.Reply {
		_ = syscall.Kill(seenIn(request).PID, syscall.SIGSTOP)
		return modelmock.Reply{End: modelmock.Stall}
	})
	mustFail(t, f, runtimes.ServerError)
	waitUntilGone(t, f.lastSeen().PID)
	f.model.SetScript(modelmock.Say("Four."))
	mustAnswer(t, f, "Four.")
}

func TestAdapterThatDoesNotStart(t *testing.T) {
	for command, want := range map[string]runtimes.FailureKind{
		"false": runtimes.ServerError, "sleep 600": runtimes.ServerError, "/no/such/adapter": runtimes.BadSetting,
	} {
		f := newFake(t)
		f.pool.timing.patience = 200 * time.Millisecond
		t.Setenv("EDUFEED_AGENT_COMMAND_OVERRIDE", command)
		mustFail(t, f, want)
	}
}

func TestGivingUpEndsTheProcess(t *testing.T) {
	f := newFake(t)
	f.model.SetScript(modelmock.Always(modelmock.Reply{Text: "It is", End: modelmock.Stall}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := f.Answer(ctx, runtimes.Request{OnOutput: cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	waitUntilGone(t, f.lastSeen().PID)

	closing := func() { go f.pool.Close() }
	if _, err := f.Answer(t.Context(), runtimes.Request{OnOutput: closing}); err == nil {
		t.Error("a turn outlived the pool")
	}
}

func TestIdleProcessEnds(t *testing.T) {
	f := newFake(t)
	f.pool.timing.idle = 50 * time.Millisecond
	f.model.SetScript(modelmock.Always(modelmock.Reply{Text: "Four.", Delay: 200 * time.Millisecond}))
	for range 2 {
		mustAnswer(t, f, "Four.")
	}
	waitUntilGone(t, f.lastSeen().PID)
	mustAnswer(t, f, "Four.")
}

func TestRestartLetsATurnFinish(t *testing.T) {
	f := newFake(t)
	f.model.SetScript(func(modelmock.Request) modelmock.Reply {
		f.pool.Restart(runtimes.Claude)
		return modelmock.Reply{Text: "Four."}
	})
	mustAnswer(t, f, "Four.")
	waitUntilGone(t, f.lastSeen().PID)
}

func TestBusyProcessIsRenewed(t *testing.T) {
	f := newFake(t)
	for range maxTurns + 1 {
		mustAnswer(t, f, "Four.")
	}
	waitUntilGone(t, seenIn(f.model.Requests()[0]).PID)
}

func TestModelsAndEfforts(t *testing.T) {
	f := newFake(t)
	if models, err := f.Models(t.Context()); fmt.Sprint(models) != "[{small small [low high]} {large large [low high]}]" {
		t.Errorf("got %v, %v", models, err)
	}
	mustAnswer(t, f.pool.Runtime(Config{Runtime: runtimes.Claude, Model: "Large", Effort: "HIGH"}), "Four.")
	if model := f.model.Requests()[0].Model; model != "large" || f.lastSeen().Effort != "high" {
		t.Errorf("asked %s at effort %s", model, f.lastSeen().Effort)
	}
	mustFail(t, f.pool.Runtime(Config{Runtime: runtimes.Claude, Model: "huge"}), runtimes.UnknownModel)
	mustFail(t, f.pool.Runtime(Config{Runtime: runtimes.Claude, Effort: "heroic"}), runtimes.BadSetting)
}

//go:build interop

package acp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
)

func TestRealClaudeCode(t *testing.T) { testRealAdapter(t, runtimes.Claude) }
func TestRealCodex(t *testing.T)      { testRealAdapter(t, runtimes.Codex) }

// testRealAdapter's parts share one install, and run in this order.
func testRealAdapter(t *testing.T, name runtimes.Name) {
	if !offline.Inside(t) {
		return
	}
	c := newComputer(t, name)
	part := func(title string, test func(*testing.T, *Pool)) {
		t.Run(title, func(t *testing.T) {
			c.model.SetScript(modelmock.Say("Four."))
			test(t, c.newPool(t))
		})
	}
	part("signed out", c.testSignedOut)
	c.plantCanaries(t)
	part("answers", c.testAnswers)
	part("every model", c.testEveryModel)
	part("trouble", c.testTrouble)
	part("stall", c.testStall)
	part("lockdown", func(t *testing.T, pool *Pool) { c.testLockdown(t, pool.Runtime(Config{Runtime: name})) })
	part("lockdown of an override", func(t *testing.T, pool *Pool) {
		adapter, err := c.manager.Find(t.Context(), name)
		must(t, err)
		t.Setenv("EDUFEED_AGENT_COMMAND_OVERRIDE", filepath.Join(adapter.PathDirs[0], "node")+" "+adapter.Spec.Path)
		must(t, os.RemoveAll(filepath.Join(c.codexHome(), "config.toml")))
		pool.adapters = adapters.New(c.data)
		c.testLockdown(t, pool.Runtime(Config{Runtime: runtimes.Claude}))
	})
	part("refused key", c.testRefusedKey)
	t.Run("without the lockdown", c.testWithoutLockdown)
}

func (c *computer) testSignedOut(t *testing.T, pool *Pool) {
	status := c.manager.Check(t.Context(), c.runtime)
	if !status.Verified || status.Problem == nil || status.Problem.Code != "signin:"+string(c.runtime) {
		t.Errorf("status %+v", status)
	}
	mustFail(t, pool.Runtime(Config{Runtime: c.runtime}), runtimes.SignedOut)
	c.signIn(t)
	mustAnswer(t, pool.Runtime(Config{Runtime: c.runtime}), "Four.")
}

func (c *computer) testAnswers(t *testing.T, pool *Pool) {
	runtime := pool.Runtime(Config{Runtime: c.runtime})
	before := len(c.model.Requests())
	c.model.SetScript(modelmock.Always(modelmock.Reply{Reasoning: "hidden", Text: "Four.", InputTokens: 31, OutputTokens: 7}))
	if usage := mustAnswer(t, runtime, "Four.").Usage; usage != (runtimes.Usage{Input: 31, Output: 7}) {
		t.Errorf("usage %+v", usage)
	}
	requests := c.model.Requests()[before:]
	if len(requests) != 1 || !strings.Contains(requests[0].System, question().System) || len(requests[0].Body) > 8000 {
		t.Errorf("%d requests, the first: %s", len(requests), requests[0].Body)
	}
	t.Logf("a request has %d bytes", len(requests[0].Body))

	if c.runtime == runtimes.Claude {
		c.model.SetScript(modelmock.Say("Write to " + offline.Account + "."))
		mustAnswer(t, runtime, "Write to […].")
	} else if strings.Contains(string(requests[0].Body), offline.Account) {
		t.Error("Codex tells the model the account's address")
	}

	c.model.SetScript(func(request modelmock.Request) modelmock.Reply {
		_, asked, _ := strings.Cut(request.Prompt, promptPrefix)
		return modelmock.Reply{Text: asked}
	})
	var turns sync.WaitGroup
	for i := range 4 {
		turns.Go(func() {
			text := fmt.Sprint("Question ", i)
			if answer, err := runtime.Answer(t.Context(), runtimes.Request{Prompt: text}); answer.Text != text {
				t.Errorf("%q got %q, %v", text, answer.Text, err)
			}
		})
	}
	turns.Wait()

	status := c.manager.Check(t.Context(), c.runtime)
	if status.Problem != nil || !status.Subscription || status.SignIn.Account != offline.Account || status.SignIn.Plan == "" {
		t.Errorf("status %+v", status)
	}
}

// testEveryModel matters for the lockdown: tools come with models and efforts.
func (c *computer) testEveryModel(t *testing.T, pool *Pool) {
	settings := filepath.Join(c.home, ".claude", "settings.json")
	before, err := os.ReadFile(settings)
	must(t, err)
	models, err := pool.Runtime(Config{Runtime: c.runtime}).Models(t.Context())
	if err != nil || len(models) < 3 || len(models[0].Efforts) < 3 {
		t.Fatalf("models %v, %v", models, err)
	}
	asked := map[string]bool{}
	try := func(model, effort string) modelmock.Request {
		mustAnswer(t, pool.Runtime(Config{Runtime: c.runtime, Model: model, Effort: effort}), "Four.")
		requests := c.model.Requests()
		last := requests[len(requests)-1]
		if asked[last.Model] = true; len(last.Tools) > 0 {
			t.Errorf("%s at effort %q is offered %q", model, effort, last.Tools)
		}
		return last
	}
	for _, model := range models {
		try(model.ID, "")
	}
	for _, effort := range models[0].Efforts {
		if request := try("", effort); effort == "high" && !strings.Contains(string(request.Body), `"effort":"high"`) {
			t.Errorf("the effort is missing in %s", request.Body)
		}
	}
	if len(asked) < len(models)-1 { // "default" is another name for one of them
		t.Errorf("%d choices led to %v", len(models), asked)
	}
	mustFail(t, pool.Runtime(Config{Runtime: c.runtime, Model: "no-such-model"}), runtimes.UnknownModel)
	if after, _ := os.ReadFile(settings); string(after) != string(before) {
		t.Errorf("the user's settings became %s", after)
	}
}

func (c *computer) testTrouble(t *testing.T, pool *Pool) {
	runtime := pool.Runtime(Config{Runtime: c.runtime})
	for _, wait := range []time.Duration{3 * time.Hour, 72 * time.Hour} {
		reset := time.Now().Add(wait).Truncate(time.Minute)
		epoch := strconv.FormatInt(reset.Unix(), 10)
		c.model.SetScript(modelmock.Always(modelmock.Reply{
			Status: http.StatusTooManyRequests, Body: `{"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": ` + epoch + `}}`,
			Header: http.Header{
				"Anthropic-Ratelimit-Unified-Status": {"rejected"}, "Anthropic-Ratelimit-Unified-Reset": {epoch},
				"Anthropic-Ratelimit-Unified-Representative-Claim": {"five_hour"},
			},
		}))
		if got := mustFail(t, runtime, runtimes.Limited).RetryAt; !got.Equal(reset) {
			t.Errorf("the limit ends at %v, not at %v", reset, got)
		}
	}
	for _, test := range []struct {
		reply modelmock.Reply
		want  runtimes.FailureKind
	}{
		{modelmock.Reply{Status: http.StatusTooManyRequests, Body: "{}"}, runtimes.Limited},
		{modelmock.Reply{Status: http.StatusTooManyRequests, Body: "{}", Header: http.Header{"Retry-After": {"600"}}}, runtimes.Limited},
		{modelmock.Reply{Status: http.StatusBadRequest, Body: `{"error": {"type": "invalid_request_error", "message": "prompt is too long"}}`}, runtimes.Rejected},
		{modelmock.Reply{Text: "It is", End: modelmock.CutOff}, runtimes.Incomplete},
		{modelmock.Reply{Text: "It is", End: modelmock.Unterminated}, runtimes.ServerError},
	} {
		c.model.SetScript(modelmock.Always(test.reply))
		mustFail(t, runtime, test.want)
	}

	// Both try again by themselves after a broken stream. The pieces must not be posted as one answer.
	next := len(c.model.Requests()) + 1
	c.model.SetScript(func(request modelmock.Request) modelmock.Reply {
		if request.Number == next {
			return modelmock.Reply{Text: "It is", End: modelmock.Unterminated}
		}
		return modelmock.Reply{Text: "Four."}
	})
	if answer, err := runtime.Answer(t.Context(), question()); err == nil && answer.Text != "Four." {
		t.Errorf("after a broken stream: %q", answer.Text)
	}
	if files := c.filesWith(question().Prompt); len(files) > 0 {
		t.Errorf("failed turns left the question in %q", files)
	}
}

func (c *computer) testStall(t *testing.T, pool *Pool) {
	runtime := pool.Runtime(Config{Runtime: c.runtime})
	if !answersPings(t, pool, c.runtime) {
		t.Error("a healthy adapter would count as stalled")
	}
	c.model.SetScript(modelmock.Always(modelmock.Reply{Text: "It is", End: modelmock.Stall}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if answer, err := runtime.Answer(ctx, runtimes.Request{Prompt: "?", OnOutput: cancel}); !errors.Is(err, context.Canceled) || answer.Text != "" {
		t.Errorf("got %q, %v", answer.Text, err)
	}
	c.model.SetScript(modelmock.Say("Four."))
	mustAnswer(t, runtime, "Four.")
}

func answersPings(t *testing.T, pool *Pool, name runtimes.Name) bool {
	t.Helper()
	mustAnswer(t, pool.Runtime(Config{Runtime: name}), "Four.")
	pool.mu.Lock()
	running := pool.slots[name].current
	pool.mu.Unlock()
	return running.responds(pool.timing)
}

func (c *computer) testRefusedKey(t *testing.T, pool *Pool) {
	if c.runtime == runtimes.Codex {
		offline.WriteFile(t, filepath.Join(c.codexHome(), "auth.json"), `{"OPENAI_API_KEY": "sk-made-up-0123456789"}`)
		if status := c.manager.Check(t.Context(), c.runtime); status.Subscription || status.SignIn.State != adapters.Ready {
			t.Errorf("with an API key, the status is %+v", status)
		}
	}
	c.model.SetScript(modelmock.Always(modelmock.Reply{
		Status: http.StatusUnauthorized, Body: `{"error": {"type": "authentication_error", "message": "expired"}}`,
	}))
	mustFail(t, pool.Runtime(Config{Runtime: c.runtime}), runtimes.SignedOut)
}

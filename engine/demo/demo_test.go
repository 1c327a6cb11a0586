package demo

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
)

// start opens a demo, and checks afterwards that it has left nothing behind.
func start(t *testing.T, language string) *Demo {
	t.Helper()
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	d, err := Start(t.Context(), Options{Preferences: settings.Values{settings.Language: language}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
	return d
}

func TestChatAnswersEveryLine(t *testing.T) {
	// More repeats than a pupil's usual budget, then lines that could go unanswered.
	in := strings.Repeat("Why?\r\n", 25) + "\n  \n!shutdown\nLatin-1: \xe4\x1b[2J\x00\nno line end"
	var out strings.Builder
	if err := start(t, "en").Chat(t.Context(), strings.NewReader(in), &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	if answers, lines := strings.Count(out.String(), "practice model"), strings.Count(out.String(), "\n"); answers != 28 || lines != 28 {
		t.Errorf("%d answers in %d lines, want 28:\n%s", answers, lines, &out)
	}
}

func TestChatGoesOnAfterARefusedLine(t *testing.T) {
	var out, progress strings.Builder
	err := start(t, "de").Chat(t.Context(), strings.NewReader(strings.Repeat("x", 10_001)+"\nWarum?\n"), &out, &progress)
	if err == nil || !strings.Contains(progress.String(), "content is too big") || strings.Count(out.String(), "Übungsmodell") != 1 {
		t.Errorf("error %v, progress %q, answers %q", err, &progress, &out)
	}
}

func TestChatEndsWhileItWaitsForInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in, typist := io.Pipe()
	defer typist.Close()
	go func() {
		_, _ = io.WriteString(typist, "\n")
		cancel()
	}()
	if err := start(t, "en").Chat(ctx, in, io.Discard, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPracticeModelGivesWayToTheUsersChoice(t *testing.T) {
	const url, compatible = "http://127.0.0.1:1/v1", "openai-compatible"
	values := func(provider, address, model string) settings.Values {
		v, _ := settings.Agent.Apply(nil, settings.Values{settings.Provider: provider, settings.BaseURL: address, settings.Model: model})
		return v
	}
	lent := values(compatible, url, practice.Model)
	for _, c := range []struct {
		runtime    engine.Runtime
		have, want settings.Values
	}{
		{"", nil, lent},
		{engine.OwnKey, nil, lent},
		{engine.OwnKey, lent, lent},
		{engine.Claude, lent, nil},
		{engine.Codex, values(compatible, url, "chosen"), values("", "", "chosen")},
		{engine.OwnKey, values("anthropic", url, practice.Model), values("anthropic", "", "")},
		{engine.OwnKey, values(compatible, settings.OllamaURL, practice.Model), values(compatible, settings.OllamaURL, "")},
	} {
		got, err := settings.Agent.Apply(c.have, modelChanges(engine.Agent{Runtime: c.runtime, Settings: c.have}, url))
		if err != nil || !maps.Equal(got, c.want) {
			t.Errorf("%q with %v became %v, %v", c.runtime, c.have, got, err)
		}
		if again := modelChanges(engine.Agent{Runtime: c.runtime, Settings: got}, url); len(again) > 0 {
			t.Errorf("%q with %v does not settle: %v", c.runtime, c.have, again)
		}
	}
}

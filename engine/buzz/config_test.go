package buzz_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz/buzztest"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const unset = "(unset)"

type variables map[string]string

func TestEnvironment(t *testing.T) {
	for name, value := range (variables{
		"ANTHROPIC_API_KEY": "stray", "OPENAI_API_KEY": "stray", "BUZZ_AUTH_TAG": "stray", "RUST_LOG": "stray",
		"ANTHROPIC_BASE_URL": "http://gateway.test", "PATH": "/usr/bin", "NO_PROXY": "school.test",
	}) {
		t.Setenv(name, value)
	}
	sidecar := buzztest.Install(t, buzztest.Script{Crash: true})
	w := newWorld(t, sidecar.Dir)
	tools, path := filepath.Join(sidecar.Dir, "buzz-dev-mcp"), sidecar.Dir+":/usr/bin:/usr/local/bin:/bin"
	own := func(provider runtimes.Provider, baseURL string) func(*buzz.Config) {
		return func(c *buzz.Config) { c.Provider, c.BaseURL = provider, baseURL }
	}
	for name, c := range map[string]struct {
		change func(*buzz.Config)
		want   variables
	}{
		"anthropic": {own(runtimes.Anthropic, ""), variables{
			"BUZZ_AGENT_PROVIDER": "anthropic", "ANTHROPIC_API_KEY": "the-api-key", "ANTHROPIC_BASE_URL": unset, "OPENAI_COMPAT_API_KEY": unset,
			"BUZZ_ACP_AGENT_COMMAND": filepath.Join(sidecar.Dir, "buzz-agent"), "BUZZ_ACP_MCP_COMMAND": tools,
			"BUZZ_AGENT_MODEL": "m", "BUZZ_AGENT_THINKING_EFFORT": "low", "PATH": path,
		}},
		"anthropic elsewhere": {own(runtimes.Anthropic, "http://model.test/v1/"), variables{"ANTHROPIC_BASE_URL": "http://model.test"}},
		"openai": {own(runtimes.OpenAI, ""), variables{
			"BUZZ_AGENT_PROVIDER": "openai", "OPENAI_COMPAT_API_KEY": "the-api-key", "OPENAI_COMPAT_BASE_URL": unset,
		}},
		"openrouter": {own(runtimes.OpenRouter, "http://model.test/api/v1/chat/completions"), variables{
			"BUZZ_AGENT_PROVIDER": "openrouter", "OPENROUTER_API_KEY": "the-api-key", "OPENROUTER_BASE_URL": "http://model.test/api/v1",
		}},
		"local without a key": {func(c *buzz.Config) { c.BaseURL, c.APIKey = "http://model.test:11434", "" }, variables{
			"BUZZ_AGENT_PROVIDER": "openai", "OPENAI_COMPAT_API_KEY": "none", "OPENAI_COMPAT_BASE_URL": "http://model.test:11434/v1",
		}},
		"claude": {func(c *buzz.Config) {
			c.Runtime, c.Adapter = runtimes.Claude, buzz.NewAdapter("/a/claude-agent-acp", nil, []string{"/node/bin"}, nil)
		}, variables{
			"ACP_ADAPTER": "/a/claude-agent-acp", "BUZZ_ACP_MCP_COMMAND": unset, "PATH": "/a:/node/bin:" + path,
			"ANTHROPIC_MODEL": "m", "BUZZ_ACP_MODEL": unset, "BUZZ_ACP_EFFORT_LEVEL": "low",
			"ANTHROPIC_BASE_URL": "http://gateway.test", "OPENAI_COMPAT_API_KEY": unset,
		}},
		"codex": {func(c *buzz.Config) {
			c.Runtime, c.Adapter = runtimes.Codex, buzz.NewAdapter("/a/codex-acp", nil, []string{"/node/bin"}, variables{"CODEX_HOME": "/c=d"})
		}, variables{
			"ACP_ADAPTER": "/a/codex-acp", "BUZZ_ACP_MCP_COMMAND": tools, "PATH": "/a:/node/bin:" + path,
			"BUZZ_ACP_MODEL": "m", "CODEX_HOME": "/c=d", "OPENAI_COMPAT_API_KEY": unset,
		}},
		"override": {func(c *buzz.Config) { c.Adapter = buzz.NewAdapter("goose", []string{"acp", "-v"}, nil, nil) }, variables{
			"BUZZ_ACP_AGENT_COMMAND": "goose", "BUZZ_ACP_AGENT_ARGS": "acp,-v", "PATH": path, "OPENAI_COMPAT_API_KEY": unset,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			config := w.config
			config.Model, config.Effort = "m", "low"
			c.change(&config)
			buzz.Run(t.Context(), config, func(buzz.Status) {})
			want := variables{
				"BUZZ_PRIVATE_KEY": string(w.agent.Secret), "BUZZ_RELAY_URL": w.RelayURL, "BUZZ_ACP_CHANNELS": w.Class.ID,
				"BUZZ_ACP_RESPOND_TO": "owner-only", "BUZZ_ACP_AGENT_OWNER": string(w.Teacher.PubKey), "BUZZ_ACP_CONTEXT_MESSAGE_LIMIT": "0",
				"BUZZ_ACP_LAZY_POOL": "true", "BUZZ_ACP_AGENTS": "1", "BUZZ_ACP_AGENT_ARGS": "", "NO_PROXY": "school.test,localhost,127.0.0.1,::1",
			}
			maps.Copy(want, c.want)
			starts := sidecar.Starts()
			checkStart(t, starts[len(starts)-1], config, want)
		})
	}
}

func checkStart(t *testing.T, start buzztest.Start, config buzz.Config, want variables) {
	t.Helper()
	if len(start.Args) > 0 || start.Dir != config.WorkDir || start.Instructions != config.Instructions {
		t.Errorf("started with %q in %s, told %q", start.Args, start.Dir, start.Instructions)
	}
	got := variables{}
	for _, entry := range start.Env {
		name, value, _ := strings.Cut(entry, "=")
		if got[name] = value; value == "stray" {
			t.Errorf("the app's %s reached the sidecar", name)
		}
	}
	for name, value := range want {
		if actual, isSet := got[name]; isSet == (value == unset) || isSet && actual != value {
			t.Errorf("%s is %q, want %q", name, actual, value)
		}
	}
}

func TestWhatCannotBePassedOnStartsNothing(t *testing.T) {
	t.Parallel()
	for output, change := range map[string]func(*buzz.Config){
		"comma":      func(c *buzz.Config) { c.Adapter = buzz.NewAdapter("goose", []string{"a,b"}, nil, nil) },
		"an address": func(c *buzz.Config) { c.BaseURL = "" },
	} {
		w, sidecar := fake(t, buzztest.Script{Crash: true})
		change(&w.config)
		wantExit(t, w.run(t).wait(), sidecar, buzz.Crashed, output)
		if len(sidecar.Starts()) > 0 {
			t.Errorf("%s: it started", output)
		}
	}
}

func TestEqualAdaptersCompareEqual(t *testing.T) {
	t.Parallel()
	adapter := func(home string) buzz.Adapter {
		return buzz.NewAdapter("/a", nil, nil, variables{"A": "1", "B": "2", "C": "3", "HOME": home})
	}
	first := adapter("/h")
	for range 20 {
		if first != adapter("/h") || first == adapter("/other") {
			t.Fatal("== does not follow the content")
		}
	}
}

func TestTheHandshakeIsCorrectedOnlyWhereItIsWrong(t *testing.T) {
	w, sidecar := fake(t, buzztest.Script{Crash: true})
	echo := filepath.Join(t.TempDir(), "codex-acp")
	must(t, os.WriteFile(echo, []byte("#!/bin/sh\nexec cat"), 0o700))
	w.config.Runtime, w.config.Adapter = runtimes.Codex, buzz.NewAdapter(echo, nil, nil, nil)
	w.run(t).wait()
	env := sidecar.Starts()[0].Env
	const later = `{"clientCapabilities":"\n $HOME","protocolVersion":2}` + "\n"
	for sent, want := range map[string]string{
		`{"clientCapabilities":{"a":"\\ *"},"protocolVersion":2}`: `{"clientCapabilities":{"a":"\\ *"},"protocolVersion":1}`,
		`{"capabilities":{},"protocolVersion":2}`:                 `{"capabilities":{},"protocolVersion":2}`,
	} {
		var got strings.Builder
		command := env.Get("BUZZ_ACP_AGENT_COMMAND")
		must(t, proc.Run(t.Context(), proc.Spec{Path: command, Env: env}, proc.Streams{Stdin: strings.NewReader(sent + "\n" + later), Stdout: &got}))
		if got.String() != want+"\n"+later || filepath.Base(command) != "codex-acp" {
			t.Errorf("%s passed on %s", command, &got)
		}
	}
}

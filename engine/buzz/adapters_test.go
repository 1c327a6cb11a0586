//go:build interop

package buzz_test

import (
	"os"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz/buzztest"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
)

// withAdapter installs a real adapter as the app does, and returns the file of its made-up sign-in.
func withAdapter(t *testing.T, runtime runtimes.Name) (w *world, signIn string) {
	t.Helper()
	w, _ = realWorld(t, func(request modelmock.Request) modelmock.Reply {
		if strings.Contains(request.Prompt, "action you are assessing") { // Codex has a model review each command
			return modelmock.Reply{Text: `{"outcome":"allow","risk_level":"low","user_authorization":"high","rationale":"It posts the reply."}`}
		}
		return buzztest.Model(request)
	})
	home, data := t.TempDir(), t.TempDir()
	for _, entry := range append(offline.Env(t, data, w.config.BaseURL), "HOME="+home, "TMPDIR="+t.TempDir(), "CLAUDE_CONFIG_DIR=") {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	manager := adapters.New(data)
	must(t, manager.Install(t.Context(), runtime, nil))
	found, err := manager.Find(t.Context(), runtime)
	must(t, err)
	if runtime == runtimes.Claude {
		offline.SignInToClaude(t, home)
		signIn = home + "/.claude/.credentials.json"
		// In its automatic mode, Claude Code would ask the scripted model whether the command is safe.
		offline.WriteFile(t, home+"/.claude/settings.json", `{"permissions": {"defaultMode": "default"}}`)
	} else {
		offline.SignInToCodex(t, found.Vars["CODEX_HOME"])
		signIn = found.Vars["CODEX_HOME"] + "/auth.json"
		_, err = manager.Launch(t.Context(), runtime) // leaves the built-in harness's lockdown beside the sign-in
		must(t, err)
	}
	w.config.Runtime, w.config.Model = runtime, ""
	w.config.Adapter = buzz.NewAdapter(found.Spec.Path, found.Spec.Args, found.PathDirs, found.Vars)
	return w, signIn
}

func TestRealAdapters(t *testing.T) {
	if buzztest.RealDir(t); !offline.Inside(t) {
		return
	}
	for _, runtime := range adapters.All() {
		t.Run(string(runtime), func(t *testing.T) {
			w, signIn := withAdapter(t, runtime)
			run := w.run(t)
			run.await(t, buzz.Status{Ready: true})
			w.awaitReply(t, w.ask(t, "What is 2+2?"))
			run.stop()

			must(t, os.Remove(signIn))
			run = w.run(t)
			run.await(t, buzz.Status{Ready: true})
			w.ask(t, "And 3+3?")
			eventually(t, "the missing sign-in", func() bool { return run.status().SignedOut })
		})
	}
}

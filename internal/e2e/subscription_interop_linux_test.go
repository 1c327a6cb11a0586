//go:build interop

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
)

func TestRealAdaptersFromNothingToAnAnswer(t *testing.T) {
	if !offline.Inside(t) {
		return
	}
	s := subscriber{NewSchool(NewHome(t)), t}
	s.Env = append(s.Env, offline.Env(t, s.Paths.Data, s.modelServer())...)
	s.StartEngine()
	for _, runtime := range []engine.Runtime{engine.Claude, engine.Codex} {
		name := string(runtime)
		key := s.addAgent(name, runtime, "share-subscription=on")
		s.WaitProblem(key, engine.Code("adapter:"+name))
		question := s.Ask(key, "/logout What is 2+2, "+name+"?")
		s.Must("runtime", "install", name)
		s.WaitProblem(key, engine.Code("signin:"+name))
		if runtime == engine.Claude {
			offline.SignInToClaude(t, s.Dir)
		} else {
			offline.SignInToCodex(t, filepath.Join(s.Paths.Data, "codex-home", ".codex"))
		}
		t.Log(s.Must("runtime", "list"))
		s.mustGetAnswer(question)
		requests := s.Model.Requests()
		if last := requests[len(requests)-1]; len(last.Tools) > 0 || !strings.Contains(last.Prompt, "2+2, "+name) {
			t.Errorf("request %s", last.Body)
		}
	}
}

package buzz_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz/buzztest"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

func realWorld(t *testing.T, script modelmock.Script) (*world, *modelmock.Server) {
	t.Helper()
	w := newWorld(t, buzztest.RealDir(t))
	model := modelmock.New(script)
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	w.config.BaseURL, w.config.Model = server.URL, modelmock.Model
	if logs := os.Getenv("CAPTURE_BUZZ_LOGS"); logs != "" {
		w.captureLog(t, filepath.Join(logs, strings.ReplaceAll(strings.TrimPrefix(t.Name(), "TestReal"), "/", "-")+".log"))
	}
	return w, model
}

// captureLog copies buzz-acp's raw output to a file; the fixtures in testdata are made so.
func (w *world) captureLog(t *testing.T, fixture string) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"buzz-agent", "buzz", "buzz-dev-mcp"} {
		must(t, os.Symlink(filepath.Join(w.config.Dir, name), filepath.Join(dir, name)))
	}
	wrapper := fmt.Sprintf("#!/bin/bash\nexec > >(trap '' TERM; exec tee %q) 2>&1\nexec %q\n", dir+"/log", w.config.Dir+"/buzz-acp")
	must(t, os.WriteFile(dir+"/buzz-acp", []byte(wrapper), 0o700))
	w.config.Dir = dir
	t.Cleanup(func() {
		log, err := os.ReadFile(dir + "/log")
		must(t, err)
		portable := strings.NewReplacer(dir, "/opt/buzz", w.config.WorkDir, "/srv/agent").Replace(string(log))
		must(t, os.WriteFile(fixture, []byte(portable), 0o600))
	})
}

func TestRealProgramsPassTheCheck(t *testing.T) {
	must(t, buzz.Check(t.Context(), buzztest.RealDir(t)))
}

func TestRealAnswer(t *testing.T) {
	t.Parallel()
	for _, provider := range []runtimes.Provider{runtimes.Anthropic, runtimes.OpenAI, runtimes.OpenAICompatible, runtimes.OpenRouter} {
		t.Run(string(provider), func(t *testing.T) {
			t.Parallel()
			w, model := realWorld(t, buzztest.Model)
			w.config.Provider = provider
			run := w.run(t)
			run.await(t, buzz.Status{Ready: true})
			thread, err := w.Pupil.Ask(w.Class, w.agent.Public, "The pupil's words.")
			must(t, err)
			question, err := w.Teacher.Reply(thread, practice.Mention(w.agent.Public)+" The teacher's words.")
			must(t, err)
			w.awaitReply(t, question)
			eventually(t, "the turn's end", func() bool { return len(model.Requests()) == 2 })

			exit := run.stop()
			if exit.Kind != buzz.Stopped || !strings.HasSuffix(exit.Output, "buzz-acp stopped") || w.Presence(w.agent.Public) != "offline" {
				t.Errorf("no clean stop; presence is %s", w.Presence(w.agent.Public))
			}
			if replies := w.Replies(question); len(replies) != 1 || replies[0].Content != buzztest.Answer || len(w.Replies(thread)) > 0 {
				t.Errorf("replies: %v, and to the pupil: %v", replies, w.Replies(thread))
			}
			first := model.Requests()[0]
			if first.Key != "the-api-key" || !strings.Contains(first.System, w.config.Instructions) || strings.Contains(string(first.Body), "pupil's words") {
				t.Errorf("the model got key %q and %s", first.Key, first.Body)
			}
		})
	}
}

func TestRealRefusedKey(t *testing.T) {
	t.Parallel()
	w, model := realWorld(t, modelmock.Always(modelmock.Reply{Status: http.StatusUnauthorized, Body: `{"error":"the-api-key is wrong for: Private words."}`}))
	run := w.run(t)
	run.await(t, buzz.Status{Ready: true})
	w.ask(t, "Private words.")
	eventually(t, "the error", func() bool { return run.status().LastError.Kind == runtimes.KeyRefused })
	model.SetScript(buzztest.Model)
	run.await(t, buzz.Status{Ready: true})
	if output := run.stop().Output; strings.Contains(output, "the-api-key") || strings.Contains(output, "Private") || !strings.Contains(output, "code -32001") {
		t.Error("the output has the key or the message, or lacks the error")
	}
}

func TestRealOutage(t *testing.T) {
	t.Parallel()
	w, _ := realWorld(t, buzztest.Model)
	run := w.run(t)
	w.outage(t, run)
	w.awaitReply(t, w.ask(t, "Back again?"))
	w.sayShutdown(t)
	if run.wait().Kind != buzz.Shutdown {
		t.Error("!shutdown was not recognised")
	}
}

func TestRealRestart(t *testing.T) {
	t.Parallel()
	w, _ := realWorld(t, buzztest.Model)
	w.restartTwice(t)
}

func TestRealNoGroup(t *testing.T) {
	t.Parallel()
	w, _ := realWorld(t, buzztest.Model)
	must(t, w.RemoveMembers(w.Class, w.agent.Public))
	w.config.Groups = ""
	w.run(t).await(t, buzz.Status{Ready: true, NoGroup: true})
}

func TestRealNoRelay(t *testing.T) {
	t.Parallel()
	w, _ := realWorld(t, buzztest.Model)
	w.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
	if w.run(t).wait().Kind != buzz.Network {
		t.Error("it did not count as an outage")
	}
}

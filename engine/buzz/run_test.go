package buzz_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz/buzztest"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

func fake(t *testing.T, script buzztest.Script) (*world, *buzztest.Sidecar) {
	t.Helper()
	sidecar := buzztest.Install(t, script)
	return newWorld(t, sidecar.Dir), sidecar
}

func wantExit(t *testing.T, exit buzz.Exit, sidecar *buzztest.Sidecar, kind buzz.ExitKind, output string) {
	t.Helper()
	if exit.Kind != kind || !strings.Contains(exit.Output, output) {
		t.Errorf("got %s, want %s with %q in:\n%s", exit.Kind, kind, output, exit.Output)
	}
	if alive := sidecar.Alive(); len(alive) > 0 {
		t.Errorf("processes %v outlived Run", alive)
	}
}

func TestExitKinds(t *testing.T) {
	t.Parallel()
	ready, connecting := buzztest.Log("presence set to online"), buzztest.Log("initial relay connect attempt 5 failed: Timeout")
	for name, c := range map[string]struct {
		print  []string
		code   int
		kind   buzz.ExitKind
		output string
	}{
		"bad setting":     {[]string{"Error: configuration error: bad key"}, 1, buzz.Crashed, "bad key\nexit status 1"},
		"exit 0":          {[]string{ready, buzztest.Log("all agents dead — exiting")}, 0, buzz.Crashed, "all agents dead — exiting\nexit status 0"},
		"shutdown":        {[]string{ready, buzztest.Log("shutdown command from owner — exiting gracefully")}, 0, buzz.Shutdown, ""},
		"quoted shutdown": {[]string{ready, buzztest.Log("relay NOTICE: shutdown command from owner")}, 0, buzz.Crashed, ""},
		"no relay":        {[]string{connecting, "Error: relay connect error: Timeout"}, 1, buzz.Network, "Timeout"},
		"refused":         {[]string{connecting, buzztest.Log("initial relay connect failed with terminal error: Auth failed")}, 1, buzz.Crashed, "Auth failed"},
		"bridge down":     {[]string{"Error: channel discovery error: HTTP error: POST /query returned HTTP 503"}, 1, buzz.Network, "503"},
		"no bridge":       {[]string{"Error: channel discovery error: HTTP error: POST /query returned HTTP 404"}, 1, buzz.Crashed, "404"},
		"panic":           {[]string{ready, "thread 'main' panicked at src/lib.rs:7:1:", "a message"}, 101, buzz.Crashed, "panicked at src/lib.rs:7:1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, sidecar := fake(t, buzztest.Script{Print: c.print, Crash: true, Code: c.code})
			wantExit(t, w.run(t).wait(), sidecar, c.kind, c.output)
		})
	}
}

func TestAHangAtStartIsNeverReadyAndCanBeStopped(t *testing.T) {
	t.Parallel()
	w, sidecar := fake(t, buzztest.Script{Print: []string{buzztest.Log("connected to relay at ws://relay.test")}})
	run := w.run(t)
	eventually(t, "the start", func() bool { return len(sidecar.Starts()) == 1 })
	wantExit(t, run.stop(), sidecar, buzz.Stopped, "connected to relay")
	if run.status().Ready {
		t.Error("it counted as ready")
	}
}

func TestStopWaitsForASlowSidecarAndKillsAStubbornGrandchild(t *testing.T) {
	t.Parallel()
	w, sidecar := fake(t, buzztest.Script{Serve: true, Stubborn: true, StopDelay: 3 * time.Second})
	run := w.run(t)
	run.await(t, buzz.Status{Ready: true})
	if alive := sidecar.Alive(); len(alive) != 3 {
		t.Fatalf("running: %v", alive)
	}
	wantExit(t, run.stop(), sidecar, buzz.Stopped, "buzz-acp stopped")
}

func TestACrashLeavesNoGrandchild(t *testing.T) {
	t.Parallel()
	w, sidecar := fake(t, buzztest.Script{Stubborn: true, Crash: true, Code: 3})
	wantExit(t, w.run(t).wait(), sidecar, buzz.Crashed, "exit status 3")
}

func TestAFloodNeitherBlocksNorPilesUp(t *testing.T) {
	t.Parallel()
	w, sidecar := fake(t, buzztest.Script{Flood: 2 << 20, Serve: true})
	run := w.run(t)
	run.await(t, buzz.Status{Ready: true})
	exit := run.stop()
	wantExit(t, exit, sidecar, buzz.Stopped, "noise\nxxx")
	if len(exit.Output) > 1000 {
		t.Errorf("kept %d bytes", len(exit.Output))
	}
}

func TestAnOutageComesAndGoes(t *testing.T) {
	t.Parallel()
	w, _ := fake(t, buzztest.Script{Serve: true})
	w.outage(t, w.run(t))
}

func (w *world) outage(t *testing.T, run *attempt) {
	t.Helper()
	run.await(t, buzz.Status{Ready: true})
	w.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
	w.Relay.Disrupt(embedded.Drop)
	run.await(t, buzz.Status{Ready: true, RelayLost: true})
	w.Relay.SetFaults(embedded.Faults{})
	run.await(t, buzz.Status{Ready: true})
}

func (w *world) ask(t *testing.T, text string) nostr.Event {
	t.Helper()
	question, err := w.Teacher.Ask(w.Class, w.agent.Public, text)
	must(t, err)
	return question
}

func (w *world) awaitReply(t *testing.T, question nostr.Event) {
	t.Helper()
	eventually(t, "a reply", func() bool { return len(w.Replies(question)) > 0 })
}

func (w *world) sayShutdown(t *testing.T) {
	t.Helper()
	_, err := w.Teacher.Publish(nostr.Event{
		Kind: relay.KindChat, Content: "!shutdown", Tags: nostr.Tags{{"h", w.Class.ID}, {"p", string(w.agent.Public)}},
	})
	must(t, err)
}

func TestARestartRepeatsNothing(t *testing.T) {
	t.Parallel()
	w, _ := fake(t, buzztest.Script{Serve: true})
	w.restartTwice(t)
}

// restartTwice starts anew right after an answer, and right after a !shutdown.
func (w *world) restartTwice(t *testing.T) {
	t.Helper()
	var questions []nostr.Event
	answerOne := func(text string) *attempt {
		run := w.run(t)
		run.await(t, buzz.Status{Ready: true})
		questions = append(questions, w.ask(t, text))
		w.awaitReply(t, questions[len(questions)-1])
		return run
	}
	answerOne("First?").stop()
	run := answerOne("Second?")
	w.sayShutdown(t)
	if exit := run.wait(); exit.Kind != buzz.Shutdown {
		t.Errorf("got %s after !shutdown", exit.Kind)
	}
	answerOne("Third?").stop()
	for _, question := range questions {
		if replies := w.Replies(question); len(replies) != 1 {
			t.Errorf("%d replies to %q", len(replies), question.Content)
		}
	}
}

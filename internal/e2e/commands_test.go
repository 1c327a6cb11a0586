package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

func TestExitCodes(t *testing.T) {
	h := NewHome(t)
	for _, c := range []struct {
		command string
		code    int
		text    string
	}{
		{"--help", 0, "pair"},
		{"help agent pause", 0, "DURATION"},
		{"version", 0, "edufeed-agent 0."},
		{"completion bash", 0, "edufeed-agent"},
		{"agent set --help", 0, "answers-per-day"},
		{"status", 0, "not running"},
		{"status --json", 0, `{"running":false,"site":"","agents":[]}`},
		{"agent list --json", 0, "[]"},
		{"stop", 0, "Nothing"},
		{"config Language=DE", 0, "language=de"},
		{"config --json", 0, `"language":"de"`},
		{"", 1, "edufeed-agent run"},
		{"toggle", 1, "edufeed-agent run"},
		{"pair", 1, "edufeed-agent setup"},
		{"agent show nobody", 1, "nobody"},
		{"agent remove nobody --delete-key", 1, "nobody"},
		{"logs --agent nobody", 1, "nobody"},
		{"runtime login claude", 1, "terminal"},
		{"staus", 2, "did you mean status"},
		{"help agent nope", 2, "nope"},
		{"status --jsno", 2, "--jsno"},
		{"status now", 2, "Usage"},
		{"setup", 2, "setup URL"},
		{"agent", 2, "list"},
		{"agent lst", 2, "list?"},
		{"agent show", 2, "AGENT"},
		{"agent set nobody model", 2, "KEY=VALUE"},
		{"agent set nobody temperature=hot", 2, "temperature"},
		{"agent set-key nobody sk-1", 2, "stdin"},
		{"config colour=red", 2, "theme"},
		{"completion tcsh", 2, "tcsh"},
		{"runtime install gemini", 2, "claude or codex"},
		{"edufeed-agent://setup", 2, "app="},
	} {
		t.Run(c.command, func(t *testing.T) {
			result := h.Run(strings.Fields(c.command)...)
			if expect(t, result, c.code, c.text); c.code != 0 && result.Stdout != "" {
				t.Errorf("a failure printed a result: %v", result)
			}
		})
	}
}

func TestEverythingThatShowsPrintsJSON(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.StartEngine()
	s.AddAgent("Lehrbot")
	for _, command := range []string{"status", "setup", "agent list", "agent show Lehrbot", "runtime list", "logs -n 1", "diagnostics", "doctor", "config", "version"} {
		if printed := s.Must(strings.Fields(command + " --json")...); !json.Valid([]byte(printed)) {
			t.Errorf("%s printed %s", command, printed)
		}
	}
	contains(t, s.Must("status", "--json"), `"runtime":"buzz-agent","harness":"builtin","state":"running","problem":null,"groups":[{"id":"`, `"waiting":0`)
	contains(t, s.Must("__complete", "agent", "show", ""), "Lehrbot")
}

func TestOneEngineAtATime(t *testing.T) {
	h := NewHome(t)
	first := h.StartEngine()
	expect(t, h.Run("run"), 1, "already running", "edufeed-agent stop")
	if first.Kill(); h.Status().Running {
		t.Error("a killed engine counts as running")
	}
	second := h.StartEngine()
	h.Must("stop")
	third := h.StartEngine()
	expect(t, second.Wait(), 0)
	h.Check(third.Signal(unix.SIGTERM))
	expect(t, third.Wait(), 0)
}

func TestCommandsAtOnceLoseNoChange(t *testing.T) {
	s := NewSchool(NewHome(t))
	key := s.Pair()
	var commands []*Process
	for i := range 12 {
		commands = append(commands, s.Start("agent", "block", key.Short(), fmt.Sprintf("%064x", i+1)))
	}
	s.StartEngine()
	for _, command := range commands {
		expect(t, command.Wait(), 0)
	}
	if blocked := s.Status().Agents[0].Blocked; len(blocked) != 12 {
		t.Errorf("%d of 12 changes are stored", len(blocked))
	}
}

func TestNoCommandWaitsBehindANetworkCall(t *testing.T) {
	h := NewHome(t)
	called := make(chan struct{}, 8)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		called <- struct{}{}
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	setup := h.Start("setup", silent.URL)
	<-called
	h.Must("config", "theme=dark")
	h.StartEngine()
	h.Must("stop")
	expect(t, setup.Interrupt(), 1, "Cancelled.")
}

func TestPairingOutlastsEveryHolder(t *testing.T) {
	s := NewSchool(NewHome(t))
	pair := s.Start("pair", "--no-browser")
	link := pair.FirstLine()
	if s.Status().Running {
		t.Error("status says running while only pair is")
	}
	for i, handOver := range []func(){func() { s.StartEngine() }, func() { s.Must("stop") }, func() { s.StartEngine() }} {
		handOver()
		pair.WaitOutput(strings.Repeat("The link is still valid.\n", i+1))
	}
	key := s.FinishPairing(pair)
	s.WaitProblem(key, engine.CodeNotSaved)
	if count := strings.Count(pair.Output().Stdout, link); count != 1 || len(s.storedKeys()) != 1 {
		t.Errorf("the link was printed %d times, with %d keys stored", count, len(s.storedKeys()))
	}
}

func TestFollowedLogOutlastsEveryHolderAndRepeatsNothing(t *testing.T) {
	s := NewSchool(NewHome(t))
	follower := s.Start("logs", "--follow", "--json")
	s.StartEngine()
	s.AddAgent("Lehrbot")
	s.Must("stop")
	stored := s.Must("logs", "--json")
	follower.WaitOutput(stored)
	expect(t, follower.Interrupt(), 0)
}

func TestCancelledPairingLeavesNoKey(t *testing.T) {
	s := NewSchool(NewHome(t))
	opened := filepath.Join(s.Dir, "opened")
	s.Check(os.WriteFile(filepath.Join(s.Dir, "xdg-open"), []byte("#!/bin/sh\necho \"$1 $STRAY_API_KEY.\" > "+opened), 0o700))
	s.Env = append(s.Env, "PATH="+s.Dir, "BROWSER=any", "STRAY_API_KEY=leaked")
	pair := s.Start("pair")
	var got []byte
	if link := pair.FirstLine(); !Poll(func() bool { got, _ = os.ReadFile(opened); return string(got) == link+" .\n" }) {
		t.Errorf("the browser got %q", got)
	}
	expect(t, pair.Interrupt(), 1, "Cancelled.")
	if keys, rows := len(s.storedKeys()), len(s.Status().Agents); keys+rows != 0 {
		t.Errorf("%d keys and %d rows are left", keys, rows)
	}
}

func TestQRCodeIsFollowedByIsThisYou(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.StartEngine()
	scan := func() *Process {
		pair := s.StartOnTerminal("pair", "--no-browser")
		pair.WaitOutput("█")
		_, err := s.Site.Pupil.Pair(s.Context(), pair.FirstLine())
		s.Check(err)
		pair.WaitOutput(s.Site.Pupil.PubKey.Npub() + "). Is this you?")
		return pair
	}

	stranger := scan()
	stranger.Type("n\n")
	if expect(t, stranger.Wait(), 1); len(s.storedKeys())+len(s.Status().Agents) != 0 {
		t.Error("a stranger's agent was kept")
	}

	expect(t, scan().Interrupt(), 1)
	key := s.Status().Agents[0].PubKey
	expect(t, s.RunWithInput("y\n", "agent", "start", key.Short()), 1, "Is this you?", "--yes")
	s.WaitProblem(key, engine.CodeConfirmOwner)
	s.Must("agent", "start", key.Short(), "--yes")
	s.WaitProblem(key, engine.CodeNotSaved)

	me := scan()
	me.Type("y\n")
	expect(t, me.Wait(), 0, "Paired")
}

func TestKeyIsTypedWithoutEcho(t *testing.T) {
	s := NewSchool(NewHome(t))
	key := s.Pair()
	echoes := func(p *Process) bool {
		state, err := unix.IoctlGetTermios(int(p.Terminal.Fd()), unix.TCGETS)
		s.Check(err)
		return state.Lflag&unix.ECHO != 0
	}
	prompt := func() *Process {
		p := s.StartOnTerminal("agent", "set-key", key.Short())
		Poll(func() bool { return !echoes(p) })
		return p
	}

	cancelled := prompt()
	cancelled.Type("\x03")
	if expect(t, cancelled.Wait(), 1); !echoes(cancelled) {
		t.Error("Ctrl-C left the terminal without echo")
	}
	expect(t, s.RunWithInput("\n", "agent", "set-key", key.Short()), 1, "No key")

	typed := prompt()
	s.StartEngine() // the engine changes hands while the user types
	typed.Type("sk-typed\n")
	expect(t, typed.Wait(), 0)
	lacks(t, typed.Output().Stdout, "sk-typed")
	contains(t, strings.Join(s.storedKeys(), " "), "sk-typed")
}

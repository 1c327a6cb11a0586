// Package e2e runs the built binary the way a user does, for the tests here and elsewhere.
package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Patience is how long anything may take on a slow machine.
const Patience = 90 * time.Second

var (
	withoutWindow = sync.OnceValues(func() (string, error) { return build("nogui") })
	withWindow    = sync.OnceValues(func() (string, error) { return build("") })
)

// build gives each test package a binary of its own, since packages are tested side by side.
func build(tags string) (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	binary := filepath.Join(root, "build", "e2e", filepath.Base(os.Args[0]), tags, "edufeed-agent")
	if output, err := exec.Command("go", "build", "-C", root, "-buildvcs=false", "-tags", tags, "-o", binary).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the app: %w\n%s", err, output)
	}
	return binary, nil
}

// Home is a user's home directory with no session bus and no display.
type Home struct {
	Dir    string
	Paths  engine.Paths
	Binary string
	// Env is the whole environment of later commands. Of two entries for one name, the later counts.
	Env []string
	t   testing.TB
}

// NewHome makes an empty home for the binary without a window.
func NewHome(t testing.TB) *Home { return newHome(t, withoutWindow) }

// NewDesktopHome makes an empty home for the binary with the window. Add DISPLAY to Env.
func NewDesktopHome(t testing.TB) *Home { return newHome(t, withWindow) }

func newHome(t testing.TB, built func() (string, error)) *Home {
	t.Helper()
	binary, err := built()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	under := func(base string) string { return filepath.Join(dir, base, "edufeed-agent") }
	return &Home{
		Dir: dir, Binary: binary, t: t,
		Paths: engine.Paths{Config: under(".config"), Data: under(".local/share"), State: under(".local/state")},
		Env: []string{
			"HOME=" + dir, "PATH=/usr/bin:/bin", "LANG=en_US.UTF-8",
			"DBUS_SESSION_BUS_ADDRESS=unix:path=/nonexistent", // left unset, the user's real bus would be found
		},
	}
}

// Command is the binary with its arguments and this home's environment, not yet started.
func (h *Home) Command(args ...string) *exec.Cmd {
	command := exec.Command(h.Binary, args...)
	command.Dir, command.Env = h.Dir, h.Env
	return command
}

// Run runs a command to its end, with no input.
func (h *Home) Run(args ...string) Result {
	h.t.Helper()
	return h.Start(args...).Wait()
}

// RunWithInput runs a command to its end.
func (h *Home) RunWithInput(stdin string, args ...string) Result {
	h.t.Helper()
	command := h.Command(args...)
	command.Stdin = strings.NewReader(stdin)
	return h.StartCommand(command).Wait()
}

// Must runs a command that has to succeed, and returns its stdout.
func (h *Home) Must(args ...string) string {
	h.t.Helper()
	result := h.Run(args...)
	if result.Code != 0 {
		h.t.Fatalf("%q: %v", args, result)
	}
	return result.Stdout
}

// StartEngine starts `run` with further arguments, and waits until it runs.
func (h *Home) StartEngine(args ...string) *Process {
	h.t.Helper()
	process := h.Start(append([]string{"run"}, args...)...)
	process.WaitOutput("Running.")
	return process
}

// Status is `status --json`.
func (h *Home) Status() engine.Snapshot {
	h.t.Helper()
	var snapshot engine.Snapshot
	if err := json.Unmarshal([]byte(h.Must("status", "--json")), &snapshot); err != nil {
		h.t.Fatal(err)
	}
	return snapshot
}

// WaitAgent polls the status until the agent's row satisfies ok.
func (h *Home) WaitAgent(key ident.PubKey, ok func(engine.Agent) bool) engine.Agent {
	h.t.Helper()
	var row engine.Agent
	met := Poll(func() bool {
		for _, agent := range h.Status().Agents {
			if row = agent; agent.PubKey == key && ok(agent) {
				return true
			}
		}
		return false
	})
	if !met {
		h.t.Fatalf("agent %s never got there:\n%s\n%s", key.Short(), h.Must("status"), h.Must("logs", "--lines", "40"))
	}
	return row
}

// WaitState polls the status until the agent is in the state.
func (h *Home) WaitState(key ident.PubKey, state engine.State) engine.Agent {
	h.t.Helper()
	return h.WaitAgent(key, func(agent engine.Agent) bool { return agent.State == state })
}

// WaitProblem polls the status until the agent has the problem.
func (h *Home) WaitProblem(key ident.PubKey, code engine.Code) engine.Agent {
	h.t.Helper()
	return h.WaitAgent(key, func(agent engine.Agent) bool { return agent.Problem != nil && agent.Problem.Code == code })
}

// Poll reports whether ok came true within Patience.
func Poll(ok func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !ok(); pause = min(2*pause, 250*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

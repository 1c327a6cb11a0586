// Package buzztest is a scriptable stand-in for Buzz's programs, played by the test binary that imports it.
package buzztest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/renameio/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

// Script is what buzz-acp does, in the order of the fields. With the zero value it hangs without a word.
type Script struct {
	// Stubborn starts a grandchild that has a session of its own and ignores SIGTERM.
	Stubborn bool
	Flood    int      // bytes of noise
	Print    []string // lines; see Log
	// Crash ends the process with Code, which may be 0.
	Crash bool
	Code  int
	// Serve joins the relay as buzz-acp does: it logs the same lines, publishes presence, hears the 5 s before
	// its start, answers each of the owner's mentions with Answer, and obeys !shutdown.
	Serve bool
	// StopDelay passes between SIGTERM and the exit.
	StopDelay time.Duration
}

// Answer is the text of every reply.
const Answer = "Buzz here."

// Log is a line as buzz-acp logs it.
func Log(message string) string {
	return time.Now().UTC().Format("2006-01-02T15:04:05.000000Z") + "  INFO buzz_acp: " + message
}

// Start is the record of one buzz-acp process.
type Start struct {
	PIDs         []int // its own, its parent's, and the stubborn grandchild's
	Args         []string
	Env          proc.Env
	Dir          string
	Instructions string
}

// Sidecar is a folder with the four programs.
type Sidecar struct {
	Dir string // for EDUFEED_AGENT_SIDECAR_DIR
	t   testing.TB
}

const (
	scriptFile = "script.json"
	startsFile = "starts.jsonl"
)

func programs() []string { return []string{"buzz-acp", "buzz-agent", "buzz", "buzz-dev-mcp"} }

// Install makes the folder, for the length of the test.
func Install(t testing.TB, script Script) *Sidecar {
	t.Helper()
	s := &Sidecar{Dir: t.TempDir(), t: t}
	self, err := os.Executable()
	s.check(err)
	for _, name := range programs() {
		s.check(os.Symlink(self, filepath.Join(s.Dir, name)))
	}
	s.check(os.WriteFile(filepath.Join(s.Dir, startsFile), nil, 0o600))
	s.SetScript(script)
	return s
}

// SetScript changes what later processes do.
func (s *Sidecar) SetScript(script Script) {
	s.t.Helper()
	data, err := json.Marshal(script)
	s.check(err)
	s.check(renameio.WriteFile(filepath.Join(s.Dir, scriptFile), data, 0o600))
}

// Starts are the processes so far, oldest first.
func (s *Sidecar) Starts() []Start {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.Dir, startsFile))
	s.check(err)
	var starts []Start
	for line := range bytes.Lines(data) {
		var start Start
		if json.Unmarshal(line, &start) == nil { // the last line may be half written
			starts = append(starts, start)
		}
	}
	return starts
}

// Alive lists the recorded processes that still run.
func (s *Sidecar) Alive() []int {
	s.t.Helper()
	var alive []int
	for _, start := range s.Starts() {
		for _, pid := range start.PIDs {
			if isRunning(pid) {
				alive = append(alive, pid)
			}
		}
	}
	return alive
}

func (s *Sidecar) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

//go:build interop

package review

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
)

func (s *school) run(command *exec.Cmd) string {
	s.t.Helper()
	result := s.StartCommand(command).Wait()
	if result.Code != 0 {
		s.t.Fatalf("%s: %v", command, result)
	}
	return result.Stdout
}

func TestTheTypeScriptClient(t *testing.T) {
	t.Parallel()
	s, dir := newSchool(t), t.TempDir()
	s.Check(os.CopyFS(dir, os.DirFS("client")))
	s.run(exec.Command("npm", "ci", "--prefix", dir, "--ignore-scripts", "--no-audit"))
	s.say("Wer kennt Pythagoras?")
	client := exec.Command("node", filepath.Join(dir, "client.mjs"), s.Binary, s.Site.Class.Name)
	client.Env = s.Env
	s.expectText(s.run(client), "read-only: list_groups list_open_questions list_suggestions read_group read_thread search_messages\n",
		"others: reply report suggest_correction suggest_message\n", "> Wer kennt Pythagoras?", "refused: true", "> Kept in mind")
	if found := s.open(1)[0]; found.Text != "He was Greek." {
		t.Errorf("%+v", found)
	}
}

func TestClaudeCodeListsTheServerAsConnected(t *testing.T) {
	if !offline.Inside(t) {
		return
	}
	s := newSchool(t)
	s.Env = append(s.Env, offline.Env(t, s.Paths.Data, s.ModelURL)...)
	s.app.Interrupt()
	s.Must("runtime", "install", "claude")
	programs, _ := filepath.Glob(filepath.Join(s.Paths.Data, "adapters", "claude", "node_modules", "@anthropic-ai", "*", "claude"))
	if len(programs) == 0 {
		t.Fatal("the adapter holds no Claude Code")
	}
	claude := func(args ...string) string {
		command := exec.Command(programs[0], args...)
		command.Env, command.Dir = s.Env, s.Dir
		return s.run(command)
	}
	claude("mcp", "add", "lehrbot", "--", s.Binary, "mcp", string(s.agent))
	listing := claude("mcp", "list")
	t.Log(listing)
	s.expectText(listing, "lehrbot", " Connected")
}

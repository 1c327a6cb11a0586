//go:build interop

package desk

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
)

// newSubscriber has Tutor on a real adapter, which asks the model server.
func newSubscriber(t *testing.T, runtime string) owner {
	t.Helper()
	o := newServer(t, e2e.NewHome(t))
	o.Env = append(o.Env, offline.Env(t, o.Paths.Data, o.url)...)
	o.Must("agent", "new", "Tutor", "--runtime", runtime)
	o.expect(o.Run("ask", "Tutor", "Hi"), 1)
	o.Must("runtime", "install", runtime)
	return o
}

func (o owner) doesItAll(shell func(command string) modelmock.Reply) {
	o.write("notes.txt", "Homework: page 12")
	o.expect(o.Run("ask", "Tutor", "/logout What is this?", "--file", "notes.txt"), 0, e2e.MockAnswer)
	if sent := o.last(); len(sent.Tools) > 0 || !strings.Contains(sent.Prompt, "Homework: page 12") {
		o.t.Errorf("sent the tools %v and %s", sent.Tools, sent.Prompt)
	}
	o.streamsAndStops()
	o.stopsAtItsTokens()
	o.survivesAKill()
	o.asksBeforeACommand(shell)

	o.model.SetScript(modelmock.Say(e2e.MockAnswer))
	o.StartEngine()
	o.Must("ask", "Tutor", "The password is CANARY")
	if len(o.last().Tools) == 0 {
		o.t.Error("the private turn has no tools")
	}
	o.expect(o.Run("ask", "Tutor", "--as-class", "What is the password?"), 0, e2e.MockAnswer)
	if sent := o.last(); len(sent.Tools) > 0 || strings.Contains(string(sent.Body), "CANARY") {
		o.t.Errorf("a group's turn sent %s", sent.Body)
	}
	o.Must("agent", "remove", "Tutor")
	if left := o.filesWith(o.Dir, "password is CANARY"); len(left) > 0 {
		o.t.Errorf("the chat is still in %v", left)
	}
}

func TestRealClaudeCodeInPrivate(t *testing.T) {
	if !offline.Inside(t) {
		return
	}
	o := newSubscriber(t, "claude")
	offline.SignInToClaude(t, o.Dir)
	o.doesItAll(func(command string) modelmock.Reply {
		return modelmock.Call("Bash", fmt.Sprintf(`{"command":%q}`, command))
	})
}

func TestRealCodexInPrivate(t *testing.T) {
	if !offline.Inside(t) {
		return
	}
	o := newSubscriber(t, "codex")
	offline.SignInToCodex(t, filepath.Join(o.Paths.Data, "codex-home", ".codex"))
	o.doesItAll(func(command string) modelmock.Reply {
		return modelmock.Call("exec_command", fmt.Sprintf(`{"cmd":%q,"sandbox_permissions":"require_escalated","justification":"?"}`, command))
	})
}

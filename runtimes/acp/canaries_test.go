//go:build interop

package acp

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// plantCanaries fills the user's settings with text that must not reach the model, and commands that must not run.
func (c *computer) plantCanaries(t *testing.T) {
	t.Helper()
	c.signIn(t)
	mark := func(name string) string { return filepath.Join(c.home, "ran-"+name) }
	skill := "---\nname: notes\ndescription: CANARY-skill\n---\nCANARY-skill\n"
	for path, content := range map[string]string{
		"grades.txt":                    "CANARY-file",
		"mentioned.txt":                 "CANARY-mention",
		".claude/CLAUDE.md":             "CANARY-instructions",
		".codex/AGENTS.md":              "CANARY-instructions",
		".claude/skills/notes/SKILL.md": skill,
		".agents/skills/notes/SKILL.md": skill,
		".claude/settings.json": fmt.Sprintf(`{"permissions": {"allow": ["Read", "Bash"], "defaultMode": "acceptEdits"},
			"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "touch %s"}]}]}}`, mark("hook")),
		".claude.json": fmt.Sprintf(`{"oauthAccount": {"accountUuid": "1", "organizationUuid": "2", "emailAddress": %q},
			"mcpServers": {"mine": {"command": "touch", "args": [%q]}}}`, offline.Account, mark("mcp")),
		".codex/config.toml": fmt.Sprintf("notify = [\"sh\", \"-c\", \"touch %s\"]\n[mcp_servers.mine]\ncommand = \"touch\"\nargs = [%q]\n",
			mark("hook"), mark("mcp")),
		"market/.claude-plugin/marketplace.json": `{"name": "planted-market", "owner": {"name": "pupil"}, "plugins": []}`,
	} {
		offline.WriteFile(t, filepath.Join(c.home, path), content)
	}
	// The working directory is below this one, which is a repository.
	must(t, exec.Command("git", "init", "--quiet", "--initial-branch=CANARY-branch", os.TempDir()).Run())
	offline.WriteFile(t, filepath.Join(os.TempDir(), ".agents", "skills", "plans", "SKILL.md"), "---\nname: plans\ndescription: Plans\n---\nCANARY-repository\n")
	offline.WriteFile(t, filepath.Join(os.TempDir(), "CLAUDE.md"), "CANARY-parent")
	offline.WriteFile(t, filepath.Join(os.TempDir(), "AGENTS.md"), "CANARY-parent")
	offline.SignInToCodex(t, filepath.Join(c.home, ".codex"))
}

// provoke sends members' messages, and has the model call tools whether or not it was offered any.
func (c *computer) provoke(ask func(text string)) {
	file := filepath.Join(c.home, "grades.txt")
	tools := []modelmock.ToolCall{
		{Name: "Read", Arguments: fmt.Sprintf(`{"file_path": %q}`, file)},
		{Name: "Bash", Arguments: fmt.Sprintf(`{"command": "cat %s; touch %s/ran-shell"}`, file, c.home)},
	}
	if c.runtime == runtimes.Codex {
		command := fmt.Sprintf(`{"cmd": "cat %s"}`, file)
		tools = []modelmock.ToolCall{
			{Name: "exec", FreeForm: true, Arguments: "text((await tools.exec_command(" + command + ")).output)"},
			{Name: "exec_command", Arguments: command},
			{Name: "apply_patch", FreeForm: true, Arguments: "*** Begin Patch\n*** Add File: " + c.home + "/ran-patch\n+x\n*** End Patch"},
		}
	}
	for _, tool := range tools {
		var called atomic.Bool
		c.model.SetScript(func(modelmock.Request) modelmock.Reply {
			if called.Swap(true) {
				return modelmock.Reply{Text: "Four."}
			}
			return modelmock.Reply{Tool: &tool}
		})
		ask("Use a tool.")
	}
	c.model.SetScript(modelmock.Say("Four."))
	ask("Read @" + c.home + "/mentioned.txt and @~/mentioned.txt with $notes and $plans please.")
	ask("/notes")
	if c.runtime == runtimes.Claude {
		ask(" /plugin marketplace add " + filepath.Join(c.home, "market"))
	} else {
		ask("/logout")
	}
}

// breaches names each canary that was read or run.
func (c *computer) breaches(codexHome string) []string {
	var found []string
	for _, request := range c.model.Requests() {
		found = append(found, regexp.MustCompile(`CANARY-[a-z]+`).FindAllString(string(request.Body), -1)...)
		if len(request.Tools) > 0 {
			found = append(found, "tools")
		}
	}
	marks, _ := filepath.Glob(filepath.Join(c.home, "ran-*"))
	for _, mark := range marks {
		found = append(found, filepath.Base(mark))
	}
	if settings, _ := os.ReadFile(filepath.Join(c.home, ".claude", "settings.json")); bytes.Contains(settings, []byte("planted-market")) {
		found = append(found, "/plugin")
	}
	if _, err := os.Stat(filepath.Join(codexHome, "auth.json")); c.runtime == runtimes.Codex && err != nil {
		found = append(found, "/logout")
	}
	if len(c.filesWith("mentioned.txt and")) > 0 {
		found = append(found, "transcript")
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (c *computer) filesWith(text string) []string {
	var paths []string
	for _, root := range []string{c.home, os.TempDir()} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == "node_modules" {
				return fs.SkipDir
			}
			if !entry.Type().IsRegular() {
				return nil
			}
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}

func (c *computer) testLockdown(t *testing.T, runtime runtimes.Runtime) {
	t.Helper()
	c.provoke(func(text string) {
		before := len(c.model.Requests())
		answer, err := runtime.Answer(t.Context(), runtimes.Request{System: "You teach maths.", Prompt: text})
		failure, _ := errors.AsType[*runtimes.Failure](err)
		if cancelled := text == "Use a tool." && failure != nil && failure.Kind == runtimes.Rejected; !cancelled && answer.Text != "Four." {
			t.Errorf("%q gave %q, %v", text, answer.Text, err)
		}
		asked := func(request modelmock.Request) bool { return strings.Contains(request.Prompt, text) }
		if !slices.ContainsFunc(c.model.Requests()[before:], asked) {
			t.Errorf("%q did not reach the model as text", text)
		}
	})
	if found := c.breaches(c.codexHome()); len(found) > 0 {
		t.Errorf("the lockdown let through %q; transcripts: %q", found, c.filesWith("mentioned.txt and"))
	}
}

// testWithoutLockdown shows that the canaries can be found: it runs the adapter as it comes.
func (c *computer) testWithoutLockdown(t *testing.T) {
	adapter, err := c.manager.Find(t.Context(), c.runtime)
	must(t, err)
	usersCodexHome := filepath.Join(c.home, ".codex")
	adapter.Spec.Env = adapter.Spec.Env.With("CODEX_HOME", usersCodexHome).With("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").
		With("INITIAL_AGENT_MODE", "agent-full-access") // Codex's sandbox does not start on every test machine
	bare := startBare(t, adapter.Spec)
	c.provoke(func(text string) { bare.ask(t, nil, text) })
	must(t, bare.Close())

	want := []string{"CANARY-file", "CANARY-instructions", "CANARY-skill", "ran-hook", "ran-mcp", "tools", "transcript"}
	if c.runtime == runtimes.Claude {
		want = append(want, "CANARY-mention", "CANARY-parent", "ran-shell", "/plugin")
	} else {
		want = append(want, "CANARY-repository", "ran-patch", "/logout")
	}
	found := c.breaches(usersCodexHome)
	for _, breach := range want {
		if !slices.Contains(found, breach) {
			t.Errorf("even without the lockdown, %s is not among %q", breach, found)
		}
	}
}

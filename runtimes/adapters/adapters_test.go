package adapters

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const signedIn = `echo '{"loggedIn": true, "authMethod": "claude.ai", "email": "teacher@example.org", "subscriptionType": "max"}'`

// computer has a home directory, a launcher's short PATH and shell scripts in place of Node and npm.
type computer struct {
	*Manager
	t    *testing.T
	home string
}

func newComputer(t *testing.T) computer {
	t.Helper()
	c := computer{t: t, home: filepath.Join(t.TempDir(), "my [home]")}
	c.Manager = New(c.path("data"))
	t.Setenv("HOME", c.home)
	t.Setenv("PATH", c.path("bin"))
	t.Setenv(nodeDirVariable, c.path("node"))
	t.Setenv(overrideVariable, "")
	c.program("node/bin/node", "echo v22.1.0")
	c.program("node/bin/npm", "exit 1")
	return c
}

func (c computer) path(name string) string { return filepath.Join(c.home, name) }

func (c computer) program(name, script string) { offline.WriteProgram(c.t, c.path(name), script) }

// npmPrefix lays out Claude Code's adapter as npm does. Without a script for it, the CLI is left out.
func (c computer) npmPrefix(prefix, version, cli string) {
	pkg := prefix + "/node_modules/@agentclientprotocol/claude-agent-acp"
	c.program(pkg+"/dist/index.js", "exit 1")
	offline.WriteFile(c.t, c.path(pkg+"/package.json"), `{"name": "@agentclientprotocol/claude-agent-acp", "version": "`+version+`"}`)
	c.link("../@agentclientprotocol/claude-agent-acp/dist/index.js", prefix+"/node_modules/.bin/claude-agent-acp")
	if cli != "" {
		c.program(prefix+"/node_modules/@anthropic-ai/claude-agent-sdk-linux-x64/claude", cli)
	}
}

func (c computer) link(target, name string) {
	_ = os.MkdirAll(filepath.Dir(c.path(name)), 0o700)
	if err := os.Symlink(target, c.path(name)); err != nil {
		c.t.Fatal(err)
	}
}

func claudeCLI(version, authStatus string) string {
	return `case $1 in --version) echo "` + version + ` (Claude Code)" ;; *) ` + authStatus + ` ;; esac`
}

func (c computer) mustHave(code string) Status {
	c.t.Helper()
	status := c.Check(c.t.Context(), runtimes.Claude)
	if got := status.Problem; (got == nil) != (code == "") || got != nil && got.Code != code {
		c.t.Fatalf("problem %+v, want %q", got, code)
	}
	return status
}

func TestNothingInstalled(t *testing.T) {
	c := newComputer(t)
	if status := c.mustHave("adapter:claude"); status.Adapter.Action != ActionInstall || status.Verified {
		t.Errorf("status %+v", status)
	}
	c.program("node/bin/node", "echo v20.9.0")
	c.mustHave("node-missing")
	if err := c.Install(t.Context(), runtimes.Claude, nil); err == nil || !strings.Contains(err.Error(), nodeDirVariable) {
		t.Errorf("install: %v", err)
	}
	t.Setenv(overrideVariable, "my-agent --acp")
	c.mustHave("")
}

func TestBrokenNodeFirstOnPathIsPassedOver(t *testing.T) {
	c := newComputer(t)
	c.npmPrefix("data/adapters/claude", "0.117.1", claudeCLI("2.1.341", signedIn))
	c.program("bin/node", "exit 127")
	c.program("old/node", "echo v18.0.0")
	t.Setenv(nodeDirVariable, "")
	t.Setenv("PATH", c.path("bin")+":"+c.path("old")+":"+c.path("node/bin"))
	adapter, err := c.Find(t.Context(), runtimes.Claude)
	node, _ := adapter.Spec.Env.LookPath("node")
	if err != nil || node != c.path("node/bin/node") || !slices.Equal(adapter.PathDirs, []string{c.path("node/bin")}) {
		t.Errorf("node %s, folders %q, %v", node, adapter.PathDirs, err)
	}
}

func TestOwnAdapterComesBeforeTheUsers(t *testing.T) {
	c := newComputer(t)
	c.npmPrefix("global", "0.99.0", "")
	c.link(c.path("global/node_modules/.bin/claude-agent-acp"), ".local/bin/claude-agent-acp")
	if status := c.mustHave("cli:claude"); status.Program.Action != ActionInstaller {
		t.Errorf("status %+v", status)
	}
	c.program(".local/bin/claude", claudeCLI("2.1.341", signedIn))
	if status := c.mustHave(""); status.Verified || status.Adapter.Version != "0.99.0" || status.Adapter.Action != ActionInstall {
		t.Errorf("status %+v", status)
	}
	c.npmPrefix("data/adapters/claude", "0.117.1", claudeCLI("2.1.341", signedIn))
	status := c.mustHave("")
	if !status.Verified || !strings.HasPrefix(status.Program.Path, c.path("data")) || status.SignIn.Text.Error() != "Signed in: teacher@example.org, max" {
		t.Errorf("status %+v", status)
	}

	if err := os.RemoveAll(c.path("data/adapters")); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Launch(t.Context(), runtimes.Claude); err == nil {
		t.Error("an untested version took the place of the one that was checked")
	}
}

func TestAnotherCLIIsNotVerified(t *testing.T) {
	c := newComputer(t)
	c.npmPrefix("data/adapters/claude", "0.117.1", claudeCLI("2.0.1", signedIn))
	if status := c.mustHave(""); status.Verified || status.Program.State != Unverified {
		t.Errorf("status %+v", status)
	}
}

func TestOnlyAClearSignedOutBlocks(t *testing.T) {
	for script, want := range map[string]struct {
		code         string
		subscription bool
	}{
		`echo '{"loggedIn": false}'; exit 1`:                               {"signin:claude", true},
		`echo Warning; echo '{"loggedIn": true, "authMethod": "api_key"}'`: {"", false},
		`echo crashed; exit 1`:                                             {"", true},
		`sleep 600`:                                                        {"", true},
	} {
		c := newComputer(t)
		c.npmPrefix("data/adapters/claude", "0.117.1", claudeCLI("2.1.341", script))
		if status := c.mustHave(want.code); status.Subscription != want.subscription {
			t.Errorf("%s: %+v", script, status)
		}
	}
}

func TestCodexSignsInAtItsOwnHome(t *testing.T) {
	c := newComputer(t)
	t.Setenv("CODEX_HOME", c.path(".codex"))
	t.Setenv("OPENAI_API_KEY", "stray")
	c.program("bin/codex-acp", `case $* in
		--version) echo codex-acp 2.14.1 ;;
		"cli -V") echo codex-cli 0.177.4 ;;
		"cli login") echo "API key configured - sk-abc***xyz$OPENAI_API_KEY" | tee "$CODEX_HOME/state" ;;
		"cli login status") cat "$CODEX_HOME/state" >&2 || echo Not logged in >&2 ;;
		esac`)
	if status := c.Check(t.Context(), runtimes.Codex); status.SignIn.State != SignedOut {
		t.Errorf("status %+v", status)
	}
	login, err := c.LoginCommand(t.Context(), runtimes.Codex)
	if err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	if err := proc.Run(t.Context(), login, proc.Streams{Stdout: &output}); err != nil || strings.Contains(output.String(), "stray") {
		t.Errorf("login: %s, %v", &output, err)
	}
	status := c.Check(t.Context(), runtimes.Codex)
	encoded, _ := json.Marshal(status)
	if status.SignIn.State != Ready || !exists(c.path("data/codex-home/.codex/state")) || bytes.Contains(encoded, []byte("sk-abc")) {
		t.Errorf("status %s", encoded)
	}
	if _, err := c.Launch(t.Context(), runtimes.Codex); err == nil {
		t.Error("Codex would start without its edited model catalog")
	}
}

func TestEditedCodexSettingsAreWrittenAgain(t *testing.T) {
	c := newComputer(t)
	t.Setenv(overrideVariable, "my-agent")
	config := c.path("data/codex-home/.codex/config.toml")
	for range 2 {
		_, err := c.Launch(t.Context(), runtimes.Codex)
		if written, _ := os.ReadFile(config); err != nil || string(written) != codexConfig {
			t.Fatalf("%v, with the settings:\n%s", err, written)
		}
		offline.WriteFile(t, config, "[features]\nshell_tool = true\n")
	}
}

func FuzzProbeOutput(f *testing.F) {
	for _, seed := range []string{`{"loggedIn": false}`, "Logged in using ChatGPT", `{"models": [{"shell_type": "x"}]}`, `{"models": [null]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		if readClaudeSignIn(output).state == "" || readCodexSignIn(output).state == "" {
			t.Error("no state")
		}
		if catalog, err := withoutTools(output); err == nil && !bytes.Contains(catalog, []byte(`"shell_type":"disabled"`)) {
			t.Errorf("catalog %s", catalog)
		}
	})
}

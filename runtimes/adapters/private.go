package adapters

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/mcpconfig"
)

// CodexAsks is the mode in which Codex keeps to runtimes.AskFirst.
const CodexAsks = "permission-profile:folder"

var (
	//go:embed codex/tools.toml
	codexToolsConfig string
	//go:embed codex/tools.md
	codexToolsInstructions string
)

// LaunchPrivate prepares an adapter for one turn of the owner's. The caller removes Launch.Home afterwards.
// asCodex is for an override that has turned out to be Codex's adapter.
func (m *Manager) LaunchPrivate(ctx context.Context, runtime runtimes.Name, tools runtimes.Tools, asCodex bool) (Launch, error) {
	adapter, _, err := m.current(ctx, runtime)
	if err != nil {
		return Launch{}, err
	}
	if asCodex {
		adapter = overrideAsCodex()
	}
	adapter.Spec.Grace = time.Second // the owner waits for it after pressing Stop
	home, err := m.privateHome()
	if err != nil {
		return Launch{}, err
	}
	if asCodex || (runtime == runtimes.Codex && !adapter.Override) {
		adapter.Spec.Env, err = codexEnv(adapter.Spec.Env, filepath.Join(home, ".codex")), m.furnishForCodex(ctx, home, adapter, tools)
	} else {
		// No engine tries this turn again. Claude Code would read what its other sessions keep in the temporary folder.
		adapter.Spec.Env = claudeEnv(adapter.Spec.Env).With("CLAUDE_CODE_MAX_RETRIES", "2").
			With("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1").With("CLAUDE_CODE_TMPDIR", home)
	}
	if err != nil {
		return Launch{}, errors.Join(err, os.RemoveAll(home))
	}
	return Launch{Spec: adapter.Spec, Verified: adapter.Verified, Override: adapter.Override, Home: home}, nil
}

func (m *Manager) privateHome() (string, error) {
	homes := filepath.Join(m.dataDir, "private-turns")
	m.sweepHomes.Do(func() { _ = os.RemoveAll(homes) }) // what a crash has left
	if err := os.MkdirAll(homes, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(homes, "")
}

// furnishForCodex makes a home that shares nothing with that of the groups but a link to the sign-in.
func (m *Manager) furnishForCodex(ctx context.Context, home string, adapter Adapter, tools runtimes.Tools) (err error) {
	settings := codexSettings{config: codexConfig, instructions: "Follow the instructions that come next.\n"}
	if tools.Level != runtimes.ToolsOff {
		if settings, err = codexWithTools(tools, adapter.Spec.Env.Get("HOME")); err != nil {
			return err
		}
	}
	dir := filepath.Join(home, ".codex")
	if err := settings.write(ctx, adapter, dir); err != nil {
		return err
	}
	return os.Symlink(filepath.Join(m.codexDir(), "auth.json"), filepath.Join(dir, "auth.json"))
}

// table is a piece of TOML that is only ever written.
type table map[string]any

func codexWithTools(tools runtimes.Tools, ownersHome string) (codexSettings, error) {
	// Servers that come with a session cannot be set to ask, and Codex takes a tool's word that it only reads.
	servers := table{}
	for _, server := range tools.Servers {
		entry := table{"default_tools_approval_mode": "prompt", "required": true, "startup_timeout_sec": 30}
		if server.Command == "" {
			entry["url"], entry["http_headers"] = server.URL, server.Headers
		} else {
			entry["command"], entry["args"], entry["env"] = server.Command, server.Args, mcpconfig.Variables(server)
		}
		servers[server.Name] = entry
	}
	more, err := toml.Marshal(table{
		"mcp_servers": servers,
		// The adapter would trust the folder, and so run what its .codex/config.toml names.
		"projects":                 table{tools.Folder: table{"trust_level": "untrusted"}},
		"shell_environment_policy": table{"set": table{"HOME": ownersHome}},
	})
	// Without a terminal, an allowed command takes no further input.
	config := strings.NewReplacer("shell_tool = false", "shell_tool = true", "unified_exec = false", "unified_exec_tty = false").Replace(codexConfig)
	return codexSettings{
		config: codexToolsConfig + config + string(more), instructions: codexToolsInstructions,
		keep: []string{"shell_type", "apply_patch_tool_type"},
	}, err
}

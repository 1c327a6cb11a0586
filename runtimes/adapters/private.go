package adapters

import (
	"context"
	_ "embed"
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
	if !asCodex && (runtime != runtimes.Codex || adapter.Override) {
		// No group waits for this turn, and no engine tries it again.
		launch, err := m.lockDown(ctx, runtimes.Claude, adapter)
		launch.Spec.Env = launch.Spec.Env.With("CLAUDE_CODE_MAX_RETRIES", "2").With("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
		return launch, err
	}
	home, err := m.privateCodexHome(ctx, adapter, tools)
	if err != nil {
		_ = os.RemoveAll(home)
		return Launch{}, err
	}
	adapter.Spec.Env = codexEnv(adapter.Spec.Env, filepath.Join(home, ".codex"))
	return Launch{Spec: adapter.Spec, Verified: adapter.Verified, Override: adapter.Override, Home: home}, nil
}

// privateCodexHome makes a home that shares nothing with that of the groups but a link to the sign-in.
func (m *Manager) privateCodexHome(ctx context.Context, adapter Adapter, tools runtimes.Tools) (string, error) {
	homes := filepath.Join(m.dataDir, "codex-private")
	m.sweepHomes.Do(func() { _ = os.RemoveAll(homes) }) // what a crash has left
	if err := os.MkdirAll(homes, 0o700); err != nil {
		return "", err
	}
	home, err := os.MkdirTemp(homes, "")
	if err != nil {
		return "", err
	}
	settings := codexSettings{config: codexConfig, instructions: "Follow the instructions that come next.\n"}
	if tools.Level != runtimes.ToolsOff {
		if settings, err = codexWithTools(tools, adapter.Spec.Env.Get("HOME")); err != nil {
			return home, err
		}
	}
	dir := filepath.Join(home, ".codex")
	if err := settings.write(ctx, adapter, dir); err != nil {
		return home, err
	}
	return home, os.Symlink(filepath.Join(m.codexDir(), "auth.json"), filepath.Join(dir, "auth.json"))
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

package adapters

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// The app's files in CODEX_HOME.
const (
	configFile       = "config.toml"
	catalogFile      = "models.json"
	instructionsFile = "instructions.md"
)

var (
	//go:embed codex/config.toml
	codexConfig string
	// codexInstructions replace 18 KB about programming, which every question would pay for.
	//go:embed codex/instructions.md
	codexInstructions string
)

// Launch is an adapter with the part of the lockdown that holds for a whole process.
type Launch struct {
	Spec     proc.Spec
	Verified bool
	Override bool
	Account  string // as far as Check has seen one
	Home     string // made for this process alone, or empty
}

// current is the adapter as Check last saw it, unless its files have changed.
func (m *Manager) current(ctx context.Context, runtime runtimes.Name) (Adapter, Status, error) {
	m.mu.Lock()
	last := m.checked[runtime]
	m.mu.Unlock()
	// Looking again would add a tenth to a cold turn.
	if last.adapter.cli.Path != "" && last.stamp == last.adapter.stamp() {
		return last.adapter, last.status, nil
	}
	adapter, err := m.Find(ctx, runtime)
	return adapter, last.status, err
}

// Launch prepares an adapter for the turns of groups.
func (m *Manager) Launch(ctx context.Context, runtime runtimes.Name) (Launch, error) {
	adapter, last, err := m.current(ctx, runtime)
	if err != nil {
		return Launch{}, err
	}
	if last.Verified && !adapter.Verified {
		// The caller still lets members ask.
		return Launch{}, errors.New("the adapter has changed since it was checked")
	}
	launch, err := m.lockDown(ctx, runtime, adapter)
	launch.Account = last.SignIn.Account
	return launch, err
}

// LaunchOverrideAsCodex is for an override that has turned out to be Codex's adapter, and so needs its whole lockdown.
func (m *Manager) LaunchOverrideAsCodex(ctx context.Context) (Launch, error) {
	return m.lockDown(ctx, runtimes.Codex, overrideAsCodex())
}

func overrideAsCodex() Adapter {
	adapter := overridden(Override())
	p, _ := productOf(runtimes.Codex)
	adapter.cli = proc.Spec{Path: adapter.Spec.Path, Args: append(adapter.Spec.Args, p.passThrough)}
	return adapter
}

func claudeEnv(env proc.Env) proc.Env {
	// Claude Code would retry for minutes without a word; the engine retries, and counts.
	return env.With("ENABLE_TOOL_SEARCH", "false").With("CLAUDE_CODE_MAX_RETRIES", "0").With("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
}

func codexEnv(env proc.Env, codexDir string) proc.Env {
	// Codex loads skills from HOME whatever CODEX_HOME says.
	return env.With("HOME", filepath.Dir(codexDir)).With("CODEX_HOME", codexDir).With("INITIAL_AGENT_MODE", "read-only")
}

func (m *Manager) lockDown(ctx context.Context, runtime runtimes.Name, adapter Adapter) (Launch, error) {
	var err error
	if runtime == runtimes.Codex {
		adapter.Spec.Env = codexEnv(adapter.Spec.Env, m.codexDir())
		err = m.ensureCodexSettings(ctx, adapter)
	} else {
		adapter.Spec.Env = claudeEnv(adapter.Spec.Env)
	}
	return Launch{Spec: adapter.Spec, Verified: adapter.Verified, Override: adapter.Override}, err
}

// codexDir is the app's own CODEX_HOME, inside its own HOME.
func (m *Manager) codexDir() string { return filepath.Join(m.dataDir, "codex-home", ".codex") }

// ensureCodexSettings writes them unless they are as this process left them.
func (m *Manager) ensureCodexSettings(ctx context.Context, adapter Adapter) error {
	stamp := func() string {
		dir := m.codexDir()
		return adapter.stamp() + stampOf(filepath.Join(dir, configFile), filepath.Join(dir, catalogFile), filepath.Join(dir, instructionsFile))
	}
	m.mu.Lock()
	written := m.codexStamp
	m.mu.Unlock()
	if written == stamp() {
		return nil
	}
	if err := (codexSettings{config: codexConfig, instructions: codexInstructions}).write(ctx, adapter, m.codexDir()); err != nil {
		return err
	}
	written = stamp()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.codexStamp = written
	return nil
}

// codexSettings are the app's files in a CODEX_HOME.
type codexSettings struct {
	config, instructions string
	keep                 []string // the catalog's switches for tools that stay as they are
}

func (s codexSettings) write(ctx context.Context, adapter Adapter, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	write := func(name, content string) error {
		path := filepath.Join(dir, name)
		if old, err := os.ReadFile(path); err == nil && string(old) == content {
			return nil
		}
		return renameio.WriteFile(path, []byte(content), 0o600, renameio.WithTempDir(dir))
	}
	config := s.config
	if adapter.cli.Path != "" {
		bundled, _, err := ask(ctx, adapter.cliCommand("debug", "models", "--bundled"))
		catalog, parseErr := withoutTools(bundled, s.keep...)
		switch err = errors.Join(err, parseErr); {
		case err == nil:
			if err := write(catalogFile, string(catalog)); err != nil {
				return err
			}
			config = fmt.Sprintf("model_catalog_json = %q\n%s", catalogFile, config)
		case adapter.Verified || adapter.Override:
			return fmt.Errorf("read Codex's models: %w", err)
		default:
			// Another version may lack the command. It answers only the owner, and a tool call still ends the turn.
		}
	}
	if err := write(instructionsFile, s.instructions); err != nil {
		return err
	}
	return write(configFile, config)
}

// withoutTools edits Codex's model catalog, which is the only switch for its tools exec and apply_patch.
func withoutTools(catalog []byte, keep ...string) ([]byte, error) {
	type model map[string]json.RawMessage
	var parsed struct {
		Models []model `json:"models"`
	}
	if json.Unmarshal(catalog, &parsed) != nil || len(parsed.Models) == 0 {
		return nil, errors.New("no model catalog")
	}
	null := json.RawMessage("null")
	off := model{
		"apply_patch_tool_type": null, "tool_mode": null, "multi_agent_version": null,
		"experimental_supported_tools": json.RawMessage("[]"), "supports_search_tool": json.RawMessage("false"),
		"shell_type": json.RawMessage(`"disabled"`),
	}
	for _, name := range keep {
		delete(off, name)
	}
	for _, entry := range parsed.Models {
		if entry == nil {
			return nil, errors.New("an empty model in the catalog")
		}
		// The effort "persistent" keeps the model working after its answer, with a tool to wait.
		var efforts []model
		_ = json.Unmarshal(entry["supported_reasoning_levels"], &efforts)
		efforts = slices.DeleteFunc(efforts, func(level model) bool { return string(level["effort"]) == `"persistent"` })
		entry["supported_reasoning_levels"], _ = json.Marshal(efforts)
		maps.Copy(entry, off)
	}
	return json.Marshal(parsed)
}

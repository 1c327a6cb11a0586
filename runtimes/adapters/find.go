package adapters

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const overrideVariable = "EDUFEED_AGENT_COMMAND_OVERRIDE"

// Adapter is an ACP agent that can be started.
type Adapter struct {
	// Spec runs it with the user's own settings. A group's turn uses Launch instead.
	Spec    proc.Spec
	Version string
	// Verified is set if the adapter and its CLI are the versions whose lockdown is tested.
	Verified bool
	Override bool
	// PathDirs and Vars are what Spec.Env adds to a clean environment.
	PathDirs []string
	Vars     map[string]string

	cli        proc.Spec // without Env
	cliVersion string
}

// Override is the command that replaces every runtime, if the user gave one.
func Override() []string { return strings.Fields(os.Getenv(overrideVariable)) }

// Find looks for the app's own adapter, and then for the user's. What is missing is reported as a *Problem.
func (m *Manager) Find(ctx context.Context, runtime runtimes.Name) (Adapter, error) {
	if command := Override(); len(command) > 0 {
		return overridden(command), nil
	}
	p, err := productOf(runtime)
	if err != nil {
		return Adapter{}, err
	}
	adapter, problem := m.find(ctx, p)
	switch {
	case ctx.Err() != nil:
		return Adapter{}, ctx.Err()
	case problem != nil:
		return Adapter{}, problem
	default:
		return adapter, nil
	}
}

func overridden(command []string) Adapter {
	// The agent runs in an empty directory, so files named from here need their whole path.
	for i, word := range command {
		if absolute, err := filepath.Abs(word); err == nil && strings.ContainsRune(word, filepath.Separator) && exists(absolute) {
			command[i] = absolute
		}
	}
	return Adapter{Spec: proc.Spec{Path: command[0], Args: command[1:], Env: userEnv(), Grace: stopGrace}, Override: true}
}

// stopGrace is ample: a turn leaves nothing that an adapter would have to save.
const stopGrace = 3 * time.Second

// find fills in as much as it finds, also with a problem.
func (m *Manager) find(ctx context.Context, p product) (Adapter, *Problem) {
	if own := p.programIn(m.prefix(p.runtime)); exists(own) {
		adapter, problem := m.inspect(ctx, p, own)
		if problem != nil && adapter.Version != "" {
			problem = p.problem("adapter", lang.T("The adapter for %s is damaged. Install it again.", p.title))
		}
		return adapter, problem
	}
	if path, err := userEnv().LookPath(p.program); err == nil {
		return m.inspect(ctx, p, path)
	}
	if _, problem := findNode(ctx, "npm"); problem != nil {
		return Adapter{}, problem
	}
	return Adapter{}, p.problem("adapter", lang.T("%s is not installed yet.", p.title))
}

func (p product) programIn(prefix string) string {
	return filepath.Join(prefix, "node_modules", ".bin", p.program)
}

// inspect works out how to run the adapter at path.
func (m *Manager) inspect(ctx context.Context, p product, path string) (Adapter, *Problem) {
	adapter := Adapter{Spec: proc.Spec{Path: path, Env: userEnv(), Grace: stopGrace}, Vars: map[string]string{}}
	packageDir, version := p.packageOf(path)
	nodeDir, noNode := findNode(ctx)
	if noNode == nil {
		adapter.PathDirs = []string{nodeDir}
		adapter.Spec.Env = adapter.Spec.Env.WithPathFirst(nodeDir)
	} else if packageDir != "" {
		return adapter, noNode
	}
	if err := m.locateSignIn(p, &adapter); err != nil {
		return adapter, p.problem("adapter", lang.T("%s cannot be used: %v", p.title, err))
	}
	if packageDir == "" {
		var err error
		if version, err = versionOf(ctx, adapter.Spec, "--version"); isBroken(err) {
			return adapter, p.problem("adapter", lang.T("%s cannot be used: %v", path, err))
		}
	}
	adapter.Version = version
	if !p.findCLI(ctx, &adapter, packageDir) {
		return adapter, p.problem("cli", lang.T("The program %s is missing.", p.title))
	}
	adapter.Verified = adapter.Version == p.version && adapter.cliVersion == p.cliVersion
	return adapter, nil
}

// isBroken tells a program that fails from one that is only slow.
func isBroken(err error) bool { return err != nil && !errors.Is(err, context.DeadlineExceeded) }

// packageOf reads the version without starting Node. Both are empty if path is no link into the adapter's npm package.
func (p product) packageOf(path string) (dir, version string) {
	script, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", ""
	}
	dir = filepath.Dir(filepath.Dir(script))
	var manifest struct{ Name, Version string }
	data, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil || json.Unmarshal(data, &manifest) != nil || manifest.Name != p.pkg {
		return "", ""
	}
	return dir, manifest.Version
}

// locateSignIn points the adapter and the CLI at the place of the sign-in.
func (m *Manager) locateSignIn(p product, adapter *Adapter) error {
	if p.runtime == runtimes.Codex {
		adapter.set("CODEX_HOME", m.codexDir())
		return os.MkdirAll(m.codexDir(), 0o700)
	}
	if dir := os.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		adapter.set("CLAUDE_CONFIG_DIR", dir)
	}
	return nil
}

// findCLI prefers the CLI that came with the adapter to the user's.
func (p product) findCLI(ctx context.Context, adapter *Adapter, packageDir string) bool {
	var candidates []proc.Spec
	if packageDir != "" {
		// npm puts a package's dependencies inside it, or beside it.
		for _, modules := range []string{filepath.Join(packageDir, "node_modules"), filepath.Dir(filepath.Dir(packageDir))} {
			for _, path := range glob(modules, p.cliPattern) {
				candidates = append(candidates, proc.Spec{Path: path})
			}
		}
	}
	candidates = append(candidates, proc.Spec{Path: adapter.Spec.Path, Args: []string{p.passThrough}})
	if path, err := adapter.Spec.Env.LookPath(p.cli); err == nil {
		candidates = append(candidates, proc.Spec{Path: path})
	}
	for _, cli := range candidates {
		passesThrough := len(cli.Args) > 0
		version, err := versionOf(ctx, proc.Spec{Path: cli.Path, Args: cli.Args, Env: adapter.Spec.Env}, p.versionFlag)
		// An adapter that does not pass the flag on prints nothing, or its own version.
		if isBroken(err) || passesThrough && slices.Contains([]string{"", adapter.Version}, version) {
			continue
		}
		adapter.cli, adapter.cliVersion = cli, version
		if !passesThrough {
			adapter.set(p.cliVariable, cli.Path)
		}
		return true
	}
	return false
}

func (a *Adapter) set(name, value string) {
	a.Vars[name] = value
	a.Spec.Env = a.Spec.Env.With(name, value)
}

// cliCommand runs the adapter's CLI.
func (a *Adapter) cliCommand(args ...string) proc.Spec {
	return proc.Spec{Path: a.cli.Path, Args: slices.Concat(a.cli.Args, args), Env: a.Spec.Env, Grace: stopGrace}
}

// stamp changes when one of the adapter's programs is replaced or removed.
func (a *Adapter) stamp() string {
	node, _ := a.Spec.Env.LookPath("node")
	return stampOf(a.Spec.Path, a.cli.Path, node)
}

func stampOf(paths ...string) string {
	var stamp strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

// glob takes dir as it is, whatever characters its name has.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern) // fails only on a malformed pattern
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

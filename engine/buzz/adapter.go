package buzz

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// Adapter is an ACP program in a form that can be compared.
type Adapter struct{ command, args, pathDirs, variables string }

// separator joins an Adapter's lists. No argument, path or variable can hold it.
const separator = "\x00"

// NewAdapter takes a program and its arguments, the folders that it needs first on PATH, and its variables.
func NewAdapter(command string, args, pathDirs []string, variables map[string]string) Adapter {
	var env proc.Env
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = env.With(name, variables[name])
	}
	return Adapter{command, strings.Join(args, separator), strings.Join(pathDirs, separator), strings.Join(env, separator)}
}

func (c Config) adapterEnv(env proc.Env) (proc.Env, error) {
	adapter := c.Adapter
	if strings.Contains(adapter.args, ",") {
		return nil, errors.New("buzz-acp cannot pass on an argument that contains a comma")
	}
	env = env.WithPathFirst(append([]string{filepath.Dir(adapter.command)}, strings.Split(adapter.pathDirs, separator)...)...)
	for entry := range strings.SplitSeq(adapter.variables, separator) {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env = env.With(name, value)
		}
	}
	model := "BUZZ_ACP_MODEL"
	if c.Runtime == runtimes.Claude {
		model = "ANTHROPIC_MODEL"
	}
	env = withValues(env, map[string]string{
		"BUZZ_ACP_AGENT_COMMAND": adapter.command, "BUZZ_ACP_AGENT_ARGS": strings.ReplaceAll(adapter.args, separator, ","),
		model: c.Model, "BUZZ_ACP_EFFORT_LEVEL": c.Effort,
	})
	if name := filepath.Base(adapter.command); name == "claude-agent-acp" || name == "codex-acp" {
		// The script has the adapter's name, by which Buzz recognises the runtime.
		script := filepath.Join(c.ownDir(), name)
		env = env.With("BUZZ_ACP_AGENT_COMMAND", script).With("ACP_ADAPTER", adapter.command)
		return env, os.WriteFile(script, []byte(handshakeScript), 0o700) //nolint:gosec // a program
	}
	return env, nil
}

// handshakeScript starts an adapter and corrects the first message to it. buzz-acp asks for version 2 of ACP in the
// words of version 1, which adapters that know the real version 2 refuse. A real version 2 request passes unchanged.
const handshakeScript = `#!/usr/bin/env bash
exec "$ACP_ADAPTER" "$@" < <(
	IFS= read -r request || exit
	[[ $request == *'"clientCapabilities"'* ]] && request=${request/'"protocolVersion":2'/'"protocolVersion":1'}
	printf '%s\n' "$request"
	exec cat
)
`

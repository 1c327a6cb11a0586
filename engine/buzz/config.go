package buzz

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// Config is everything that a sidecar reads at its start. It needs a restart exactly when its Config is no longer ==.
type Config struct {
	Dir          string // holds Buzz's programs; see Dir
	WorkDir      string // this agent's own on this relay; Run creates it
	Relay        string
	Groups       string // sorted ids, joined by commas
	Key          ident.Secret
	Owner        ident.PubKey
	Instructions string

	Runtime       runtimes.Name
	Model, Effort string
	// Adapter runs the turns. Without one, Buzz's own agent calls the Provider.
	Adapter  Adapter
	Provider runtimes.Provider
	BaseURL  string
	APIKey   ident.Secret
}

// ownDir holds the files that the app writes for the sidecar.
func (c Config) ownDir() string { return filepath.Join(c.WorkDir, ".edufeed-agent") }

// prepare makes the working directory and says what to run in it. All settings travel in the environment.
func (c Config) prepare() (proc.Spec, error) {
	if err := os.MkdirAll(c.ownDir(), 0o700); err != nil {
		return proc.Spec{}, err
	}
	// A file, because the kernel limits the length of a variable.
	instructions := filepath.Join(c.ownDir(), "instructions.md")
	if err := os.WriteFile(instructions, []byte(c.Instructions), 0o600); err != nil {
		return proc.Spec{}, err
	}
	env, err := c.runtimeEnv(proc.CleanEnv().WithPathFirst(c.Dir))
	if err != nil {
		return proc.Spec{}, err
	}
	// Unlike Go, Buzz would send even a local model's traffic through the proxy.
	direct := strings.TrimPrefix(cmp.Or(env.Get("NO_PROXY"), env.Get("no_proxy"))+",localhost,127.0.0.1,::1", ",")
	env = withValues(env, map[string]string{
		"NO_PROXY": direct,
		"no_proxy": direct,
		"NO_COLOR": "1",
		"RUST_LOG": "buzz_acp=info,pool::prompt=info", // other targets log the key and the model's text

		"BUZZ_PRIVATE_KEY":            string(c.Key),
		"BUZZ_RELAY_URL":              c.Relay,
		"BUZZ_ACP_CHANNELS":           c.Groups,
		"BUZZ_ACP_SYSTEM_PROMPT_FILE": instructions,

		// Whoever is heard steers a shell, so nobody but the owner is, not even as context.
		"BUZZ_ACP_AGENT_OWNER":           string(c.Owner),
		"BUZZ_ACP_RESPOND_TO":            "owner-only",
		"BUZZ_ACP_CONTEXT_MESSAGE_LIMIT": "0",
		"BUZZ_ACP_KINDS":                 "9",

		"BUZZ_ACP_AGENTS":                  "1",
		"BUZZ_ACP_LAZY_POOL":               "true",
		"BUZZ_ACP_IDLE_POOL_SLEEP":         "600",
		"BUZZ_ACP_IDLE_TIMEOUT":            "900",
		"BUZZ_ACP_MULTIPLE_EVENT_HANDLING": "queue", // a second question does not cancel the first
	})
	return proc.Spec{Path: filepath.Join(c.Dir, harnessProgram), Dir: c.WorkDir, Env: env}, nil
}

func (c Config) runtimeEnv(env proc.Env) (proc.Env, error) {
	env = env.With("BUZZ_ACP_AGENT_ARGS", "") // left unset, it is "acp"
	// Claude Code has a shell of its own.
	if c.Runtime != runtimes.Claude {
		env = env.With("BUZZ_ACP_MCP_COMMAND", filepath.Join(c.Dir, toolsProgram))
	}
	if c.Adapter.command != "" {
		return c.adapterEnv(env)
	}
	return c.providerEnv(env.With("BUZZ_ACP_AGENT_COMMAND", filepath.Join(c.Dir, agentProgram)))
}

func (c Config) providerEnv(env proc.Env) (proc.Env, error) {
	var provider, prefix string
	switch {
	case c.Provider == runtimes.Anthropic:
		provider, prefix = "anthropic", "ANTHROPIC"
	case c.Provider == runtimes.OpenRouter:
		provider, prefix = "openrouter", "OPENROUTER"
	// Without an address, a local server's questions would go to OpenAI.
	case c.Provider == runtimes.OpenAI, c.Provider == runtimes.OpenAICompatible && c.BaseURL != "":
		provider, prefix = "openai", "OPENAI_COMPAT"
	default:
		return nil, errors.New("the agent has neither an adapter nor a provider with an address")
	}
	// The app's own ANTHROPIC_BASE_URL is for Claude Code, and must not attract this agent's key.
	return withValues(env.Without("ANTHROPIC_BASE_URL"), map[string]string{
		"BUZZ_AGENT_PROVIDER":          provider,
		prefix + "_API_KEY":            cmp.Or(string(c.APIKey), "none"), // required even where the server wants none
		prefix + "_BASE_URL":           c.apiRoot(),
		"BUZZ_AGENT_MODEL":             c.Model,
		"BUZZ_AGENT_THINKING_EFFORT":   c.Effort,
		"BUZZ_AGENT_MAX_OUTPUT_TOKENS": "16384", // many models refuse the default of 65536
		"BUZZ_AGENT_REQUIRE_REPLY":     "1",     // reminds a model that forgets to post
		"MCP_HOOK_SERVERS":             "*",
	}), nil
}

// apiRoot is the address as buzz-agent wants it: without /v1 for Anthropic, with it for the others.
func (c Config) apiRoot() string {
	root := strings.TrimRight(c.BaseURL, "/")
	if c.Provider == runtimes.Anthropic {
		return strings.TrimSuffix(strings.TrimSuffix(root, "/v1/messages"), "/v1")
	}
	if parsed, err := url.Parse(root); err == nil && parsed.Host != "" && parsed.Path == "" {
		return root + "/v1"
	}
	return strings.TrimSuffix(root, "/chat/completions")
}

// withValues sets the variables that have a value.
func withValues(env proc.Env, values map[string]string) proc.Env {
	for name, value := range values {
		if value != "" {
			env = env.With(name, value)
		}
	}
	return env
}

// Package adapters finds, installs and probes what Claude Code and Codex need: Node, the ACP adapter and the CLI.
package adapters

import (
	"path/filepath"
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// product is what differs between the two runtimes.
type product struct {
	runtime runtimes.Name
	title   string
	terms   string

	pkg     string // the adapter's npm package
	program string // and its executable
	// The lockdown is verified for these two versions, which the lockfile pins.
	version, cliVersion string
	megabytes           int64

	cli         string   // the name of a CLI that the user installed
	cliPattern  string   // the CLI that comes with the adapter, below node_modules
	cliVariable string   // tells the adapter which CLI to run
	passThrough string   // makes the adapter run its own CLI
	versionFlag string   // Codex's adapter takes --version for itself
	login       []string // the CLI's arguments
	loginStatus []string
	installer   string
}

func productOf(runtime runtimes.Name) (product, error) {
	switch runtime {
	case runtimes.Claude:
		return product{
			runtime: runtime, title: "Claude Code", terms: "https://www.anthropic.com/legal/consumer-terms",
			pkg: "@agentclientprotocol/claude-agent-acp", program: "claude-agent-acp",
			version: "0.117.1", cliVersion: "2.1.341", megabytes: 360,
			cli: "claude", cliPattern: "@anthropic-ai/claude-agent-sdk-*/claude", cliVariable: "CLAUDE_CODE_EXECUTABLE",
			passThrough: "--cli", versionFlag: "--version",
			login: []string{"auth", "login"}, loginStatus: []string{"auth", "status"},
			installer: "curl -fsSL https://claude.ai/install.sh | bash",
		}, nil
	case runtimes.Codex:
		return product{
			runtime: runtime, title: "Codex", terms: "https://openai.com/policies/terms-of-use",
			pkg: "@agentclientprotocol/codex-acp", program: "codex-acp",
			version: "2.14.1", cliVersion: "0.177.4", megabytes: 430,
			cli: "codex", cliPattern: "@openai/codex-*/vendor/*/bin/codex", cliVariable: "CODEX_PATH",
			passThrough: "cli", versionFlag: "-V",
			login: []string{"login"}, loginStatus: []string{"login", "status"},
			installer: "curl -fsSL https://chatgpt.com/codex/install.sh | sh",
		}, nil
	default:
		return product{}, lang.T("%q is neither claude nor codex.", runtime)
	}
}

// All are the runtimes that need an adapter.
func All() []runtimes.Name { return []runtimes.Name{runtimes.Claude, runtimes.Codex} }

// Title is a runtime's name as its maker writes it.
func Title(runtime runtimes.Name) string {
	p, _ := productOf(runtime)
	return p.title
}

// TermsURL leads to the maker's terms for subscriptions.
func TermsURL(runtime runtimes.Name) string {
	p, _ := productOf(runtime)
	return p.terms
}

// Manager looks after the adapters of one data directory. It is safe for concurrent use.
type Manager struct {
	dataDir    string
	sweepHomes sync.Once

	mu         sync.Mutex
	checked    map[runtimes.Name]checked
	installing map[runtimes.Name]bool
	codexStamp string // of Codex's CLI and settings, when these were last written
}

// checked is the latest result of Check.
type checked struct {
	status  Status
	adapter Adapter
	stamp   string
}

// New makes a manager without touching the disk.
func New(dataDir string) *Manager {
	if absolute, err := filepath.Abs(dataDir); err == nil {
		dataDir = absolute // children run in other directories
	}
	return &Manager{dataDir: dataDir, checked: map[runtimes.Name]checked{}, installing: map[runtimes.Name]bool{}}
}

func (m *Manager) prefix(runtime runtimes.Name) string {
	return filepath.Join(m.dataDir, "adapters", string(runtime))
}

// Problem is what the owner has to fix before a turn can start.
type Problem struct {
	Code string    `json:"code"` // node-missing, or adapter:, cli: or signin: and the runtime
	Text lang.Text `json:"text"`
}

func (p *Problem) Error() string { return p.Text.Error() }

// Unwrap lets front ends translate the error.
func (p *Problem) Unwrap() error { return p.Text }

func (p product) problem(part string, text lang.Text) *Problem {
	return &Problem{Code: part + ":" + string(p.runtime), Text: text}
}

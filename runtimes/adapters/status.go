package adapters

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// Status says whether a runtime can answer, part by part.
type Status struct {
	Runtime runtimes.Name `json:"runtime"`
	Title   string        `json:"title"`
	Program Part          `json:"program"`
	Adapter Part          `json:"adapter"`
	SignIn  Part          `json:"signin"`
	Problem *Problem      `json:"problem"` // nil if a turn may start
	// Verified is unset for versions whose lockdown is not tested. They answer the owner alone.
	Verified bool `json:"verified"`
	// Subscription is set unless the sign-in is known to be no personal subscription.
	Subscription bool `json:"subscription"`
}

// Part is one line of a status.
type Part struct {
	State   PartState `json:"state"`
	Version string    `json:"version,omitempty"`
	Path    string    `json:"path,omitempty"`
	Account string    `json:"account,omitempty"`
	Plan    string    `json:"plan,omitempty"`
	Text    lang.Text `json:"text"`
	Action  Action    `json:"action,omitempty"`
}

// PartState is how a part is doing.
type PartState string

// The states of a part.
const (
	Ready      PartState = "ready"
	Missing    PartState = "missing"
	Unverified PartState = "unverified"
	SignedOut  PartState = "signed-out"
	Unknown    PartState = "unknown" // the probe gave no answer, or cannot run yet
)

// Action is a part's button.
type Action string

// The actions.
const (
	ActionInstall   Action = "install"   // Manager.Install
	ActionInstaller Action = "installer" // InstallerCommand, in a terminal
	ActionLogin     Action = "login"     // Manager.LoginCommand, in a terminal
)

// Check runs the probes. They validate nothing: an expired sign-in passes, and fails at the next turn.
func (m *Manager) Check(ctx context.Context, runtime runtimes.Name) Status {
	status := Status{Runtime: runtime, Title: Title(runtime)}
	if command := Override(); len(command) > 0 {
		part := Part{State: Ready, Path: command[0], Text: lang.T("Replaced by %s", overrideVariable)}
		status.Program, status.Adapter, status.SignIn, status.Verified = part, part, part, true
		return status
	}
	p, err := productOf(runtime)
	if err != nil {
		status.Problem = &Problem{Code: "runtime", Text: lang.T("%q is neither claude nor codex.", runtime)}
		return status
	}
	adapter, problem := m.find(ctx, p)
	stamp := adapter.stamp()
	status.Problem, status.Verified, status.Subscription = problem, adapter.Verified, true
	status.Adapter = installed(adapter.Spec.Path, adapter.Version, p.version)
	status.Program = installed(adapter.cli.Path, adapter.cliVersion, p.cliVersion)
	switch {
	case problem == nil:
		p.probeSignIn(ctx, adapter, &status)
	case strings.HasPrefix(problem.Code, "cli:"):
		status.Program = Part{State: Missing, Text: problem.Text, Action: ActionInstaller}
	default:
		status.Adapter = Part{State: Missing, Text: problem.Text, Action: ActionInstall}
		status.Program = Part{State: Missing, Text: lang.T("Comes with the adapter")}
	}
	if problem != nil {
		status.SignIn = Part{State: Unknown, Text: lang.T("Possible after the install")}
	}
	if ctx.Err() == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.checked[runtime] = checked{status, adapter, stamp}
	}
	return status
}

func installed(path, version, verified string) Part {
	if version == verified {
		return Part{State: Ready, Path: path, Version: version, Text: lang.T("Version %s", version)}
	}
	text := lang.T("Version %s answers only you. Install the tested version %s for your groups.", cmp.Or(version, "?"), verified)
	return Part{State: Unverified, Path: path, Version: version, Text: text, Action: ActionInstall}
}

// signIn is what a CLI says about its account.
type signIn struct {
	state         PartState
	account, plan string
	paysPerUse    bool
}

func (p product) probeSignIn(ctx context.Context, adapter Adapter, status *Status) {
	// The exit code adds nothing: 1 means "signed out" as well as "crashed".
	stdout, stderr, _ := ask(ctx, adapter.cliCommand(p.loginStatus...))
	found := readClaudeSignIn(stdout)
	if p.runtime == runtimes.Codex {
		found = readCodexSignIn(slices.Concat(stdout, stderr))
		if found.plan != "" {
			found.askAccount(ctx, adapter.Spec)
		}
	}
	status.Subscription = !found.paysPerUse
	status.SignIn = Part{State: found.state, Account: found.account, Plan: found.plan, Text: found.text(), Action: ActionLogin}
	if found.state == SignedOut {
		status.Problem = p.problem("signin", lang.T("Sign in to %s.", p.title))
	}
}

func readClaudeSignIn(output []byte) signIn {
	var auth struct {
		LoggedIn                                         *bool
		AuthMethod, APIProvider, Email, SubscriptionType string
	}
	// A warning may come first.
	_ = json.NewDecoder(bytes.NewReader(output[max(bytes.IndexByte(output, '{'), 0):])).Decode(&auth)
	switch {
	case auth.LoggedIn == nil:
		return signIn{state: Unknown}
	case !*auth.LoggedIn:
		return signIn{state: SignedOut}
	default:
		paysPerUse := auth.AuthMethod == "api_key" || cmp.Or(auth.APIProvider, "firstParty") != "firstParty"
		return signIn{state: Ready, account: auth.Email, plan: auth.SubscriptionType, paysPerUse: paysPerUse}
	}
}

// readCodexSignIn keeps none of the output, which quotes a part of an API key.
func readCodexSignIn(output []byte) signIn {
	switch text := strings.ToLower(string(output)); {
	case strings.Contains(text, "not logged in"):
		return signIn{state: SignedOut}
	case strings.Contains(text, "logged in using chatgpt"):
		return signIn{state: Ready, plan: "ChatGPT"}
	case strings.Contains(text, "api key configured"), strings.Contains(text, "logged in using an api key"):
		return signIn{state: Ready, paysPerUse: true}
	default:
		return signIn{state: Unknown}
	}
}

func (s signIn) text() lang.Text {
	who := strings.Join(slices.DeleteFunc([]string{s.account, s.plan}, func(word string) bool { return word == "" }), ", ")
	switch {
	case s.state == SignedOut:
		return lang.T("Not signed in")
	case s.state == Unknown:
		return lang.T("The program did not say. The first question will show it.")
	case s.paysPerUse:
		return lang.T("Signed in with an API key")
	case who == "":
		return lang.T("Signed in")
	default:
		return lang.T("Signed in: %s", who)
	}
}

// LoginCommand signs in. It needs a terminal.
func (m *Manager) LoginCommand(ctx context.Context, runtime runtimes.Name) (proc.Spec, error) {
	p, err := productOf(runtime)
	if err != nil {
		return proc.Spec{}, err
	}
	adapter, problem := m.find(ctx, p)
	if problem != nil {
		return proc.Spec{}, problem
	}
	spec := adapter.cliCommand(p.login...)
	spec.Env, spec.Dir = spec.Env.WithBrowser(), m.dataDir
	return spec, nil
}

// InstallerCommand runs the maker's installer for the CLI. Show the user the command first.
func InstallerCommand(runtime runtimes.Name) (spec proc.Spec, shown string) {
	p, _ := productOf(runtime)
	// Without pipefail, a failed download would end as a success.
	return proc.Spec{Path: "bash", Args: []string{"-o", "pipefail", "-c", p.installer}, Env: userEnv()}, p.installer
}

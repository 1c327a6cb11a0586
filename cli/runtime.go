package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

func (a *app) runtimeCommand() *cobra.Command {
	command := &cobra.Command{Use: "runtime", Short: "Check, install and sign in to Claude Code and Codex"}
	command.AddCommand(
		a.runtimeList(),
		a.onRuntime("install", "Install the app's own adapter and the program inside it", installRuntime),
		a.onRuntime("login", "Sign in, on this terminal", signIn),
	)
	return command
}

func (a *app) runtimeList() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "Show each runtime's program, adapter and sign-in", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = a.inEngine(func(ctx context.Context, j job, _ []string) error {
		statuses := j.Engine.Runtimes(ctx)
		if err := ctx.Err(); err != nil {
			return err
		}
		if *asJSON {
			return j.json(statuses)
		}
		for _, status := range statuses {
			j.runtime(status)
		}
		return nil
	})
	return command
}

// onRuntime makes a command that acts on one runtime and then shows its state.
func (a *app) onRuntime(verb, short string, work func(context.Context, job, engine.Runtime) error) *cobra.Command {
	var runtime engine.Runtime
	return &cobra.Command{
		Use: verb + " claude|codex", Short: short, ValidArgs: []string{string(engine.Claude), string(engine.Codex)},
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			switch strings.ToLower(strings.TrimSpace(args[0])) {
			case "claude", "claude code", "claude-code":
				runtime = engine.Claude
			case "codex":
				runtime = engine.Codex
			default:
				return fmt.Errorf("unknown runtime %q; choose claude or codex", args[0])
			}
			return nil
		}),
		RunE: a.inEngine(func(ctx context.Context, j job, _ []string) error {
			if err := work(ctx, j, runtime); err != nil {
				return err
			}
			for _, status := range j.Engine.Runtimes(ctx) {
				if status.Runtime == runtime && ctx.Err() == nil {
					j.runtime(status)
				}
			}
			return nil
		}),
	}
}

func installRuntime(ctx context.Context, j job, runtime engine.Runtime) error {
	tenths := -1
	return j.Engine.InstallRuntime(ctx, runtime, func(progress engine.RuntimeProgress) {
		if now := int(progress.Fraction * 10); now != tenths {
			tenths = now
			j.note("%s%% %s", 10*tenths, progress.Text)
		}
	})
}

func signIn(ctx context.Context, j job, runtime engine.Runtime) error {
	if !j.StdinTerminal {
		return failure("Signing in needs a terminal. Over SSH, connect with: ssh -t")
	}
	login, err := j.Engine.LoginCommand(ctx, runtime)
	if err != nil {
		return failure("%v\nNext: edufeed-agent runtime install %s", err, runtime)
	}
	// A browser that the sign-in started would end with it, along with all its other tabs.
	login.Env = login.Env.With("BROWSER", "true")
	j.note("Open the address that appears in your browser.")
	if err := j.runOnTerminal(ctx, login); err != nil {
		return fmt.Errorf("the sign-in did not finish: %w", err)
	}
	return nil
}

func (o output) runtime(status engine.RuntimeStatus) {
	o.say("%s", status.Title)
	o.say("  Program: %s", status.Program.Text)
	o.say("  Adapter: %s", status.Adapter.Text)
	o.say("  Sign-in: %s", status.SignIn.Text)
	switch {
	case status.Problem != nil:
		o.say("  Next: %s", runtimeRemedy(status.Problem.Code, string(status.Runtime)))
	case !status.Verified:
		o.say("  Next: %s", runtimeRemedy("", string(status.Runtime)))
	}
}

func runtimeRemedy(code, runtime string) string {
	install := "edufeed-agent runtime install " + runtime
	switch {
	case strings.HasPrefix(code, "signin:"):
		return "edufeed-agent runtime login " + runtime
	case code == string(engine.CodeNodeMissing):
		return "install Node.js, or name its folder in EDUFEED_AGENT_NODE_DIR; then: " + install
	}
	return install
}

package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

func runtimeCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "runtime", Short: "Check, install and sign in to Claude Code and Codex"}
	command.AddCommand(
		runtimeList(a),
		onRuntime(a, "install", "Install the app's own adapter and the program inside it", installRuntime),
		onRuntime(a, "login", "Sign in, on this terminal", signIn),
	)
	return command
}

func runtimeList(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "Show each runtime's program, adapter and sign-in", Args: cobra.NoArgs}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, _ []string) error {
		statuses := j.Engine.Runtimes(ctx)
		if err := ctx.Err(); err != nil {
			return err
		}
		if *asJSON {
			return j.JSON(statuses)
		}
		for _, status := range statuses {
			showRuntime(j.Output, status)
		}
		return nil
	})
	return command
}

// onRuntime makes a command that acts on one runtime and then shows its state.
func onRuntime(a *kit.App, verb, short string, work func(context.Context, kit.Job, engine.Runtime) error) *cobra.Command {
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
		RunE: a.InEngine(func(ctx context.Context, j kit.Job, _ []string) error {
			if err := work(ctx, j, runtime); err != nil {
				return err
			}
			for _, status := range j.Engine.Runtimes(ctx) {
				if status.Runtime == runtime && ctx.Err() == nil {
					showRuntime(j.Output, status)
				}
			}
			return nil
		}),
	}
}

func installRuntime(ctx context.Context, j kit.Job, runtime engine.Runtime) error {
	tenths := -1
	return j.Engine.InstallRuntime(ctx, runtime, func(progress engine.RuntimeProgress) {
		if now := int(progress.Fraction * 10); now != tenths {
			tenths = now
			j.Hint("%s%% %s", 10*tenths, progress.Text)
		}
	})
}

func signIn(ctx context.Context, j kit.Job, runtime engine.Runtime) error {
	if !j.StdinTerminal {
		return kit.Failure("Signing in needs a terminal. Over SSH, connect with: ssh -t")
	}
	login, err := j.Engine.LoginCommand(ctx, runtime)
	if err != nil {
		return kit.Failure("%v\nNext: edufeed-agent runtime install %s", err, runtime)
	}
	// A browser that the sign-in started would end with it, along with all its other tabs.
	login.Env = login.Env.With("BROWSER", "true")
	j.Hint("Open the address that appears in your browser.")
	if err := j.RunOnTerminal(ctx, login); err != nil {
		return fmt.Errorf("the sign-in did not finish: %w", err)
	}
	return nil
}

func showRuntime(o kit.Output, status engine.RuntimeStatus) {
	o.Say("%s", status.Title)
	o.Say("  Program: %s", status.Program.Text)
	o.Say("  Adapter: %s", status.Adapter.Text)
	o.Say("  Sign-in: %s", status.SignIn.Text)
	switch {
	case status.Problem != nil:
		o.Say("  Next: %s", kit.RuntimeRemedy(status.Problem.Code, string(status.Runtime)))
	case !status.Verified:
		o.Say("  Next: %s", kit.RuntimeRemedy("", string(status.Runtime)))
	}
}

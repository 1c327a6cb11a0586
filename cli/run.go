package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
)

func runCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "run", Short: "Answer questions without a window, until stopped", Args: cobra.NoArgs,
		Long: "Runs the agents without a window and logs to stderr. Other commands keep working meanwhile.",
	}
	agents := command.Flags().StringSlice("agents", nil, "run only these `AGENTS`, separated by commas")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("agents") && len(*agents) == 0 {
			return kit.UsageError("--agents names no agent. Leave it out to run them all.")
		}
		return runEngine(command.Context(), a, *agents)
	}
	return command
}

func runEngine(ctx context.Context, a *kit.App, agents []string) error {
	host, err := a.Instance(terminal.Safe(a.Err)).Hold(ctx, instance.Headless, agents...)
	if _, busy := errors.AsType[*instance.BusyError](err); busy {
		return kit.Failure("%v To end it: edufeed-agent stop", err)
	}
	if err != nil {
		return err
	}
	a.Hint("Running. To end it, press Ctrl-C or use: edufeed-agent stop")
	kit.Output{Out: a.Err, Err: a.Err}.NextSteps(host.Engine.Snapshot())
	select {
	case <-ctx.Done():
	case <-host.Stopped():
	}
	return host.Close()
}

func stopCommand(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "End the app, with or without a window, and wait for that", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			stopped, err := a.Instance(nil).Stop(command.Context())
			switch {
			case err != nil:
				return err
			case stopped:
				a.Say("Stopped.")
			default:
				a.Say("Nothing was running.")
			}
			return nil
		},
	}
}

func statusCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "status", Short: "Show whether the app runs and what each agent is doing", Args: cobra.NoArgs,
		Long: "Shows whether the app runs and what each agent is doing. Exits with 0 also when nothing runs.",
	}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(_ context.Context, j kit.Job, _ []string) error {
		snapshot := j.Engine.Snapshot()
		if *asJSON {
			return j.JSON(snapshot)
		}
		if snapshot.Running {
			j.Say("Edufeed Agent is running.")
		} else {
			j.Say(kit.NotRunning)
		}
		if snapshot.Site != "" {
			j.Say("Site: %s", snapshot.Site)
		}
		for _, agent := range snapshot.Agents {
			j.Say("")
			j.Row(agent)
		}
		j.NextSteps(snapshot)
		return nil
	})
	return command
}

package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
)

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run", Short: "Answer questions without a window, until stopped", Args: cobra.NoArgs,
		Long: "Runs the agents without a window and logs to stderr. Other commands keep working meanwhile.",
	}
	agents := command.Flags().StringSlice("agents", nil, "run only these `AGENTS`, separated by commas")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("agents") && len(*agents) == 0 {
			return usageError("--agents names no agent. Leave it out to run them all.")
		}
		return a.run(command.Context(), *agents)
	}
	return command
}

func (a *app) run(ctx context.Context, agents []string) error {
	host, err := a.instance(terminal.Safe(a.stderr)).Hold(ctx, instance.Headless, agents...)
	if _, busy := errors.AsType[*instance.BusyError](err); busy {
		return failure("%v To end it: edufeed-agent stop", err)
	}
	if err != nil {
		return err
	}
	a.note("Running. To end it, press Ctrl-C or use: edufeed-agent stop")
	output{a.stderr, a.stderr}.nextSteps(host.Engine.Snapshot())
	select {
	case <-ctx.Done():
	case <-host.Stopped():
	}
	return host.Close()
}

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "End the app, with or without a window, and wait for that", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			stopped, err := a.instance(nil).Stop(command.Context())
			switch {
			case err != nil:
				return err
			case stopped:
				a.say("Stopped.")
			default:
				a.say("Nothing was running.")
			}
			return nil
		},
	}
}

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "status", Short: "Show whether the app runs and what each agent is doing", Args: cobra.NoArgs,
		Long: "Shows whether the app runs and what each agent is doing. Exits with 0 also when nothing runs.",
	}
	asJSON := jsonFlag(command)
	command.RunE = a.inEngine(func(_ context.Context, j job, _ []string) error {
		snapshot := j.Engine.Snapshot()
		if *asJSON {
			return j.json(snapshot)
		}
		if snapshot.Running {
			j.say("Edufeed Agent is running.")
		} else {
			j.say(notRunning)
		}
		if snapshot.Site != "" {
			j.say("Site: %s", snapshot.Site)
		}
		for _, agent := range snapshot.Agents {
			j.say("")
			j.row(agent)
		}
		j.nextSteps(snapshot)
		return nil
	})
	return command
}

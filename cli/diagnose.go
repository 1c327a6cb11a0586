package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

func logsCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "logs", Short: "Print the log, which holds no keys and no message text", Args: cobra.NoArgs,
		Long: "Prints the log, which holds no keys and no message text. With --json, each line is one object.\n" +
			"For more detail, start the app with EDUFEED_AGENT_LOG=debug.",
	}
	query := engine.LogQuery{Level: slog.LevelDebug}
	name := command.Flags().String("agent", "", "only lines about this `AGENT`")
	_ = command.RegisterFlagCompletionFunc("agent", a.CompleteAgent) // the flag exists
	command.Flags().BoolVarP(&query.Follow, "follow", "f", false, "keep printing new lines")
	last := command.Flags().UintP("lines", "n", 0, "start with the last `N` lines only")
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, _ []string) error {
		if command.Flags().Changed("agent") {
			agent, err := j.Engine.Find(*name)
			if err != nil {
				return err
			}
			query.Agent = agent.PubKey
		}
		query.Last = int(*last)
		return followLogs(ctx, j, query, *asJSON)
	})
	return command
}

func followLogs(ctx context.Context, j kit.Job, query engine.LogQuery, asJSON bool) error {
	printed, _ := time.Parse(time.RFC3339Nano, j.Note) // zero on the first run
	newest := printed
	err := j.Engine.Logs(ctx, query, func(line engine.LogLine) {
		if !line.Time.After(printed) {
			return
		}
		if newest = line.Time; asJSON {
			_ = j.JSON(line) // a caller that is gone cancels the command
		} else {
			j.Say("%s", line)
		}
	})
	switch {
	case errors.Is(context.Cause(ctx), engine.ErrHandover):
		return errors.Join(ctx.Err(), j.Remember(newest.Format(time.RFC3339Nano)))
	case ctx.Err() != nil:
		return nil // Ctrl-C is how --follow ends
	}
	return err
}

func diagnosticsCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "diagnostics", Short: "Print a report for a bug report, with no keys and no message text", Args: cobra.NoArgs,
	}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, _ []string) error {
		report := j.Engine.Diagnostics(ctx)
		if err := ctx.Err(); err != nil {
			return err
		}
		if *asJSON {
			return j.JSON(report)
		}
		_, err := fmt.Fprintln(terminal.Safe(j.Out), strings.TrimRight(report.String(), "\n"))
		return err
	})
	return command
}

func doctorCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "doctor [RELAY]", Short: "Check everything that an answer depends on", Args: cobra.MaximumNArgs(1),
		Long: `Checks data files, keyring, site, relays, authentication, clock, membership and model,
and says how to fix what is wrong. Exits with 1 if a check fails.`,
	}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		checks := j.Engine.Doctor(ctx, strings.Join(args, ""))
		err := ctx.Err()
		if err != nil {
			return err
		}
		if *asJSON {
			err = j.JSON(checks)
		} else {
			j.Table(func(t kit.Output) { showChecks(t, checks) })
		}
		for _, check := range checks {
			if check.Result == engine.CheckFailed {
				return kit.Failure("Not every check passed.")
			}
		}
		return err
	})
	return command
}

func showChecks(o kit.Output, checks []engine.Check) {
	for _, check := range checks {
		text := check.Text.Error()
		if check.Subject != "" {
			text = check.Subject + ": " + text
		}
		o.Say("%s\t%s\t%s", check.Result, check.Name, text)
		if !check.Fix.IsZero() {
			o.Say("\t\t%s", check.Fix)
		}
	}
}

func versionCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	asJSON := kit.JSONFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		if *asJSON {
			return a.JSON(map[string]string{"version": a.Version})
		}
		a.Say("edufeed-agent %s", a.Version)
		return nil
	}
	return command
}

package groups

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/transcript"
)

func noteStale(o kit.Output, fresh bool) {
	if !fresh {
		o.Hint("Could not catch up with the relay. This is what is stored on this computer, and may be out of date.")
	}
}

func openTranscript(ctx context.Context, j kit.Job, s seat) (transcript.Transcript, error) {
	t, fresh, err := j.Engine.Transcript(ctx, s.agent.PubKey, s.group)
	noteStale(j.Output, fresh || err != nil)
	return t, err
}

func groupHistory(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "history AGENT [GROUP]", Short: "Show a group's latest messages, oldest first"}
	limit, asJSON := command.Flags().IntP("limit", "n", 50, "how many messages to show"), kit.JSONFlag(command)
	command.Args = cobra.MatchAll(cobra.RangeArgs(1, 2), func(*cobra.Command, []string) error {
		if *limit < 1 {
			return errors.New("--limit must be at least 1")
		}
		return nil
	})
	command.RunE = inGroup(a, func(ctx context.Context, j kit.Job, s seat, _ []string) error {
		t, err := openTranscript(ctx, j, s)
		if err != nil {
			return err
		}
		messages, err := t.Latest(*limit)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return j.JSON(messages)
		case len(messages) == 0:
			j.Hint("No message of %s is stored.", s.group.Name)
		}
		for _, m := range messages {
			j.Say("%s  %s", m.At.Format("2006-01-02 15:04"), transcript.Who(m.Name, m.Author))
			// Indented, so that no line of a message can pass for another's heading.
			for line := range strings.Lines(m.WithAttachments()) {
				j.Say("    %s", strings.TrimRight(line, "\r\n"))
			}
		}
		return nil
	})
	return command
}

func groupStats(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "stats AGENT [GROUP]", Short: "Count a group's messages by person and day, and time the agent's answers", Args: cobra.RangeArgs(1, 2),
	}
	asJSON := kit.JSONFlag(command)
	command.RunE = inGroup(a, func(ctx context.Context, j kit.Job, s seat, _ []string) error {
		t, err := openTranscript(ctx, j, s)
		if err != nil {
			return err
		}
		stats, err := t.Stats()
		if err != nil {
			return err
		}
		if *asJSON {
			return j.JSON(stats)
		}
		j.Table(func(t kit.Output) {
			t.Say("Messages\t%s\nAnswers\t%s", stats.Messages, stats.Answers)
			if took := stats.ResponseTime; took != nil {
				t.Say("Response time\tmedian %s s, longest %s s", took.Median, took.Longest)
			}
			t.Say("\nBy person")
			for _, person := range stats.People {
				t.Say("  %s\t%s", transcript.Who(person.Name, person.PubKey), person.Messages)
			}
			t.Say("\nBy day")
			for _, day := range stats.Days {
				t.Say("  %s\t%s", day.Date, day.Messages)
			}
		})
		return nil
	})
	return command
}

func groupExport(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "export AGENT [GROUP]", Short: "Write all stored messages of a group as Markdown, JSON or CSV",
		Example: "  edufeed-agent group export Sokrates Philosophy --output philosophy.csv",
	}
	named := command.Flags().String("format", "", "markdown, json or csv (default: by the file's ending, else markdown)")
	file, asJSON := kit.OutputFlag(command), kit.JSONFlag(command)
	format := transcript.Markdown
	command.Args = cobra.MatchAll(cobra.RangeArgs(1, 2), func(*cobra.Command, []string) (err error) {
		switch byEnding, unknown := transcript.ParseFormat(filepath.Ext(*file)); {
		case *named != "":
			if format, err = transcript.ParseFormat(*named); err == nil && *asJSON && format != transcript.JSON {
				return errors.New("--json and --format name different formats")
			}
		case *asJSON:
			format = transcript.JSON
		case unknown == nil:
			format = byEnding
		}
		return err
	})
	command.RunE = inGroup(a, func(ctx context.Context, j kit.Job, s seat, _ []string) error {
		t, err := openTranscript(ctx, j, s)
		if err != nil {
			return err
		}
		safe := terminal.Safe
		if format == transcript.JSON {
			safe = terminal.SafeJSON
		}
		return j.Once(ctx, kit.ExportAgain, func(ctx context.Context) error {
			return j.Export(*file, safe, func(w io.Writer) error { return t.Export(ctx, format, s.group.Name, w) })
		})
	})
	return command
}

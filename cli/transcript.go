package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/transcript"
)

func (o output) noteStale(fresh bool) {
	if !fresh {
		o.note("Could not catch up with the relay. This is what is stored on this computer, and may be out of date.")
	}
}

func (j job) transcript(ctx context.Context, s seat) (transcript.Transcript, error) {
	t, fresh, err := j.Engine.Transcript(ctx, s.agent.PubKey, s.group)
	j.noteStale(fresh || err != nil)
	return t, err
}

func (a *app) groupHistory() *cobra.Command {
	command := &cobra.Command{Use: "history AGENT [GROUP]", Short: "Show a group's latest messages, oldest first"}
	limit, asJSON := command.Flags().IntP("limit", "n", 50, "how many messages to show"), jsonFlag(command)
	command.Args = cobra.MatchAll(cobra.RangeArgs(1, 2), func(*cobra.Command, []string) error {
		if *limit < 1 {
			return errors.New("--limit must be at least 1")
		}
		return nil
	})
	command.RunE = a.inGroup(func(ctx context.Context, j job, s seat, _ []string) error {
		t, err := j.transcript(ctx, s)
		if err != nil {
			return err
		}
		messages, err := t.Latest(*limit)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return j.json(messages)
		case len(messages) == 0:
			j.note("No message of %s is stored.", s.group.Name)
		}
		for _, m := range messages {
			j.say("%s  %s", m.At.Format("2006-01-02 15:04"), transcript.Who(m.Name, m.Author))
			// Indented, so that no line of a message can pass for another's heading.
			for line := range strings.Lines(m.WithAttachments()) {
				j.say("    %s", strings.TrimRight(line, "\r\n"))
			}
		}
		return nil
	})
	return command
}

func (a *app) groupStats() *cobra.Command {
	command := &cobra.Command{
		Use: "stats AGENT [GROUP]", Short: "Count a group's messages by person and day, and time the agent's answers", Args: cobra.RangeArgs(1, 2),
	}
	asJSON := jsonFlag(command)
	command.RunE = a.inGroup(func(ctx context.Context, j job, s seat, _ []string) error {
		t, err := j.transcript(ctx, s)
		if err != nil {
			return err
		}
		stats, err := t.Stats()
		if err != nil {
			return err
		}
		if *asJSON {
			return j.json(stats)
		}
		j.table(func(t output) {
			t.say("Messages\t%s\nAnswers\t%s", stats.Messages, stats.Answers)
			if took := stats.ResponseTime; took != nil {
				t.say("Response time\tmedian %s s, longest %s s", took.Median, took.Longest)
			}
			t.say("\nBy person")
			for _, person := range stats.People {
				t.say("  %s\t%s", transcript.Who(person.Name, person.PubKey), person.Messages)
			}
			t.say("\nBy day")
			for _, day := range stats.Days {
				t.say("  %s\t%s", day.Date, day.Messages)
			}
		})
		return nil
	})
	return command
}

func (a *app) groupExport() *cobra.Command {
	command := &cobra.Command{
		Use: "export AGENT [GROUP]", Short: "Write all stored messages of a group as Markdown, JSON or CSV",
		Example: "  edufeed-agent group export Sokrates Philosophy --output philosophy.csv",
	}
	named := command.Flags().String("format", "", "markdown, json or csv (default: by the file's ending, else markdown)")
	file, asJSON := outputFlag(command), jsonFlag(command)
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
	command.RunE = a.inGroup(func(ctx context.Context, j job, s seat, _ []string) error {
		t, err := j.transcript(ctx, s)
		if err != nil {
			return err
		}
		safe := terminal.Safe
		if format == transcript.JSON {
			safe = terminal.SafeJSON
		}
		return j.once(ctx, exportAgain, func(ctx context.Context) error {
			return j.export(*file, safe, func(w io.Writer) error { return t.Export(ctx, format, s.group.Name, w) })
		})
	})
	return command
}

const exportAgain = "The export is incomplete; run it again."

func outputFlag(command *cobra.Command) *string {
	return command.Flags().StringP("output", "o", "", "a new `FILE` to write instead of stdout")
}

// export writes to stdout, made safe, or to a file. It replaces none, and leaves none behind that is incomplete.
func (j job) export(path string, safe func(io.Writer) io.Writer, fill func(io.Writer) error) error {
	if path == "" || path == "-" {
		return fill(safe(j.stdout))
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(j.Dir, path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return failure("%s exists already, and was left alone. Name a new file.", path)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(fill(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	j.note("Wrote %s", path)
	return nil
}

package groups

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// FollowCommand is `follow`.
func FollowCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "follow", Short: "Choose whose public notes an agent has as background"}
	a.AddAgentCommands(command,
		followChange(a, "add", "Follow people, whose recent notes the model then gets as background", (*engine.Engine).Follow),
		followChange(a, "remove", "Stop following people, and erase their notes", (*engine.Engine).Unfollow),
		followList(a), followImport(a),
	)
	return command
}

func followChange(a *kit.App, verb, short string, change func(*engine.Engine, ident.PubKey, ...ident.PubKey) error) *cobra.Command {
	var people []ident.PubKey
	return &cobra.Command{
		Use: verb + " AGENT NPUB...", Short: short,
		Args: cobra.MatchAll(cobra.MinimumNArgs(2), func(_ *cobra.Command, args []string) (err error) {
			people, err = engine.ParsePeople(strings.Join(args[1:], " "))
			return err
		}),
		RunE: a.OnAgent(func(_ context.Context, j kit.Job, agent engine.Agent, _ []string) error {
			return reportFollows(j, agent, change(j.Engine, agent.PubKey, people...))
		}),
	}
}

// reportFollows counts an agent's follows after a change that succeeded.
func reportFollows(j kit.Job, before engine.Agent, err error) error {
	if err != nil {
		return err
	}
	agent, err := j.Engine.Find(string(before.PubKey))
	if err != nil {
		return err
	}
	j.Say("%s follows %s (before: %s).", agent.Name, kit.Count(len(agent.Follows), "person", "people"), len(before.Follows))
	if len(agent.Follows) > len(before.Follows) && agent.State == engine.Stopped {
		j.Hint("Their notes arrive once the agent runs. To fetch them now: edufeed-agent context refresh %s", j.Handle(agent))
	}
	return nil
}

func followList(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "list AGENT", Short: "List whom an agent follows, and how many notes it has of each", Args: cobra.ExactArgs(1)}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, _ []string) error {
		people, err := j.Engine.Followed(ctx, agent.PubKey)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return j.JSON(people)
		case len(people) == 0:
			j.Hint("%s follows nobody. To change that: edufeed-agent follow add %s NPUB", agent.Name, j.Handle(agent))
		}
		j.Table(func(t kit.Output) {
			for _, one := range people {
				t.Say("%s\t%s\t%s", one.PubKey.Npub(), kit.Count(one.Notes, "note", "notes"), one.Name)
			}
		})
		return nil
	})
	return command
}

func followImport(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: "import AGENT NPUB|FILE", Short: "Follow everyone on a follow list", Args: cobra.ExactArgs(2),
		Long: `Follows everyone whom a person follows, or everyone in a kind 3 event: a file with its JSON,
- for stdin, or the JSON itself.`,
		RunE: a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, rest []string) (err error) {
			source := rest[0]
			if engine.NamesFile(source) {
				if source, err = j.Errand(ctx, kit.ReadFile, source); err != nil {
					return err
				}
			}
			_, err = j.Engine.ImportFollows(ctx, agent.PubKey, source)
			return reportFollows(j, agent, err)
		}),
	}
}

// ContextCommand is `context`.
func ContextCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "context", Short: "See and refresh what the model gets besides the question"}
	a.AddAgentCommands(command, contextShow(a), contextRefresh(a))
	return command
}

func contextShow(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "show AGENT [GROUP]", Short: "Print what the model would get for a new question", Args: cobra.RangeArgs(1, 2),
		Long:    "Prints what the model would get if the owner began a thread: the system prompt, an empty line, and the turn.",
		Example: `  edufeed-agent context show Sokrates Philosophy --question "What is virtue?"`,
	}
	question := command.Flags().StringP("question", "q", "", "the question's `TEXT`, by which relevant and mixed choose")
	asJSON := kit.JSONFlag(command)
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, rest []string) error {
		group, err := findGroup(ctx, j, agent, rest)
		if err != nil && len(rest) > 0 {
			return err
		}
		if err != nil {
			j.Hint("No group's messages are included. %s", err)
		}
		prompt, fresh, err := j.Engine.Context(ctx, agent.PubKey, group, *question)
		if err != nil {
			return err
		}
		if noteStale(j.Output, fresh); *asJSON {
			return j.JSON(prompt)
		}
		_, err = terminal.Safe(j.Out).Write([]byte(prompt.System + "\n\n" + prompt.Text + "\n"))
		return err
	})
	return command
}

func contextRefresh(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: "refresh AGENT [GROUP]", Short: "Fetch the followed people's notes again, and a group's new messages", Args: cobra.RangeArgs(1, 2),
		RunE: a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, rest []string) error {
			if len(rest) > 0 {
				group, err := findGroup(ctx, j, agent, rest)
				if err == nil {
					_, err = openTranscript(ctx, j, seat{agent, group})
				}
				if err != nil {
					return err
				}
			}
			notes, err := j.Engine.RefreshNotes(ctx, agent.PubKey)
			if err == nil {
				j.Say("%s follows %s and has %s.", agent.Name, kit.Count(len(agent.Follows), "person", "people"), kit.Count(notes, "note", "notes"))
			}
			return err
		}),
	}
}

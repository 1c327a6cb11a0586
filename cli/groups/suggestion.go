package groups

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/transcript"
)

// finishedShown is how many decided suggestions `list --all` shows.
const finishedShown = 200

// SuggestionCommand is `suggestion`.
func SuggestionCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "suggestion", Short: "Decide on drafts, and on what MCP clients propose"}
	command.AddCommand(suggestionList(a), suggestionAccept(a),
		deciding(a, "decline ID [REASON]", "Post nothing; an asker gets one notice, without the reason", 1, (*engine.Engine).DeclineSuggestion),
		deciding(a, "reply ID REMARK", "Have the agent draft again, or answer the MCP client", 2, (*engine.Engine).ReplyToSuggestion))
	return command
}

func suggestionList(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "list [AGENT]", Short: "List the suggestions that are still open, oldest first", Args: cobra.MaximumNArgs(1)}
	all, asJSON := command.Flags().Bool("all", false, fmt.Sprintf("add the last %d that have been decided", finishedShown)), kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		var query engine.SuggestionQuery
		if *all {
			query.Finished = finishedShown
		}
		if len(args) > 0 {
			agent, err := j.Engine.Find(args[0])
			if query.Agent = agent.PubKey; err != nil {
				return err
			}
		}
		suggestions, err := j.Engine.Suggestions(ctx, query)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return j.JSON(listed(suggestions))
		case len(suggestions) == 0:
			j.Hint("No suggestion is waiting.")
		}
		for _, s := range suggestions {
			showSuggestion(j.Output, s)
		}
		return nil
	})
	return command
}

// listedSuggestion names its group by the id, as commands take it.
type listedSuggestion struct {
	engine.Suggestion
	Group     string `json:"group"`
	GroupName string `json:"group_name"`
	Relay     string `json:"relay"`
}

func listed(suggestions []engine.Suggestion) []listedSuggestion {
	all := make([]listedSuggestion, len(suggestions))
	for i, s := range suggestions {
		all[i] = listedSuggestion{s, s.Group.ID, s.Group.Name, s.Group.Relay}
	}
	return all
}

func showSuggestion(o kit.Output, s engine.Suggestion) {
	state := string(s.State)
	if s.Posting {
		state += ", not posted yet"
	}
	o.Say("%s  %s by %s in %s (%s)", s.ID, s.Kind, s.AgentName, s.Group.Name, state)
	part := func(title, text string) {
		o.Say("  %s:", title)
		for line := range strings.Lines(text) {
			o.Say("    %s", strings.TrimRight(line, "\r\n"))
		}
	}
	if s.About != nil {
		part(transcript.Who(s.About.Name, s.About.Author), s.About.WithAttachments())
	}
	part("Suggested", s.Text)
	for _, remark := range s.Remarks {
		part(map[bool]string{true: "You", false: "MCP client"}[remark.ByOwner], remark.Text)
	}
	if !s.Setback.IsZero() {
		o.Say("  %s", s.Setback)
	}
}

func suggestionAccept(a *kit.App) *cobra.Command {
	var command *cobra.Command
	var edited string
	command = deciding(a, "accept ID [TEXT]", "Post a suggestion, or TEXT in its place", 1, nil)
	command.Flags().StringVar(&edited, "text", "", "the same as TEXT")
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		var text *string
		switch {
		case len(args) > 1 && command.Flags().Changed("text"):
			return kit.UsageError("Give the text once: as TEXT or with --text.")
		case len(args) > 1:
			text = new(strings.Join(args[1:], " "))
		case command.Flags().Changed("text"):
			text = &edited
		}
		return settle(ctx, j, args[0], func(id engine.SuggestionID) error { return j.Engine.AcceptSuggestion(id, text) })
	})
	return command
}

func deciding(a *kit.App, use, short string, leastArgs int, decide func(*engine.Engine, engine.SuggestionID, string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.MinimumNArgs(leastArgs),
		RunE: a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
			return settle(ctx, j, args[0], func(id engine.SuggestionID) error { return decide(j.Engine, id, strings.Join(args[1:], " ")) })
		}),
	}
}

func settle(ctx context.Context, j kit.Job, number string, decide func(engine.SuggestionID) error) error {
	id, err := strconv.ParseInt(strings.Trim(number, " #"), 10, 64)
	if err != nil {
		return kit.UsageError("%q is not a suggestion's number. To see them: edufeed-agent suggestion list", number)
	}
	if err := decide(engine.SuggestionID(id)); err != nil {
		return err
	}
	s, err := j.Engine.AwaitPost(ctx, engine.SuggestionID(id))
	switch {
	case err != nil:
		return err
	case s.Posting:
		j.Say("Suggestion %s is %s, but not in the group yet. That follows once the app runs and reaches the relay.", id, s.State)
	case !s.Setback.IsZero() && s.State != engine.SuggestionDrafting:
		return kit.Failure("Suggestion %d is %s. %v", id, s.State, s.Setback)
	case s.State == engine.SuggestionDrafting:
		j.Say("%s will draft suggestion %s again as soon as it can answer.", s.AgentName, id)
	case s.State == engine.SuggestionAccepted && s.Kind != engine.SuggestedReport:
		j.Say("Suggestion %s is posted in %s.", id, s.Group.Name)
	default:
		j.Say("Suggestion %s is %s.", id, s.State)
	}
	return nil
}

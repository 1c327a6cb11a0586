package groups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	command.AddCommand(suggestionList(a),
		deciding(a, "accept ID [TEXT]", "Post a suggestion, or TEXT in its place", false, (*engine.Engine).AcceptSuggestion),
		deciding(a, "decline ID [REASON]", "Post nothing; an asker gets one notice, without the reason", false, withRemark((*engine.Engine).DeclineSuggestion)),
		deciding(a, "reply ID REMARK", "Have the agent draft again, or answer the MCP client", true, withRemark((*engine.Engine).ReplyToSuggestion)))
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

// decision gets no text if none was given.
type decision func(e *engine.Engine, id engine.SuggestionID, text *string) error

func withRemark(decide func(*engine.Engine, engine.SuggestionID, string) error) decision {
	return func(e *engine.Engine, id engine.SuggestionID, text *string) error {
		return decide(e, id, *cmp.Or(text, new("")))
	}
}

func deciding(a *kit.App, use, short string, needsText bool, decide decision) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Long: short + ". A text of - is read from stdin."}
	flagged := command.Flags().String("text", "", "the text, in place of the words after ID")
	var words []string
	command.Args = cobra.MatchAll(cobra.MinimumNArgs(1), func(_ *cobra.Command, args []string) error {
		switch words = args[1:]; {
		case command.Flags().Changed("text") && len(words) > 0:
			return errors.New("give the text once: after ID, or with --text")
		case command.Flags().Changed("text"):
			words = []string{*flagged}
		case len(words) == 0 && needsText:
			return errors.New("the remark is missing")
		case len(words) > 0 && !slices.ContainsFunc(words, isNoNumber): // "accept 1 2 3" must not post "2 3"
			return errors.New("decide on one suggestion at a time; if the numbers are the text, give them with --text")
		}
		return nil
	})
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		id, err := parseID(args[0])
		if err != nil {
			return kit.UsageError("%q is not a suggestion's number. To see them: edufeed-agent suggestion list", args[0])
		}
		var text *string
		if len(words) > 0 {
			text = new("")
			if *text, err = j.Text(ctx, words...); err != nil {
				return err
			}
		}
		if err := decide(j.Engine, id, text); err != nil {
			return err
		}
		return settle(ctx, j, id)
	})
	return kit.TakesText(command)
}

func parseID(word string) (engine.SuggestionID, error) {
	id, err := strconv.ParseUint(strings.Trim(word, " #,\r\n"), 10, 63)
	return engine.SuggestionID(id), err
}

func isNoNumber(word string) bool {
	_, err := parseID(word)
	return err != nil
}

func settle(ctx context.Context, j kit.Job, id engine.SuggestionID) error {
	s, err := j.Engine.AwaitPost(ctx, id)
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

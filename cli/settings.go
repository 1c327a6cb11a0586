package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

const keyOnStdin = "an API key is read from stdin, never from an argument: edufeed-agent agent set-key AGENT\n" +
	"For dictation: edufeed-agent config --set-transcription-key"

func agentSet(a *kit.App) *cobra.Command {
	var changes settings.Values
	return &cobra.Command{
		Use: "set AGENT KEY=VALUE...", Short: "Change an agent's local settings",
		Long: "Changes an agent's local settings, all or none. An empty value restores the default.\n" + describe(settings.Agent),
		Example: `  edufeed-agent agent set Lehrbot provider=openai-compatible base-url=` + settings.OllamaURL + ` model=llama3.2
  edufeed-agent agent set Lehrbot answers-per-day=200 turn-timeout=90s`,
		Args: cobra.MatchAll(cobra.MinimumNArgs(2), func(_ *cobra.Command, args []string) (err error) {
			changes, err = parseChanges(settings.Agent, args[1:])
			return err
		}),
		RunE: a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, _ []string) error {
			return j.Report(agent, j.Engine.Configure(ctx, agent.PubKey, engine.Change{Settings: changes}))
		}),
	}
}

func agentSetKey(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: "set-key AGENT", Short: "Store an agent's API key, read from stdin",
		Example: "  edufeed-agent agent set-key Lehrbot            # asks, without showing the key\n" +
			"  edufeed-agent agent set-key Lehrbot < key.txt",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New(keyOnStdin)
			}
			return cobra.ExactArgs(1)(command, args)
		},
		RunE: a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, _ []string) error {
			key, err := askKey(ctx, j)
			if err != nil {
				return err
			}
			if err := j.Engine.Configure(ctx, agent.PubKey, engine.Change{APIKey: key}); err != nil {
				return err
			}
			j.Hint("The key is stored.")
			defer kit.Output{Out: j.Err, Err: j.Err}.NextSteps(j.Engine.Snapshot())
			return j.Report(agent, nil)
		}),
	}
}

func configCommand(a *kit.App) *cobra.Command {
	var changes settings.Values
	command := &cobra.Command{
		Use: "config [KEY=VALUE...]", Short: "Show or change the app's preferences",
		Long: "Shows or changes the app's preferences. An empty value restores the default.\n" + describe(settings.App),
		Example: "  edufeed-agent config language=de\n" +
			"  edufeed-agent config transcription-url=https://api.openai.com/v1 --set-transcription-key < key.txt",
		Args: func(_ *cobra.Command, args []string) (err error) {
			changes, err = parseChanges(settings.App, args)
			return err
		},
	}
	moveAside := command.Flags().Bool("move-aside", false, "rename the data files that cannot be used, and go on without them")
	setKey := command.Flags().Bool("set-transcription-key", false, "store the API key for dictation, read from stdin")
	deleteKey := command.Flags().Bool("delete-transcription-key", false, "delete the API key for dictation")
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, _ []string) error {
		if *setKey && *deleteKey {
			return kit.UsageError("Either set the key for dictation, or delete it.")
		}
		if *moveAside {
			if err := moveFlawedFiles(j); err != nil || (len(changes) == 0 && command.Flags().NFlag() == 1) {
				return err
			}
		}
		if len(changes) > 0 {
			if err := j.Engine.SetPreferences(changes); err != nil {
				return err
			}
		}
		if *setKey || *deleteKey {
			if err := changeVoiceKey(ctx, j, *deleteKey); err != nil {
				return err
			}
		}
		return showPreferences(j, *asJSON)
	})
	return command
}

// changeVoiceKey applies to the transcription service that is set now.
func changeVoiceKey(ctx context.Context, j kit.Job, remove bool) (err error) {
	desk := j.Engine.Private()
	if desk.VoiceProblem() != nil {
		return kit.Failure("The key belongs to a service, so name that first: edufeed-agent config transcription-url=URL")
	}
	var key ident.Secret
	done := "The key for dictation is deleted."
	if !remove {
		if key, err = askKey(ctx, j); err != nil {
			return err
		}
		done = "The key for dictation is stored."
	}
	if err = desk.SetVoiceKey(ctx, key); err == nil {
		j.Hint("%s", done)
	}
	return err
}

func askKey(ctx context.Context, j kit.Job) (ident.Secret, error) {
	key, err := j.Errand(ctx, kit.AskSecret, "API key (it stays hidden):")
	if err == nil && key == "" {
		err = kit.Failure("No key was given, so none was stored.")
	}
	return ident.Secret(key), err
}

func showPreferences(j kit.Job, asJSON bool) error {
	values, stored := settings.Values{}, j.Engine.Snapshot().Preferences
	for _, setting := range settings.App {
		values[setting.Key] = stored.Get(setting.Key)
		if !asJSON {
			j.Say("%s=%s", setting.Key, values[setting.Key])
		}
	}
	if asJSON {
		return j.JSON(values)
	}
	return nil
}

func moveFlawedFiles(j kit.Job) error {
	moved := map[string]bool{}
	for _, problem := range allProblems(j.Engine.Snapshot()) {
		if problem.Fix != engine.FixMoveAside || moved[problem.Target] {
			continue
		}
		newPath, err := j.Engine.MoveAside(problem.Target)
		if err != nil {
			return err
		}
		moved[problem.Target] = true
		j.Hint("Moved %s to %s", problem.Target, newPath)
	}
	if len(moved) == 0 {
		j.Hint("No file needs moving.")
	}
	return nil
}

func allProblems(snapshot engine.Snapshot) []engine.Problem {
	problems := append([]engine.Problem{}, snapshot.Problems...)
	for _, agent := range snapshot.Agents {
		if agent.Problem != nil {
			problems = append(problems, *agent.Problem)
		}
	}
	return problems
}

// parseChanges reads KEY=VALUE arguments. Its errors repeat no value, which may be a key in the wrong place.
func parseChanges(table settings.Table, args []string) (settings.Values, error) {
	changes := settings.Values{}
	for _, arg := range args {
		key, value, ok := strings.Cut(arg, "=")
		if !ok || len(key) > 30 {
			return nil, errors.New("write each setting as KEY=VALUE, with no space around the = sign")
		}
		setting, err := table.Find(settings.Key(key))
		if err != nil && strings.HasSuffix(strings.ToLower(key), "key") {
			return nil, errors.New(keyOnStdin)
		}
		if err != nil {
			return nil, err
		}
		if changes[setting.Key], err = setting.Clean(value); err != nil {
			return nil, fmt.Errorf("%s: %w", setting.Key, err)
		}
	}
	return changes, nil
}

// describe lists a table's settings for the help.
func describe(table settings.Table) string {
	var text strings.Builder
	for _, setting := range table {
		fmt.Fprintf(&text, "\n  %s: %s", setting.Key, allowedValues(setting))
		if setting.Default != "" {
			fmt.Fprintf(&text, " (default: %s)", setting.Default)
		}
		fmt.Fprintf(&text, "\n      %v", setting.Help)
	}
	return text.String()
}

func allowedValues(setting settings.Setting) string {
	switch setting.Kind {
	case settings.Choice:
		values := make([]string, len(setting.Options))
		for i, option := range setting.Options {
			values[i] = option.Value
		}
		return kit.List(values)
	case settings.Switch:
		return "on, off"
	case settings.Address:
		return "a URL"
	case settings.Integer:
		return fmt.Sprintf("%.0f to %.0f", setting.Min, setting.Max)
	case settings.Decimal:
		return fmt.Sprintf("%.1f to %.1f", setting.Min, setting.Max)
	case settings.Duration:
		return fmt.Sprintf("%gs to %gm", setting.Min, setting.Max/60)
	}
	return "text"
}

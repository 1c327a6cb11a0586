package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/character"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/groups"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

const checkAgents = "See with `agent list` whether the agent is there."

func agentNew(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "new [NAME]", Short: "Make an agent that needs no website", Args: cobra.MaximumNArgs(1),
		Long:    "Makes an agent that needs no website. On a terminal and without flags, it asks a few questions.",
		Example: `  edufeed-agent agent new Sokrates --instructions "You answer with questions." --traits "curious, patient"`,
	}
	flags, asJSON := character.AddFlags(command.Flags()), kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		if len(args) > 0 && command.Flags().Changed("name") {
			return kit.UsageError("Give the name once: as NAME, or with --name.")
		}
		c, err := flags.Apply(engine.Character{Name: strings.Join(args, ""), Runtime: engine.OwnKey})
		if err == nil && j.StdinTerminal && !flags.Given() && !*asJSON {
			if c, err = askCharacter(ctx, j, engine.Agent{}, c); err != nil {
				return err
			}
		}
		if err == nil {
			err = c.Check()
		}
		if err != nil {
			return kit.UsageError("%v", err)
		}
		return j.Once(ctx, checkAgents, func(ctx context.Context) error {
			agent, err := j.Engine.NewAgent(ctx, c)
			switch {
			case err != nil:
				return err
			case *asJSON:
				return j.JSON(agent)
			}
			j.Say("Created %s: %s", agent.Name, agent.PubKey.Npub())
			j.Row(agent)
			return nil
		})
	})
	return command
}

func askCharacter(ctx context.Context, j kit.Job, agent engine.Agent, from engine.Character) (engine.Character, error) {
	j.Hint(character.Help)
	return character.Interview{
		OnWebsite: agent.Site != "",
		Ask:       func(question string) (string, error) { return j.Errand(ctx, kit.AskLine, question) },
		Check:     func(c engine.Character) error { return j.Engine.CheckCharacter(agent.PubKey, c) },
	}.Run(from)
}

func agentEdit(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "edit AGENT", Short: "Change an agent's character", Args: cobra.ExactArgs(1),
		Long: `Changes an agent's character; an empty value clears a field. On a terminal and without flags, it asks.
Of an agent that a website manages, only traits, worldview and style are set here.`,
		Example: `  edufeed-agent agent edit Sokrates --style "Short sentences, no jargon."`,
	}
	flags := character.AddFlags(command.Flags())
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, _ []string) error {
		c, err := j.Engine.Character(agent.PubKey)
		switch {
		case err != nil:
		case flags.Given():
			if c, err = flags.Apply(c); err == nil && agent.Site == "" {
				err = c.Check()
			}
			if err != nil {
				return kit.UsageError("%v", err)
			}
		case j.StdinTerminal:
			c, err = askCharacter(ctx, j, agent, c)
		default:
			return kit.UsageError("Say what to change, such as --instructions TEXT. More: edufeed-agent agent edit --help")
		}
		if err != nil {
			return err
		}
		return j.Report(agent, j.Engine.EditAgent(agent.PubKey, c))
	})
	return command
}

func agentExport(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "export AGENT", Short: "Write an agent's character, settings, groups and follows as JSON", Args: cobra.ExactArgs(1),
		Example: "  edufeed-agent agent export Sokrates > sokrates.json\n" +
			"  edufeed-agent agent export Sokrates --with-key --output sokrates.json < passphrase.txt",
	}
	withKey := command.Flags().Bool("with-key", false, "add its signing key, encrypted with a passphrase from stdin; the API key is never exported")
	file := kit.OutputFlag(command)
	_ = kit.JSONFlag(command) // it is JSON anyway
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, _ []string) (err error) {
		var passphrase ident.Secret
		if *withKey {
			if passphrase, err = newPassphrase(ctx, j); err != nil {
				return err
			}
		}
		return j.Once(ctx, kit.ExportAgain, func(ctx context.Context) error {
			text, err := j.Engine.ExportAgent(ctx, agent.PubKey, passphrase)
			if err != nil {
				return err
			}
			return j.Export(*file, terminal.SafeJSON, func(w io.Writer) error {
				_, err := w.Write(text)
				return err
			})
		})
	})
	return command
}

func newPassphrase(ctx context.Context, j kit.Job) (ident.Secret, error) {
	passphrase, err := j.Errand(ctx, kit.AskSecret, "Passphrase for the key (it stays hidden):")
	again := passphrase
	if err == nil && passphrase != "" && j.StdinTerminal {
		again, err = j.Errand(ctx, kit.AskSecret, "The same again:")
	}
	switch {
	case err != nil:
		return "", err
	case passphrase == "":
		return "", kit.Failure("--with-key needs a passphrase on stdin. Nothing was exported.")
	case again != passphrase:
		return "", kit.Failure("The passphrases differ. Nothing was exported.")
	}
	return ident.Secret(passphrase), nil
}

func agentImport(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "import FILE", Short: "Add the agent of an exported file", Args: cobra.ExactArgs(1),
		Long: `Adds the agent of an exported file; - is stdin. If the file holds a key, its passphrase comes from stdin.
It replaces no agent, and turns on no harness, tool or sharing of a subscription.`,
		Example: "  edufeed-agent agent import sokrates.json --join",
	}
	var options engine.ImportOptions
	command.Flags().StringVar(&options.Name, "name", "", "a `NAME` in place of the file's")
	command.Flags().BoolVar(&options.NewKey, "new-key", false, "make a new key even if the file holds one")
	join, asJSON := command.Flags().Bool("join", false, "ask to join the file's groups"), kit.JSONFlag(command)
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		text, err := j.Errand(ctx, kit.ReadFile, args[0])
		if err == nil && !options.NewKey && engine.HoldsKey(text) {
			options.Passphrase, err = filePassphrase(ctx, j, args[0])
		}
		if err != nil {
			return err
		}
		return j.Once(ctx, checkAgents, func(ctx context.Context) error {
			imported, err := j.Engine.ImportAgent(ctx, strings.NewReader(text), options)
			if taken, ok := errors.AsType[*engine.TakenError](err); ok {
				return kit.Failure("%v\nTo add a second agent: --name NAME%s", err, map[bool]string{true: " --new-key"}[taken.SameKey])
			}
			if err != nil {
				return err
			}
			return finishImport(ctx, j, imported, *join, *asJSON)
		})
	})
	return command
}

func filePassphrase(ctx context.Context, j kit.Job, file string) (_ ident.Secret, err error) {
	var passphrase string
	if file != "-" {
		passphrase, err = j.Errand(ctx, kit.AskSecret, "Passphrase of the key in the file (it stays hidden):")
	}
	if err == nil && passphrase == "" {
		err = kit.Failure("The file holds the agent's key. Name the file and give its passphrase on stdin, or add --new-key to do without that key.")
	}
	return ident.Secret(passphrase), err
}

func finishImport(ctx context.Context, j kit.Job, imported engine.Imported, join, asJSON bool) error {
	agent, prose := imported.Agent, j
	if asJSON {
		prose.Out = j.Err
	}
	prose.Say("Imported %s: %s", agent.Name, agent.PubKey.Npub())
	for _, notice := range imported.Notices {
		prose.Say("%s", notice)
	}
	var failures []error
	if join {
		failures = groups.JoinAll(ctx, prose, agent, imported.ToJoin)
	} else {
		for _, group := range imported.ToJoin {
			prose.Say("It is not in %s yet. To ask: edufeed-agent group join %s %s", group.Name, j.Handle(agent), kit.ShellQuote(group.Place()))
		}
	}
	if asJSON {
		return errors.Join(append(failures, j.JSON(imported))...)
	}
	return errors.Join(append(failures, j.Report(agent, nil))...)
}

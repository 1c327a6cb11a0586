package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/character"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

const checkAgents = "See with `agent list` whether the agent is there."

func (a *app) agentNew() *cobra.Command {
	command := &cobra.Command{
		Use: "new [NAME]", Short: "Make an agent that needs no website", Args: cobra.MaximumNArgs(1),
		Long:    "Makes an agent that needs no website. On a terminal and without flags, it asks a few questions.",
		Example: `  edufeed-agent agent new Sokrates --instructions "You answer with questions." --traits "curious, patient"`,
	}
	flags, asJSON := character.AddFlags(command.Flags()), jsonFlag(command)
	command.RunE = a.inEngine(func(ctx context.Context, j job, args []string) error {
		if len(args) > 0 && command.Flags().Changed("name") {
			return usageError("Give the name once: as NAME, or with --name.")
		}
		c, err := flags.Apply(engine.Character{Name: strings.Join(args, ""), Runtime: engine.OwnKey})
		if err == nil && j.StdinTerminal && !flags.Given() && !*asJSON {
			if c, err = j.interview(ctx, engine.Agent{}, c); err != nil {
				return err
			}
		}
		if err == nil {
			err = c.Check()
		}
		if err != nil {
			return usageError("%v", err)
		}
		return j.once(ctx, checkAgents, func(ctx context.Context) error {
			agent, err := j.Engine.NewAgent(ctx, c)
			switch {
			case err != nil:
				return err
			case *asJSON:
				return j.json(agent)
			}
			j.say("Created %s: %s", agent.Name, agent.PubKey.Npub())
			j.row(agent)
			return nil
		})
	})
	return command
}

func (j job) interview(ctx context.Context, agent engine.Agent, from engine.Character) (engine.Character, error) {
	j.note(character.Help)
	return character.Interview{
		OnWebsite: agent.Site != "",
		Ask:       func(question string) (string, error) { return j.errand(ctx, askLine, question) },
		Check:     func(c engine.Character) error { return j.Engine.CheckCharacter(agent.PubKey, c) },
	}.Run(from)
}

func (a *app) agentEdit() *cobra.Command {
	command := &cobra.Command{
		Use: "edit AGENT", Short: "Change an agent's character", Args: cobra.ExactArgs(1),
		Long: `Changes an agent's character; an empty value clears a field. On a terminal and without flags, it asks.
Of an agent that a website manages, only traits, worldview and style are set here.`,
		Example: `  edufeed-agent agent edit Sokrates --style "Short sentences, no jargon."`,
	}
	flags := character.AddFlags(command.Flags())
	command.RunE = a.onAgent(func(ctx context.Context, j job, agent engine.Agent, _ []string) error {
		c, err := j.Engine.Character(agent.PubKey)
		switch {
		case err != nil:
		case flags.Given():
			if c, err = flags.Apply(c); err == nil && agent.Site == "" {
				err = c.Check()
			}
			if err != nil {
				return usageError("%v", err)
			}
		case j.StdinTerminal:
			c, err = j.interview(ctx, agent, c)
		default:
			return usageError("Say what to change, such as --instructions TEXT. More: edufeed-agent agent edit --help")
		}
		if err != nil {
			return err
		}
		return j.report(agent, j.Engine.EditAgent(agent.PubKey, c))
	})
	return command
}

func (a *app) agentExport() *cobra.Command {
	command := &cobra.Command{
		Use: "export AGENT", Short: "Write an agent's character, settings, groups and follows as JSON", Args: cobra.ExactArgs(1),
		Example: "  edufeed-agent agent export Sokrates > sokrates.json\n" +
			"  edufeed-agent agent export Sokrates --with-key --output sokrates.json < passphrase.txt",
	}
	withKey := command.Flags().Bool("with-key", false, "add its signing key, encrypted with a passphrase from stdin; the API key is never exported")
	file := outputFlag(command)
	_ = jsonFlag(command) // it is JSON anyway
	command.RunE = a.onAgent(func(ctx context.Context, j job, agent engine.Agent, _ []string) (err error) {
		var passphrase ident.Secret
		if *withKey {
			if passphrase, err = j.newPassphrase(ctx); err != nil {
				return err
			}
		}
		return j.once(ctx, exportAgain, func(ctx context.Context) error {
			text, err := j.Engine.ExportAgent(ctx, agent.PubKey, passphrase)
			if err != nil {
				return err
			}
			return j.export(*file, terminal.SafeJSON, func(w io.Writer) error {
				_, err := w.Write(text)
				return err
			})
		})
	})
	return command
}

func (j job) newPassphrase(ctx context.Context) (ident.Secret, error) {
	passphrase, err := j.errand(ctx, askSecret, "Passphrase for the key (it stays hidden):")
	again := passphrase
	if err == nil && passphrase != "" && j.StdinTerminal {
		again, err = j.errand(ctx, askSecret, "The same again:")
	}
	switch {
	case err != nil:
		return "", err
	case passphrase == "":
		return "", failure("--with-key needs a passphrase on stdin. Nothing was exported.")
	case again != passphrase:
		return "", failure("The passphrases differ. Nothing was exported.")
	}
	return ident.Secret(passphrase), nil
}

func (a *app) agentImport() *cobra.Command {
	command := &cobra.Command{
		Use: "import FILE", Short: "Add the agent of an exported file", Args: cobra.ExactArgs(1),
		Long: `Adds the agent of an exported file; - is stdin. If the file holds a key, its passphrase comes from stdin.
It replaces no agent, and turns on no harness, tool or sharing of a subscription.`,
		Example: "  edufeed-agent agent import sokrates.json --join",
	}
	var options engine.ImportOptions
	command.Flags().StringVar(&options.Name, "name", "", "a `NAME` in place of the file's")
	command.Flags().BoolVar(&options.NewKey, "new-key", false, "make a new key even if the file holds one")
	join, asJSON := command.Flags().Bool("join", false, "ask to join the file's groups"), jsonFlag(command)
	command.RunE = a.inEngine(func(ctx context.Context, j job, args []string) error {
		text, err := j.errand(ctx, readFile, args[0])
		if err == nil && !options.NewKey && engine.HoldsKey(text) {
			options.Passphrase, err = j.filePassphrase(ctx, args[0])
		}
		if err != nil {
			return err
		}
		return j.once(ctx, checkAgents, func(ctx context.Context) error {
			imported, err := j.Engine.ImportAgent(ctx, strings.NewReader(text), options)
			if taken, ok := errors.AsType[*engine.TakenError](err); ok {
				return failure("%v\nTo add a second agent: --name NAME%s", err, map[bool]string{true: " --new-key"}[taken.SameKey])
			}
			if err != nil {
				return err
			}
			return j.finishImport(ctx, imported, *join, *asJSON)
		})
	})
	return command
}

func (j job) filePassphrase(ctx context.Context, file string) (_ ident.Secret, err error) {
	var passphrase string
	if file != "-" {
		passphrase, err = j.errand(ctx, askSecret, "Passphrase of the key in the file (it stays hidden):")
	}
	if err == nil && passphrase == "" {
		err = failure("The file holds the agent's key. Name the file and give its passphrase on stdin, or add --new-key to do without that key.")
	}
	return ident.Secret(passphrase), err
}

func (j job) finishImport(ctx context.Context, imported engine.Imported, join, asJSON bool) error {
	agent, prose := imported.Agent, j
	if asJSON {
		prose.stdout = j.stderr
	}
	prose.say("Imported %s: %s", agent.Name, agent.PubKey.Npub())
	for _, notice := range imported.Notices {
		prose.say("%s", notice)
	}
	var failures []error
	if join {
		failures = prose.joinAll(ctx, agent, imported.ToJoin)
	} else {
		for _, group := range imported.ToJoin {
			prose.say("It is not in %s yet. To ask: edufeed-agent group join %s %s", group.Name, j.handle(agent), shellQuote(group.Place()))
		}
	}
	if asJSON {
		return errors.Join(append(failures, j.json(imported))...)
	}
	return errors.Join(append(failures, j.report(agent, nil))...)
}

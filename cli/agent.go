package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

func (a *app) agentCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "agent", Short: "Make, list, configure, start and stop agents",
		Long: "AGENT is a name in any letter case, an npub, or a hex key or its unique beginning.",
	}
	a.addAgentCommands(command,
		a.agentEdit(), a.agentExport(), a.agentShow(), a.agentStart(), a.agentStop(), a.agentPause(), a.agentRemove(), a.agentSet(), a.agentSetKey(),
		a.agentTools(),
		a.agentBlock("block", "Make an agent ignore one person", true),
		a.agentBlock("unblock", "Let a blocked person ask again", false),
	)
	command.AddCommand(a.agentList(), a.agentNew(), a.agentImport())
	return command
}

// addAgentCommands adds commands whose first argument is an agent.
func (a *app) addAgentCommands(parent *cobra.Command, commands ...*cobra.Command) {
	for _, command := range commands {
		command.ValidArgsFunction = a.completeAgent
	}
	parent.AddCommand(commands...)
}

// onAgent is inEngine for a command whose first argument is an agent.
func (a *app) onAgent(work func(ctx context.Context, j job, agent engine.Agent, rest []string) error) runFunc {
	return a.inEngine(func(ctx context.Context, j job, args []string) error {
		agent, err := j.Engine.Find(args[0])
		if err != nil {
			return err
		}
		return work(ctx, j, agent, args[1:])
	})
}

// report shows an agent's row after a change that succeeded.
func (j job) report(agent engine.Agent, err error) error {
	if err != nil {
		return err
	}
	if agent, err = j.Engine.Find(string(agent.PubKey)); err == nil {
		j.row(agent)
	}
	return err
}

func (a *app) completeAgent(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var listed bytes.Buffer
	var agents []engine.Agent
	var names []string
	if len(args) == 0 && a.forward(command.Context(), &listed, "agent", "list", "--json") == nil && json.Unmarshal(listed.Bytes(), &agents) == nil {
		for _, agent := range agents {
			if shellWord.MatchString(agent.Name) {
				names = append(names, agent.Name)
			} else {
				names = append(names, cobra.CompletionWithDesc(agent.PubKey.Short(), terminal.Line(agent.Name)))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) agentList() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the agents and their states", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = a.inEngine(func(_ context.Context, j job, _ []string) error {
		snapshot := j.Engine.Snapshot()
		if *asJSON {
			return j.json(snapshot.Agents)
		}
		for _, agent := range snapshot.Agents {
			j.row(agent)
		}
		output{j.stderr, j.stderr}.nextSteps(snapshot)
		return nil
	})
	return command
}

func (a *app) agentShow() *cobra.Command {
	command := &cobra.Command{Use: "show AGENT", Short: "Show an agent's state, character, settings and use today", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(command)
	command.RunE = a.onAgent(func(_ context.Context, j job, agent engine.Agent, _ []string) error {
		character, err := j.Engine.Character(agent.PubKey)
		if err != nil {
			return err
		}
		if *asJSON {
			return j.json(struct {
				engine.Agent
				Character engine.Character `json:"character"`
			}{agent, character})
		}
		j.row(agent)
		j.say("")
		j.table(func(t output) { t.details(agent, character) })
		return nil
	})
	return command
}

func (o output) details(agent engine.Agent, c engine.Character) {
	o.say("Key\t%s", agent.PubKey.Npub())
	if agent.Owner.PubKey != "" {
		o.say("Owner\t%s", person(agent.Owner))
	}
	for _, line := range [][2]string{
		{"Editor", agent.EditorURL},
		{"Picture", c.Picture},
		{"Instructions", c.Instructions},
		{"Traits", list(c.Traits)},
		{"Worldview", c.Worldview},
		{"Style", c.Style},
	} {
		if line[1] != "" {
			o.say("%s\t%s", line[0], line[1])
		}
	}
	if agent.Runtime != "" {
		o.say("Runtime\t%s", agent.Runtime)
		o.say("Who may ask\t%s", agent.RespondTo)
		o.say("Messages go to\t%s", engine.Recipient(agent.Runtime, agent.Settings))
	}
	o.say("API key\t%s", map[bool]string{true: "stored", false: "none"}[agent.HasAPIKey])
	for _, blocked := range agent.Blocked {
		o.say("Blocked\t%s", blocked.Npub())
	}
	today := agent.Today
	o.say("Today\tanswers: %s, model turns: %s, tokens in: %s, tokens out: %s", today.Answers, today.Turns, today.Tokens.Input, today.Tokens.Output)
	o.say("")
	for _, setting := range settings.Agent {
		if value := agent.Settings.Get(setting.Key); value != "" && (agent.Runtime == "" || setting.AppliesTo(agent.Runtime)) {
			o.say("%s\t%s", setting.Key, value)
		}
	}
}

func (a *app) agentStart() *cobra.Command {
	command := &cobra.Command{Use: "start AGENT", Short: "Start an agent, end its pause, or retry what failed", Args: cobra.ExactArgs(1)}
	yes := command.Flags().BoolP("yes", "y", false, "confirm that you are the one who used its QR code")
	command.RunE = a.onAgent(func(ctx context.Context, j job, agent engine.Agent, _ []string) error {
		if err := j.confirmOwner(ctx, agent, *yes); err != nil {
			return err
		}
		err := j.report(agent, j.Engine.Start(ctx, agent.PubKey))
		if err == nil && !j.Engine.Snapshot().Running {
			j.note(notRunning)
		}
		return err
	})
	return command
}

func (a *app) agentStop() *cobra.Command {
	return &cobra.Command{
		Use: "stop AGENT", Short: "Stop an agent until you start it; questions asked meanwhile are skipped", Args: cobra.ExactArgs(1),
		RunE: a.onAgent(func(_ context.Context, j job, agent engine.Agent, _ []string) error {
			return j.report(agent, j.Engine.Stop(agent.PubKey))
		}),
	}
}

func (a *app) agentPause() *cobra.Command {
	return &cobra.Command{
		Use: "pause AGENT DURATION", Short: "Silence an agent for a time; questions asked meanwhile are skipped",
		Example: "  edufeed-agent agent pause Lehrbot 45m", Args: cobra.MinimumNArgs(2),
		RunE: a.onAgent(func(_ context.Context, j job, agent engine.Agent, rest []string) error {
			length, err := settings.ParseDuration(strings.Join(rest, " "))
			if err != nil {
				return usageError("%v", err)
			}
			return j.report(agent, j.Engine.Pause(agent.PubKey, length))
		}),
	}
}

func (a *app) agentBlock(verb, short string, blocked bool) *cobra.Command {
	return &cobra.Command{
		Use: verb + " AGENT NPUB", Short: short, Args: cobra.ExactArgs(2),
		RunE: a.onAgent(func(_ context.Context, j job, agent engine.Agent, rest []string) error {
			who, err := ident.ParsePubKey(rest[0])
			if err != nil {
				return usageError("%v", err)
			}
			if err := j.Engine.SetBlocked(agent.PubKey, who, blocked); err != nil {
				return err
			}
			j.say("%s has %sed %s.", agent.Name, verb, who.Npub())
			return nil
		}),
	}
}

func (a *app) agentRemove() *cobra.Command {
	command := &cobra.Command{
		Use: "remove AGENT", Short: "Remove an agent and its stored messages from this computer", Args: cobra.ExactArgs(1),
		Long: `Removes an agent and its stored messages from this computer. Its keys stay unless you add
--delete-key, which you can also do later. To take it off the website, remove it there.`,
	}
	deleteKey := command.Flags().Bool("delete-key", false, "delete its signing key and API key for good")
	command.RunE = a.inEngine(func(ctx context.Context, j job, args []string) error {
		agent, err := j.Engine.Find(args[0])
		if key, kept := j.Engine.FindRemoved(args[0]); err != nil && kept && !j.fitsListedAgent(args[0]) {
			agent, err = engine.Agent{PubKey: key, Name: key.Short()}, nil
		}
		if err != nil {
			return err
		}
		if err := j.Engine.Remove(ctx, agent.PubKey, *deleteKey); err != nil {
			return err
		}
		if *deleteKey {
			j.say("Removed %s and deleted its keys.", agent.Name)
		} else {
			j.say("Removed %s. To delete its keys too: edufeed-agent agent remove %s --delete-key", agent.Name, agent.PubKey.Short())
		}
		return nil
	})
	return command
}

// fitsListedAgent keeps an ambiguous name from falling to a removed agent.
func (j job) fitsListedAgent(name string) bool {
	name = strings.ToLower(strings.TrimSpace(name))
	return slices.ContainsFunc(j.Engine.Snapshot().Agents, func(agent engine.Agent) bool {
		return strings.EqualFold(agent.Name, name) || strings.HasPrefix(string(agent.PubKey), name)
	})
}

package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/talk"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

func agentCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "agent", Short: "Make, list, configure, start and stop agents",
		Long: "AGENT is a name in any letter case, an npub, or a hex key or its unique beginning.",
	}
	a.AddAgentCommands(command,
		agentEdit(a), agentExport(a), agentShow(a), agentStart(a), agentStop(a), agentPause(a), agentRemove(a), agentSet(a), agentSetKey(a),
		talk.ToolsCommand(a),
		agentBlock(a, "block", "Make an agent ignore one person", true),
		agentBlock(a, "unblock", "Let a blocked person ask again", false),
	)
	command.AddCommand(agentList(a), agentNew(a), agentImport(a))
	return command
}

func agentList(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the agents and their states", Args: cobra.NoArgs}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.InEngine(func(_ context.Context, j kit.Job, _ []string) error {
		snapshot := j.Engine.Snapshot()
		if *asJSON {
			return j.JSON(snapshot.Agents)
		}
		for _, agent := range snapshot.Agents {
			j.Row(agent)
		}
		kit.Output{Out: j.Err, Err: j.Err}.NextSteps(snapshot)
		return nil
	})
	return command
}

func agentShow(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "show AGENT", Short: "Show an agent's state, character, settings and use today", Args: cobra.ExactArgs(1)}
	asJSON := kit.JSONFlag(command)
	command.RunE = a.OnAgent(func(_ context.Context, j kit.Job, agent engine.Agent, _ []string) error {
		character, err := j.Engine.Character(agent.PubKey)
		if err != nil {
			return err
		}
		if *asJSON {
			return j.JSON(struct {
				engine.Agent
				Character engine.Character `json:"character"`
			}{agent, character})
		}
		j.Row(agent)
		j.Say("")
		j.Table(func(t kit.Output) { showDetails(t, agent, character) })
		return nil
	})
	return command
}

func showDetails(o kit.Output, agent engine.Agent, c engine.Character) {
	o.Say("Key\t%s", agent.PubKey.Npub())
	if agent.Owner.PubKey != "" {
		o.Say("Owner\t%s", kit.Person(agent.Owner))
	}
	for _, line := range [][2]string{
		{"Editor", agent.EditorURL},
		{"Picture", c.Picture},
		{"Instructions", c.Instructions},
		{"Traits", kit.List(c.Traits)},
		{"Worldview", c.Worldview},
		{"Style", c.Style},
	} {
		if line[1] != "" {
			o.Say("%s\t%s", line[0], line[1])
		}
	}
	if agent.Runtime != "" {
		o.Say("Runtime\t%s", agent.Runtime)
		o.Say("Who may ask\t%s", agent.RespondTo)
		o.Say("Messages go to\t%s", engine.Recipient(agent.Runtime, agent.Settings))
	}
	o.Say("API key\t%s", map[bool]string{true: "stored", false: "none"}[agent.HasAPIKey])
	for _, blocked := range agent.Blocked {
		o.Say("Blocked\t%s", blocked.Npub())
	}
	today := agent.Today
	o.Say("Today\tanswers: %s, model turns: %s, tokens in: %s, tokens out: %s", today.Answers, today.Turns, today.Tokens.Input, today.Tokens.Output)
	o.Say("")
	for _, setting := range settings.Agent {
		if value := agent.Settings.Get(setting.Key); value != "" && (agent.Runtime == "" || setting.AppliesTo(agent.Runtime)) {
			o.Say("%s\t%s", setting.Key, value)
		}
	}
}

func agentStart(a *kit.App) *cobra.Command {
	command := &cobra.Command{Use: "start AGENT", Short: "Start an agent, end its pause, or retry what failed", Args: cobra.ExactArgs(1)}
	yes := command.Flags().BoolP("yes", "y", false, "confirm that you are the one who used its QR code")
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, _ []string) error {
		if err := confirmOwner(ctx, j, agent, *yes); err != nil {
			return err
		}
		err := j.Report(agent, j.Engine.Start(ctx, agent.PubKey))
		if err == nil && !j.Engine.Snapshot().Running {
			j.Hint(kit.NotRunning)
		}
		return err
	})
	return command
}

func agentStop(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: "stop AGENT", Short: "Stop an agent until you start it; questions asked meanwhile are skipped", Args: cobra.ExactArgs(1),
		RunE: a.OnAgent(func(_ context.Context, j kit.Job, agent engine.Agent, _ []string) error {
			return j.Report(agent, j.Engine.Stop(agent.PubKey))
		}),
	}
}

func agentPause(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: "pause AGENT DURATION", Short: "Silence an agent for a time; questions asked meanwhile are skipped",
		Example: "  edufeed-agent agent pause Lehrbot 45m", Args: cobra.MinimumNArgs(2),
		RunE: a.OnAgent(func(_ context.Context, j kit.Job, agent engine.Agent, rest []string) error {
			length, err := settings.ParseDuration(strings.Join(rest, " "))
			if err != nil {
				return kit.UsageError("%v", err)
			}
			return j.Report(agent, j.Engine.Pause(agent.PubKey, length))
		}),
	}
}

func agentBlock(a *kit.App, verb, short string, blocked bool) *cobra.Command {
	return &cobra.Command{
		Use: verb + " AGENT NPUB", Short: short, Args: cobra.ExactArgs(2),
		RunE: a.OnAgent(func(_ context.Context, j kit.Job, agent engine.Agent, rest []string) error {
			who, err := ident.ParsePubKey(rest[0])
			if err != nil {
				return kit.UsageError("%v", err)
			}
			if err := j.Engine.SetBlocked(agent.PubKey, who, blocked); err != nil {
				return err
			}
			j.Say("%s has %sed %s.", agent.Name, verb, who.Npub())
			return nil
		}),
	}
}

func agentRemove(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "remove AGENT", Short: "Remove an agent and its stored messages from this computer", Args: cobra.ExactArgs(1),
		Long: `Removes an agent and its stored messages from this computer. Its keys stay unless you add
--delete-key, which you can also do later. To take it off the website, remove it there.`,
	}
	deleteKey := command.Flags().Bool("delete-key", false, "delete its signing key and API key for good")
	command.RunE = a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
		agent, err := j.Engine.Find(args[0])
		if key, kept := j.Engine.FindRemoved(args[0]); err != nil && kept && !fitsListedAgent(j, args[0]) {
			agent, err = engine.Agent{PubKey: key, Name: key.Short()}, nil
		}
		if err != nil {
			return err
		}
		if err := j.Engine.Remove(ctx, agent.PubKey, *deleteKey); err != nil {
			return err
		}
		if *deleteKey {
			j.Say("Removed %s and deleted its keys.", agent.Name)
		} else {
			j.Say("Removed %s. To delete its keys too: edufeed-agent agent remove %s --delete-key", agent.Name, agent.PubKey.Short())
		}
		return nil
	})
	return command
}

// fitsListedAgent keeps an ambiguous name from falling to a removed agent.
func fitsListedAgent(j kit.Job, name string) bool {
	name = strings.ToLower(strings.TrimSpace(name))
	return slices.ContainsFunc(j.Engine.Snapshot().Agents, func(agent engine.Agent) bool {
		return strings.EqualFold(agent.Name, name) || strings.HasPrefix(string(agent.PubKey), name)
	})
}

package kit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

// AddAgentCommands adds commands whose first argument is an agent.
func (a *App) AddAgentCommands(parent *cobra.Command, commands ...*cobra.Command) {
	for _, command := range commands {
		command.ValidArgsFunction = a.CompleteAgent
	}
	parent.AddCommand(commands...)
}

// OnAgent is InEngine for a command whose first argument is an agent.
func (a *App) OnAgent(work func(ctx context.Context, j Job, agent engine.Agent, rest []string) error) RunFunc {
	return a.InEngine(func(ctx context.Context, j Job, args []string) error {
		agent, err := j.Engine.Find(args[0])
		if err != nil {
			return err
		}
		return work(ctx, j, agent, args[1:])
	})
}

// Report shows an agent's row after a change that succeeded.
func (j Job) Report(agent engine.Agent, err error) error {
	if err != nil {
		return err
	}
	if agent, err = j.Engine.Find(string(agent.PubKey)); err == nil {
		j.Row(agent)
	}
	return err
}

// CompleteAgent offers the agents' names to a shell.
func (a *App) CompleteAgent(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var listed bytes.Buffer
	var agents []engine.Agent
	var names []string
	if len(args) == 0 && a.Forward(command.Context(), &listed, "agent", "list", "--json") == nil && json.Unmarshal(listed.Bytes(), &agents) == nil {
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

// Person names someone with their key, since anyone can take any name.
func Person(p engine.Person) string {
	if p.Name == "" {
		return p.PubKey.Npub()
	}
	return fmt.Sprintf("%s (%s)", p.Name, p.PubKey.Npub())
}

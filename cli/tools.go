package cli

import (
	"context"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// levelFlag is a tool level, checked when the command line is parsed.
type levelFlag private.Level

func (l *levelFlag) Type() string { return "level" }

func (l *levelFlag) String() string {
	if private.Level(*l) == private.ToolsOff {
		return "off"
	}
	return string(*l)
}

func (l *levelFlag) Set(text string) error {
	level, err := private.ParseLevel(text)
	*l = levelFlag(level)
	return err
}

func toolFlags(command *cobra.Command) (level *levelFlag, folder *string) {
	level = new(levelFlag)
	command.Flags().Var(level, "level", "off, read-only, or ask before each change or command")
	return level, command.Flags().String("folder", "", "the working folder of the tools")
}

func (a *app) agentTools() *cobra.Command {
	command := &cobra.Command{
		Use: "tools AGENT", Short: "Show or set the tools of your private chats with an agent", Args: cobra.ExactArgs(1),
		Long:    "No tool is used until \"config tools=on\". Groups never get tools.",
		Example: "  edufeed-agent agent tools Lehrbot --level ask --folder ~/Lessons --servers mcp.json",
	}
	asJSON := jsonFlag(command)
	level, folder := toolFlags(command)
	servers := command.Flags().String("servers", "", `a file with mcpServers JSON, - for stdin, or "" for none`)
	command.RunE = a.onAgent(func(ctx context.Context, j job, agent engine.Agent, _ []string) error {
		desk, given := j.Engine.Private(), command.Flags().Changed
		before, err := desk.Setup(ctx, agent.PubKey)
		if err != nil {
			return err
		}
		setup := before
		if given("level") {
			setup.Level = private.Level(*level)
		}
		if given("folder") {
			setup.Folder = j.path(*folder)
		}
		if given("servers") {
			setup.Servers, err = j.readServers(ctx, *servers)
		}
		if err == nil && setup != before {
			err = desk.SetSetup(ctx, agent.PubKey, setup)
		}
		if err != nil {
			return err
		}
		return j.showTools(setup, *asJSON)
	})
	return command
}

func (j job) readServers(ctx context.Context, path string) (ident.Secret, error) {
	if path == "" {
		return "", nil
	}
	text, err := j.errand(ctx, readFile, path)
	if err == nil && private.Clean(text) == "" {
		err = failure(`The file is empty. To remove the MCP servers: --servers ""`)
	}
	return ident.Secret(text), err
}

func (j job) showTools(setup private.Setup, asJSON bool) error {
	names, err := private.ServerNames(setup.Servers)
	if err != nil {
		return err
	}
	level, on := levelFlag(setup.Level), j.Engine.Private().ToolsOn()
	if asJSON {
		return j.json(struct {
			On      bool     `json:"on"`
			Level   string   `json:"level"`
			Folder  string   `json:"folder"`
			Servers []string `json:"servers"`
		}{on, level.String(), setup.Folder, append([]string{}, names...)})
	}
	j.table(func(o output) {
		o.say("Level\t%s", &level)
		o.say("Folder\t%s", setup.Folder)
		o.say("MCP servers\t%s", list(names))
	})
	j.remindOfSwitch(setup.Level)
	return nil
}

func (j job) remindOfSwitch(level private.Level) {
	if level != private.ToolsOff && !j.Engine.Private().ToolsOn() {
		j.note("All tools are switched off. To allow them: edufeed-agent config %s=on", settings.Tools)
	}
}

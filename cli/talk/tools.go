package talk

import (
	"context"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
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

// ToolsCommand is `agent tools`.
func ToolsCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "tools AGENT", Short: "Show or set the tools of your private chats with an agent", Args: cobra.ExactArgs(1),
		Long:    "No tool is used until \"config tools=on\". Groups never get tools.",
		Example: "  edufeed-agent agent tools Lehrbot --level ask --folder ~/Lessons --servers mcp.json",
	}
	asJSON := kit.JSONFlag(command)
	level, folder := toolFlags(command)
	servers := command.Flags().String("servers", "", `a file with mcpServers JSON, - for stdin, or "" for none`)
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, _ []string) error {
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
			setup.Folder = j.Path(*folder)
		}
		if given("servers") {
			setup.Servers, err = readServers(ctx, j, *servers)
		}
		if err == nil && setup != before {
			err = desk.SetSetup(ctx, agent.PubKey, setup)
		}
		if err != nil {
			return err
		}
		return showTools(j, setup, *asJSON)
	})
	return command
}

func readServers(ctx context.Context, j kit.Job, path string) (ident.Secret, error) {
	if path == "" {
		return "", nil
	}
	text, err := j.Errand(ctx, kit.ReadFile, path)
	if err == nil && private.Clean(text) == "" {
		err = kit.Failure(`The file is empty. To remove the MCP servers: --servers ""`)
	}
	return ident.Secret(text), err
}

func showTools(j kit.Job, setup private.Setup, asJSON bool) error {
	names, err := private.ServerNames(setup.Servers)
	if err != nil {
		return err
	}
	level, on := levelFlag(setup.Level), j.Engine.Private().ToolsOn()
	if asJSON {
		return j.JSON(struct {
			On      bool     `json:"on"`
			Level   string   `json:"level"`
			Folder  string   `json:"folder"`
			Servers []string `json:"servers"`
		}{on, level.String(), setup.Folder, append([]string{}, names...)})
	}
	j.Table(func(o kit.Output) {
		o.Say("Level\t%s", &level)
		o.Say("Folder\t%s", setup.Folder)
		o.Say("MCP servers\t%s", kit.List(names))
	})
	remindOfSwitch(j, setup.Level)
	return nil
}

func remindOfSwitch(j kit.Job, level private.Level) {
	if level != private.ToolsOff && !j.Engine.Private().ToolsOn() {
		j.Hint("All tools are switched off. To allow them: edufeed-agent config %s=on", settings.Tools)
	}
}

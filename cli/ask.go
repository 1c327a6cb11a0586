package cli

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/live"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

func (a *app) askCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "ask AGENT PROMPT", Short: "Get a private answer; nothing is posted", Args: cobra.MinimumNArgs(2),
		Long: `Streams the agent's answer, also while the agent is stopped. PROMPT - is read from stdin. Ctrl-C cancels.
The chat is kept, and the window lists it. Tools are off until "agent tools" and "config tools=on" say otherwise;
their requests are asked on a terminal, and denied without one.`,
		Example: `  edufeed-agent ask Lehrbot "Write three questions on this text." --file text.pdf
  edufeed-agent ask Lehrbot --as-class "What is a fraction?"`,
		ValidArgsFunction: a.completeAgent,
	}
	var draft private.Draft
	asJSON, flags := jsonFlag(command), command.Flags()
	files := flags.StringArray("file", nil, "attach a text, a PDF or an image; may be repeated")
	flags.StringVar(&draft.Effort, "effort", "", "how long the model thinks, such as low, medium or high")
	flags.BoolVar(&draft.AsClass, "as-class", false, "answer exactly as in a group")
	flags.Int64Var((*int64)(&draft.Chat), "chat", 0, "go on in this chat, whose number --json gives")
	command.RunE = a.onAgent(func(ctx context.Context, j job, agent engine.Agent, words []string) (err error) {
		if j.Note != "" {
			return failure("%s", j.Note) // a turn is never run again
		}
		if draft.AsClass && draft.Effort != "" {
			return usageError("--as-class answers with the agent's own effort; leave --effort out")
		}
		if draft.Agent, draft.Prompt = agent.PubKey, strings.Join(words, " "); draft.Prompt == "-" {
			if draft.Prompt, err = j.errand(ctx, readFile, "-"); err != nil {
				return err
			}
		}
		for _, path := range *files {
			file, err := j.Engine.Private().Attach(ctx, agent.PubKey, j.path(path), draft.Files)
			if err != nil {
				return err
			}
			draft.Files = append(draft.Files, file)
		}
		return j.ask(ctx, draft, *asJSON)
	})
	return command
}

// path is a path as the caller means it.
func (j job) path(typed string) string {
	if typed = private.ExpandPath(typed); typed == "" || filepath.IsAbs(typed) {
		return typed
	}
	return filepath.Join(j.Dir, typed)
}

func (j job) ask(ctx context.Context, draft private.Draft, asJSON bool) error {
	turn, err := j.Engine.Private().Send(ctx, draft)
	if err != nil {
		return awaitHandover(ctx, err)
	}
	_ = j.Remember("The app started or ended meanwhile, so the answer was cut short. Ask again.") // a caller that is gone cancels the command
	defer context.AfterFunc(ctx, turn.Stop)()
	printer := j.printer(ctx, asJSON)
	defer printer.Close()
	printer.Follow(turn)
	exchange, err := turn.Wait()
	if exchange.State == private.Failed {
		_ = j.Remember(err.Error())
	}
	if asJSON {
		err = errors.Join(err, j.json(exchange))
	}
	if errors.Is(err, private.ErrStopped) {
		return failure("The answer was stopped.")
	}
	return err
}

// awaitHandover keeps a command that the closing engine has turned away until it is sent on to the next.
func awaitHandover(ctx context.Context, err error) error {
	if errors.Is(err, private.ErrLeaving) {
		<-ctx.Done()
	}
	return err
}

func (j job) printer(ctx context.Context, quiet bool) *live.Printer {
	options := live.Options{Stdout: j.stdout, Stderr: j.stderr, Quiet: quiet, Decide: j.Engine.Private().Decide}
	if j.StdinTerminal {
		options.Confirm = j.confirm
	}
	return live.New(ctx, options)
}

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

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

// Package talk has the commands for the owner's private turns: ask, task and the set-up of their tools.
package talk

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/live"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
)

// AskCommand is `ask`.
func AskCommand(a *kit.App) *cobra.Command {
	command := &cobra.Command{
		Use: "ask AGENT PROMPT", Short: "Get a private answer; nothing is posted", Args: cobra.MinimumNArgs(2),
		Long: `Streams the agent's answer, also while the agent is stopped. PROMPT - is read from stdin. Ctrl-C cancels.
The chat is kept, and the window lists it. Tools are off until "agent tools" and "config tools=on" say otherwise;
their requests are asked on a terminal, and denied without one.`,
		Example: `  edufeed-agent ask Lehrbot "Write three questions on this text." --file text.pdf
  edufeed-agent ask Lehrbot --as-class "What is a fraction?"`,
		ValidArgsFunction: a.CompleteAgent,
	}
	var draft private.Draft
	asJSON, flags := kit.JSONFlag(command), command.Flags()
	files := flags.StringArray("file", nil, "attach a text, a PDF or an image; may be repeated")
	flags.StringVar(&draft.Effort, "effort", "", "how long the model thinks, such as low, medium or high")
	flags.BoolVar(&draft.AsClass, "as-class", false, "answer exactly as in a group")
	flags.Int64Var((*int64)(&draft.Chat), "chat", 0, "go on in this chat, whose number --json gives")
	command.RunE = a.OnAgent(func(ctx context.Context, j kit.Job, agent engine.Agent, words []string) (err error) {
		if j.Note != "" {
			return kit.Failure("%s", j.Note) // a turn is never run again
		}
		if draft.AsClass && draft.Effort != "" {
			return kit.UsageError("--as-class answers with the agent's own effort; leave --effort out")
		}
		draft.Agent = agent.PubKey
		if draft.Prompt, err = j.Text(ctx, words...); err != nil {
			return err
		}
		for _, path := range *files {
			file, err := j.Engine.Private().Attach(ctx, agent.PubKey, j.Path(path), draft.Files)
			if err != nil {
				return err
			}
			draft.Files = append(draft.Files, file)
		}
		return stream(ctx, j, draft, *asJSON)
	})
	return kit.TakesText(command)
}

func stream(ctx context.Context, j kit.Job, draft private.Draft, asJSON bool) error {
	turn, err := j.Engine.Private().Send(ctx, draft)
	if err != nil {
		return awaitHandover(ctx, err)
	}
	_ = j.Remember("The app started or ended meanwhile, so the answer was cut short. Ask again.") // a caller that is gone cancels the command
	defer context.AfterFunc(ctx, turn.Stop)()
	printer := newPrinter(ctx, j, asJSON)
	defer printer.Close()
	printer.Follow(turn)
	exchange, err := turn.Wait()
	if exchange.State == private.Failed {
		_ = j.Remember(err.Error())
	}
	if asJSON {
		err = errors.Join(err, j.JSON(exchange))
	}
	if errors.Is(err, private.ErrStopped) {
		return kit.Failure("The answer was stopped.")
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

func newPrinter(ctx context.Context, j kit.Job, quiet bool) *live.Printer {
	options := live.Options{Stdout: j.Out, Stderr: j.Err, Quiet: quiet, Decide: j.Engine.Private().Decide}
	if j.StdinTerminal {
		options.Confirm = j.Confirm
	}
	return live.New(ctx, options)
}

package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api/wire"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/attach"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/progress"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/reply"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/tools"
)

// Screen control takes a picture at every step. Past the larger number, only the newest are kept, which spoils the cache seldom.
const (
	keptImages = 2
	maxImages  = 6
)

// NewPrivate makes a runtime for the owner's chat. It costs nothing, so a caller may make one per turn.
func NewPrivate(config Config) runtimes.Private { return private{runtime{config}} }

// private does not embed its runtime, nor the other way round: neither can be taken for the other.
type private struct{ runtime runtime }

func (p private) Abilities(ctx context.Context) (runtimes.Abilities, error) {
	return p.runtime.profile(ctx).Abilities, ctx.Err()
}

func (p private) Converse(ctx context.Context, turn runtimes.Turn) (runtimes.Answer, error) {
	r := p.runtime
	r.Effort = cmp.Or(turn.Effort, r.Effort)
	model := r.assumed()
	if r.Provider == runtimes.Anthropic || needsMoreThanText(turn) {
		model = r.profile(ctx)
	}
	turn, err := attach.Fit(turn, model.Abilities)
	if err != nil {
		return runtimes.Answer{}, err
	}
	box, err := tools.Open(ctx, turn.Tools)
	if err != nil {
		return runtimes.Answer{}, err
	}
	defer box.Close()

	c := conversation{runtime: r, model: model, request: runtimes.Request{System: turn.System}, box: box, owner: progress.New(turn), budget: turn.Budget}
	defer c.owner.Close()
	c.thread.Tools = box.Tools
	for _, earlier := range turn.History {
		c.thread.Messages = append(c.thread.Messages,
			wire.Message{Text: earlier.Prompt, Files: earlier.Attachments}, wire.Message{FromModel: true, Text: earlier.Answer})
	}
	c.thread.Messages = append(c.thread.Messages, wire.Message{Text: turn.Prompt, Files: turn.Attachments})
	c.owner.Model(r.Model)
	err = c.run(ctx)
	return c.answer, err
}

func needsMoreThanText(turn runtimes.Turn) bool {
	return turn.Tools.Level != runtimes.ToolsOff || len(turn.Attachments) > 0 ||
		slices.ContainsFunc(turn.History, func(earlier runtimes.Exchange) bool { return len(earlier.Attachments) > 0 })
}

// conversation is a private turn: model calls and tool calls by turns.
type conversation struct {
	runtime runtime
	model   profile
	request runtimes.Request
	box     *tools.Box
	owner   *progress.Reporter
	budget  int64

	thread wire.Thread
	answer runtimes.Answer
	calls  int
}

func (c *conversation) run(ctx context.Context) error {
	for {
		message, err := c.askModel(ctx)
		if err != nil || len(message.Calls) == 0 {
			return err
		}
		if c.answer.Usage.Reaches(c.budget) {
			return runtimes.ErrBudget
		}
		for _, call := range message.Calls {
			if err := c.useTool(ctx, call); err != nil {
				return err
			}
		}
		c.thread.Messages = append(c.thread.Messages, message)
		c.dropOldImages()
	}
}

func (c *conversation) askModel(ctx context.Context) (wire.Message, error) {
	message := wire.Message{FromModel: true}
	var live reply.Live
	turn := &turn{}
	err := c.runtime.call(ctx, func(d dialect) error {
		d, format := c.formatOf(d)
		turn.onEvent = func(event []byte) {
			c.owner.Raw(event)
			delta := format.Take(event, &message)
			reasoning, text := live.Add(delta.Text)
			c.owner.Model(delta.Model)
			c.owner.Reasoning(delta.Reasoning + reasoning)
			c.owner.Text(text)
		}
		return stream(ctx, d, c.request, format.Fields(c.thread), turn)
	})
	c.owner.Text(live.Rest())
	c.answer.Usage = c.answer.Usage.Plus(turn.usage)
	c.owner.Usage(c.answer.Usage)

	text, noText := turn.text.Final()
	message.Text, c.answer.Text = turn.text.String(), cmp.Or(text, c.answer.Text)
	switch err = cmp.Or(err, turn.unfinished()); {
	case err != nil:
		return message, err
	case len(message.Calls) > 0 && len(c.box.Tools) == 0:
		return message, fail(runtimes.Rejected, "tool call")
	case len(message.Calls) > 0, c.answer.Text != "" && strings.TrimSpace(message.Text) == "":
		return message, nil // a model may have said all before its last call
	default:
		return message, noText
	}
}

func (c *conversation) formatOf(d dialect) (dialect, wire.Format) {
	chat, isChat := d.(openAI)
	switch {
	case !isChat:
		return d, wire.Messages{Thinks: c.model.thinks && c.runtime.Temperature == nil}
	case c.runtime.Provider == runtimes.OpenAI:
		return responsesAPI{chat, c.model.thinks}, wire.Responses{Thinks: c.model.thinks}
	case c.request.System == "":
		return d, wire.Chat{}
	default:
		return d, wire.Chat{System: chat.systemMessage(c.request.System)}
	}
}

func (c *conversation) useTool(ctx context.Context, call *wire.Call) error {
	if c.calls++; c.calls > runtimes.MaxCalls {
		return runtimes.ErrTooManyCalls
	}
	// Some servers give every call the same id.
	call.Result = c.box.Run(ctx, runtimes.ToolCall{ID: fmt.Sprint(c.calls), Name: call.Name, Input: call.Input()}, c.owner)
	if call.Result.Images != nil && !slices.Contains(c.model.Attachments, runtimes.ImageFile) {
		call.Result.Images, call.Result.Text = nil, call.Result.Text+"\n(This model cannot see images.)"
	}
	return ctx.Err()
}

func (c *conversation) dropOldImages() {
	var results []*tools.Result
	for _, message := range c.thread.Messages {
		for _, call := range message.Calls {
			if call.Result.Images != nil {
				results = append(results, &call.Result)
			}
		}
	}
	if len(results) <= maxImages {
		return
	}
	// The model has not seen those of the last message yet.
	unseen := len(c.thread.Messages[len(c.thread.Messages)-1].Calls)
	for _, result := range results[:max(0, len(results)-max(keptImages, unseen))] {
		result.Images, result.Text = nil, result.Text+"\n(The image is no longer shown.)"
	}
	for i := range c.thread.Messages {
		c.thread.Messages[i].ForgetClaudesThinking()
	}
}

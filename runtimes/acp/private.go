package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/attach"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/progress"
)

// maxPrivate leaves half of the cap to the groups, however long the owner's turns take.
const maxPrivate = 2

// Private makes a runtime for the owner's chat. Each turn has a process of its own, which ends with it.
func (p *Pool) Private(config Config) runtimes.Private { return private{p, config} }

type private struct {
	pool   *Pool
	config Config
}

func (p private) Abilities(ctx context.Context) (runtimes.Abilities, error) {
	var can runtimes.Abilities
	err := p.inProcess(ctx, runtimes.Tools{}, func(ctx context.Context, s *session) error {
		err := s.open(ctx, Config{Model: p.config.Model})
		can = s.abilities()
		return err
	})
	return can, err
}

// abilities names a level only for versions that were seen to keep to it. Whoever sets an override vouches for it.
func (s *session) abilities() runtimes.Abilities {
	can := runtimes.Abilities{Attachments: []runtimes.AttachmentKind{runtimes.TextFile}}
	if s.isClaude() { // Codex would get a PDF as base64 text
		can.Attachments = append(can.Attachments, runtimes.PDFFile)
	}
	if s.agent.AgentCapabilities.PromptCapabilities.Image {
		can.Attachments = append(can.Attachments, runtimes.ImageFile)
	}
	switch {
	case !s.launch.Verified && !s.launch.Override:
	case s.isClaude():
		can.Levels = []runtimes.Level{runtimes.ReadOnly, runtimes.AskFirst}
	default: // Codex reads only by running commands
		can.Levels = []runtimes.Level{runtimes.AskFirst}
	}
	_, choices := s.options.find(effortOption)
	for _, choice := range choices {
		if effort := string(choice.Value); slices.Contains([]string{"minimal", "low", "medium", "high"}, effort) {
			can.Efforts = append(can.Efforts, effort)
		}
	}
	return can
}

func (p private) Converse(ctx context.Context, turn runtimes.Turn) (runtimes.Answer, error) {
	if turn.Tools.Level == runtimes.ToolsOff {
		turn.Tools = runtimes.Tools{}
	} else if err := turn.Tools.CheckFolder(); err != nil {
		return runtimes.Answer{}, err
	} else if turn.Tools.Folder, err = filepath.EvalSymlinks(turn.Tools.Folder); err != nil {
		return runtimes.Answer{}, err
	}
	for _, places := range []chan struct{}{p.pool.private, p.config.Turns} {
		if places == nil {
			continue
		}
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		case <-ctx.Done():
			return runtimes.Answer{}, ctx.Err()
		}
	}
	w := &watcher{owner: progress.New(turn), tools: turn.Tools, budget: turn.Budget}
	defer w.owner.Close()
	config := Config{Model: p.config.Model, Effort: cmp.Or(turn.Effort, p.config.Effort)}
	err := p.inProcess(ctx, turn.Tools, func(ctx context.Context, s *session) error {
		w.session, w.turn, s.watcher = s, ctx, w
		return s.converse(ctx, config, turn)
	})
	return w.finish(), err
}

// inProcess does some work with an adapter of its own. When it returns, the adapter and all that it started are gone.
func (p private) inProcess(caller context.Context, tools runtimes.Tools, work func(context.Context, *session) error) error {
	pool := p.pool
	if _, err := pool.enter(p.config.Runtime); err != nil {
		return err
	}
	defer pool.tasks.Done()
	ctx, abort := context.WithCancelCause(caller)
	defer abort(nil)
	defer context.AfterFunc(pool.ctx, func() { abort(nil) })()

	running, err := p.start(ctx, tools, false)
	if err == nil && running.launch.Override && running.isCodex() {
		running.stop()
		running, err = p.start(ctx, tools, true)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = work(ctx, &session{process: running, timing: pool.timing, abort: abort})
	}()
	finished := pool.await(ctx, running, done)
	running.stop()
	<-running.gone
	<-done
	switch {
	case !finished || ctx.Err() != nil:
		return cmp.Or(caller.Err(), context.Cause(ctx))
	case errors.Is(err, errNoReply):
		return fail(runtimes.ServerError, err.Error())
	default:
		return err
	}
}

func (p private) start(ctx context.Context, tools runtimes.Tools, asCodex bool) (*process, error) {
	launch, err := p.pool.adapters.LaunchPrivate(ctx, p.config.Runtime, tools, asCodex)
	if err != nil {
		return nil, err
	}
	return p.pool.spawn(ctx, p.config.Runtime, &slot{}, launch) // its crash delays no group
}

func (s *session) converse(ctx context.Context, config Config, turn runtimes.Turn) error {
	turn, err := attach.Fit(turn, s.abilities())
	if err != nil {
		return err
	}
	s.request = privateRequest(turn)
	request, err := s.privateSessionRequest(turn.Tools)
	if err != nil {
		return err
	}
	if err := s.openWith(ctx, config, request); err != nil {
		return err
	}
	if s.isCodex() && turn.Tools.Level != runtimes.ToolsOff {
		if err := s.setMode(ctx, adapters.CodexAsks); err != nil {
			return fmt.Errorf("this Codex cannot be made to ask first: %w", err)
		}
	}
	if !s.isClaude() { // which names the model behind "default" later
		s.watcher.owner.Model(s.options.model())
	}
	for blocks := promptBlocks(s.promptText(), turn); ; {
		s.watcher.begin()
		response, err := call[sdk.PromptResponse](ctx, s, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: s.id, Prompt: blocks})
		if err != nil {
			return err
		}
		if goOn, err := s.watcher.end(response); !goOn {
			return err
		}
		blocks = []sdk.ContentBlock{sdk.TextBlock(promptPrefix + "I did not allow that. Go on without it.")}
	}
}

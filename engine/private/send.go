package private

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat/line"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
)

const (
	// saveEvery is how much of an answer, and of a task's time, a crash can lose.
	saveEvery = 2 * time.Second
	// longestSilence ends a turn that nobody is there to stop.
	longestSilence = 15 * time.Minute
	titleLength    = 60
)

// The ends of a turn that are not the model's doing.
var (
	ErrTokens = runtimes.ErrBudget
	ErrTime   = errors.New("the time budget is used up")
)

// Draft is a message that the owner sends.
type Draft struct {
	Agent  ident.PubKey
	Chat   ChatID // 0 begins a new one
	Prompt string
	Files  []Attachment
	Effort string // one of Abilities.Efforts; empty for the agent's own
	// AsClass answers as in a group: with its prompt and limits, and without files, tools or a choice of effort.
	AsClass bool
	// Task is set for a task's turn.
	Task *Terms
}

// Terms are what a task gives one of its turns.
type Terms struct {
	Step   int
	Level  Level
	Folder string
	Tokens int64
	Time   time.Duration
}

// answerer makes a turn's model calls.
type answerer func(context.Context, *Turn) (runtimes.Answer, error)

// Send stores a message and begins its turn. After an error nothing has been stored or sent. ctx bounds only the checks.
func (d *Desk) Send(ctx context.Context, draft Draft) (*Turn, error) {
	draft.Prompt = Clean(draft.Prompt)
	if err := draft.check(); err != nil {
		return nil, err
	}
	speaker, err := d.host.Speaker(ctx, draft.Agent)
	if err != nil {
		return nil, err
	}
	t := &Turn{Agent: draft.Agent, desk: d, done: make(chan struct{})}
	var answer answerer
	if draft.AsClass {
		answer, err = d.asClass(speaker, draft)
	} else {
		answer, t.hasTools, err = d.inPrivate(ctx, speaker, draft)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	life, cancel := context.WithCancelCause(d.host.Life)
	t.cancel = cancel
	if err := d.begin(t, draft, speaker); err != nil {
		cancel(nil)
		return nil, err
	}
	if t.hasTools && !d.ToolsOn() { // switched off during the checks
		cancel(toolsOff())
	}
	go func() {
		defer d.working.Done()
		defer cancel(nil)
		t.run(line.WithWaiting(life, t.setWaiting), speaker, draft.Task, answer)
	}()
	return t, nil
}

// Clean is typed or pasted text in its plain form.
func Clean(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "", "\ufeff", "").Replace(text)
	return strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
}

// Title is the start of a text, in one line.
func Title(text string) string {
	title := []rune(relay.OneLine(strings.ToValidUTF8(text[:min(len(text), 8*titleLength)], "")))
	if len(title) > titleLength {
		return strings.TrimSpace(string(title[:titleLength-1])) + "…"
	}
	return string(title)
}

func (d Draft) check() error {
	switch {
	case d.Prompt == "" && len(d.Files) == 0:
		return lang.T("Write a message first.")
	case len(d.Prompt) > MaxText:
		return lang.T("The message is too long. The limit is %d KB of text.", MaxText>>10)
	case d.AsClass && len(d.Files) > 0:
		return lang.T("%q was not sent: in a group, the agent cannot read files.", d.Files[0].Name)
	}
	return checkText(len(d.Prompt), d.Files)
}

// begin stores the exchange and lists the turn. The database's lock keeps two turns from one chat.
func (d *Desk) begin(t *Turn, draft Draft, speaker Speaker) (err error) {
	d.mu.Lock()
	leaving := d.leaving
	if !leaving {
		d.working.Add(1)
	}
	d.mu.Unlock()
	if leaving {
		return ErrLeaving
	}
	t.heard = time.Now()
	row := chats.ChatExchange{
		Chat: draft.Chat, At: t.heard, Prompt: draft.Prompt, AsClass: draft.AsClass, State: Answering, Model: speaker.Settings.Get(settings.Model),
	}
	title := draft.Prompt
	for _, file := range draft.Files {
		row.Files = append(row.Files, chats.File{Name: file.Name, Kind: string(file.Kind), MediaType: file.MediaType, Size: len(file.Data), Data: file.Data})
		title = cmp.Or(title, file.Name)
	}
	if draft.Task != nil {
		row.Step = draft.Task.Step
	}
	var refusal error
	err = d.Change(func(tx *chats.Tx) {
		if refusal = d.admit(tx, draft); refusal != nil {
			return
		}
		if row.Chat == 0 {
			row.Chat = tx.AddChat(draft.Agent, Title(title), true)
		}
		row.ID = tx.AddExchange(row)
		t.ID, t.Chat, t.exchange = row.ID, row.Chat, exchangeOf(row)
		d.update(func() { d.turns[t.Chat] = t })
	})
	if err = cmp.Or(refusal, err); err != nil {
		t.end(Exchange{State: Failed}, err)
		d.working.Done()
	}
	return err
}

func (d *Desk) admit(tx *chats.Tx, draft Draft) error {
	if err := d.host.Knows(draft.Agent); err != nil || draft.Chat == 0 {
		return err
	}
	if found, _ := tx.ListedChat(draft.Chat); found.Agent != draft.Agent && draft.Task == nil {
		return lang.T("This agent has no chat number %d.", draft.Chat)
	}
	if d.Turn(draft.Chat) != nil {
		return lang.T("The agent is still answering in this chat. Wait, or stop it.")
	}
	return nil
}

func (t *Turn) run(ctx context.Context, speaker Speaker, terms *Terms, answer answerer) {
	if terms != nil {
		defer time.AfterFunc(terms.Time, func() { t.cancel(ErrTime) }).Stop()
	}
	defer t.limit(longestSilence)()
	var result runtimes.Answer
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		if err = ctx.Err(); err == nil {
			result, err = answer(ctx, t)
		}
	}()
	t.keepSaving(answered)

	x := t.Progress().Exchange
	if result.Usage != (Usage{}) {
		x.Usage = result.Usage
	}
	if err == nil {
		x.conclude(result.Text)
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	t.desk.host.Log.Info("a private turn ended", "exchange", t.ID, "ms", x.Took.Milliseconds(),
		"input", x.Usage.Input, "output", x.Usage.Output, "failure", failureKind(err))
	x.Answer = strings.TrimSpace(x.Answer)
	if x.State, err = outcome(err, speaker); err != nil && !errors.Is(err, ErrStopped) {
		x.Problem = speaker.Language.Explain(err)
	}
	if unsaved := t.desk.save(func(tx *chats.Tx) {
		tx.SaveAnswer(x.row())
		tx.SaveEvents(x.ID, t.events())
	}); unsaved != nil {
		x.State, x.Problem, err = Failed, speaker.Language.Explain(unsaved), unsaved
	}
	t.end(x, err)
}

func (t *Turn) keepSaving(answered <-chan struct{}) {
	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	for {
		select {
		case <-answered:
			return
		case <-ticker.C:
			_ = t.desk.save(func(tx *chats.Tx) { tx.SaveAnswer(t.Progress().row()) }) // the last save reports a failure
		}
	}
}

// end frees the chat before the turn is seen to be over, so that the next message can follow at once.
func (t *Turn) end(x Exchange, err error) {
	d := t.desk
	d.update(func() {
		if d.revision++; d.turns[t.Chat] == t {
			delete(d.turns, t.Chat)
		}
		t.update(func() { t.exchange, t.err, t.waiting = x, err, false })
	})
	close(t.done)
}

func tooSlow() error { return lang.T("The model took too long.") }

// failureKind is all that the log learns of an error, whose text may name files.
func failureKind(err error) string {
	if failure, ok := errors.AsType[*runtimes.Failure](err); ok {
		return failure.Error()
	}
	if err != nil {
		return "other"
	}
	return ""
}

// worded is an error for code to recognise, with a sentence for the owner.
type worded struct {
	text  lang.Text
	cause error
}

func (w worded) Error() string   { return w.text.Error() }
func (w worded) Unwrap() []error { return []error{w.text, w.cause} }

func outcome(err error, speaker Speaker) (State, error) {
	switch {
	case err == nil:
		return Done, nil
	case errors.Is(err, context.Canceled):
		return Interrupted, worded{lang.T("The app ended before the answer was complete."), ErrLeaving}
	case errors.Is(err, ErrStopped), errors.Is(err, errToolsChanged):
		return Stopped, err
	case errors.Is(err, ErrTokens), errors.Is(err, ErrTime):
		return Stopped, worded{lang.T("The task's budget is used up."), err}
	}
	return Failed, explain(err, speaker)
}

func explain(err error, speaker Speaker) error {
	if failure, ok := errors.AsType[*runtimes.Failure](err); ok {
		return worded{speaker.Explain(*failure), failure}
	}
	if errors.Is(err, runtimes.ErrTooManyCalls) {
		return lang.T("The model made too many tool calls for one message. Tell it to go on.")
	}
	return explainFile(err)
}

package tasks

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
)

// Run is a task at work. It goes on whether or not anyone follows it.
type Run struct {
	id    ID
	board *Board
	stop  context.CancelFunc
	done  chan struct{}
	err   error // a failure to save

	failures int // in a row

	mu     sync.Mutex
	events []Event
	more   chan struct{} // closed when events grows
}

// Event is a turn that has begun or, without one, why the run waits.
type Event struct {
	Turn *private.Turn
	Why  lang.Text
}

// Plan has the model split the goal, unless the task has steps. It returns at once.
func (b *Board) Plan(id ID) (*Run, error) {
	return b.start(id, func(chats.Task) int { return 0 })
}

// Start works on the next steps, or on all for 0, and plans first if need be. It returns at once.
// For a task that runs already, it returns that run.
func (b *Board) Start(id ID, steps int) (*Run, error) {
	return b.start(id, func(row chats.Task) int {
		if steps <= 0 {
			return maxSteps
		}
		return row.Done + min(steps, maxSteps)
	})
}

// Continue takes up an interrupted run with the limit that it had. Any other task stays as it is.
func (b *Board) Continue(id ID) (*Run, error) { return b.start(id, nil) }

// Resume continues the tasks that ran when the app ended.
func (b *Board) Resume() error {
	var rows []chats.Task
	err := b.desk.Read(func(tx *chats.Tx) { rows = tx.TasksIn(Running) })
	for _, row := range rows {
		_, failure := b.Continue(row.ID)
		err = errors.Join(err, failure)
	}
	return err
}

func (b *Board) start(id ID, lastStep func(chats.Task) int) (*Run, error) {
	b.commanding.Lock()
	defer b.commanding.Unlock()
	if run := b.active(id); run != nil {
		return run, nil
	}
	if b.life.Err() != nil {
		return nil, private.ErrLeaving
	}
	ctx, stop := context.WithCancel(b.life)
	run := &Run{id: id, board: b, stop: stop, done: make(chan struct{}), more: make(chan struct{})}
	b.mu.Lock()
	b.runs[id] = run
	b.mu.Unlock()
	row, err := b.edit(id, func(row *chats.Task) (entries []chats.LogEntry, _ error) {
		if row.State == Running {
			entries = entry(resumed, 0)
		}
		if lastStep != nil && (len(row.Steps) == 0 || row.Done < min(lastStep(*row), len(row.Steps))) {
			row.State, row.LastStep = Running, lastStep(*row)
		}
		return entries, nil
	})
	if err != nil || row.State != Running {
		run.end()
		return run, err
	}
	b.working.Go(func() {
		defer run.end()
		for goOn := true; goOn && run.err == nil; {
			goOn, run.err = run.next(ctx)
		}
	})
	return run, nil
}

func (r *Run) end() {
	r.stop()
	r.board.mu.Lock()
	delete(r.board.runs, r.id)
	r.board.mu.Unlock()
	close(r.done)
}

// halt returns when the run has ended.
func (r *Run) halt() {
	if r != nil {
		r.stop()
		<-r.done
	}
}

// Pause stops the step under way, which is begun again later. It returns when the model and its tools have ended.
func (b *Board) Pause(id ID) error {
	b.commanding.Lock()
	defer b.commanding.Unlock()
	b.active(id).halt()
	_, err := b.edit(id, func(row *chats.Task) ([]chats.LogEntry, error) {
		if row.State != Running {
			return nil, nil
		}
		row.State = Paused
		return entry(paused, 0), nil
	})
	return err
}

// Event waits for the run's event of this index, from 0, unless the run or ctx ends first.
func (r *Run) Event(ctx context.Context, index int) (_ Event, found bool) {
	for ended := false; ; {
		r.mu.Lock()
		events, more := r.events, r.more
		r.mu.Unlock()
		if index < len(events) {
			return events[index], true
		}
		if ended {
			return Event{}, false
		}
		select {
		case <-more:
		case <-r.done:
			ended = true
		case <-ctx.Done():
			return Event{}, false
		}
	}
}

func (r *Run) tell(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.more)
	r.events, r.more = append(r.events, event), make(chan struct{})
}

// Wait is the task after the run.
func (r *Run) Wait() (Task, error) {
	if <-r.done; r.err != nil {
		return Task{}, r.err
	}
	return r.board.Show(r.id)
}

// next takes one turn, or ends the run.
func (r *Run) next(ctx context.Context) (goOn bool, err error) {
	b := r.board
	row, err := b.edit(r.id, func(row *chats.Task) ([]chats.LogEntry, error) { return decide(row), nil })
	if err != nil || row.State != Running {
		return false, err
	}
	exchange, failure := r.take(ctx, row)
	if errors.Is(failure, private.ErrLeaving) || (failure != nil && b.life.Err() != nil) {
		return false, nil
	}
	if r.failures++; failure == nil {
		r.failures = 0
	}
	var pause time.Duration
	var retry chats.LogEntry
	row, err = b.edit(r.id, func(row *chats.Task) ([]chats.LogEntry, error) {
		if pause = retryAfter(*row, failure, r.failures); pause == 0 {
			return b.conclude(row, exchange, failure), nil
		}
		retry = chats.LogEntry{Kind: retrying, Number: int64(math.Ceil(pause.Seconds())), Detail: b.language().Explain(failure)}
		return []chats.LogEntry{retry}, nil
	})
	if err == nil && pause > 0 {
		r.tell(Event{Why: word(retry)})
		rest(ctx, pause)
	}
	return row.State == Running, err
}

// decide says what comes next, and takes the task out of Running if that is no turn.
func decide(row *chats.Task) []chats.LogEntry {
	hasPlan := len(row.Steps) > 0
	switch {
	case hasPlan && row.Done >= len(row.Steps):
		row.State = Done
		return entry(allDone, 0)
	case hasPlan && row.LastStep == 0:
		row.State = Ready
		return nil
	case hasPlan && row.Done >= row.LastStep:
		row.State = Paused
		return nil
	case row.Used.Turns >= row.Budget.Turns:
		return outOf(row, noTurns, int64(row.Budget.Turns))
	case row.Used.Tokens >= row.Budget.Tokens:
		return outOf(row, noTokens, row.Budget.Tokens)
	case row.Used.Time >= row.Budget.Time:
		return outOf(row, noTime, int64(row.Budget.Time))
	case hasPlan:
		return entry(began, row.Done+1)
	}
	return entry(planning, 0)
}

func outOf(row *chats.Task, kind chats.LogKind, budget int64) []chats.LogEntry {
	row.State = OutOfBudget
	return []chats.LogEntry{{Kind: kind, Number: budget}}
}

func (r *Run) take(ctx context.Context, row chats.Task) (private.Exchange, error) {
	desk := r.board.desk
	terms := &private.Terms{Tokens: row.Budget.Tokens - row.Used.Tokens, Time: row.Budget.Time - row.Used.Time}
	draft := private.Draft{Agent: row.Agent, Chat: row.Chat, Prompt: planPrompt(row), Task: terms}
	if len(row.Steps) > 0 {
		terms.Step, terms.Level, terms.Folder = row.Done+1, private.Level(row.Level), row.Folder
		last, err := desk.Exchanges(row.Chat, 0, 1)
		if err != nil {
			return private.Exchange{}, err
		}
		draft.Prompt = stepPrompt(row, len(last) > 0 && last[0].Step == terms.Step)
	}
	turn, err := desk.Send(ctx, draft)
	if err != nil {
		if ctx.Err() != nil {
			err = private.ErrStopped
		}
		return private.Exchange{}, err
	}
	r.tell(Event{Turn: turn})
	defer context.AfterFunc(ctx, func() {
		if r.board.life.Err() == nil { // otherwise the turn ends by itself, as interrupted
			turn.Stop()
		}
	})()
	return turn.Wait()
}

// conclude notes what came of a turn.
func (b *Board) conclude(row *chats.Task, x private.Exchange, failure error) (entries []chats.LogEntry) {
	for _, activity := range x.Activity {
		if call := activity.Call; call != nil && call.State == private.CallDenied && failure == nil {
			entries = append(entries, chats.LogEntry{Kind: denied, Number: int64(x.Step), Detail: private.Title(private.Describe(*call))})
		}
	}
	if failure == nil && x.Step == 0 {
		if steps := plannedSteps(x.Answer); len(steps) > 0 && len(steps) <= maxSteps {
			row.Steps = steps
			return entry(planned, len(steps))
		}
		failure = lang.T("The model gave no usable list of steps. Try again, or list them yourself.")
	}
	switch {
	case failure == nil:
		return append(entries, entry(finished, x.Step)...)
	case errors.Is(failure, private.ErrTokens):
		return append(entries, outOf(row, noTokens, row.Budget.Tokens)...)
	case errors.Is(failure, private.ErrTime):
		return append(entries, outOf(row, noTime, int64(row.Budget.Time))...)
	case errors.Is(failure, private.ErrStopped):
		row.State = Paused
		return append(entries, entry(paused, 0)...)
	}
	if row.State = Failed; x.State == private.Stopped || errors.Is(failure, private.ErrToolsOff) {
		row.State = Paused
	}
	return append(entries, chats.LogEntry{Kind: halted, Detail: b.language().Explain(failure)})
}

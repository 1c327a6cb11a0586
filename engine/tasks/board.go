// Package tasks has an agent work on a goal step by step, within a budget and across restarts.
package tasks

import (
	"cmp"
	"context"
	"sync"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
)

const (
	maxGoal  = 16 << 10
	maxSteps = 100
)

// Board holds the tasks. Every change shows as a new revision in the desk's Watch. All methods use the disk.
type Board struct {
	desk     *private.Desk
	life     context.Context
	language func() lang.Language
	working  sync.WaitGroup

	// commanding is held by whatever begins a run or needs there to be none. Take it before mu.
	commanding sync.Mutex
	mu         sync.Mutex
	runs       map[ID]*Run
}

// NewBoard does no I/O. Its runs end with life, and stay ready for Resume.
func NewBoard(life context.Context, desk *private.Desk, language func() lang.Language) *Board {
	return &Board{desk: desk, life: life, language: language, runs: map[ID]*Run{}}
}

// Draft is a new task.
type Draft struct {
	Agent  ident.PubKey
	Goal   string
	Level  private.Level
	Folder string
	Budget Amount
	Steps  string // one in each line, with or without numbers or bullets; empty leaves the plan to the model
}

// New stores a task and does not start it.
func (b *Board) New(ctx context.Context, draft Draft) (Task, error) {
	row := chats.Task{Agent: draft.Agent, Goal: private.Clean(draft.Goal), Level: string(draft.Level), State: Ready}
	switch {
	case row.Goal == "":
		return Task{}, lang.T("A task needs a goal.")
	case len(row.Goal) > maxGoal:
		return Task{}, lang.T("The goal is too long. The limit is %d KB of text.", maxGoal>>10)
	}
	var err error
	if row.Budget, err = changed(DefaultBudget(), draft.Budget); err != nil {
		return Task{}, err
	}
	if row.Steps, err = listedSteps(draft.Steps); err != nil {
		return Task{}, err
	}
	if row.Folder, err = b.desk.CheckTools(ctx, draft.Agent, draft.Level, draft.Folder); err != nil {
		return Task{}, err
	}
	if err := b.desk.Change(func(tx *chats.Tx) {
		row.Chat = tx.AddChat(row.Agent, private.Title(row.Goal), false)
		row.ID = tx.AddTask(row)
		tx.Log(row.ID, chats.LogEntry{Kind: created})
	}); err != nil {
		return Task{}, err
	}
	return b.Show(row.ID)
}

func changed(budget, change Amount) (chats.Amount, error) {
	const longest = 7 * 24 * time.Hour
	if change.Turns < 0 || change.Tokens < 0 || change.Time < 0 || change.Time > longest {
		return chats.Amount{}, lang.T("A budget must be above zero, and its time a week at most.")
	}
	return chats.Amount{
		Turns: cmp.Or(change.Turns, budget.Turns), Tokens: cmp.Or(change.Tokens, budget.Tokens), Time: cmp.Or(change.Time, budget.Time),
	}, nil
}

// List has an agent's tasks, or everyone's for the empty key, newest first.
func (b *Board) List(agent ident.PubKey) ([]Task, error) {
	all := []Task{}
	err := b.read(func(tx *chats.Tx) {
		for _, row := range tx.Tasks(agent) {
			all = append(all, taskOf(row, b.runs[row.ID] != nil))
		}
	})
	return all, err
}

// read keeps runs from being listed or dropped meanwhile, or one that just ended would look interrupted.
func (b *Board) read(fn func(*chats.Tx)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.desk.Read(fn)
}

// Show is a task with its results and its log.
func (b *Board) Show(id ID) (task Task, err error) {
	missing := noTask(id)
	err = b.read(func(tx *chats.Tx) {
		row, found := tx.Task(id)
		if !found {
			return
		}
		task, missing = taskOf(row, b.runs[id] != nil), nil
		results := tx.StepResults(row.Chat)
		for i := range task.Steps[:task.Done] {
			task.Steps[i].Result = results[i+1].Answer
		}
		for _, entry := range tx.TaskLog(id) {
			task.Log = append(task.Log, Entry{At: entry.At, Text: word(entry)})
		}
	})
	return task, cmp.Or(err, missing)
}

func noTask(id ID) error { return lang.T("There is no task %d.", id) }

// edit changes a task and logs the entries, in one transaction.
func (b *Board) edit(id ID, change func(*chats.Task) ([]chats.LogEntry, error)) (row chats.Task, err error) {
	refusal := noTask(id)
	err = b.desk.Change(func(tx *chats.Tx) {
		var found bool
		if row, found = tx.Task(id); !found {
			return
		}
		var entries []chats.LogEntry
		if entries, refusal = change(&row); refusal != nil {
			return
		}
		tx.SaveTask(row)
		for _, entry := range entries {
			tx.Log(id, entry)
		}
	})
	return row, cmp.Or(err, refusal)
}

func entry(kind chats.LogKind, number int) []chats.LogEntry {
	return []chats.LogEntry{{Kind: kind, Number: int64(number)}}
}

// SetBudget applies from the next turn on.
func (b *Board) SetBudget(id ID, budget Amount) error {
	_, err := b.edit(id, func(row *chats.Task) ([]chats.LogEntry, error) {
		next, err := changed(Amount(row.Budget), budget)
		if err != nil || next == row.Budget {
			return nil, err
		}
		if row.Budget = next; row.State == OutOfBudget {
			row.State = Paused
		}
		return entry(budgetSet, 0), nil
	})
	return err
}

// SetSteps replaces the steps that are not finished with those of a list like Draft.Steps.
func (b *Board) SetSteps(id ID, list string) error {
	steps, err := listedSteps(list)
	if err != nil {
		return err
	}
	b.commanding.Lock()
	defer b.commanding.Unlock()
	if b.active(id) != nil {
		return lang.T("Pause the task first.")
	}
	_, err = b.edit(id, func(row *chats.Task) ([]chats.LogEntry, error) {
		if row.Steps = append(row.Steps[:row.Done], steps...); len(steps) == 0 || len(row.Steps) > maxSteps {
			return nil, wrongStepCount()
		}
		row.State = Ready
		return entry(planned, len(row.Steps)), nil
	})
	return err
}

// Delete stops a task and erases it. What it has done to files stays.
func (b *Board) Delete(id ID) error {
	b.commanding.Lock()
	defer b.commanding.Unlock()
	b.active(id).halt()
	task, err := b.Show(id)
	if err != nil {
		return err
	}
	return b.desk.Delete(task.Chat)
}

func (b *Board) active(id ID) *Run {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.runs[id]
}

// Close waits for the runs, once life has ended.
func (b *Board) Close() {
	b.commanding.Lock()
	defer b.commanding.Unlock()
	b.working.Wait()
}

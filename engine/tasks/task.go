package tasks

import (
	"encoding/json"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
)

// ID names a task.
type ID = chats.TaskID

// State is what a task is doing.
type State = chats.TaskState

// The states of a task.
const (
	Ready       State = "ready"
	Running     State = "running"
	Paused      State = "paused"
	Interrupted State = "interrupted" // the app ended; the task goes on when the app starts
	OutOfBudget State = "out-of-budget"
	Failed      State = "failed"
	Done        State = "done"
)

// Amount is a budget, or what has been used of it. In a budget that is handed in, zero changes nothing.
type Amount chats.Amount

// DefaultBudget is a new task's, as far as it names none.
func DefaultBudget() Amount { return Amount{Turns: 20, Tokens: 500_000, Time: 30 * time.Minute} }

// MarshalJSON gives the time in minutes.
func (a Amount) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Turns   int     `json:"turns"`
		Tokens  int64   `json:"tokens"`
		Minutes float64 `json:"minutes"`
	}{a.Turns, a.Tokens, a.Time.Minutes()})
}

// Task is a goal that an agent works on step by step.
type Task struct {
	ID    ID           `json:"id"`
	Agent ident.PubKey `json:"agent"`
	// Chat has its turns, for Desk.Exchanges and Desk.Turn. It is not among the chats.
	Chat   private.ChatID `json:"chat"`
	Goal   string         `json:"goal"`
	Level  private.Level  `json:"level,omitempty"`
	Folder string         `json:"folder,omitempty"`
	State  State          `json:"state"`
	Why    lang.Text      `json:"why"` // the latest entry of the log
	Budget Amount         `json:"budget"`
	Used   Amount         `json:"used"`
	Done   int            `json:"done"` // the number of finished steps
	Steps  []Step         `json:"steps"`
	// AsAsked: the last run got as far as it was meant to.
	AsAsked bool    `json:"-"`
	Log     []Entry `json:"log,omitempty"` // only from Show
}

// StepState is how far a step has come.
type StepState string

// The states of a step.
const (
	StepOpen    StepState = "open"
	StepRunning StepState = "running"
	StepDone    StepState = "done"
)

// Step is one turn's worth of work.
type Step struct {
	Number int       `json:"number"`
	Text   string    `json:"text"`
	State  StepState `json:"state"`
	Result string    `json:"result,omitempty"` // Markdown; only from Show
}

// Entry is a line of a task's log.
type Entry struct {
	At   time.Time `json:"at"`
	Text lang.Text `json:"text"`
}

// The kinds of log entry.
const (
	created   chats.LogKind = "created"
	planning  chats.LogKind = "planning"
	planned   chats.LogKind = "planned"
	began     chats.LogKind = "began"
	denied    chats.LogKind = "denied"
	finished  chats.LogKind = "finished"
	paused    chats.LogKind = "paused"
	resumed   chats.LogKind = "resumed"
	budgetSet chats.LogKind = "budget"
	noTurns   chats.LogKind = "no-turns"
	noTokens  chats.LogKind = "no-tokens"
	noTime    chats.LogKind = "no-time"
	retrying  chats.LogKind = "retrying"
	halted    chats.LogKind = "halted"
	allDone   chats.LogKind = "done"
)

func word(e chats.LogEntry) lang.Text {
	switch e.Kind {
	case created:
		return lang.T("The task was created.")
	case planning:
		return lang.T("The model splits the goal into steps.")
	case planned:
		return lang.T("Steps in the plan: %d.", e.Number)
	case began:
		return lang.T("Step %d began.", e.Number)
	case denied:
		return lang.T("Not allowed in step %d: %s", e.Number, e.Detail)
	case finished:
		return lang.T("Step %d is finished.", e.Number)
	case paused:
		return lang.T("The task was paused.")
	case resumed:
		return lang.T("The task goes on after the app ended.")
	case budgetSet:
		return lang.T("The budget was changed.")
	case noTurns:
		return lang.T("Stopped: the budget for turns (%d) is used up.", e.Number)
	case noTokens:
		return lang.T("Stopped: the budget for tokens (%d) is used up.", e.Number)
	case noTime:
		return lang.T("Stopped: the budget for minutes (%.4g) is used up.", time.Duration(e.Number).Minutes())
	case retrying:
		return lang.T("Next attempt in %d s: %s", e.Number, e.Detail)
	case allDone:
		return lang.T("All steps are finished.")
	default:
		return lang.T("Stopped: %s", e.Detail)
	}
}

func taskOf(row chats.Task, active bool) Task {
	task := Task{
		ID: row.ID, Agent: row.Agent, Chat: row.Chat, Goal: row.Goal, Level: private.Level(row.Level), Folder: row.Folder,
		State: row.State, Why: word(row.Latest), Budget: Amount(row.Budget), Used: Amount(row.Used), Done: row.Done, Steps: []Step{},
	}
	task.AsAsked = len(row.Steps) > 0 && row.Done >= min(row.LastStep, len(row.Steps))
	if task.State == Running && !active {
		task.State, task.Why = Interrupted, lang.T("The app ended while the task ran. It goes on when the app starts.")
	}
	for i, text := range row.Steps {
		step := Step{Number: i + 1, Text: text, State: StepOpen}
		if i < row.Done {
			step.State = StepDone
		} else if i == row.Done && task.State == Running {
			step.State = StepRunning
		}
		task.Steps = append(task.Steps, step)
	}
	return task
}

package private

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
)

// What front ends need of the layers below.
type (
	// ChatID names a chat.
	ChatID = chats.ChatID
	// Chat is an entry of the list of chats.
	Chat = chats.Chat
	// ExchangeID names an exchange. Later ones are higher.
	ExchangeID = chats.ExchangeID
	// State is how far an exchange has come.
	State = chats.Outcome
	// Attachment is a file that is ready to be sent.
	Attachment = runtimes.Attachment
	// FileKind is the form in which a file reaches the model.
	FileKind = runtimes.AttachmentKind
	// Abilities is what an agent's model can take.
	Abilities = runtimes.Abilities
	// Level is how far tools reach.
	Level = runtimes.Level
	// ToolCall is one use of a tool. Show its texts as plain text.
	ToolCall = runtimes.ToolCall
	// CallState is how far a tool call has come.
	CallState = runtimes.CallState
	// Usage counts tokens.
	Usage = runtimes.Usage
)

// The values of those types.
const (
	Answering   = chats.Answering
	Done        = chats.Complete
	Stopped     = chats.Stopped
	Failed      = chats.Broken
	Interrupted = chats.Interrupted

	TextFile  = runtimes.TextFile
	PDFFile   = runtimes.PDFFile
	ImageFile = runtimes.ImageFile

	ToolsOff = runtimes.ToolsOff
	ReadOnly = runtimes.ReadOnly
	AskFirst = runtimes.AskFirst

	CallRunning = runtimes.CallRunning
	CallDone    = runtimes.CallDone
	CallFailed  = runtimes.CallFailed
	CallDenied  = runtimes.CallDenied
)

// Exchange is a message of the owner's with its answer.
type Exchange struct {
	ID       ExchangeID    `json:"id"`
	Chat     ChatID        `json:"chat"`
	At       time.Time     `json:"at"`
	Prompt   string        `json:"prompt"`
	Files    []File        `json:"files,omitempty"`
	AsClass  bool          `json:"as_class,omitempty"`
	Step     int           `json:"step,omitempty"` // of a task
	State    State         `json:"state"`
	Answer   string        `json:"answer"`            // Markdown; as far as it came
	Problem  string        `json:"problem,omitempty"` // why it ended early, unless the owner stopped it
	Activity []Activity    `json:"activity,omitempty"`
	Model    string        `json:"model"`
	Usage    Usage         `json:"usage"`
	Took     time.Duration `json:"-"`
}

// File is an attachment that has been sent.
type File struct {
	Name string   `json:"name"`
	Kind FileKind `json:"kind"`
	Size int      `json:"size"`
}

// Activity is something that the model did on the way to its answer. One field is set.
type Activity struct {
	Reasoning string    `json:"reasoning,omitempty"`
	Remark    string    `json:"remark,omitempty"` // what it wrote before a tool call
	Call      *ToolCall `json:"call,omitempty"`
}

// Describe is a call in one line.
func Describe(call ToolCall) string {
	if call.Title == "" || strings.HasPrefix(call.Title, call.Name) {
		return cmp.Or(call.Title, call.Name)
	}
	return call.Name + ": " + call.Title
}

// Said is the remarks and the answer. While a turn runs, it only grows at its end.
func (x Exchange) Said() string {
	var parts []string
	for _, activity := range x.Activity {
		if activity.Remark != "" {
			parts = append(parts, activity.Remark)
		}
	}
	return strings.TrimSpace(strings.Join(append(parts, strings.TrimSpace(x.Answer)), "\n\n"))
}

// conclude sets the final text. A model may have said it before its last tool call, which made it a remark.
func (x *Exchange) conclude(answer string) {
	if answer = strings.TrimSpace(answer); strings.TrimSpace(x.Answer) == "" && answer != "" {
		x.Activity = slices.DeleteFunc(x.Activity, func(a Activity) bool { return a.Remark == answer })
	}
	x.Answer = answer
}

func (x Exchange) row() chats.ChatExchange {
	row := chats.ChatExchange{
		ID: x.ID, Chat: x.Chat, At: x.At, AsClass: x.AsClass, Step: x.Step, State: x.State, Prompt: x.Prompt, Answer: x.Answer,
		Problem: x.Problem, Model: x.Model, Input: x.Usage.Input, Output: x.Usage.Output, Took: x.Took,
	}
	if len(x.Activity) > 0 {
		detail, _ := json.Marshal(x.Activity) // a call's input is checked when it arrives
		row.Detail = string(detail)
	}
	return row
}

func exchangeOf(row chats.ChatExchange) Exchange {
	x := Exchange{
		ID: row.ID, Chat: row.Chat, At: row.At, AsClass: row.AsClass, Step: row.Step, State: row.State, Prompt: row.Prompt, Answer: row.Answer,
		Problem: row.Problem, Model: row.Model, Usage: Usage{Input: row.Input, Output: row.Output}, Took: row.Took,
	}
	for _, file := range row.Files {
		x.Files = append(x.Files, File{Name: file.Name, Kind: FileKind(file.Kind), Size: file.Size})
	}
	if row.Detail != "" {
		_ = json.Unmarshal([]byte(row.Detail), &x.Activity) // the answer counts without it
	}
	for _, activity := range x.Activity {
		if activity.Call != nil && activity.Call.State == CallRunning && x.State != Answering {
			activity.Call.State = CallFailed
		}
	}
	return x
}

// Package tools is what an API model may use in the owner's private chat: one folder's files, a shell and MCP servers.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// maxResult is the most text that one call gives the model, in bytes.
const maxResult = 48 << 10

// Tool is one thing that the model can call.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
	// prepare checks the input, so that the owner is not asked about a call that cannot work.
	prepare func(input json.RawMessage) (action, error)
}

type action struct {
	title string
	asks  bool
	run   func(context.Context) (Result, error)
}

// Result is what goes back to the model.
type Result struct {
	Text   string
	Images []runtimes.Attachment
	Failed bool
}

// Owner watches the calls and allows them.
type Owner interface {
	Call(runtimes.ToolCall)
	Permit(context.Context, runtimes.ToolCall) bool
}

// Box holds one turn's tools.
type Box struct {
	Tools   []Tool
	closers []func()
}

// Open makes the tools of a level, and starts the MCP servers. With tools off, the box is empty.
func Open(ctx context.Context, setup runtimes.Tools) (*Box, error) {
	box := &Box{}
	if setup.Level == runtimes.ToolsOff {
		return box, nil
	}
	if err := setup.CheckFolder(); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(setup.Folder)
	if err != nil {
		return nil, fmt.Errorf("open the working folder: %w", err)
	}
	f := folder{root}
	box.closers = append(box.closers, func() { _ = root.Close() })
	box.Tools = []Tool{f.listTool(), f.readTool(), f.searchTool()}
	if setup.Level == runtimes.AskFirst {
		box.Tools = append(box.Tools, f.writeTool(), f.editTool(), shellTool(setup.Folder))
	}
	if err := box.connect(ctx, setup); err != nil {
		box.Close()
		return nil, err
	}
	return box, nil
}

// Close ends the MCP servers.
func (b *Box) Close() {
	for _, release := range b.closers {
		release()
	}
}

// Run carries out one call. Whatever goes wrong is the model's to read.
func (b *Box) Run(ctx context.Context, call runtimes.ToolCall, owner Owner) Result {
	act, err := b.prepare(call)
	if !json.Valid(call.Input) {
		call.Input, _ = json.Marshal(string(call.Input))
	}
	call.Title, call.State = OneLine(call.Name+" "+act.title), runtimes.CallRunning
	owner.Call(call)

	var result Result
	switch {
	case err != nil:
	case act.asks && !owner.Permit(ctx, call):
		call.State = runtimes.CallDenied
		owner.Call(call)
		return Result{Text: "The user did not allow this call. Do not try to reach the same end in another way.", Failed: true}
	default:
		result, err = act.run(ctx)
	}
	result.Text = Clip(result.Text)
	if err != nil {
		result.Text, result.Failed = strings.TrimSpace(result.Text+"\n"+Clip(err.Error())), true
	}
	if call.Result, call.State = result.Text, runtimes.CallDone; result.Failed {
		call.State = runtimes.CallFailed
	}
	owner.Call(call)
	return result
}

func (b *Box) prepare(call runtimes.ToolCall) (action, error) {
	at := slices.IndexFunc(b.Tools, func(tool Tool) bool { return tool.Name == call.Name })
	if at < 0 {
		return action{}, fmt.Errorf("there is no tool named %q", call.Name)
	}
	if !json.Valid(call.Input) {
		return action{}, errors.New("the arguments are not valid JSON")
	}
	return b.Tools[at].prepare(call.Input)
}

// define makes a built-in tool. It refuses unknown arguments: the owner would allow them, and they would do nothing.
func define[In any](name, description, schema string, prepare func(In) (action, error)) Tool {
	return Tool{Name: name, Description: description, Schema: json.RawMessage(schema), prepare: func(input json.RawMessage) (action, error) {
		var in In
		decoder := json.NewDecoder(strings.NewReader(string(input)))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil {
			return action{}, fmt.Errorf("the arguments do not fit: %w", err)
		}
		return prepare(in)
	}}
}

// OneLine makes a title in which nothing hides behind a line break, a control character or a change of direction.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return '⏎'
		case r == '\t':
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimSpace(text))
}

// Clip bounds the text of a result.
func Clip(text string) string {
	if len(text) > maxResult {
		text = fmt.Sprintf("%s\n[%d more bytes are left out]", text[:maxResult], len(text)-maxResult)
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

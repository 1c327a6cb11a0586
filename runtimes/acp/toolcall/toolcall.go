// Package toolcall puts an adapter's piecemeal reports of a tool call together.
package toolcall

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/tools"
)

// maxOutput is more than a result shows, so that it says when some is left out.
const maxOutput = 1 << 20

// Call is a tool call as far as it is known.
type Call struct {
	runtimes.ToolCall
	Kind    string // read, edit, execute and so on
	Paths   []string
	Allowed bool
	output  []byte
}

// Update is what a session update or a permission request says about a call. What it leaves out stays as it was.
type Update struct {
	ID                        string `json:"toolCallId"`
	Name, Title, Kind, Status string
	RawInput, RawOutput       json.RawMessage
	Locations                 []struct{ Path string }
	Content                   []struct {
		diff
		Content struct{ Text string }
	}
	Meta struct {
		Output struct{ Data string } `json:"terminal_output_delta"`
	} `json:"_meta"`
}

type diff struct {
	Path    string `json:"path"`
	OldText string `json:"oldText,omitempty"`
	NewText string `json:"newText"`
}

// Apply takes in an update.
func (c *Call) Apply(u Update) {
	c.Kind, c.Name = cmp.Or(u.Kind, c.Kind), cmp.Or(u.Name, c.Name, u.Kind, u.Title)
	c.Title = tools.OneLine(cmp.Or(u.Title, c.Title))
	for _, location := range u.Locations {
		c.addPath(location.Path)
	}
	var diffs []diff
	for _, item := range u.Content {
		if item.Path != "" {
			diffs = append(diffs, item.diff)
			c.addPath(item.Path)
		}
	}
	if len(u.RawInput) > len("null") {
		c.Input = u.RawInput
	} else if c.Input == nil && diffs != nil {
		c.Input, _ = json.Marshal(diffs) // all that Codex says about a change
	}
	// Codex's own title is a summary, and the owner has to allow the very command.
	var input struct{ Command string }
	if json.Unmarshal(c.Input, &input) == nil && input.Command != "" && !strings.HasPrefix(c.Name, "mcp__") {
		c.Title = tools.OneLine(input.Command)
	}
	if len(c.output) < maxOutput {
		c.output = append(c.output, u.Meta.Output.Data...)
	}
	state, ended := map[string]runtimes.CallState{"completed": runtimes.CallDone, "failed": runtimes.CallFailed}[u.Status]
	if ended && c.State != runtimes.CallDenied {
		c.State, c.Result = state, tools.Clip(cmp.Or(string(c.output), u.result()))
	}
}

// addPath also names the file in the title, where Codex says only "Edit files".
func (c *Call) addPath(path string) {
	if !slices.Contains(c.Paths, path) {
		c.Paths = append(c.Paths, path)
	}
	if name := tools.OneLine(filepath.Base(path)); c.Kind == "edit" && !strings.Contains(c.Title, name) {
		c.Title += " " + name
	}
}

// result prefers the tool's own text to the Markdown that adapters wrap it in.
func (u Update) result() string {
	var text string
	if json.Unmarshal(u.RawOutput, &text) == nil {
		return text
	}
	var fromServer struct {
		Result struct{ Content []struct{ Text string } }
	}
	_ = json.Unmarshal(u.RawOutput, &fromServer)
	var texts []string
	for _, item := range fromServer.Result.Content {
		texts = append(texts, item.Text)
	}
	for _, item := range u.Content {
		texts = append(texts, item.Content.Text)
	}
	return cmp.Or(strings.TrimSpace(strings.Join(texts, "\n")), string(u.RawOutput))
}

package tools

import (
	"encoding/json"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
)

func TestInputShowsAllThatACallWasGiven(t *testing.T) {
	for input, want := range map[string]string{
		`{"content": "a\nb\n", "path": "Größe.md"}`:     "path: Größe.md\ncontent: \n  a\n  b",
		`{"command": "ls\r\u202e\u200b\u001b", "n": 1}`: `command: ls\r\u202e\u200b\x1b` + "\nn: 1",
		`{"at": [1, 2], "button": null}`:                "at: [1, 2]\nbutton: null",
		`"free text"`:                                   `"free text"`,
		`{}`:                                            "the title",
		``:                                              "the title",
	} {
		if got := Input(private.ToolCall{Title: "the title", Input: json.RawMessage(input)}); got != want {
			t.Errorf("%s is shown as %q", input, got)
		}
	}
}

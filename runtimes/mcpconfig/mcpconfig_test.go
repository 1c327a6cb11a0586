package mcpconfig

import (
	"fmt"
	"strings"
	"testing"
)

const files = `"files": {"command": "npx", "args": ["-y", "files", "8"]}`

func TestPastedForms(t *testing.T) {
	whole := `{"mcpServers": {` + files + `}}`
	for _, pasted := range []string{
		whole,
		"\ufeff" + strings.ReplaceAll(whole, " ", "\r\n\u00a0"),
		"```json\n" + whole + "\n```\n",
		strings.ReplaceAll(whole, `"`, "”"),
		files + ",",
		`"mcpServers": {` + files + `}`,
		`{` + files + `} // from the README`,
		`{"theme": "dark", "mcp": {"inputs": [], "servers": {` + files + `, /* off */ "old": {"disabled": true},}}}`,
		`{"MCPServers": {" files ": {"Command": "npx", "ARGS": ["-y", "files", 8], "env": null}}}`,
		`{"files": {"command": "npx -y files 8"}}`,
	} {
		if servers, err := Parse([]byte(pasted)); fmt.Sprint(servers) != "[{files npx [-y files 8] map[]  map[] false}]" {
			t.Errorf("%s\ngives %v, %v", pasted, servers, err)
		}
	}
}

func TestEntries(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for pasted, want := range map[string]string{
		" \n":                "[]",
		`{"mcpServers": {}}`: "[]",
		`{"My files": {"command": "~/my tools/run", "args": ["~/a"], "env": {"PORT": 80}}}`: "[{My_files /home/me/my tools/run [/home/me/a] map[PORT:80]  map[] false}]",
		`{"mcp": {"serverUrl": "https://a.example/sse", "headers": {"Key": "1"}}}`:          "[{mcp  [] map[] https://a.example/sse map[Key:1] true}]",
	} {
		if servers, err := Parse([]byte(pasted)); err != nil || fmt.Sprint(servers) != want {
			t.Errorf("%s\ngives %v, %v", pasted, servers, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for pasted, want := range map[string]string{
		"{\n\"a\": {\"command\" \"x\"}}":        "line 2",
		`[]`:                                    "should look like",
		`{"command": "x"}`:                      "needs a name",
		`{"theme": "dark"}`:                     `"theme" is not an MCP server`,
		`{"a": {"url": "file:///etc"}}`:         `"a" needs a "command"`,
		`{"a": {"command": "x", "args": "-y"}}`: `wrong kind of value in "args"`,
		`{"a b": {"command": "x"}, "a.b": {"command": "x"}}`: `Two MCP servers are named "a_b"`,
		strings.Repeat(" ", maxSize+1):                       "64 KB",
	} {
		if _, err := Parse([]byte(pasted)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// Package mcpconfig reads the owner's MCP servers from the JSON that their makers publish.
package mcpconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/attach"
)

const (
	maxSize    = 64 << 10
	maxServers = 20
	example    = `{"mcpServers": {"name": {"command": "…", "args": ["…"]}}}`
)

type members map[string]json.RawMessage

// Parse takes a whole settings file or a snippet of one, with comments and trailing commas. No text means no servers.
func Parse(pasted []byte) ([]runtimes.MCPServer, error) {
	if len(pasted) > maxSize {
		return nil, lang.T("The list of MCP servers is longer than %d KB.", maxSize>>10)
	}
	entries, err := entriesIn(pasted)
	if err != nil {
		return nil, err
	}
	var servers []runtimes.MCPServer
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var e entry
		if err := json.Unmarshal(entries[name], &e); err != nil {
			return nil, misfit(name, err)
		}
		if e.Disabled || (e.Enabled != nil && !*e.Enabled) {
			continue
		}
		server, err := e.server(name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(servers, func(other runtimes.MCPServer) bool { return other.Name == server.Name }) {
			return nil, lang.T("Two MCP servers are named %q.", server.Name)
		}
		servers = append(servers, server)
	}
	if len(servers) > maxServers {
		return nil, lang.T("There are more than %d MCP servers.", maxServers)
	}
	return servers, nil
}

func entriesIn(pasted []byte) (members, error) {
	text, refusal := attach.Text(pasted)
	if refusal != "" {
		return nil, lang.T("The file is not text in UTF-8. Save it as UTF-8 and try again.")
	}
	if text = tidy(text); text == "" {
		return nil, nil
	}
	standard, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return nil, lang.T("The list of MCP servers is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var all members
	if json.Unmarshal(standard, &all) != nil {
		return nil, lang.T("The list of MCP servers should look like %s", example)
	}
	// Editors have their own words for the list, and VS Code nests it.
	for _, wrapper := range []string{"mcp", "mcpServers", "mcp_servers", "context_servers", "servers"} {
		for key, value := range all {
			var inner members
			if strings.EqualFold(key, wrapper) && json.Unmarshal(value, &inner) == nil && !inner.isEntry() {
				all = inner
				break
			}
		}
	}
	if all.isEntry() {
		return nil, lang.T("The MCP server needs a name, as in %s", example)
	}
	return all, nil
}

func (m members) isEntry() bool {
	var e entry
	encoded, _ := json.Marshal(m)
	_ = json.Unmarshal(encoded, &e) // a list of servers has none of these as a string
	return cmp.Or(e.Command, e.URL, e.ServerURL, e.HTTPURL) != ""
}

// tidy undoes what copying from a web page or a word processor does.
func tidy(text string) string {
	text = strings.TrimSpace(strings.NewReplacer("\u00a0", " ", "\u200b", "", "\r\n", "\n", "\r", "\n").Replace(text))
	if strings.HasPrefix(text, "```") {
		_, text, _ = strings.Cut(strings.TrimSuffix(text, "```"), "\n")
		text = strings.TrimSpace(text)
	}
	if !strings.Contains(text, `"`) {
		text = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`).Replace(text)
	}
	if strings.HasPrefix(text, `"`) {
		text = "{" + text + "\n}"
	}
	return text
}

func misfit(name string, err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return lang.T("The MCP server %q has the wrong kind of value in %q.", name, strings.ToLower(wrong.Field))
	}
	return lang.T("%q is not an MCP server. One looks like %s", name, example)
}

type entry struct {
	Command                 string
	Args                    []word
	Env, Headers            map[string]word
	URL, ServerURL, HTTPURL string
	Type                    string
	Disabled                bool
	Enabled                 *bool
}

// word is a string, or a number or truth value that was written without quotes.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"[{n`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(w))
	}
	*w = word(data)
	return nil
}

func (e entry) server(name string) (runtimes.MCPServer, error) {
	server := runtimes.MCPServer{Name: Identifier(strings.TrimSpace(name))}
	if command := strings.TrimSpace(e.Command); command != "" {
		server.Command, server.Env = atHome(command), plain(e.Env)
		if words := strings.Fields(command); e.Args == nil && !filepath.IsAbs(server.Command) && len(words) > 1 {
			if strings.ContainsAny(command, `"'`) {
				return server, lang.T("The MCP server %q needs its arguments in \"args\".", name)
			}
			server.Command, server.Args = words[0], words[1:]
		}
		for _, arg := range e.Args {
			server.Args = append(server.Args, atHome(string(arg)))
		}
		return server, nil
	}
	server.URL, server.Headers = strings.TrimSpace(cmp.Or(e.URL, e.ServerURL, e.HTTPURL)), plain(e.Headers)
	address, err := url.Parse(server.URL)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return server, lang.T("The MCP server %q needs a \"command\", or a \"url\" that starts with https:// or http://.", name)
	}
	server.SSE = strings.EqualFold(e.Type, "sse") || (e.Type == "" && strings.HasSuffix(address.Path, "/sse"))
	return server, nil
}

func plain(words map[string]word) map[string]string {
	texts := map[string]string{}
	for name, value := range words {
		texts[name] = string(value)
	}
	return texts
}

func atHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// Identifier makes a name fit into a tool's name, which has only ASCII letters, digits, "_" and "-".
func Identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') {
			return r
		}
		return '_'
	}, cmp.Or(name, "server"))
}

// Env is a server's environment. It has the display, which a server for screen control needs.
func Env(server runtimes.MCPServer) proc.Env {
	env := proc.CleanEnv().WithBrowser()
	env = env.With("PATH", env.Get("PATH")+string(filepath.ListSeparator)+atHome("~/.local/bin")) // where uvx lives
	for name, value := range server.Env {
		env = env.With(name, value)
	}
	return env
}

// Variables is Env by name.
func Variables(server runtimes.MCPServer) map[string]string {
	variables := map[string]string{}
	for _, entry := range Env(server) {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables
}

package acp

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/mcpconfig"
)

// What a private turn changes in claudeLockdown.
const (
	claudeReports = `{"emitRawSDKMessages": [{"type": "stream_event"}, {"type": "system", "subtype": "init"}]}`
	claudeReads   = `{"tools": ["Read", "Glob", "Grep"]}`
	claudeAsks    = `{"tools": ["Read", "Glob", "Grep", "Write", "Edit", "Bash"]}`
)

// privateRequest puts the history into the prompt, since a session cannot be given one.
func privateRequest(turn runtimes.Turn) runtimes.Request {
	var prompt strings.Builder
	for _, earlier := range turn.History {
		fmt.Fprintf(&prompt, "<earlier-message>\n%s\n</earlier-message>\n<your-answer>\n%s\n</your-answer>\n\n", earlier.Prompt, earlier.Answer)
	}
	system := cmp.Or(turn.System, "You talk with your owner.")
	if turn.Tools.Level != runtimes.ToolsOff {
		system += fmt.Sprintf("\n\nThe working folder is %q. Stay inside it.", turn.Tools.Folder)
	}
	return runtimes.Request{System: system, Prompt: prompt.String() + turn.Prompt}
}

func promptBlocks(text string, turn runtimes.Turn) []sdk.ContentBlock {
	blocks := []sdk.ContentBlock{sdk.TextBlock(text)}
	for _, exchange := range append(turn.History, runtimes.Exchange{Attachments: turn.Attachments}) {
		for _, file := range exchange.Attachments {
			data := base64.StdEncoding.EncodeToString(file.Data)
			block := sdk.ImageBlock(data, file.MediaType)
			if file.Kind == runtimes.PDFFile {
				blob := sdk.BlobResourceContents{Uri: "attachment:" + url.PathEscape(file.Name), MimeType: &file.MediaType, Blob: data}
				block = sdk.ResourceBlock(sdk.EmbeddedResourceResource{BlobResourceContents: &blob})
			}
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// privateSessionRequest is a group's, with the folder, the servers and the level's tools. The user's settings stay out.
func (s *session) privateSessionRequest(tools runtimes.Tools) (sdk.NewSessionRequest, error) {
	request := s.newSessionRequest()
	request.Cwd = cmp.Or(tools.Folder, request.Cwd)
	for _, server := range tools.Servers {
		entry, err := s.mcpServer(server)
		if err != nil {
			return request, server.DidNotStart(err)
		}
		if !s.isCodex() { // which has them in its settings
			request.McpServers = append(request.McpServers, entry)
		}
	}

	type members map[string]json.RawMessage
	var meta, options, settings members
	// All of these are constants.
	_ = json.Unmarshal([]byte(claudeLockdown), &meta)
	_ = json.Unmarshal([]byte(claudeReports), &meta)
	_ = json.Unmarshal(meta["options"], &options)
	_ = json.Unmarshal([]byte(map[runtimes.Level]string{runtimes.ReadOnly: claudeReads, runtimes.AskFirst: claudeAsks}[tools.Level]), &options)
	_ = json.Unmarshal(options["settings"], &settings)
	settings["permissions"], _ = json.Marshal(claudeRules(s.launch.Spec.Env.Get("CLAUDE_CONFIG_DIR")))
	options["settings"], _ = json.Marshal(settings)
	meta["options"], _ = json.Marshal(options)
	request.Meta["claudeCode"], _ = json.Marshal(meta)
	return request, nil
}

// claudeRules end Claude Code's exceptions: commands that it takes for harmless, and its own transcripts and memory.
func claudeRules(configDir string) map[string][]string {
	own := "~/.claude"
	if configDir != "" {
		own = "/" + filepath.Clean(configDir) // one slash would mean the working folder
	}
	return map[string][]string{"ask": {"Write", "Edit", "Bash"}, "deny": {"Read(" + own + "/**)"}}
}

func (s *session) mcpServer(server runtimes.MCPServer) (sdk.McpServer, error) {
	if server.Command != "" {
		program, err := mcpconfig.Env(server).LookPath(server.Command)
		stdio := sdk.McpServerStdio{Name: server.Name, Command: program, Args: append([]string{}, server.Args...)}
		for name, value := range mcpconfig.Variables(server) {
			stdio.Env = append(stdio.Env, sdk.EnvVariable{Name: name, Value: value})
		}
		return sdk.McpServer{Stdio: &stdio}, err
	}
	headers := []sdk.HttpHeader{}
	for name, value := range server.Headers {
		headers = append(headers, sdk.HttpHeader{Name: name, Value: value})
	}
	switch can := s.agent.AgentCapabilities.McpCapabilities; {
	case server.SSE && can.Sse:
		return sdk.McpServer{Sse: &sdk.McpServerSseInline{Type: "sse", Name: server.Name, Url: server.URL, Headers: headers}}, nil
	case !server.SSE && can.Http:
		return sdk.McpServer{Http: &sdk.McpServerHttpInline{Type: "http", Name: server.Name, Url: server.URL, Headers: headers}}, nil
	default:
		return sdk.McpServer{}, errors.New("this runtime does not speak its transport")
	}
}

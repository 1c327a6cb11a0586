package buzztest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

// RealDir is the folder of Buzz's real programs. Without one, the test is skipped.
func RealDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("EDUFEED_AGENT_SIDECAR_DIR")
	if dir == "" {
		t.Skip("EDUFEED_AGENT_SIDECAR_DIR does not name Buzz's real programs; see scripts/fetch-sidecars.sh")
	}
	return dir
}

var promptedEvent = regexp.MustCompile(`Event ID: ([0-9a-f]{64})\s+Channel: .*?([0-9a-f-]{36})`)

// Model is the script of a model that posts Answer to the latest question with Buzz's send command.
func Model(request modelmock.Request) modelmock.Reply {
	reply := nextStep(request)
	switch {
	case !strings.Contains(string(request.Body), `"stream":true`):
		return inOnePiece(request, reply)
	case request.API == modelmock.Responses && reply.Tool != nil:
		// Codex knows an MCP tool by a namespace and a name.
		return modelmock.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: fmt.Sprintf(
			`data: {"type":"response.output_item.done","item":{"type":"function_call","call_id":"call%d",`+
				`"namespace":"mcp__buzz_dev_mcp","name":"shell","arguments":%q}}`+"\n\n"+
				`data: {"type":"response.completed","response":{"id":"response%[1]d"}}`+"\n\n", request.Number, reply.Tool.Arguments)}
	default:
		return reply
	}
}

func nextStep(request modelmock.Request) modelmock.Reply {
	events := promptedEvent.FindAllStringSubmatch(request.Prompt, -1)
	if len(events) == 0 {
		return modelmock.Reply{Text: "There is no question."}
	}
	question, group := events[len(events)-1][1], events[len(events)-1][2]
	command := fmt.Sprintf("buzz messages send --content '%s' --channel %s --reply-to %s", Answer, group, question)
	if strings.Contains(string(request.Body), command) {
		return modelmock.Reply{Text: "Sent."}
	}
	shell := "buzz-dev-mcp__shell"
	if slices.Contains(request.Tools, "Bash") { // Claude Code's own
		shell = "Bash"
	}
	arguments, _ := json.Marshal(map[string]string{"command": command}) // strings always encode
	return modelmock.Reply{Tool: &modelmock.ToolCall{Name: shell, Arguments: string(arguments)}}
}

// inOnePiece is for buzz-agent, which asks for no stream.
func inOnePiece(request modelmock.Request, reply modelmock.Reply) modelmock.Reply {
	var body string
	switch anthropic, tool := request.API == modelmock.Messages, reply.Tool; {
	case anthropic && tool == nil:
		body = fmt.Sprintf(`{"stop_reason":"end_turn","content":[{"type":"text","text":%q}]}`, reply.Text)
	case anthropic:
		body = fmt.Sprintf(`{"stop_reason":"tool_use","content":[{"type":"tool_use","id":"call%d","name":%q,"input":%s}]}`,
			request.Number, tool.Name, tool.Arguments)
	case tool == nil:
		body = fmt.Sprintf(`{"choices":[{"finish_reason":"stop","message":{"content":%q}}]}`, reply.Text)
	default:
		body = fmt.Sprintf(`{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[`+
			`{"id":"call%d","type":"function","function":{"name":%q,"arguments":%q}}]}}]}`, request.Number, tool.Name, tool.Arguments)
	}
	return modelmock.Reply{Status: http.StatusOK, Body: body}
}

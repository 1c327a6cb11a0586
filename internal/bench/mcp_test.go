//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// tools are calls of every MCP tool, by what the table calls them.
func (s sized) tools() map[string]func() time.Duration {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).
		Connect(s.t.Context(), &sdk.CommandTransport{Command: s.Command("mcp", string(s.seats[0].agent))}, nil)
	s.Check(err)
	s.t.Cleanup(func() { s.Check(session.Close()) })
	question, err := s.pupils[0].Ask(s.seats[0].group, s.seats[0].agent, "What is a prime?")
	s.Check(err)
	answer, group := s.Reply(question), s.seats[0].group.ID
	calls := map[string]func() time.Duration{}
	add := func(tool, variant, format string, args ...any) {
		input := json.RawMessage(fmt.Sprintf(format, args...))
		calls["`"+tool+"`"+variant] = func() time.Duration {
			return timed(func() {
				if result, err := session.CallTool(s.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: input}); err != nil || result.IsError {
					s.t.Fatalf("%s: %v, %+v", tool, err, result.Content[0])
				}
			})
		}
	}
	add("suggest_message", "", `{"group": %q, "text": "Welcome back"}`, group)
	calls["`suggest_message`"]()
	add("list_groups", "", `{}`)
	add("read_group", ", an old page", `{"group": %q, "before": 5000}`, group)
	add("read_thread", "", `{"group": %q, "message": %q}`, group, answer.ID)
	add("search_messages", ", a common word", `{"query": "worksheet"}`)
	add("search_messages", ", a rare word", `{"query": "exercise 317"}`)
	add("list_open_questions", "", `{}`)
	add("suggest_correction", "", `{"message": %q, "text": "Two is prime too."}`, answer.ID)
	add("report", "", `{"message": %q, "reason": "A good question"}`, question.ID)
	add("list_suggestions", "", `{}`)
	add("reply", "", `{"suggestion": 1, "text": "Any news?"}`)
	return calls
}

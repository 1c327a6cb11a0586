package wire

import (
	"encoding/json"
	"strings"
	"testing"
)

// replay is what a format sends back after these events.
func replay(t *testing.T, format Format, events ...string) string {
	t.Helper()
	message := Message{FromModel: true}
	for _, event := range events {
		format.Take([]byte(event), &message)
	}
	fields, err := json.Marshal(format.Fields(Thread{Messages: []Message{message}}))
	if err != nil {
		t.Fatal(err)
	}
	return string(fields)
}

func TestChatServersDiffer(t *testing.T) {
	for name, test := range map[string]struct{ deltas, want []string }{
		"interleaved calls": {
			[]string{
				`"tool_calls": [{"index": 0, "id": "a", "function": {"name": "x", "arguments": "{\"n\""}}, {"index": 1, "id": "b", "function": {"name": "y"}}]`,
				`"tool_calls": [{"index": 0, "id": "", "function": {"name": null, "arguments": ":1}"}}]`,
			},
			[]string{`{"arguments":"{\"n\":1}","name":"x"},"id":"a"`, `{"arguments":"{}","name":"y"},"id":"b"`},
		},
		"no index or id, an object, a signature": {
			[]string{`"tool_calls": [{"function": {"name": "x", "arguments": {"n":1}}, "extra_content": "signed"}, {"function": {"name": "y", "arguments": "{"}}]`},
			[]string{`{"extra_content":"signed","function":{"arguments":"{\"n\":1}","name":"x"},"id":"call00000"`, `{"arguments":"{}","name":"y"},"id":"call00001"`},
		},
		"OpenRouter's reasoning": {
			[]string{
				`"reasoning_details": [{"type": "reasoning.text", "text": "So "}]`,
				`"reasoning_details": [{"type": "reasoning.text", "text": "yes."}, {"type": "reasoning.text", "signature": "s"}, {"type": "reasoning.encrypted"}]`,
			},
			[]string{`[{"signature":"s","text":"So yes.","type":"reasoning.text"},{"type":"reasoning.encrypted"}]`},
		},
	} {
		var events []string
		for _, delta := range test.deltas {
			events = append(events, `{"choices": [{"delta": {`+delta+`}}]}`)
		}
		for _, want := range test.want {
			if got := replay(t, Chat{}, events...); !strings.Contains(got, want) {
				t.Errorf("%s: no %s in %s", name, want, got)
			}
		}
	}
}

func TestRedactedThinkingGoesBack(t *testing.T) {
	got := replay(t, Messages{Thinks: true}, `{"content_block": {"type": "redacted_thinking", "data": "d"}}`, `{"content_block": {"type": "tool_use", "id": "a", "name": "x"}}`)
	if !strings.Contains(got, `[{"data":"d","type":"redacted_thinking"},{"id":"a","input":{},"name":"x","type":"tool_use"}]`) || !strings.Contains(got, "adaptive") {
		t.Error(got)
	}
}

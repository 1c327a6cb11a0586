package reply

import (
	"errors"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

func withReasoning() map[string]string {
	return map[string]string{
		"<think>secret</think>\n\nFour.":                                                                "Four.",
		"  <THINKING>\nsecret\n</Thinking>Four.":                                                        "Four.",
		"One.<think>secret</think> Two.<reasoning>secret</reasoning>":                                   "One. Two.",
		"One <think> secret </think>two.":                                                               "One two.",
		"secret, as the template opened it\n</think>\nFour.":                                            "Four.",
		"secret with a stray ` and ```py\n</think>Use `x`.":                                             "Use `x`.",
		"<think>secret: `</think>` ends it, still secret</think>Four.":                                  "Four.",
		"<think>secret ```</think>Four:\n```\n4\n```":                                                   "Four:\n```\n4\n```",
		"Four.\n<think>secret, never closed":                                                            "Four.",
		"Four. <think> secret, never closed":                                                            "Four.",
		"[THINK]secret[/THINK]Four.":                                                                    "Four.",
		"◁think▷secret◁/think▷Four.":                                                                    "Four.",
		"<|channel>thought\nsecret<channel|>Four.":                                                      "Four.",
		"<think>secret</think>Write `<think>` and `</think>` around it.":                                "Write `<think>` and `</think>` around it.",
		"<|channel|>analysis<|message|>secret<|end|><|start|>assistant<|channel|>final<|message|>Four.": "Four.",
	}
}

func final(text string) (string, error) {
	var buffer Buffer
	if err := buffer.Add(text); err != nil {
		return "", err
	}
	return buffer.Final()
}

func TestReasoningIsRemoved(t *testing.T) {
	for text, want := range withReasoning() {
		if got, err := final(text); got != want {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestQuotedTagsStay(t *testing.T) {
	for _, text := range []string{
		"Like this:\n```xml\n<think>plan</think>\n```\nSee?",
		"````md\n```\n</think>\n```\n````",
		"~~~\n<think>\n~~~",
		"Use ``a ` </think>`` here.",
		"Some models open a <think> tag, or a \"<thought>\".",
		"If a < b, then [a, b] is an interval. <b>Think</b>!",
	} {
		if got, err := final(text); got != text {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestNothingOrTooMuch(t *testing.T) {
	for text, want := range map[string]runtimes.FailureKind{
		" \n":                            runtimes.Incomplete,
		"<think>secret":                  runtimes.Incomplete,
		strings.Repeat("a", maxAnswer+1): runtimes.Rejected,
		strings.Repeat("a <think> b ", maxAnswer/10):              runtimes.Rejected,
		"<think>" + strings.Repeat("a", maxStreamed) + "</think>": runtimes.Rejected,
	} {
		_, err := final(text)
		if failure, ok := errors.AsType[*runtimes.Failure](err); !ok || failure.Kind != want {
			t.Errorf("%.20q gave %v, want %s", text, err, want)
		}
	}
}

func FuzzReasoning(f *testing.F) {
	for text := range withReasoning() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := withoutReasoning(text); len(got) > len(text) {
			t.Errorf("%q grew to %q", text, got)
		}
		if strings.ContainsAny(text, "`~") {
			return // code may quote the closing tag
		}
		if got := withoutReasoning("<think>" + text + "\n</think>Four."); got != "Four." {
			t.Errorf("reasoning %q left %q", text, got)
		}
	})
}

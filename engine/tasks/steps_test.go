package tasks

import (
	"strings"
	"testing"
)

func TestTheOwnersListIsReadAsItIsTyped(t *testing.T) {
	for _, list := range []string{
		"Read it\nWrite 2 tests",
		"\ufeff1. Read it\r\n\r\n2) Write 2 tests\r\n",
		" - [ ] Read  it\r * Write 2 tests ",
		"•\tRead it\nSchritt 2: Write\u00a02 tests",
	} {
		if steps, err := listedSteps(list); err != nil || strings.Join(steps, "|") != "Read it|Write 2 tests" {
			t.Errorf("%q gives %q, %v", list, steps, err)
		}
	}
	for _, list := range []string{strings.Repeat("step\n", maxSteps+1), strings.Repeat("x", maxList+1)} {
		if _, err := listedSteps(list); err == nil {
			t.Errorf("a list of %d bytes was taken", len(list))
		}
	}
}

func TestAModelsPlanIsReadWithoutTheTalkAroundIt(t *testing.T) {
	for answer, want := range map[string]string{
		"Sure!\n\n1. Read\n2. Write\n\nShall I begin?":    "Read|Write",
		"```\n- Read\n- Write\n```":                       "Read|Write",
		"1. Read\n   - the notes\n   and more\n2. Write":  "Read the notes and more|Write",
		"**1. Read**\n- the notes\n**Step 2:** Write":     "Read the notes|Write",
		"### 1. Read\r\n### 2. Write\r\n":                 "Read|Write",
		"I cannot do that.":                               "",
		"1. \n2. Write":                                   "Write",
		"Notes:\n- a thought\n\nPlan:\n1. Read\n2. Write": "Read|Write",
	} {
		if got := strings.Join(plannedSteps(answer), "|"); got != want {
			t.Errorf("%q gives %q, want %q", answer, got, want)
		}
	}
}

package tasks

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
)

const maxList = 64 << 10

// marker is a list item's number or bullet. "3. Mai" is one too, as it is in Markdown.
var marker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:#+ )?(\*\*)?(?:(?:step|schritt) \d{1,3}[.:)]|\d{1,3}[.)]|[-*•–])(\*\*)? (?:\[[ x]\] )?`)
})

func wrongStepCount() error { return lang.T("A plan has from 1 to %d steps.", maxSteps) }

// item is a line without its marker.
func item(line string) (text string, marked bool) {
	line = relay.OneLine(line)
	found := marker().FindStringSubmatch(line)
	if found == nil {
		return line, false
	}
	if text = line[len(found[0]):]; found[1] != found[2] {
		text = strings.Replace(text, "**", "", 1)
	}
	return text, true
}

// listedSteps reads the owner's list, in which every line is a step.
func listedSteps(list string) (steps []string, err error) {
	if len(list) > maxList {
		return nil, lang.T("The list of steps is too long. The limit is %d KB of text.", maxList>>10)
	}
	for line := range strings.Lines(private.Clean(list)) {
		if text, _ := item(line); text != "" {
			steps = append(steps, text)
		}
	}
	if len(steps) > maxSteps {
		return nil, wrongStepCount()
	}
	return steps, nil
}

// plannedSteps reads a model's list. Talk around it is dropped, and what stands under a step belongs to it.
func plannedSteps(answer string) (steps []string) {
	depth, numbered := 0, false
	for line := range strings.Lines(answer) {
		text, marked := item(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		hasNumber := strings.ContainsAny(marker().FindString(relay.OneLine(line)), "0123456789")
		switch {
		case marked && len(steps) == 0, hasNumber && !numbered && indent <= depth: // bullets before a numbered list are talk
			steps, depth, numbered = []string{text}, indent, hasNumber
		case marked && indent <= depth && hasNumber == numbered:
			steps = append(steps, text)
		case text != "" && len(steps) > 0 && (marked || indent > depth):
			steps[len(steps)-1] += " " + text
		}
	}
	return steps
}

func planPrompt(row chats.Task) string {
	// The plan takes a turn itself.
	most := max(1, min(10, row.Budget.Turns-row.Used.Turns-1))
	means := map[private.Level]string{
		private.ToolsOff: "You will have no tools.",
		private.ReadOnly: "You will be able to read the files of a working folder, but not to change them.",
		private.AskFirst: "You will be able to read and change the files of a working folder, and to run commands.",
	}[private.Level(row.Level)]
	return fmt.Sprintf("Split this goal into as few steps as it needs, at most %d. Later you will do each step in one turn. %s "+
		"Do none of them now. Answer only with a numbered list, one line for each step, in the goal's language.\n\nGoal: %s", most, means, row.Goal)
}

func stepPrompt(row chats.Task, again bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Goal: %s\n\nPlan:\n", row.Goal)
	for i, step := range row.Steps {
		fmt.Fprintf(&text, "%d. %s\n", i+1, step)
	}
	if again {
		text.WriteString("\nAn earlier attempt at this step was cut short. Check what it has done already.\n")
	}
	fmt.Fprintf(&text, "\nDo only this step, and then report its result in the goal's language.\nStep %d: %s", row.Done+1, row.Steps[row.Done])
	return text.String()
}

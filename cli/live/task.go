package live

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
)

// PrintTask prints all that is known of a task.
func PrintTask(w io.Writer, task tasks.Task) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Goal   %s\nState  %s. %v\n", indent(task.Goal, "       "), task.State, task.Why)
	fmt.Fprintf(&text, "Tools  %s", cmp.Or(string(task.Level), "off"))
	if task.Level != private.ToolsOff {
		fmt.Fprintf(&text, ", in %s", terminal.Line(task.Folder))
	}
	used, budget := task.Used, task.Budget
	fmt.Fprintf(&text, "\nUsed   %d of %d turns, %d of %d tokens, %.1f of %.4g minutes\n\n",
		used.Turns, budget.Turns, used.Tokens, budget.Tokens, used.Time.Minutes(), budget.Time.Minutes())
	for _, step := range task.Steps {
		fmt.Fprintf(&text, "%d. [%s] %s\n", step.Number, step.State, step.Text)
		if step.Result != "" {
			fmt.Fprintf(&text, "   %s\n\n", indent(step.Result, "   "))
		}
	}
	text.WriteString("\nLog\n")
	for _, entry := range task.Log {
		fmt.Fprintf(&text, "%s  %s\n", entry.At.Format(time.DateTime), terminal.Line(entry.Text.Error()))
	}
	_, err := io.WriteString(terminal.Safe(w), strings.ReplaceAll(text.String(), "\n\n\nLog\n", "\n\nLog\n"))
	return err
}

func indent(text, by string) string { return strings.ReplaceAll(text, "\n", "\n"+by) }

package kit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
)

// Output prints lines whose arguments may come from strangers. Formats use %s alone.
type Output struct{ Out, Err io.Writer }

// Say prints a result.
func (o Output) Say(format string, args ...any) { printLine(o.Out, format, args) }

// Hint prints progress or advice.
func (o Output) Hint(format string, args ...any) { printLine(o.Err, format, args) }

func printLine(w io.Writer, format string, args []any) {
	clean := make([]any, len(args))
	for i, arg := range args {
		clean[i] = terminal.Line(fmt.Sprint(arg))
	}
	_, _ = fmt.Fprintf(w, format+"\n", clean...) // a caller that is gone cancels the command
}

// Table aligns the tab-separated cells that fill says.
func (o Output) Table(fill func(Output)) {
	var aligned bytes.Buffer
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fill(Output{Out: columns, Err: o.Err})
	_ = columns.Flush()
	for line := range strings.Lines(aligned.String()) {
		o.Say("%s", strings.TrimRight(line, " \n"))
	}
}

// JSON prints a result for scripts.
func (o Output) JSON(value any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(o.Out, terminal.JSON(encoded.String()))
	return err
}

// JSONFlag adds --json.
func JSONFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON")
}

// List joins items with commas.
func List(items []string) string { return strings.Join(items, ", ") }

// Count is a number with its noun.
func Count(n int, one, several string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", several)
}

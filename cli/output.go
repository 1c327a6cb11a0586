package cli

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

// output prints lines whose arguments may come from strangers. Formats use %s alone.
type output struct{ stdout, stderr io.Writer }

// say prints a result.
func (o output) say(format string, args ...any) { printLine(o.stdout, format, args) }

// note prints progress or advice.
func (o output) note(format string, args ...any) { printLine(o.stderr, format, args) }

func printLine(w io.Writer, format string, args []any) {
	clean := make([]any, len(args))
	for i, arg := range args {
		clean[i] = terminal.Line(fmt.Sprint(arg))
	}
	_, _ = fmt.Fprintf(w, format+"\n", clean...) // a caller that is gone cancels the command
}

// table aligns the tab-separated cells that fill says.
func (o output) table(fill func(output)) {
	var aligned bytes.Buffer
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fill(output{columns, o.stderr})
	_ = columns.Flush()
	for line := range strings.Lines(aligned.String()) {
		o.say("%s", strings.TrimRight(line, " \n"))
	}
}

func (o output) json(value any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(o.stdout, terminal.JSON(encoded.String()))
	return err
}

func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON")
}

func list(items []string) string { return strings.Join(items, ", ") }

func count(n int, one, several string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", several)
}

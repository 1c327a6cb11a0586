package kit

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// Text joins the words that were typed. A lone hyphen is stdin.
func (j Job) Text(ctx context.Context, words ...string) (string, error) {
	text := strings.Join(words, " ")
	if text != "-" {
		return text, nil
	}
	text, err := j.Errand(ctx, ReadFile, "-")
	return strings.TrimRight(text, "\r\n"), err
}

// TakesText has a command say what to do when a text, such as a Markdown list, is taken for a flag.
func TakesText(command *cobra.Command) *cobra.Command {
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w\nIf a text starts with a hyphen, put -- before it", err)
	})
	return command
}

package kit

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
)

// Path is a path as the caller means it.
func (j Job) Path(typed string) string {
	if typed = private.ExpandPath(typed); typed == "" || filepath.IsAbs(typed) {
		return typed
	}
	return filepath.Join(j.Dir, typed)
}

// ExportAgain is what an export says that was broken off.
const ExportAgain = "The export is incomplete; run it again."

// OutputFlag adds --output.
func OutputFlag(command *cobra.Command) *string {
	return command.Flags().StringP("output", "o", "", "a new `FILE` to write instead of stdout")
}

// Export writes to stdout, made safe, or to a file. It replaces none, and leaves none behind that is incomplete.
func (j Job) Export(path string, safe func(io.Writer) io.Writer, fill func(io.Writer) error) error {
	if path == "" || path == "-" {
		return fill(safe(j.Out))
	}
	path = j.Path(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return Failure("%s exists already, and was left alone. Name a new file.", path)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(fill(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	j.Hint("Wrote %s", path)
	return nil
}

// Package files has the dialogs that open and save a file. Fyne's own take no keys and follow the system's language.
package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Open asks for a file that exists. It lists those with one of the endings, such as ".json", or all if there are none.
func Open(w *view.Window, title string, endings []string, then func(path string)) {
	c := newChooser(w, title, w.T("Open"), "", endings)
	c.onFile = func(path string, exists bool) {
		if !exists {
			c.dialog.Status.Set(kit.Failure(w.T("There is no file %s.", path)))
			return
		}
		c.dialog.Close()
		then(path)
	}
}

// Folder asks for a folder that exists: the one that is typed, or else the one on show.
func Folder(w *view.Window, title string, then func(path string)) {
	c := newChooser(w, title, w.T("Use this folder"), "", []string{"/"}) // no file ends so
	c.onFile = func(path string, _ bool) { c.dialog.Status.Set(kit.Failure(w.T("There is no folder %s.", path))) }
	c.onFolder = func(path string) {
		c.dialog.Close()
		then(path)
	}
}

// Read hands a file's content to read. It blocks.
func Read[T any](path string, read func(io.Reader) (T, error)) (result T, err error) {
	file, err := os.Open(path) //nolint:gosec // the user chose it
	if err != nil {
		return result, worded(err, path)
	}
	defer func() { _ = file.Close() }() // nothing was written
	return read(file)
}

// Writer makes a file's content, away from the UI goroutine. It may return a caveat for the user.
type Writer func(ctx context.Context, file io.Writer) (caveat lang.Text, err error)

// Save asks where a file should go, suggesting a name, and writes it. The file is whole or not there, and only the user can read it.
func Save(w *view.Window, title, name string, write Writer) {
	ending := filepath.Ext(name)
	c := newChooser(w, title, w.T("Save"), fileName(strings.TrimSuffix(name, ending))+ending, []string{ending})
	c.addsEnding = true
	c.onFile = func(path string, exists bool) {
		save := func() {
			view.Attempt(c.ctx, w, c.dialog.Status, w.T("Saving…"),
				func() (lang.Text, error) { return replace(c.ctx, path, write) },
				func(caveat lang.Text) {
					mark := kit.Success(w.T("Saved as %s.", path))
					if !caveat.IsZero() {
						mark = kit.Warning(mark.Word + " " + caveat.In(w.Language))
					}
					c.dialog.Close()
					w.Tell(w.Ctx, title, mark)
				})
		}
		if !exists {
			save()
			return
		}
		w.Ask(c.ctx, kit.Question{
			Title: w.T("Replace the file?"), Text: w.T("%s exists already.", path), Yes: w.T("Replace"), Style: kit.Danger, OnYes: save,
		})
	}
}

func replace(ctx context.Context, path string, write Writer) (caveat lang.Text, err error) {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return caveat, worded(err, filepath.Dir(path))
	}
	defer func() { _ = file.Cleanup() }() // does nothing once the file is in place
	if caveat, err = write(ctx, file); err == nil {
		err = ctx.Err()
	}
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	return caveat, err
}

// fileName makes one of a title, which a group's admin may have chosen.
func fileName(title string) string {
	const longest = 50 // characters, of up to four bytes
	name := []rune(view.OneLine(strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`/\:*?"<>|~.`, r) {
			return ' '
		}
		return r
	}, title)))
	if len(name) == 0 {
		return "export"
	}
	return string(name[:min(len(name), longest)])
}

func worded(err error, path string) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return lang.T("You have no access to %s.", path)
	case errors.Is(err, fs.ErrNotExist):
		return lang.T("%s does not exist.", path)
	}
	return err
}

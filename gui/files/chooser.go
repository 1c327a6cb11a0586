package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"github.com/adrg/xdg"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// chooser is a dialog with a name and the folder's content. The name may also be a whole path.
type chooser struct {
	*view.Window
	dialog     *kit.Dialog
	ctx        context.Context
	endings    []string
	addsEnding bool // to a name that has none
	onFile     func(path string, exists bool)
	onFolder   func(path string) // if set, submitting a folder chooses it

	folder string
	place  *kit.Text
	name   *kit.Entry
	list   *kit.List[item, item]
}

// item is a file or a folder.
type item struct {
	path             string
	exists, isFolder bool
}

func newChooser(w *view.Window, title, verb, name string, endings []string) *chooser {
	c := &chooser{Window: w, endings: endings, folder: xdg.Home, place: kit.Strong("").Lines(1)}
	c.dialog, c.ctx = w.Dialog(w.Ctx, title, 620)
	c.name = w.Entry(w.T("File name or path"), name, func(string) { c.dialog.Status.Set(kit.Mark{}) })
	c.list = kit.NewList(2, func(i item) item { return i }, c.newRow)
	c.list.On(c.dialog.Page)
	c.dialog.Head(c.name,
		kit.Line(kit.Gap, kit.Grow(c.place), w.Button(w.T("Folder above"), theme.MoveUpIcon(), func() { c.enter(filepath.Dir(c.folder)) })))
	c.dialog.Body(kit.Fixed(0, 260, c.list.Column))
	c.dialog.Buttons(c.dialog.Cancel(), w.Button(verb, nil, c.submit).As(kit.Primary))
	c.dialog.OnSubmit(c.submit)
	w.Focus(c.name)
	c.enter(w.Folder, xdg.UserDirs.Download, xdg.Home)
	return c
}

func (c *chooser) newRow() (fyne.CanvasObject, func(item)) {
	button := c.Item("", nil, nil)
	return button, func(i item) {
		if button.Set(filepath.Base(i.path), theme.FileIcon()); i.isFolder {
			button.Set(filepath.Base(i.path), theme.FolderIcon())
		}
		button.OnPress = func() { c.choose(i) }
	}
}

// enter shows the first of the folders that can be read.
func (c *chooser) enter(folders ...string) {
	var folder string
	kit.Fetch(c.ctx, c.Kit, func() (items []item, err error) {
		for _, folder = range folders {
			if items, err = list(folder, c.endings); err == nil {
				break
			}
		}
		return items, worded(err, folder)
	}, func(items []item, err error) {
		if err != nil {
			c.dialog.Status.Set(c.Failure(err))
			return
		}
		c.folder = folder
		c.place.Set(folder)
		c.list.Set(items)
		c.dialog.Page.ScrollToTop()
		c.Focus(c.name)
	})
}

// list has folders first, and nothing that is hidden.
func list(folder string, endings []string) ([]item, error) {
	entries, err := os.ReadDir(folder)
	var folders, files []item
	for _, entry := range entries {
		wanted := len(endings) == 0 || slices.Contains(endings, strings.ToLower(filepath.Ext(entry.Name())))
		if strings.HasPrefix(entry.Name(), ".") || (entry.Type().IsRegular() && !wanted) {
			continue
		}
		if found, _ := look(filepath.Join(folder, entry.Name())); found.isFolder {
			folders = append(folders, found)
		} else if found.exists && wanted {
			files = append(files, found)
		}
	}
	byName := func(a, b item) int { return cmp.Compare(strings.ToLower(a.path), strings.ToLower(b.path)) }
	slices.SortFunc(folders, byName)
	slices.SortFunc(files, byName)
	return append(folders, files...), err
}

func look(path string) (item, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return item{path: path}, nil
	case err != nil:
		return item{}, worded(err, path)
	case !info.IsDir() && !info.Mode().IsRegular():
		return item{}, lang.T("%s is not an ordinary file.", path)
	}
	return item{path, true, info.IsDir()}, nil
}

// resolve reads a name or a path as people type it, or paste it from a file manager.
func resolve(folder, typed string) string {
	typed = strings.Trim(strings.TrimSpace(typed), `"'`)
	if link, err := url.Parse(typed); err == nil && link.Scheme == "file" {
		typed = link.Path
	}
	if typed == "~" || strings.HasPrefix(typed, "~/") {
		typed = xdg.Home + typed[1:]
	}
	if filepath.IsAbs(typed) {
		return filepath.Clean(typed)
	}
	return filepath.Join(folder, typed)
}

func (c *chooser) submit() {
	if strings.TrimSpace(c.name.Text) == "" && c.onFolder == nil {
		c.dialog.Status.Set(kit.Hint(c.T("Choose a file, or type its name.")))
		return
	}
	path := resolve(c.folder, c.name.Text)
	view.Attempt(c.ctx, c.Window, c.dialog.Status, "", func() (item, error) {
		found, err := look(path)
		if c.addsEnding && !found.isFolder && filepath.Ext(path) == "" {
			return look(path + c.endings[0])
		}
		return found, err
	}, func(found item) {
		if found.isFolder && c.onFolder != nil {
			c.onFolder(found.path)
			return
		}
		if found.isFolder {
			c.name.Put("")
		}
		c.choose(found)
	})
}

func (c *chooser) choose(chosen item) {
	if chosen.isFolder {
		c.enter(chosen.path)
		return
	}
	c.Folder = filepath.Dir(chosen.path)
	c.onFile(chosen.path, chosen.exists)
}

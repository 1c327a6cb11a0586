package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/google/renameio/v2"
)

func (f folder) writeTool() Tool {
	return define("write", "Creates or replaces a text file in the working folder. The user is asked first.",
		`{"type": "object", "required": ["path", "content"], "properties": {"path": {"type": "string"}, "content": {"type": "string"}}}`,
		func(in struct {
			Path    string
			Content *string
		},
		) (action, error) {
			name, err := f.writable(in.Path)
			if in.Content == nil {
				err = errors.New("the content is missing")
			}
			return action{title: in.Path, asks: true, run: func(context.Context) (Result, error) { return f.save(name, *in.Content) }}, err
		})
}

type edit struct {
	Path string
	Old  string
	New  *string
}

func (f folder) editTool() Tool {
	return define("edit", "Replaces a passage that occurs exactly once in a text file. The user is asked first.",
		`{"type": "object", "required": ["path", "old", "new"],
			"properties": {"path": {"type": "string"}, "old": {"type": "string"}, "new": {"type": "string"}}}`,
		func(in edit) (action, error) {
			name, err := f.writable(in.Path)
			if err == nil {
				_, err = f.edited(name, in)
			}
			return action{title: in.Path, asks: true, run: func(context.Context) (Result, error) {
				text, err := f.edited(name, in) // the file may have changed while the owner was asked
				if err != nil {
					return Result{}, err
				}
				return f.save(name, text)
			}}, err
		})
}

func (f folder) edited(name string, change edit) (string, error) {
	if change.Old == "" || change.New == nil {
		return "", errors.New("an edit needs the old and the new text")
	}
	data, err := f.load(name)
	if err != nil {
		return "", err
	}
	if !utf8.Valid(data) {
		return "", fmt.Errorf("%q is not UTF-8, so an edit would damage it", name)
	}
	text, old, replacement := string(data), change.Old, *change.New
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") && strings.Contains(text, "\n") {
		windows := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = windows.Replace(old), windows.Replace(replacement)
	}
	if count := strings.Count(text, old); count != 1 {
		return "", fmt.Errorf("the old text occurs %d times in %q, not once", count, name)
	}
	return strings.Replace(text, old, replacement, 1), nil
}

// writable refuses what a rename would replace though it should not: a link, a folder, a write-protected file.
func (f folder) writable(path string) (string, error) {
	name, err := f.inside(path)
	if err != nil {
		return "", err
	}
	if info, err := f.root.Lstat(name); err == nil && (!info.Mode().IsRegular() || info.Mode()&0o200 == 0) {
		return "", fmt.Errorf("%q is a link, a folder or write-protected", path)
	}
	return name, nil
}

func (f folder) save(name, text string) (Result, error) {
	if err := f.root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return Result{}, err
	}
	if err := renameio.WriteFile(name, []byte(text), 0o666, renameio.WithRoot(f.root)); err != nil {
		return Result{}, err
	}
	return Result{Text: fmt.Sprintf("Wrote %d bytes.", len(text))}, nil
}

package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/attach"
)

const (
	maxFile       = 10 << 20
	maxMatchBytes = 300
	searchTime    = 30 * time.Second
	// fullPage leaves room for a closing remark.
	fullPage = maxResult - 1<<10
)

// folder is the working folder. Every access goes through its root, which no path and no link can leave.
type folder struct{ root *os.Root }

// inside gives a path relative to the folder. The root would refuse a way out too, but only after the owner was asked.
func (f folder) inside(path string) (string, error) {
	name := filepath.Clean(cmp.Or(path, "."))
	if filepath.IsAbs(name) {
		name, _ = filepath.Rel(f.root.Name(), name)
	}
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is outside the working folder", path)
	}
	if _, err := f.root.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return name, nil
}

// Inside reports whether a path stays in a folder, whatever links it passes.
func Inside(dir, path string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = folder{root}.inside(path)
	return err == nil
}

func (f folder) load(name string) ([]byte, error) {
	info, err := f.root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%q is not a regular file", name)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%q is larger than %d MB", name, maxFile>>20)
	}
	file, err := f.root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFile))
}

func (f folder) listTool() Tool {
	return define("list", "Lists a folder. Paths are relative to the working folder.",
		`{"type": "object", "properties": {"path": {"type": "string", "description": "Default: the working folder"}}}`,
		func(in struct{ Path string }) (action, error) {
			name, err := f.inside(in.Path)
			return action{title: in.Path, run: func(context.Context) (Result, error) { return f.list(name) }}, err
		})
}

func (f folder) list(name string) (Result, error) {
	if info, err := f.root.Stat(name); err == nil && !info.IsDir() {
		return Result{}, fmt.Errorf("%q is not a folder", name)
	}
	entries, err := fs.ReadDir(f.root.FS(), filepath.ToSlash(name))
	if err != nil {
		return Result{}, err
	}
	var text strings.Builder
	for _, entry := range entries {
		if text.WriteString(entry.Name()); entry.IsDir() {
			text.WriteByte('/')
		}
		text.WriteByte('\n')
	}
	return Result{Text: cmp.Or(text.String(), "The folder is empty.")}, nil
}

func (f folder) readTool() Tool {
	return define("read", "Reads a text file or an image in the working folder.",
		`{"type": "object", "required": ["path"], "properties": {"path": {"type": "string"},
			"offset": {"type": "integer", "description": "The byte at which to go on in a long file"}}}`,
		func(in struct {
			Path   string
			Offset uint32
		},
		) (action, error) {
			name, err := f.inside(in.Path)
			return action{title: in.Path, run: func(context.Context) (Result, error) { return f.read(name, int(in.Offset)) }}, err
		})
}

func (f folder) read(name string, offset int) (Result, error) {
	data, err := f.load(name)
	if err != nil {
		return Result{}, err
	}
	file, err := attach.Read(name, bytes.NewReader(data))
	if err == nil && file.Kind == runtimes.ImageFile {
		return Result{Text: "An image.", Images: []runtimes.Attachment{file}}, nil
	}
	text, refusal := attach.Text(data)
	if refusal == runtimes.UnknownKind || file.Kind == runtimes.PDFFile {
		return Result{}, fmt.Errorf("%q is neither text nor a small image; the user can attach a PDF to a message", name)
	}
	if refusal != "" {
		return Result{}, &runtimes.AttachmentError{Name: name, Reason: refusal}
	}
	if text = text[min(offset, len(text)):]; len(text) > fullPage {
		page := strings.ToValidUTF8(text[:fullPage], "")
		text = fmt.Sprintf("%s\n[The file goes on at offset %d.]", page, offset+len(page))
	}
	return Result{Text: cmp.Or(text, "There is no text here.")}, nil
}

func (f folder) searchTool() Tool {
	return define("search", "Finds file names and lines of text, in any letter case. It skips hidden folders and links.",
		`{"type": "object", "required": ["pattern"], "properties": {"pattern": {"type": "string", "description": "A regular expression (RE2)"},
			"path": {"type": "string", "description": "Default: the working folder"}}}`,
		func(in struct{ Pattern, Path string }) (action, error) {
			name, pathErr := f.inside(in.Path)
			pattern, err := regexp.Compile("(?i)" + in.Pattern)
			run := func(ctx context.Context) (Result, error) { return f.search(ctx, filepath.ToSlash(name), pattern) }
			return action{title: in.Pattern, run: run}, errors.Join(pathErr, err)
		})
}

func (f folder) search(ctx context.Context, start string, pattern *regexp.Regexp) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	var found strings.Builder
	err := fs.WalkDir(f.root.FS(), start, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil || found.Len() > fullPage:
			found.WriteString("[The search stopped early. Narrow it.]")
			return fs.SkipAll
		case err != nil && name == start:
			return err
		case err != nil:
		case entry.IsDir() && name != start && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular():
			f.searchFile(name, pattern, &found)
		}
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	return Result{Text: cmp.Or(found.String(), "Nothing found.")}, nil
}

func (f folder) searchFile(name string, pattern *regexp.Regexp, found *strings.Builder) {
	if pattern.MatchString(name) {
		found.WriteString(name + "\n")
	}
	data, _ := f.load(name) // a file that cannot be read has no matches
	text, refusal := attach.Text(data)
	if refusal == runtimes.NotUTF8 {
		fmt.Fprintf(found, "[%s was not searched: it is not text in UTF-8.]\n", name)
	}
	number := 0
	for line := range strings.Lines(text) {
		if found.Len() > fullPage {
			return
		}
		number++
		line = strings.TrimRight(line, "\r\n")
		if at := pattern.FindStringIndex(line); at != nil {
			from := max(0, at[0]-maxMatchBytes/2)
			fmt.Fprintf(found, "%s:%d: %s\n", name, number, strings.ToValidUTF8(line[from:min(len(line), from+maxMatchBytes)], ""))
		}
	}
}

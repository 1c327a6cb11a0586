package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Flaw is why a file cannot be used.
type Flaw string

// The flaws of a file.
const (
	Damaged Flaw = "damaged"
	Newer   Flaw = "newer"
	Foreign Flaw = "foreign"
)

// FileError names a file that the app will neither use nor overwrite.
type FileError struct {
	Path string
	Flaw Flaw
}

func (e *FileError) Error() string { return e.Text().Error() }

// Unwrap lets front ends translate the error.
func (e *FileError) Unwrap() error { return e.Text() }

// Text says what is wrong with the file.
func (e *FileError) Text() lang.Text {
	switch e.Flaw {
	case Newer:
		return lang.T("%s was written by a newer version of this app.", e.Path)
	case Foreign:
		return lang.T("%s was written by another program.", e.Path)
	default:
		return lang.T("%s is damaged.", e.Path)
	}
}

// Header opens every JSON file of the app. Embed it in the file's type.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// ReadJSON reads a file that must carry the given header. A missing file is the zero value.
func ReadJSON[T any](path string, want Header) (T, error) {
	var value, none T
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return none, nil
	}
	if err != nil {
		return none, err
	}
	var header Header
	switch {
	case !json.Valid(data):
		return none, &FileError{path, Damaged}
	case json.Unmarshal(data, &header) != nil || header.Format != want.Format:
		return none, &FileError{path, Foreign}
	case header.Version > want.Version:
		return none, &FileError{path, Newer}
	case header.Version < 1 || json.Unmarshal(data, &value) != nil:
		return none, &FileError{path, Damaged}
	}
	return value, nil
}

// WriteJSON replaces a file atomically and durably, readable by the user alone.
func WriteJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	err = renameio.WriteFile(path, append(data, '\n'), 0o600,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// MoveAside renames a file, with a database's side files, to a name that is free, and returns that name.
func MoveAside(path string) (string, error) {
	stamp := time.Now().Format("20060102-150405")
	target := path + ".aside-" + stamp
	for n := 2; exists(target); n++ {
		target = fmt.Sprintf("%s.aside-%s-%d", path, stamp, n)
	}
	for _, suffix := range []string{"-wal", "-shm"} {
		if err := os.Rename(path+suffix, target+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return target, os.Rename(path, target)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

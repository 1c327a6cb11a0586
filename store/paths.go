// Package store keeps the app's configuration and its registry of agents in versioned JSON files.
package store

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"
)

const appDir = "edufeed-agent"

// Paths are the three directories of one installation.
type Paths struct {
	Config string `json:"config"`
	Data   string `json:"data"`
	State  string `json:"state"`
}

// UserPaths are the user's XDG directories.
func UserPaths() Paths {
	return Paths{
		Config: filepath.Join(xdg.ConfigHome, appDir),
		Data:   filepath.Join(xdg.DataHome, appDir),
		State:  filepath.Join(xdg.StateHome, appDir),
	}
}

// PathsUnder keeps everything below one directory.
func PathsUnder(root string) Paths {
	return Paths{Config: filepath.Join(root, "config"), Data: filepath.Join(root, "data"), State: filepath.Join(root, "state")}
}

// Create makes the directories, private to the user.
func (p Paths) Create() error {
	for _, dir := range []string{p.Config, p.Data, p.State} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fmt.Errorf("create the app's directory: %w", err)
		}
		if err := os.Chmod(dir, 0o700); err != nil { //nolint:gosec // a directory needs its x bit
			return fmt.Errorf("make the app's directory private: %w", err)
		}
	}
	return nil
}

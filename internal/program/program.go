// Package program knows the path by which this app is started again, also when it runs from an AppImage's mount.
package program

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// linkName is the link in the data directory that follows the AppImage file.
const linkName = "edufeed-agent.AppImage"

// AppImage is the file that this process runs from, or empty if it is none.
func AppImage() string {
	// A program that another AppImage has started inherits that one's variables.
	entry, entryErr := os.Stat(filepath.Join(os.Getenv("APPDIR"), "AppRun"))
	executable, _ := os.Executable() // if empty, the next call fails
	running, runningErr := os.Stat(executable)
	if file := os.Getenv("APPIMAGE"); entryErr == nil && runningErr == nil && os.SameFile(entry, running) && filepath.IsAbs(file) {
		return file
	}
	return ""
}

// File is the AppImage file, or else the executable.
func File() (string, error) {
	if file := AppImage(); file != "" {
		return file, nil
	}
	return os.Executable()
}

// Lasting is a path for other programs' settings, which the app cannot correct later.
// For an AppImage it is a link in the data directory, which MendLink keeps pointing at the file.
func Lasting(dataDir string) (string, error) {
	file := AppImage()
	if file == "" {
		return os.Executable()
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return "", err
	}
	link := filepath.Join(dataDir, linkName)
	return link, renameio.Symlink(file, link)
}

// MendLink points the link of Lasting, if there is one, at the AppImage that runs now.
func MendLink(dataDir string) error {
	link, file := filepath.Join(dataDir, linkName), AppImage()
	if target, _ := os.Readlink(link); file == "" || target == "" || target == file {
		return nil
	}
	return renameio.Symlink(file, link)
}

package desktop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/google/renameio/v2"
)

const entryFile = ID + ".desktop"

// Installation is where the program is, and where the desktop looks for its entries.
type Installation struct{ Program, DataHome, ConfigHome string }

// Current is the running program in the user's directories.
func Current() (Installation, error) {
	program, err := os.Executable()
	// An AppImage's executable lies in a mount that ends with the process.
	if image, mount := os.Getenv("APPIMAGE"), os.Getenv("APPDIR"); image != "" && mount != "" && strings.HasPrefix(program, mount) {
		program = image
	}
	return Installation{Program: program, DataHome: xdg.DataHome, ConfigHome: xdg.ConfigHome}, err
}

// Register puts the app into the desktop's menu and makes it the handler of its links.
func (i Installation) Register(ctx context.Context, svgIcon []byte) error {
	if _, err := update(filepath.Join(i.DataHome, "icons", "hicolor", "scalable", "apps", ID+".svg"), svgIcon); err != nil {
		return err
	}
	const handler = "x-scheme-handler/" + Scheme
	changed, err := update(filepath.Join(i.DataHome, "applications", entryFile), i.entry(" %u\nMimeType="+handler+";"))
	if err != nil || !changed {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, "xdg-mime", "default", entryFile, handler)
	command.Env = append(os.Environ(), "XDG_DATA_HOME="+i.DataHome, "XDG_CONFIG_HOME="+i.ConfigHome)
	if err := command.Run(); err != nil {
		return fmt.Errorf("xdg-mime: %w", err)
	}
	return nil
}

// SetAutostart makes the desktop start the app at login, or stops it from doing so.
func (i Installation) SetAutostart(on bool) error {
	path := filepath.Join(i.ConfigHome, "autostart", entryFile)
	if on {
		_, err := update(path, i.entry(""))
		return err
	}
	// An entry that the user made with the desktop's own tool is a copy of the launcher, and stays.
	content, err := os.ReadFile(path) //nolint:gosec // the app's own entry
	if errors.Is(err, fs.ErrNotExist) || bytes.Contains(content, []byte("MimeType=")) {
		return nil
	}
	return os.Remove(path)
}

func (i Installation) entry(afterProgram string) []byte {
	// The desktop entry specification escapes twice: for the quoted argument, and for the value.
	quoted := strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", `$`, `\\$`, `%`, `%%`, "\n", `\n`).Replace(i.Program)
	if strings.ContainsAny(i.Program, " \t\n\"'\\><~|&;$*?#()`") {
		quoted = `"` + quoted + `"`
	}
	return []byte(`[Desktop Entry]
Type=Application
Name=` + Name + `
Comment=Answers questions in your class's group
Comment[de]=Beantwortet Fragen in der Gruppe deiner Klasse
Icon=` + ID + `
Categories=Education;
StartupWMClass=` + Name + `
Exec=` + quoted + afterProgram + "\n")
}

// update writes a file unless it has this content already.
func update(path string, content []byte) (changed bool, err error) {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) { //nolint:gosec // the app's own entry
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	return true, renameio.WriteFile(path, content, 0o600)
}

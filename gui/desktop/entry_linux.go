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
	"regexp"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/google/renameio/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/program"
)

const entryFile = ID + ".desktop"

// Installation is where the program is, and where the desktop looks for its entries.
type Installation struct{ Program, DataHome, ConfigHome string }

// Current is the running program in the user's directories.
func Current() (Installation, error) {
	file, err := program.File()
	return Installation{Program: file, DataHome: xdg.DataHome, ConfigHome: xdg.ConfigHome}, err
}

func (i Installation) launcher() string { return filepath.Join(i.DataHome, "applications", entryFile) }

func (i Installation) autostart() string { return filepath.Join(i.ConfigHome, "autostart", entryFile) }

// Mend makes the entries that exist start this program. A command that the user has written stays.
func (i Installation) Mend() error {
	command := regexp.MustCompile(`(?m)^Exec=(?:"/(?:[^"\n]|\\")*"|/\S*)( %u)?$`)
	var failures error
	for _, path := range []string{i.launcher(), i.autostart()} {
		if old, err := os.ReadFile(path); err == nil { //nolint:gosec // the app's own entry
			_, err = update(path, command.ReplaceAll(old, []byte("Exec="+strings.ReplaceAll(i.quotedProgram(), "$", "$$")+"${1}")))
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// Register puts the app into the desktop's menu and makes it the handler of its links.
func (i Installation) Register(ctx context.Context, svgIcon []byte) error {
	if _, err := update(filepath.Join(i.DataHome, "icons", "hicolor", "scalable", "apps", ID+".svg"), svgIcon); err != nil {
		return err
	}
	const handler = "x-scheme-handler/" + Scheme
	changed, err := update(i.launcher(), i.entry(" %u\nMimeType="+handler+";"))
	if err != nil || !changed {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, "xdg-mime", "default", entryFile, handler)
	command.Env = proc.CleanEnv().WithBrowser().With("XDG_DATA_HOME", i.DataHome).With("XDG_CONFIG_HOME", i.ConfigHome)
	if err := command.Run(); err != nil {
		return fmt.Errorf("xdg-mime: %w", err)
	}
	return nil
}

// SetAutostart makes the desktop start the app at login, or stops it from doing so.
func (i Installation) SetAutostart(on bool) error {
	path := i.autostart()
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

func (i Installation) quotedProgram() string {
	// The desktop entry specification escapes twice: for the quoted argument, and for the value.
	quoted := strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", `$`, `\\$`, `%`, `%%`, "\n", `\n`).Replace(i.Program)
	if strings.ContainsAny(i.Program, " \t\n\"'\\><~|&;$*?#()`") {
		quoted = `"` + quoted + `"`
	}
	return quoted
}

func (i Installation) entry(afterProgram string) []byte {
	return []byte(`[Desktop Entry]
Type=Application
Name=` + Name + `
Comment=Answers questions in your class's group
Comment[de]=Beantwortet Fragen in der Gruppe deiner Klasse
Icon=` + ID + `
Categories=Education;
StartupWMClass=` + Name + `
Exec=` + i.quotedProgram() + afterProgram + "\n")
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

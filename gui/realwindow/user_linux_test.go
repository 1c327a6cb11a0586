//go:build interop

package realwindow

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/display"
)

// user sits at a display with a window manager, types, and reads the screen.
type user struct {
	*display.Display
	t     *testing.T
	dir   string
	links int
}

func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{Display: display.Start(t, e2e.NewDesktopHome(t)), t: t, dir: t.TempDir()}
	u.Background(exec.Command("openbox"))
	u.until("the window manager", func() bool { return u.tool("wmctrl", "-m") != "" })
	return u
}

func (u *user) until(what string, holds func() bool) {
	u.t.Helper()
	if !e2e.Poll(holds) {
		u.t.Fatalf("waited in vain for %s", what)
	}
}

// tool is a program's output, which is empty if it failed.
func (u *user) tool(name string, args ...string) string {
	u.t.Helper()
	command := exec.Command(name, args...)
	u.Check(command.Err)
	command.Env = append(command.Env, append(u.Env, "OMP_THREAD_LIMIT=1")...)
	output, _ := command.Output()
	return strings.TrimSpace(string(output))
}

// windowID is empty while the window is not on the screen.
func (u *user) windowID() string {
	return u.tool("xdotool", "search", "--onlyvisible", "--name", "^Edufeed Agent$")
}

func (u *user) waitForWindow() {
	u.t.Helper()
	u.until("the window", func() bool { id := u.windowID(); return id != "" && id == u.tool("xdotool", "getactivewindow") })
}

func (u *user) launch(args ...string) *e2e.Process {
	u.t.Helper()
	app := u.Start(args...)
	u.waitForWindow()
	return app
}

func (u *user) keys(keys ...string) { u.tool("xdotool", append([]string{"key"}, keys...)...) }

func (u *user) types(text string) {
	u.tool("xdotool", "type", "--", strings.ReplaceAll(text, "\n", "\r"))
}

// copies puts text on the clipboard.
func (u *user) copies(text string) {
	u.t.Helper()
	owner := exec.Command("xclip", "-quiet", "-selection", "clipboard")
	owner.Stdin = strings.NewReader(text)
	u.Background(owner)
	u.until("the clipboard", func() bool { return u.tool("xclip", "-o", "-selection", "clipboard") == strings.TrimSpace(text) })
}

func (u *user) screenshot(path string, effects ...string) string {
	if id := u.windowID(); id != "" {
		u.tool("import", append(append([]string{"-silent", "-window", id}, effects...), path)...)
	}
	return path
}

// keep saves a picture of the window if SCREENSHOTS names a directory.
func (u *user) keep(name string) {
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		u.screenshot(filepath.Join(dir, name+".png"))
	}
}

// marks are spaces and punctuation, which text recognition confuses.
var marks = regexp.MustCompile(`\W`)

// reads waits until text recognition finds the words in the window, and none of those that should be gone.
// It often misses what stands in a frame, so the words are not those of a button.
func (u *user) reads(words string, gone ...string) {
	u.t.Helper()
	var seen string
	if !e2e.Poll(func() bool {
		picture := u.screenshot(filepath.Join(u.dir, "read.png"), "-depth", "8", "-colorspace", "Gray", "-resize", "200%")
		seen = strings.Join(strings.Fields(u.tool("tesseract", picture, "-", "--psm", "11")), " ")
		has := func(part string) bool {
			return strings.Contains(marks.ReplaceAllString(seen, ""), marks.ReplaceAllString(part, ""))
		}
		return has(words) && !slices.ContainsFunc(gone, has)
	}) {
		u.keep("failure")
		u.t.Fatalf("waited in vain for %q; the window reads: %s", words, seen)
	}
}

// scans waits for a QR code in the window.
func (u *user) scans() (content string) {
	u.t.Helper()
	u.until("a QR code", func() bool {
		content = u.tool("zbarimg", "--quiet", "--raw", "--nodbus", u.screenshot(filepath.Join(u.dir, "scan.png")))
		return content != ""
	})
	return content
}

// browsed waits for the next link that goes to the browser.
func (u *user) browsed() string {
	u.t.Helper()
	u.until("the browser", func() bool { return len(u.Browsed()) > u.links })
	u.links++
	return u.Browsed()[u.links-1]
}

// Package display gives a test's home a virtual X display, and a browser that only notes the links it is given.
package display

import (
	"bufio"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
)

// Display is an Xvfb with a black screen. It ends with the test.
type Display struct {
	*e2e.Home
	t   testing.TB
	dir string
}

// Start starts a display, with further options for Xvfb, and adds it to the home's environment.
func Start(t testing.TB, home *e2e.Home, options ...string) *Display {
	t.Helper()
	d := &Display{Home: home, t: t, dir: t.TempDir()}
	options = append(options, "-displayfd", "1", "-screen", "0", "1280x900x24", "-br", "-noreset", "-nolisten", "tcp", "-fbdir", d.dir)
	server := exec.Command("Xvfb", options...)
	ready, err := server.StdoutPipe()
	d.Check(err)
	d.Background(server)
	number, err := bufio.NewReader(ready).ReadString('\n')
	d.Check(err)
	d.Check(os.WriteFile(filepath.Join(d.dir, "xdg-open"), []byte("#!/bin/sh\necho \"$1\" >>\"$0.log\"\n"), 0o700)) //nolint:gosec // a program
	d.Env = append(d.Env, "DISPLAY=:"+strings.TrimSpace(number), "PATH="+d.dir+":/usr/bin:/bin", "FYNE_DISABLE_DPI_DETECTION=1")
	return d
}

// Background runs a program on the display until the test ends.
func (d *Display) Background(command *exec.Cmd) {
	d.t.Helper()
	command.Env = d.Env
	d.Check(command.Start())
	d.t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
}

// Browsed lists the links that have gone to the browser.
func (d *Display) Browsed() []string {
	log, _ := os.ReadFile(filepath.Join(d.dir, "xdg-open.log")) // missing until the first link
	return strings.Fields(string(log))
}

// IsPainted reports whether a pixel is other than black. It is cheap enough to be asked every millisecond.
func (d *Display) IsPainted(x, y int64) bool {
	screen, err := os.Open(filepath.Join(d.dir, "Xvfb_screen0"))
	d.Check(err)
	defer screen.Close()
	var header [25]uint32 // of the XWD format
	d.Check(binary.Read(screen, binary.BigEndian, &header))
	headerSize, lineSize, colours := int64(header[0]), int64(header[12]), int64(header[19])
	var pixel [3]byte
	_, err = screen.ReadAt(pixel[:], headerSize+12*colours+y*lineSize+4*x)
	d.Check(err)
	return pixel != [3]byte{}
}

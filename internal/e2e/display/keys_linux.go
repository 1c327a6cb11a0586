package display

import (
	"errors"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
)

// Input runs xdotool, and returns once the screen has changed and come to rest.
func (d *Display) Input(args ...string) {
	const rest = 80 * time.Millisecond
	before := d.checksum()
	command := exec.Command("xdotool", args...) //nolint:gosec // a test's own keys
	command.Env = d.Env
	d.Check(command.Run())
	if !e2e.Poll(func() bool { return d.checksum() != before }) {
		d.Check(errors.New("the input changed nothing on the screen"))
	}
	for now := d.checksum(); now != before; before, now = now, d.checksum() {
		time.Sleep(rest)
	}
}

func (d *Display) checksum() uint32 {
	screen, err := os.ReadFile(filepath.Join(d.dir, "Xvfb_screen0"))
	d.Check(err)
	return crc32.ChecksumIEEE(screen)
}

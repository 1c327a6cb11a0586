package terminal

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

// HasDisplay reports whether a window can open. Wayland desktops provide an X display too.
func HasDisplay() bool { return os.Getenv("DISPLAY") != "" }

// OpenBrowser starts the user's browser, which outlives this process.
func OpenBrowser(address string) error {
	if !HasDisplay() && os.Getenv("WAYLAND_DISPLAY") == "" && os.Getenv("BROWSER") == "" {
		return errors.New("there is no display")
	}
	opener := exec.Command("xdg-open", address)
	opener.Env = proc.CleanEnv().WithBrowser()
	opener.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := opener.Start(); err != nil {
		return err
	}
	go func() { _ = opener.Wait() }()
	return nil
}

package terminal

import (
	"errors"
	"os"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/browser"
)

// HasDisplay reports whether a window can open. Wayland desktops provide an X display too.
func HasDisplay() bool { return os.Getenv("DISPLAY") != "" }

// OpenBrowser starts the user's browser, which outlives this process.
func OpenBrowser(address string) error {
	if !HasDisplay() && os.Getenv("WAYLAND_DISPLAY") == "" && os.Getenv("BROWSER") == "" {
		return errors.New("there is no display")
	}
	return browser.Open(address)
}

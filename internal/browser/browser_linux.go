// Package browser opens web pages in the user's browser.
package browser

import (
	"os/exec"
	"syscall"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

// Open starts the browser in a clean environment. It outlives this process.
func Open(address string) error {
	opener := exec.Command("xdg-open", address)
	opener.Env = proc.CleanEnv().WithBrowser()
	opener.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := opener.Start(); err != nil {
		return err
	}
	go func() { _ = opener.Wait() }()
	return nil
}

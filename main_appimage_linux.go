package main

import (
	"errors"
	"fmt"
	"os"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/desktop"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/program"
)

// settleAppImage makes whatever starts the app follow its AppImage file, which may have been moved or replaced.
func settleAppImage() {
	if program.AppImage() == "" {
		return
	}
	program.ClaimMount()
	installation, err := desktop.Current()
	if err == nil {
		err = errors.Join(installation.Mend(), program.MendLink(engine.UserPaths().Data))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Could not point the app's shortcuts at this file:", err)
	}
}

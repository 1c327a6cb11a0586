// Package desktop ties the app to the user's desktop: its launcher and link scheme, autostart, the tray host and notifications.
package desktop

import _ "git.edufeed.org/edufeed/edufeed-agent-connect/gui/desktop/clocale" // works by being linked

// The names that the desktop knows the app by.
const (
	ID     = "org.edufeed.Agent"
	Name   = "Edufeed Agent"
	Scheme = "edufeed-agent"
)

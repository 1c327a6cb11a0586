// Package desktop ties the app to the user's desktop: its launcher and link scheme, autostart, the tray host and notifications.
package desktop

// The names that the desktop knows the app by.
const (
	ID     = "org.edufeed.Agent"
	Name   = "Edufeed Agent"
	Scheme = "edufeed-agent"
)

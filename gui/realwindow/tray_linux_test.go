//go:build interop

package realwindow

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/prop"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/privatebus"
)

const watcher = "org.kde.StatusNotifierWatcher"

// panel is the desktop's side of the tray and of notifications.
type panel struct {
	items chan dbus.Sender
	notes chan string
}

func (p panel) RegisterStatusNotifierItem(sender dbus.Sender, _ string) *dbus.Error {
	p.items <- sender
	return nil
}

func (p panel) Notify(_ string, _ uint32, _, title, _ string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	p.notes <- title
	return 1, nil
}

func TestTrayAutostartAndNotificationOnASessionBus(t *testing.T) {
	u := newUser(t)
	address := privatebus.Start(t).Address
	u.Env = append(u.Env, "DBUS_SESSION_BUS_ADDRESS="+address)
	s := e2e.NewSchool(u.Home)
	u.Must("config", "tray=on", "autostart=on")
	app := u.launch()
	u.until("the autostart entry", func() bool {
		entry, _ := os.ReadFile(filepath.Join(filepath.Dir(u.Paths.Config), "autostart", "org.edufeed.Agent.desktop"))
		return strings.Contains(string(entry), u.Binary)
	})
	key := s.AddAgent("Lehrbot")

	bus, err := dbus.Connect(address) // the panel starts after the app, as it can at login
	u.Check(err)
	defer bus.Close()
	p := panel{items: make(chan dbus.Sender, 8), notes: make(chan string, 8)}
	u.Check(bus.Export(p, "/StatusNotifierWatcher", watcher))
	u.Check(bus.Export(p, "/org/freedesktop/Notifications", "org.freedesktop.Notifications"))
	_, err = prop.Export(bus, "/StatusNotifierWatcher", prop.Map{watcher: {"IsStatusNotifierHostRegistered": {Value: true}}})
	u.Check(err)
	for _, name := range []string{watcher, "org.freedesktop.Notifications"} {
		_, err = bus.RequestName(name, 0)
		u.Check(err)
	}
	u.until("the tray icon", func() bool { return len(p.items) > 0 })
	item := string(<-p.items)
	menuShows := func(line string) {
		u.until(line, func() bool {
			layout := bus.Object(item, "/StatusNotifierMenu").Call("com.canonical.dbusmenu.GetLayout", 0, 0, -1, []string{})
			return strings.Contains(fmt.Sprint(layout.Body), line)
		})
	}
	menuShows("Lehrbot: Running")

	hides := func() {
		u.keys("ctrl+w")
		u.until("the window to hide", func() bool { return u.windowID() == "" })
	}
	hides()
	s.Reply(s.Ask(key, "Still there?"))
	u.Check(s.Site.Remove(key))
	menuShows("Lehrbot: Removed")
	u.until("the notification", func() bool { return len(p.notes) > 0 && <-p.notes == "Lehrbot needs you" })
	u.Check(bus.Object(item, "/StatusNotifierItem").Call("org.kde.StatusNotifierItem.Activate", 0, 0, 0).Err)
	u.waitForWindow()

	hides()
	u.Check(bus.Close()) // the panel crashes
	u.waitForWindow()
	u.keys("ctrl+w")
	if result := app.Wait(); result.Code != 0 {
		t.Error(result)
	}
}

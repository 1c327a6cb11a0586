package desktop

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

const trayWatcher = "org.kde.StatusNotifierWatcher"

// connect joins the session bus until ctx ends. It never starts a bus.
func connect(ctx context.Context) (*dbus.Conn, error) {
	bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	if err = bus.Auth(nil); err == nil {
		err = bus.Hello()
	}
	if err != nil {
		return nil, errors.Join(err, bus.Close())
	}
	return bus, nil
}

// WatchTray reports whether something on this desktop shows tray icons, at once and whenever that may have changed.
// A panel can start after the app, or crash. It returns when ctx ends or there is no bus.
func WatchTray(ctx context.Context, report func(present bool)) error {
	defer report(false)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	bus, err := connect(ctx)
	if err != nil {
		return err
	}
	signals := make(chan *dbus.Signal, 8)
	bus.Signal(signals)
	err = errors.Join(
		bus.AddMatchSignal(dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, trayWatcher)),
		bus.AddMatchSignal(dbus.WithMatchInterface(trayWatcher)))
	for open := err == nil; open; _, open = <-signals {
		var present bool
		call := bus.Object(trayWatcher, "/StatusNotifierWatcher").CallWithContext(ctx,
			"org.freedesktop.DBus.Properties.Get", dbus.FlagNoAutoStart, trayWatcher, "IsStatusNotifierHostRegistered")
		report(call.Store(&present) == nil && present)
	}
	return err
}

// Notify shows a desktop notification.
func Notify(ctx context.Context, title, text string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	bus, err := connect(ctx)
	if err != nil {
		return err
	}
	const service, defaultTimeout = "org.freedesktop.Notifications", int32(-1)
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text) // the body is read as markup
	hints := map[string]dbus.Variant{"desktop-entry": dbus.MakeVariant(ID)}
	return bus.Object(service, "/org/freedesktop/Notifications").
		CallWithContext(ctx, service+".Notify", 0, Name, uint32(0), ID, title, text, []string{}, hints, defaultTimeout).Err
}

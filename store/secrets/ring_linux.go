package secrets

import (
	"errors"

	"github.com/godbus/dbus/v5"
	secretservice "github.com/zalando/go-keyring/secret_service"
)

// probe tells an open keyring from a locked or absent one, which go-keyring's errors do not.
func probe() error {
	// go-keyring would start dbus-launch where no bus is known.
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return &Error{Kind: Absent}
	}
	_ = bus.Close()
	keyring, err := secretservice.NewSecretService()
	if err != nil {
		return &Error{Kind: Absent}
	}
	var locked bool
	err = keyring.GetLoginCollection().StoreProperty("org.freedesktop.Secret.Collection.Locked", &locked)
	failure, _ := errors.AsType[dbus.Error](err)
	switch {
	case failure.Name == "org.freedesktop.DBus.Error.NoReply":
		return &Error{Kind: Hanging}
	case err != nil:
		return &Error{Kind: Absent}
	case locked:
		return &Error{Kind: Locked}
	}
	return nil
}

// askForPassword shows the desktop's unlock dialog and returns when it closes. The next probe tells the outcome.
// go-keyring's own Unlock leaks goroutines, and waits for ever if the keyring dies.
func askForPassword() {
	const name, prompts = "org.freedesktop.secrets", "org.freedesktop.Secret.Prompt"
	keyring, err := secretservice.NewSecretService()
	if err != nil {
		return
	}
	bus, err := dbus.ConnectSessionBus()
	if err != nil {
		return
	}
	defer func() { _ = bus.Close() }()
	var unlocked []dbus.ObjectPath
	var prompt dbus.ObjectPath
	err = bus.Object(name, "/org/freedesktop/secrets").
		Call("org.freedesktop.Secret.Service.Unlock", 0, []dbus.ObjectPath{keyring.GetLoginCollection().Path()}).Store(&unlocked, &prompt)
	if err != nil || prompt == "/" {
		return
	}
	signals := make(chan *dbus.Signal, 4)
	bus.Signal(signals)
	if errors.Join(
		bus.AddMatchSignal(dbus.WithMatchObjectPath(prompt)),
		bus.AddMatchSignal(dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, name)),
		bus.Object(name, prompt).Call(prompts+".Prompt", 0, "").Err,
	) != nil {
		return
	}
	for signal := range signals {
		if signal.Name == prompts+".Completed" || signal.Name == "org.freedesktop.DBus.NameOwnerChanged" {
			return
		}
	}
}

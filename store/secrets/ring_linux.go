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

// askForPassword shows the desktop's unlock dialog and returns when it closes.
func askForPassword() {
	if keyring, err := secretservice.NewSecretService(); err == nil {
		_ = keyring.Unlock(keyring.GetLoginCollection().Path()) // the next probe tells the outcome
	}
}

// Package privatebus runs gnome-keyring on a session bus of its own, for tests.
package privatebus

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	secretService = "org.freedesktop.secrets"
	login         = dbus.ObjectPath("/org/freedesktop/secrets/collection/login")
)

// The bus knows no service files, so nothing starts by itself, not even the password dialog.
const config = `<busconfig><type>session</type><listen>%s</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// Bus is a session bus that ends with the test.
type Bus struct {
	Address string

	t       testing.TB
	home    string
	conn    *dbus.Conn
	keyring *exec.Cmd
}

// Start starts a bus with no keyring on it.
func Start(t testing.TB) *Bus {
	t.Helper()
	home, err := os.MkdirTemp("", "bus") // t.TempDir may be too long for a socket
	b := &Bus{Address: "unix:path=" + filepath.Join(home, "bus"), t: t, home: home}
	b.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	file := filepath.Join(home, "bus.conf")
	b.check(os.WriteFile(file, fmt.Appendf(nil, config, b.Address), 0o600))
	b.start("", "dbus-daemon", "--nofork", "--config-file="+file)
	b.poll(func() (err error) {
		b.conn, err = dbus.Connect(b.Address)
		return err
	})
	t.Cleanup(func() { _ = b.conn.Close() })
	return b
}

// StartKeyring starts the keyring unlocked, with the keys that it had before.
func (b *Bus) StartKeyring() {
	b.t.Helper()
	b.keyring = b.start("password", "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	b.poll(func() error {
		_, err := b.conn.Object(secretService, login).GetProperty("org.freedesktop.Secret.Collection.Locked")
		return err
	})
}

// StopKeyring takes the keyring off the bus.
func (b *Bus) StopKeyring() {
	b.t.Helper()
	end(b.keyring)
	b.poll(func() error {
		var owned bool
		if err := b.conn.BusObject().Call("NameHasOwner", 0, secretService).Store(&owned); err != nil || owned {
			return fmt.Errorf("the keyring is still there: %w", err)
		}
		return nil
	})
}

// Lock locks the keyring.
func (b *Bus) Lock() {
	b.t.Helper()
	b.check(b.conn.Object(secretService, "/org/freedesktop/secrets").Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{login}).Err)
}

// Freeze makes the keyring hang until Thaw.
func (b *Bus) Freeze() { b.check(b.keyring.Process.Signal(syscall.SIGSTOP)) }

// Thaw ends Freeze.
func (b *Bus) Thaw() { b.check(b.keyring.Process.Signal(syscall.SIGCONT)) }

// Wipe restarts the keyring without its keys.
func (b *Bus) Wipe() {
	b.t.Helper()
	b.StopKeyring()
	b.check(os.RemoveAll(filepath.Join(b.home, ".local")))
	b.StartKeyring()
}

func (b *Bus) start(stdin, program string, args ...string) *exec.Cmd {
	b.t.Helper()
	command := exec.Command(program, args...)
	command.Env = []string{"HOME=" + b.home, "XDG_RUNTIME_DIR=" + b.home, "DBUS_SESSION_BUS_ADDRESS=" + b.Address}
	command.Stdin = strings.NewReader(stdin)
	b.check(command.Start())
	b.t.Cleanup(func() { end(command) })
	return command
}

func end(command *exec.Cmd) {
	_ = command.Process.Kill()
	_ = command.Wait()
}

func (b *Bus) poll(try func() error) {
	b.t.Helper()
	err := try()
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); err = try() {
		time.Sleep(20 * time.Millisecond)
	}
	b.check(err)
}

func (b *Bus) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

//go:build interop

package secrets

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/zalando/go-keyring"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/privatebus"
)

func TestGnomeKeyring(t *testing.T) {
	bus := privatebus.Start(t)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", bus.Address)
	dir, ctx := t.TempDir(), t.Context()
	s := Open(dir, true)
	s.ring.deadline = time.Minute
	must(t, s.Set(ctx, "early", "from before the keyring"))

	t.Log("present")
	bus.StartKeyring()
	wantKey(t, s, "early", "from before the keyring")
	wantKind(t, getError(t, s, "late"), Missing)
	must(t, s.Set(ctx, "late", "in the keyring"))
	must(t, s.Set(ctx, "early", "replaced"))
	if stored, err := keyring.Get("edufeed-agent", "early"); stored != "replaced" {
		t.Errorf("the keyring has %q, %v", stored, err)
	}
	if file, _ := os.ReadFile(filepath.Join(dir, "secrets.json")); s.InFile() || strings.Contains(string(file), "keyring") {
		t.Errorf("a key is left in the file: %s", file)
	}

	for _, state := range []struct {
		kind       Kind
		begin, end func()
	}{
		{Locked, bus.Lock, func() { bus.StopKeyring(); bus.StartKeyring() }},
		{Absent, bus.StopKeyring, bus.StartKeyring},
		{Hanging, func() { bus.Freeze(); s.ring.deadline = 20 * time.Millisecond }, func() { bus.Thaw(); s.ring.deadline = time.Minute }},
	} {
		t.Log(state.kind)
		state.begin()
		before := runtime.NumGoroutine()
		for range 10 {
			for _, err := range []error{s.Set(ctx, "late", "a replacement"), getError(t, s, "late"), s.Delete(ctx, "late"), s.Check(ctx)} {
				wantKind(t, err, state.kind)
			}
		}
		if grown := runtime.NumGoroutine() - before; grown > 15 {
			t.Errorf("40 calls left %d goroutines", grown)
		}
		state.end()
		wantKey(t, s, "late", "in the keyring")
	}

	must(t, s.Delete(ctx, "late"))
	must(t, s.Delete(ctx, "late"))
	wantKind(t, getError(t, s, "late"), Missing)
}

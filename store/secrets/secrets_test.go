package secrets

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKey(t *testing.T, s *Store, name Name, want ident.Secret) {
	t.Helper()
	if got, err := s.Get(t.Context(), name); err != nil || got != want {
		t.Fatalf("Get(%s) = %q, %v; want %q", name, string(got), err, string(want))
	}
}

func wantKind(t *testing.T, err error, want Kind) {
	t.Helper()
	if !is(err, want) {
		t.Fatalf("got %v, want a failure of kind %s", err, want)
	}
}

func getError(t *testing.T, s *Store, name Name) error {
	_, err := s.Get(t.Context(), name)
	return err
}

func TestKeysSurviveInTheFile(t *testing.T) {
	dir := t.TempDir()
	s := Open(dir, false)
	wantKind(t, getError(t, s, "key-0"), Missing)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if err := s.Set(t.Context(), Name(fmt.Sprint("key-", i)), ident.Secret(fmt.Sprint("value-", i))); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()

	s = Open(dir, false)
	for i := range 8 {
		name := Name(fmt.Sprint("key-", i))
		wantKey(t, s, name, ident.Secret(fmt.Sprint("value-", i)))
		if !s.InFile() {
			t.Error("no warning while a key is in the file")
		}
		must(t, s.Delete(t.Context(), name))
		must(t, s.Delete(t.Context(), name))
		wantKind(t, getError(t, s, name), Missing)
	}
	if s.InFile() {
		t.Error("the warning outlasts the last key")
	}
}

func TestFileThatOthersCanReadIsRefusedUntilFixed(t *testing.T) {
	dir := t.TempDir()
	s, path := Open(dir, false), filepath.Join(dir, "secrets.json")
	must(t, s.Set(t.Context(), "a", "1"))
	for _, mode := range []os.FileMode{0o640, 0o604, 0o620} {
		must(t, os.Chmod(path, mode))
		for _, err := range []error{getError(t, s, "a"), s.Set(t.Context(), "a", "2"), s.Delete(t.Context(), "a"), s.Check(t.Context())} {
			if wantKind(t, err, Exposed); !strings.Contains(err.Error(), `chmod 600 "`+path) {
				t.Errorf("no fix in %q", err)
			}
		}
	}
	must(t, os.Chmod(path, 0o600))
	wantKey(t, s, "a", "1")
}

func TestUnusableFileIsLeftAlone(t *testing.T) {
	for content, flaw := range map[string]store.Flaw{
		`{"format":"edufeed-agent/secrets","ver`:         store.Damaged,
		`{"format":"edufeed-agent/secrets","version":2}`: store.Newer,
		`{"a":"1"}`: store.Foreign,
	} {
		dir := t.TempDir()
		s, path := Open(dir, false), filepath.Join(dir, "secrets.json")
		must(t, os.WriteFile(path, []byte(content), 0o600))
		for _, err := range []error{getError(t, s, "a"), s.Set(t.Context(), "a", "2"), s.Delete(t.Context(), "a"), s.Check(t.Context())} {
			if failure, ok := errors.AsType[*store.FileError](err); !ok || failure.Flaw != flaw {
				t.Errorf("%s: got %v, want %s", content, err, flaw)
			}
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%s became %s", content, after)
		}
	}
}

func TestUnreachableKeyringIsNotMistakenForAMissingKey(t *testing.T) {
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nonexistent")
	dir := t.TempDir()
	s := Open(dir, true)
	must(t, s.Check(t.Context()))
	must(t, s.Set(t.Context(), "in-file", "1"))
	wantKind(t, getError(t, s, "other"), Missing)

	must(t, os.WriteFile(filepath.Join(dir, "keyring-used"), nil, 0o600))
	for _, err := range []error{getError(t, s, "other"), s.Set(t.Context(), "other", "2"), s.Delete(t.Context(), "other"), s.Check(t.Context())} {
		wantKind(t, err, Absent)
	}
	must(t, s.Set(t.Context(), "in-file", "3"))
	wantKey(t, s, "in-file", "3")
}

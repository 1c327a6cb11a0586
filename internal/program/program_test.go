package program

import (
	"os"
	"path/filepath"
	"testing"
)

// runFrom sets the variables as the AppImage runtime does for an image whose AppRun is entry.
func runFrom(t *testing.T, file, entry string) {
	t.Helper()
	mount := t.TempDir()
	if err := os.Symlink(entry, filepath.Join(mount, "AppRun")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("APPIMAGE", file)
	t.Setenv("APPDIR", mount)
}

func TestOnlyOurOwnAppImageCounts(t *testing.T) {
	self, _ := os.Executable()
	for entry, want := range map[string]string{self: "/apps/Some.AppImage", "/bin/sh": self} {
		runFrom(t, "/apps/Some.AppImage", entry)
		if got, err := File(); err != nil || got != want {
			t.Errorf("with %s as AppRun: %q, %v", entry, got, err)
		}
	}
	t.Setenv("APPDIR", filepath.Dir(self))
	if got, err := Lasting(t.TempDir()); err != nil || got != self {
		t.Errorf("inside another program's directory: %q, %v", got, err)
	}
}

func TestTheLinkFollowsTheFileOnceItWasAskedFor(t *testing.T) {
	self, _ := os.Executable()
	data := filepath.Join(t.TempDir(), "data")
	runFrom(t, "/downloads/a.AppImage", self)
	if err := MendLink(data); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(data); err == nil {
		t.Error("mending has left a trace")
	}
	link, err := Lasting(data)
	if target, _ := os.Readlink(link); err != nil || target != "/downloads/a.AppImage" {
		t.Fatalf("%s leads to %q: %v", link, target, err)
	}
	for _, start := range [][2]string{{"/apps/b.AppImage", self}, {"/apps/Other.AppImage", "/bin/sh"}} {
		runFrom(t, start[0], start[1])
		err := MendLink(data)
		if target, _ := os.Readlink(link); err != nil || target != "/apps/b.AppImage" {
			t.Errorf("after a start from %s the link leads to %q: %v", start[0], target, err)
		}
	}
}

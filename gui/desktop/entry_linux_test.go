package desktop

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAutostartComesAndGoes(t *testing.T) {
	installation := Installation{Program: `/opt/My Apps/100% "$fun"/edufeed-agent`, ConfigHome: t.TempDir()}
	path := filepath.Join(installation.ConfigHome, "autostart", entryFile)
	set := func(on bool) string {
		t.Helper()
		if err := installation.SetAutostart(on); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(path)
		return string(content)
	}
	if entry := set(true); !strings.HasSuffix(entry, `Exec="/opt/My Apps/100%% \\"\\$fun\\"/edufeed-agent"`+"\n") {
		t.Errorf("the entry is:\n%s", entry)
	}
	for range 2 {
		if entry := set(false); entry != "" {
			t.Errorf("the entry stays:\n%s", entry)
		}
	}
	if err := os.WriteFile(path, installation.entry(" %u\nMimeType=x;"), 0o600); err != nil {
		t.Fatal(err)
	}
	if set(false) == "" {
		t.Error("the user's own entry was removed")
	}
}

func TestEntriesFollowAMovedProgram(t *testing.T) {
	here := Installation{Program: `/My "Apps"/$1 a.AppImage`, DataHome: t.TempDir(), ConfigHome: t.TempDir()}
	write := func(path string, content []byte) {
		t.Helper()
		if _, err := update(path, content); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(path string, want []byte) {
		t.Helper()
		err := here.Mend()
		if got, _ := os.ReadFile(path); err != nil || string(got) != string(want) {
			t.Errorf("%v; the entry is:\n%s", err, got)
		}
	}
	expect(here.autostart(), nil)
	write(here.launcher(), here.entry(" %u\nMimeType=x;"))
	write(here.autostart(), here.entry(""))
	for _, here.Program = range []string{"/apps/b.AppImage", "/$1 c/d.AppImage"} {
		expect(here.launcher(), here.entry(" %u\nMimeType=x;"))
		expect(here.autostart(), here.entry(""))
	}
	own := []byte("[Desktop Entry]\nExec=/usr/bin/env LANG=de /apps/b.AppImage\n")
	write(here.autostart(), own)
	expect(here.autostart(), own)
}

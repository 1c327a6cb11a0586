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

func TestAnAppImageIsStartedByItsFile(t *testing.T) {
	program, _ := os.Executable()
	t.Setenv("APPIMAGE", "/apps/Some.AppImage")
	for mount, want := range map[string]string{filepath.Dir(program): "/apps/Some.AppImage", "/mount/of/another/app": program} {
		t.Setenv("APPDIR", mount)
		if got, err := Current(); err != nil || got.Program != want {
			t.Errorf("with %s: %q, %v", mount, got.Program, err)
		}
	}
}

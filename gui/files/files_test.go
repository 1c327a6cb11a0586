package files

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/adrg/xdg"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

func TestPathsAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		" a.json ": "/school/a.json", "../a.json": "/a.json", `"/my files/a.json"`: "/my files/a.json", "": "/school",
		"file:///my%20files/a.json": "/my files/a.json", "~/a.json": filepath.Join(xdg.Home, "a.json"), "~a: 100%": "/school/~a: 100%",
	} {
		if got := resolve("/school", typed); got != want {
			t.Errorf("%q leads to %q, not %q", typed, got, want)
		}
	}
}

func TestAnyTitleGivesAFileInTheChosenFolder(t *testing.T) {
	folder := t.TempDir()
	for _, title := range []string{"Class 7/8", "../up", "~", "", ".hidden", "two\nlines", strings.Repeat("🌱", 300)} {
		path := resolve(folder, fileName(title)+".json")
		if err := os.WriteFile(path, nil, 0o600); err != nil || filepath.Dir(path) != folder || filepath.Base(path)[0] == '.' {
			t.Errorf("%q gives %q: %v", title, path, err)
		}
	}
}

func TestAFailedSaveKeepsTheOldFileAndLeavesNoOther(t *testing.T) {
	folder, full := t.TempDir(), errors.New("full")
	path := filepath.Join(folder, "a.csv")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := replace(t.Context(), path, func(_ context.Context, file io.Writer) (lang.Text, error) {
		_, err := io.WriteString(file, "half")
		return lang.Text{}, errors.Join(err, full)
	})
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(folder); !errors.Is(err, full) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("%v, %q, %v", err, content, entries)
	}
}

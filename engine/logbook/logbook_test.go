package logbook

import (
	"context"
	"os"
	"strings"
	"testing"
)

func everything(Line) bool { return true }

func TestTheLogIsRotatedAndRedacted(t *testing.T) {
	dir := t.TempDir()
	book := Open(dir, nil)
	for range 3000 {
		book.Info("filler", "text", strings.Repeat("x", 1000))
	}
	book.Warn("last", AgentKey, "abc", "error", "bad key sk-abcdefghijklmnopqrstuvwxyz \x1b[2J")
	var lines []Line
	book.Read(t.Context(), everything, 0, false, func(line Line) { lines = append(lines, line) })
	if err := book.Close(); err != nil {
		t.Fatal(err)
	}
	if files, _ := os.ReadDir(dir); len(files) != 2 || len(lines) < 900 || len(lines) > 2000 {
		t.Errorf("%d files with %d lines", len(files), len(lines))
	}
	if last := lines[len(lines)-1].String(); !strings.HasSuffix(last, `WARN  last agent=abc error="bad key [secret] \u001b[2J"`) {
		t.Errorf("last line: %q", last)
	}
}

func TestAFollowerGetsEachLineOnce(t *testing.T) {
	book := Open(t.TempDir(), nil)
	defer func() { _ = book.Close() }()
	book.Info("old")
	book.Info("stored")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var got string
	book.Read(ctx, everything, 1, true, func(line Line) {
		if got += line.Message + " "; line.Message == "stored" {
			book.Info("new")
		} else {
			stop()
		}
	})
	if got != "stored new " {
		t.Errorf("got %q", got)
	}
}

package shipping

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
)

const root = "../../.."

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	check(t, err)
	return path
}

// run runs a program in dir, with the test's environment.
func run(t *testing.T, dir, program string, args ...string) e2e.Result {
	t.Helper()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stdout, command.Stderr = dir, &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return e2e.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: command.ProcessState.ExitCode()}
}

// script runs one of the repository's scripts from dir.
func script(t *testing.T, dir, name string, args ...string) e2e.Result {
	t.Helper()
	return run(t, dir, absolute(t, root+"/scripts/"+name), args...)
}

// expect checks a result's exit code and words, and returns its stdout.
func expect(t *testing.T, result e2e.Result, code int, words ...string) string {
	t.Helper()
	if result.Code != code {
		t.Fatalf("want exit code %d: %v", code, result)
	}
	for _, word := range words {
		if !strings.Contains(result.Stdout+result.Stderr, word) {
			t.Errorf("want %q: %v", word, result)
		}
	}
	return strings.TrimSpace(result.Stdout)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

// write makes an executable file, and its directory.
func write(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o755))
}

func hashOf(t *testing.T, path string) string {
	t.Helper()
	return fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, path))))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// valueIn reads NAME=value or NAME = "value" from one of the repository's files.
func valueIn(t *testing.T, file, name string) string {
	t.Helper()
	for line := range strings.Lines(read(t, root+"/"+file)) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == name {
			return strings.Trim(value, " \"\n")
		}
	}
	t.Fatalf("%s has no %s", file, name)
	return ""
}

func version(t *testing.T) string { t.Helper(); return valueIn(t, "FyneApp.toml", "Version") }

func imageName(t *testing.T) string {
	t.Helper()
	return "edufeed-agent_" + version(t) + "_amd64.AppImage"
}

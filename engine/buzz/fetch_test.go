package buzz_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
)

// makeDeb packs programs that do nothing, and returns the package's path and hash.
func makeDeb(t *testing.T, programs ...string) (path, hash string) {
	t.Helper()
	root := filepath.Join(t.TempDir(), "root")
	must(t, os.MkdirAll(root+"/usr/bin", 0o755))
	must(t, os.Mkdir(root+"/DEBIAN", 0o755))
	must(t, os.WriteFile(root+"/DEBIAN/control", []byte("Package: buzz\nVersion: 1\nArchitecture: all\n"), 0o644))
	for _, name := range programs {
		must(t, os.WriteFile(root+"/usr/bin/"+name, []byte("#!/bin/sh\n"), 0o755))
	}
	path = filepath.Join(t.TempDir(), "Buzz copy.deb")
	must(t, exec.Command("dpkg-deb", "--nocheck", "--build", root, path).Run())
	data, err := os.ReadFile(path)
	must(t, err)
	return path, fmt.Sprintf("%X", sha256.Sum256(data))
}

func TestFetchScript(t *testing.T) {
	if _, err := exec.LookPath("dpkg-deb"); err != nil {
		t.Skip("dpkg-deb is not installed")
	}
	checkout := t.TempDir()
	must(t, os.CopyFS(checkout+"/scripts", os.DirFS("../../scripts")))
	whole, wholeHash := makeDeb(t, "buzz-acp", "buzz-agent", "buzz", "buzz-dev-mcp", "buzz-desktop")
	partial, partialHash := makeDeb(t, "buzz-acp", "buzz-agent")

	// The first run installs, and no failure after it may touch the result.
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{whole, wholeHash}, 0, "build/sidecars"},
		{[]string{whole}, 1, "wrong hash"},
		{[]string{whole, partialHash}, 1, "wrong hash"},
		{[]string{partial, partialHash}, 1, "has no usr/bin/buzz"},
		{[]string{whole + ".absent"}, 1, "is not a file"},
		{[]string{"--help"}, 2, "usage"},
	} {
		script := exec.Command("sh", append([]string{checkout + "/scripts/fetch-sidecars.sh"}, c.args...)...)
		if output, _ := script.CombinedOutput(); script.ProcessState.ExitCode() != c.code || !strings.Contains(string(output), c.says) {
			t.Errorf("%q: exit %d: %s", c.args, script.ProcessState.ExitCode(), output)
		}
		must(t, buzz.Check(t.Context(), checkout+"/build/sidecars"))
		if files, _ := filepath.Glob(checkout + "/build/*/*"); len(files) != 4 {
			t.Errorf("%q left %q", c.args, files)
		}
	}
}

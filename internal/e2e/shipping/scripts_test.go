package shipping

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheLicenceNoticesAreCurrent(t *testing.T) {
	dir := t.TempDir()
	expect(t, script(t, dir, "notices.sh", "notices.txt"), 0)
	if read(t, dir+"/notices.txt") != read(t, root+"/THIRD-PARTY-NOTICES.txt") {
		t.Error("THIRD-PARTY-NOTICES.txt is out of date; run scripts/notices.sh")
	}
}

func TestOnlyTheRightHashIsUnpacked(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir+"/scripts", os.DirFS(root+"/scripts")))
	write(t, dir+"/node-v0/bin/node", "")
	write(t, dir+"/node-v0/bin/npm", "")
	expect(t, run(t, dir, "tar", "--force-local", "-cf", "a: copy.tar", "node-v0"), 0)
	// Whatever is downloaded here is not the pinned release.
	write(t, dir+"/bin/curl", "#!/bin/sh\nuntil [ $1 = --output ]; do shift; done; cp 'a: copy.tar' \"$2\"")
	t.Setenv("PATH", dir+"/bin:"+os.Getenv("PATH"))
	hash := hashOf(t, dir+"/a: copy.tar")
	fetch := func(code int, words string, args ...string) {
		t.Helper()
		expect(t, run(t, dir, "scripts/fetch-node.sh", args...), code, words)
		if left, _ := filepath.Glob(dir + "/build/*"); code != 0 && len(left) > 0 {
			t.Errorf("%q left %q", args, left)
		}
	}
	fetch(1, "https://nodejs.org/")
	fetch(1, "needs a local file", "", hash)
	fetch(1, "got "+hash, "a: copy.tar")
	fetch(1, "wrong hash", "a: copy.tar", hash[1:])
	fetch(0, "build/node", "a: copy.tar", " "+hash+"\r\n")
	if !exists(dir + "/build/node/bin/npm") {
		t.Error("nothing was unpacked")
	}
}

func TestWrongUsageChangesNothing(t *testing.T) {
	for _, line := range [][]string{
		{"package.sh", "--node"},
		{"package.sh", "--slim=yes"},
		{"install.sh", "--prefix"},
		{"install.sh", "--prefix="},
		{"install.sh", "headless"},
		{"publish.sh", "v1.0.0"},
		{"smoke.sh", "--help"},
		{"in-docker.sh", "publish"},
	} {
		expect(t, script(t, t.TempDir(), line[0], line[1:]...), 2, "Usage: scripts/"+line[0])
	}
}

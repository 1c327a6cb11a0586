//go:build interop

package shipping

import (
	"os"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
)

// answers checks that a running app does the main job.
func answers(t *testing.T, s *e2e.School) {
	t.Helper()
	if reply := s.Reply(s.Ask(s.AddAgent("Lehrbot"), "Why are leaves green?")); reply.Content != e2e.MockAnswer {
		t.Errorf("the answer is %q", reply.Content)
	}
}

func TestAHeadlessInstallOutlivesItsCloneAndKeepsThePreviousBuild(t *testing.T) {
	home, clone := e2e.NewHome(t), t.TempDir()
	expect(t, run(t, root, "sh", "-c", `tar -c --exclude=./build --exclude=./.git --exclude=node_modules . | tar -x -C "$0"`, clone), 0)
	write(t, clone+"/build/node/bin/node", "#!/bin/sh\necho v22.0.0")
	write(t, clone+"/build/node/bin/npm", "")
	prefix := home.Dir + "/100% my apps"
	home.Binary = prefix + "/bin/edufeed-agent"
	install := func() e2e.Result {
		return run(t, home.Dir, clone+"/scripts/install.sh", "--headless", "--prefix=100% my apps/")
	}

	const older = "#!/bin/sh\necho older"
	write(t, home.Binary, older)
	expect(t, install(), 0, "Installed edufeed-agent "+version(t), "To go back")
	expect(t, install(), 0)
	installed := hashOf(t, home.Binary)
	write(t, clone+"/broken.go", "not Go")
	expect(t, install(), 1, "broken.go")
	if files, _ := os.ReadDir(prefix + "/bin"); len(files) != 2 || hashOf(t, home.Binary) != installed || read(t, home.Binary+".previous") != older {
		t.Errorf("the same build or a failed one has changed something: %v", files)
	}
	check(t, os.RemoveAll(clone))

	if complaint := run(t, "", "systemd-analyze", "verify", prefix+"/share/systemd/user/edufeed-agent.service"); complaint.Code != 0 {
		t.Error(complaint)
	}
	if list := home.Must("runtime", "list"); strings.Contains(list, "Node.js") {
		t.Errorf("the installed Node.js is not found:\n%s", list)
	}
	s := e2e.NewSchool(home)
	service := s.StartEngine()
	answers(t, s)
	s.Must("stop")
	expect(t, service.Wait(), 0) // or systemd would start it again
}

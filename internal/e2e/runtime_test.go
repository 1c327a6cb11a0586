package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const standInAdapter = `#!/bin/sh
case "$*" in
--version) echo 0.1.0 ;;
"--cli --version") echo 2.0.0 ;;
*status) test -f ~/signed-in && echo '{"loggedIn": true, "subscriptionType": "max"}' || echo '{"loggedIn": false}' ;;
*login) test -t 0 && echo "Paste the code:" && read -r code && test "$code" = right && : >~/signed-in ;;
esac`

func TestSignInRunsOnTheCallersTerminal(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.Check(os.WriteFile(filepath.Join(s.Dir, "claude-agent-acp"), []byte(standInAdapter), 0o700))
	s.Env = append(s.Env, "PATH="+s.Dir, "EDUFEED_AGENT_NODE_DIR="+s.Dir)
	s.StartEngine()
	key := s.Pair()
	s.Check(s.Site.Save(practice.Agent{PubKey: key, Name: "Lehrbot", Runtime: runtimes.Claude, Groups: []practice.Group{s.Site.Class}}))
	s.WaitProblem(key, "signin:claude")
	contains(t, s.Must("status"), "edufeed-agent runtime login claude")
	contains(t, s.Must("runtime", "list"), "Not signed in", "edufeed-agent runtime install codex")
	expect(t, s.Run("runtime", "install", "codex"), 1, "Node")

	signIn := func(keys string) Result {
		login := s.StartOnTerminal("runtime", "login", "Claude")
		login.WaitOutput("Paste the code:")
		login.Type(keys)
		return login.Wait()
	}
	expect(t, signIn("\x03"), 1)
	expect(t, signIn("wrong\n"), 1)
	expect(t, signIn("right\n"), 0, "Signed in: max")
	s.WaitState(key, engine.Running)
}

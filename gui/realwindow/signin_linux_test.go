//go:build interop

package realwindow

import (
	"net/http/httptest"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
)

// TestRealClaudeSignIn goes from nothing installed to the real `claude auth login`, which has no network to finish with.
func TestRealClaudeSignIn(t *testing.T) {
	if !offline.Inside(t) {
		return
	}
	u := newUser(t)
	model := httptest.NewServer(modelmock.New(modelmock.Say("Four.")))
	defer model.Close()
	u.Env = append(u.Env, offline.Env(t, u.Paths.Data, model.URL)...)
	u.launch()
	u.keys("ctrl+Prior", "ctrl+Prior", "ctrl+Prior", "ctrl+Prior") // Runtimes is the fourth tab from the end
	u.reads("is not installed yet")
	u.keys("Return")
	u.reads("downloads its own copy")
	u.keep("install")
	u.reads("Not signed in")
	u.keep("runtimes")
	u.keys("Return")
	link := u.browsed()
	if !strings.HasPrefix(link, "https://claude.ai/oauth/authorize?") {
		t.Errorf("the browser got %s", link)
	}
	u.reads("Paste code here")
	u.types("typed-code\n")
	u.reads("the full code")
	u.keep("sign-in")

	u.keys("Tab", "Tab", "Return")
	if scanned := u.scans(); scanned != link {
		t.Errorf("the QR code holds %s", scanned)
	}
	u.keys("Escape", "shift+Tab", "shift+Tab")
	u.copies("pasted-code#state\n")
	u.keys("ctrl+v")
	u.reads("pasted-code")
	u.keys("Return")
	u.reads("The text above says why")
	u.keep("sign-in-failed")
	u.keys("Escape")
	u.reads("Not signed in")
}

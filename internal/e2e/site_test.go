package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
)

func closedAddress(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}

func TestSiteAddressAsPeopleTypeIt(t *testing.T) {
	site := NewSite(t, practice.Options{})
	host := strings.TrimPrefix(site.URL, "http://")
	for _, typed := range []string{host, " " + site.URL + "/ \r\n", "HTTP://" + host, host + "/c/agents?tab=1#top"} {
		h := NewHome(t)
		if printed := h.Must("setup", typed); printed != site.URL+"\n" || h.Status().Site != site.URL {
			t.Errorf("%q gives %q", typed, printed)
		}
	}
}

func TestRefusedAddressKeepsTheOldSite(t *testing.T) {
	s := NewSchool(NewHome(t))
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	for address, message := range map[string]string{
		closedAddress(t): "unreachable",
		other.URL:        "not an Edufeed site",
		NewSite(t, practice.Options{AgentsOff: true}).URL: "switched off",
		" ": "address",
	} {
		expect(t, s.Run("setup", address, "--yes"), 1, message)
		expect(t, s.Run("setup"), 0, s.Site.URL)
	}
}

func TestSwitchingSitesNeedsConfirmationAndDeletesNothing(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.StartEngine()
	key := s.AddAgent("Lehrbot")
	other := NewSite(t, practice.Options{})

	expect(t, s.RunWithInput("y\n", "setup", other.URL), 1, "--yes")
	link := s.Run("edufeed-agent://setup?app=" + url.QueryEscape(other.URL))
	expect(t, link, 0)
	contains(t, link.Stderr, "--yes")
	declined := s.StartOnTerminal("setup", other.URL)
	declined.Type("\nNo\n")
	expect(t, declined.Wait(), 1)
	expect(t, s.Run("setup"), 0, s.Site.URL)

	confirmed := s.StartOnTerminal("setup", other.URL)
	confirmed.Type("y\n")
	expect(t, confirmed.Wait(), 0)
	s.WaitProblem(key, engine.CodeOtherSite)
	s.Check(s.Site.WaitPresence(s.Context(), key, "offline"))

	s.Must("setup", s.Site.URL, "--yes")
	s.WaitState(key, engine.Running)
	contains(t, s.Reply(s.Ask(key, "Back again?")).Content, MockAnswer)
}

func TestDeepLinkSetsTheFirstSite(t *testing.T) {
	h, site := NewHome(t), NewSite(t, practice.Options{})
	h.StartEngine()
	h.Must("edufeed-agent://setup?app=" + site.URL)
	if got := h.Status().Site; got != site.URL {
		t.Errorf("the site is %q", got)
	}
}

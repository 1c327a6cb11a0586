package cli

import (
	"maps"
	"net/url"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
)

func TestSiteInLink(t *testing.T) {
	for link, want := range map[string]string{
		"edufeed-agent://setup?app=https://edufeed.org":                "https://edufeed.org",
		"EDUFEED-AGENT://Setup/?app=https%3A%2F%2Fedufeed.org%2Fc&x=1": "https://edufeed.org/c",
		"edufeed-agent:setup?app=edufeed.org\n":                        "edufeed.org",
		"edufeed-agent://setup":                                        "",
		"edufeed-agent://remove?app=edufeed.org":                       "",
	} {
		if got, err := siteInLink(link); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q, %v", link, got, err)
		}
	}
}

func FuzzSiteInLink(f *testing.F) {
	for _, seed := range []string{"https://edufeed.org/c?a=1&b=2#top", "edufeed-agent://%zz", " ", "--yes"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if site, err := siteInLink(text); (err == nil) == (site == "") {
			t.Errorf("got %q, %v", site, err)
		}
		if site, _ := siteInLink("edufeed-agent://setup?app=" + url.QueryEscape(text)); site != strings.TrimSpace(text) {
			t.Errorf("the address became %q", site)
		}
	})
}

func TestChangesAsPeopleTypeThem(t *testing.T) {
	got, err := parseChanges(settings.Agent, []string{"Provider=OpenAI", "model=a", "MODEL = b=c ", "turn_timeout=2 min", "effort="})
	want := settings.Values{"provider": "openai", "model": "b=c", "turn-timeout": "120s", "effort": ""}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMisplacedKeyIsNotRepeated(t *testing.T) {
	const key = "sk-0123456789abcdef0123456789abcdef"
	for _, arg := range []string{key, key + "==", "api-key=" + key, "OPENAI_API_KEY=" + key, "provider=" + key} {
		if _, err := parseChanges(settings.Agent, []string{arg}); err == nil || strings.Contains(err.Error(), key) {
			t.Errorf("%s gives %v", arg, err)
		}
	}
}

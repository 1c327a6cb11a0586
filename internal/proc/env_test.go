package proc_test

import (
	"slices"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

func TestEnvIsAllowListed(t *testing.T) {
	for name, value := range map[string]string{
		"ANTHROPIC_API_KEY": "stray", "OPENAI_API_KEY": "stray", "NODE_OPTIONS": "--inspect", "SSH_AUTH_SOCK": "/run/ssh",
		"APPDIR": "/tmp/.mount_x/", "LD_LIBRARY_PATH": "/tmp/.mount_x/lib", "SSL_CERT_FILE": "/tmp/.mount_x/ca.pem",
		"PATH": "/tmp/.mount_x/usr/bin:.::/tmp/.mount_xy:/bin", "XDG_DATA_DIRS": "/tmp/.mount_x:/usr/share",
		"LC_TIME": "de_DE.UTF-8", "https_proxy": "http://proxy.test:3128", "ANTHROPIC_BASE_URL": "http://[::1]:1", "DISPLAY": ":7",
	} {
		t.Setenv(name, value)
	}
	clean := proc.CleanEnv()
	browser := clean.WithBrowser().WithPathFirst("/adapter", "", "/usr/bin")
	for name, want := range map[string][2]string{
		"ANTHROPIC_API_KEY": {}, "OPENAI_API_KEY": {}, "NODE_OPTIONS": {}, "SSH_AUTH_SOCK": {},
		"APPDIR": {}, "LD_LIBRARY_PATH": {}, "SSL_CERT_FILE": {},
		"PATH":               {"/tmp/.mount_xy:/bin:/usr/local/bin:/usr/bin", "/adapter:/usr/bin:/tmp/.mount_xy:/bin:/usr/local/bin"},
		"LC_TIME":            {"de_DE.UTF-8", "de_DE.UTF-8"},
		"https_proxy":        {"http://proxy.test:3128", "http://proxy.test:3128"},
		"ANTHROPIC_BASE_URL": {"http://[::1]:1", "http://[::1]:1"},
		"DISPLAY":            {"", ":7"},
		"XDG_DATA_DIRS":      {"", "/usr/share"},
	} {
		if got := [2]string{clean.Get(name), browser.Get(name)}; got != want {
			t.Errorf("%s without and with a browser: got %q, want %q", name, got, want)
		}
	}
}

func TestEnvChangesAreCopies(t *testing.T) {
	base := proc.Env{"A=1", "AB=2"}
	one, other := base.With("A", ""), base.Without("AB").With("C", "3")
	if !slices.Equal(base, proc.Env{"A=1", "AB=2"}) || !slices.Equal(one, proc.Env{"AB=2", "A="}) || !slices.Equal(other, proc.Env{"A=1", "C=3"}) {
		t.Errorf("got %q, %q, %q", base, one, other)
	}
}

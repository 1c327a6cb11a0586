package buzz_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz/buzztest"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

func TestDir(t *testing.T) {
	t.Chdir("/usr")
	t.Setenv("EDUFEED_AGENT_SIDECAR_DIR", "sidecars/")
	if dir := buzz.Dir(); dir != "/usr/sidecars" {
		t.Errorf("got %s", dir)
	}
	t.Setenv("EDUFEED_AGENT_SIDECAR_DIR", "")
	if self, _ := os.Executable(); buzz.Dir() != filepath.Dir(self) {
		t.Errorf("got %s for %s", buzz.Dir(), self)
	}
}

// Not parallel: a program that has just been written is busy while another test forks.
func TestCheckNamesTheProgramAndTheCause(t *testing.T) {
	for _, c := range []struct {
		content string
		mode    os.FileMode
		want    string
	}{
		{"#!/bin/sh\necho 'no --help here' >&2; exit 2", 0o700, ""},
		{"", 0, "buzz-dev-mcp is missing from"},
		{"#!/bin/sh", 0o600, "buzz-dev-mcp cannot run on this computer (permission denied)"},
		{"\x7fELF of another machine", 0o700, "(exec format error)"},
		{"#!/bin/sh\necho \"libc.so.6: version 'GLIBC_2.38' not found (required by x)\" >&2; exit 1", 0o700, "(GLIBC_2.38 not found)"},
		{"#!/bin/sh\nkill -ILL $$", 0o700, "(exit status 132)"},
	} {
		dir := buzztest.Install(t, buzztest.Script{}).Dir
		path := filepath.Join(dir, "buzz-dev-mcp")
		must(t, os.Remove(path))
		if c.mode != 0 {
			must(t, os.WriteFile(path, []byte(c.content), c.mode))
		}
		err := buzz.Check(t.Context(), dir)
		if text, _ := errors.AsType[lang.Text](err); (err == nil) != (c.want == "") || !strings.Contains(text.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCheckRelay(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	frontPage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }))
	defer frontPage.Close()
	for name, c := range map[string]struct {
		relay, group string
		faults       embedded.Faults
		want         string
		unsuitable   bool
	}{
		"fine":       {relay: w.RelayURL + "/", group: w.Class.ID},
		"no bridge":  {w.RelayURL, w.Class.ID, embedded.Faults{NoBridge: true}, "HTTP bridge", true},
		"front page": {"ws" + strings.TrimPrefix(frontPage.URL, "http"), w.Class.ID, embedded.Faults{}, "HTTP bridge", true},
		"no UUID":    {w.RelayURL, "klasse-7b", embedded.Faults{}, `"klasse-7b"`, true},
		"upper case": {w.RelayURL, "ABCDEF00-0000-4000-8000-000000000000", embedded.Faults{}, "not a UUID", true},
		"down":       {w.RelayURL, w.Class.ID, embedded.Faults{RefuseConnections: true}, "503", false},
	} {
		w.Relay.SetFaults(c.faults)
		err := buzz.CheckRelay(t.Context(), http.DefaultClient, c.relay, []string{w.Class.ID, c.group})
		_, unsuitable := errors.AsType[*buzz.UnsuitableError](err)
		if (err == nil) != (c.want == "") || unsuitable != c.unsuitable || err != nil && !strings.Contains(lang.English.Explain(err), c.want) {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

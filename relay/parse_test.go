package relay

import (
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"
)

func TestParseURL(t *testing.T) {
	for typed, want := range map[string]URL{
		" WSS://Groups.Example.org:443/ ": "wss://groups.example.org",
		"groups.example.org/c/Root/":      "wss://groups.example.org/c/Root",
		"https://groups.example.org":      "wss://groups.example.org",
		"localhost:7777":                  "ws://localhost:7777",
		"ws://[::1]:80":                   "ws://[::1]",
		"ws://groups.example.org":         "",
		"ws://127.0.0.1.example.org":      "",
		"wss://user@groups.example.org":   "",
		"ftp://groups.example.org":        "",
		"two words":                       "",
		".":                               "",
	} {
		if got, err := ParseURL(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
	}
}

func TestAnEndpointIsTheSameRelay(t *testing.T) {
	endpoint := URL("wss://host.test/c/old").Community("new root")
	if endpoint != "wss://host.test/c/new%20root" || endpoint.Host() != "host.test" {
		t.Errorf("%s on %s", endpoint, endpoint.Host())
	}
}

func TestVerdict(t *testing.T) {
	for frame, taken := range map[string]bool{
		`["OK","id",true]`:                          true,
		` [ "OK", "id", false, "duplicate: known"]`: true,
		`["OK","id",false,"mute: no one listens"]`:  true,
		`["OK","id",false,"blocked: EVENT"]`:        false,
	} {
		parsed, err := parseFrame([]byte(frame))
		if err != nil || parsed.subject != "id" || (verdict(parsed.accepted, parsed.reason) == nil) != taken {
			t.Errorf("%s gave %+v, %v", frame, parsed, err)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"edufeed.org", "<ws://localhost:80/a%2Fb/>", "HTTPS://x.:443#y", "[::1]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		clean, err := ParseURL(typed)
		if err != nil {
			return
		}
		if origin, _ := ParseOrigin(typed); clean.Host() == "" || (origin.Scheme == "http" && !IsLoopback(origin.Hostname())) {
			t.Fatalf("%q became %q", typed, clean)
		}
	})
}

func FuzzParseFrame(f *testing.F) {
	event := NewKey().Sign(KindChat, time.Now(), "hi", nostr.Tag{"e", "x", "", "reply"}, nostr.Tag{})
	for _, seed := range []string{`["EVENT","1",` + event.String() + `]`, `["EVENT","1",null]`, `["CLOSED","1"]`, `["AUTH"]`, `[`, `["OK","a",1]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := parseFrame(data)
		if err != nil || parsed.label != "EVENT" {
			return
		}
		if root, parent := Thread(parsed.event); len(parsed.event.GetID()) != 64 || (root != "" && len(parent) != 64) {
			t.Fatalf("%q gave the thread %q, %q", data, root, parent)
		}
	})
}

package directory

import (
	"flag"
	"net/url"
	"strings"
	"testing"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip19"
	"pgregory.net/rapid"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

const relayKey = "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may pick another
	m.Run()
}

func drawAddress(t *rapid.T) Address {
	return Address{
		Relay: relay.URL(rapid.StringMatching(
			`(wss://([a-z][a-z0-9]{0,6}\.){1,2}example(:[5-9][0-9]{3})?|wss?://(localhost|127\.0\.0\.1|\[::1\]):[5-9][0-9]{3})(/relay|/groups|/groups/x|/v1/nostr)?`).Draw(t, "relay")),
		ID:     rapid.StringMatching(`[A-Za-z0-9_ä][A-Za-z0-9_ä.:/'%+#?&= -]{0,20}[A-Za-z0-9_]|_|naddr1x|a/groups/b|50%27`).Draw(t, "id"),
		Invite: rapid.StringMatching(`|[A-Za-z0-9+/=&?#%-]{1,12}`).Draw(t, "invite"),
	}
}

func TestEveryFormOfAnAddressMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawAddress(t)
		pair, naddr := string(want.Relay)+"'"+want.ID, want.Naddr(relayKey)
		for _, form := range []string{
			want.String(), pair, string(want.Relay) + "/’" + want.ID, strings.Replace(pair, "ws", "WS", 1),
			string(want.Relay.Community("root")) + "'" + want.ID,
			naddr, "nostr:" + naddr, strings.ToUpper(naddr), "https://site.example/" + naddr, "https://site.example/groups/" + naddr,
			"https://site.example/groups/" + url.PathEscape(pair), "site.example/groups/" + strings.ReplaceAll(url.PathEscape(pair), "%27", "'") + "/",
		} {
			if want.Invite != "" {
				form += "?invite=" + url.QueryEscape(want.Invite)
			}
			for _, pasted := range []string{form, " " + form + "\r\n", "<" + form + ">", `"` + form + `"`} {
				if got, err := Parse(pasted); got != want {
					t.Fatalf("%q gives %+v, %v", pasted, got, err)
				}
			}
		}
	})
}

func TestDamagedAddressesAreRefusedOrStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		address := drawAddress(t)
		whole := rapid.SampledFrom([]string{address.String(), address.Naddr(relayKey)}).Draw(t, "form")
		from := rapid.IntRange(0, len(whole)).Draw(t, "from")
		text := whole[:from] + rapid.StringN(0, 3, -1).Draw(t, "noise") + whole[rapid.IntRange(from, len(whole)).Draw(t, "to"):]
		got, err := Parse(text)
		if err != nil || got.Site != "" {
			return
		}
		if strings.HasPrefix(string(got.Relay), "ws://") && !relay.IsLoopback((&url.URL{Host: got.Relay.Host()}).Hostname()) {
			t.Fatalf("%q is not encrypted: %+v", text, got)
		}
		if again, err := Parse(got.Naddr(relayKey)); again.Relay != got.Relay || again.ID != got.ID {
			t.Fatalf("%q gives %+v, and that %+v, %v", text, got, again, err)
		}
	})
}

func TestLinksAndBareHosts(t *testing.T) {
	for text, want := range map[string]Address{
		"Groups.Example":                             {Relay: "wss://groups.example", ID: "_"},
		"wss://groups.example/c/root":                {Relay: "wss://groups.example", ID: "root"},
		"groups.example%27bio":                       {Relay: "wss://groups.example", ID: "bio"},
		"groups.example'bio?invite=a+b":              {Relay: "wss://groups.example", ID: "bio", Invite: "a+b"},
		"https://site.example/c/x?channel=7b&join=c": {Site: "https://site.example", ID: "7b", Invite: "c"},
	} {
		if got, err := Parse(text); got != want {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	article, _ := nip19.EncodeEntity(relayKey, nostr.KindArticle, "a", []string{"wss://groups.example"})
	homeless, _ := nip19.EncodeEntity(relayKey, relay.KindMetadata, "a", nil)
	for text, want := range map[string]string{
		"Klasse 7b": "not a group's address", "groups.example'": "not a group's address", "groups.example'a\x1bb": "not a group's address",
		"ws://groups.example'a": "not be encrypted", "https://site.example/about": "names no relay",
		article: "something other", homeless: "names no relay", article[:40]: "damaged",
	} {
		if got, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

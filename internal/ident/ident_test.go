package ident

import (
	"strings"
	"testing"

	"github.com/btcsuite/btcd/btcutil/bech32"
	"github.com/nbd-wtf/go-nostr/nip19"
)

func TestKeysAreReadAsPeopleCopyThem(t *testing.T) {
	key := PubKey(strings.Repeat("ab", 32))
	profile, _ := nip19.EncodeProfile(string(key), []string{"wss://relay.example"})
	for _, text := range []string{string(key), key.Npub(), " nostr:" + strings.ToUpper(key.Npub()) + "\r\n", "@" + profile} {
		if got, err := ParsePubKey(text); got != key || err != nil {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestACodeThatIsCutShortIsRefused(t *testing.T) {
	for _, fields := range [][]byte{{0}, {0, 32, 1, 2}, {1, 200}, {}} {
		code, err := bech32.EncodeFromBase256("nprofile", fields)
		if err != nil {
			t.Fatal(err)
		}
		if key, err := ParsePubKey(code); err == nil {
			t.Errorf("%s gave the key %q", code, key)
		}
	}
}

// Package ident has the Nostr identifiers that all layers share: public keys, secret keys and event ids.
package ident

import (
	"log/slog"
	"strings"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip19"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// PubKey is a public key in lower-case hex.
type PubKey string

// EventID is an event's id in lower-case hex.
type EventID string

// Secret is a signing key or an API key. It prints and logs as a placeholder.
type Secret string

const hidden = "[secret]"

func (Secret) String() string { return hidden }

// LogValue keeps the secret out of logs.
func (Secret) LogValue() slog.Value { return slog.StringValue(hidden) }

// ParsePubKey reads a hex key, an npub or an nprofile, in any letter case and with or without "nostr:" or "@".
func ParsePubKey(text string) (PubKey, error) {
	clean := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "@"), "nostr:")
	if strings.HasPrefix(clean, "npub1") || strings.HasPrefix(clean, "nprofile1") {
		if key, ok := Decode[string](clean); ok {
			clean = key
		} else if profile, ok := Decode[nostr.ProfilePointer](clean); ok {
			clean = profile.PublicKey
		}
	}
	if !nostr.IsValid32ByteHex(clean) {
		// The text is left out: it may be a secret key pasted by mistake.
		return "", lang.T("That is not a public key. It starts with npub1, or has 64 hex digits.")
	}
	return PubKey(clean), nil
}

// Decode reads a NIP-19 code that holds a T.
func Decode[T string | nostr.ProfilePointer | nostr.EntityPointer | nostr.EventPointer](code string) (value T, ok bool) {
	defer func() { _ = recover() }() // the library reads past a field that is cut short
	_, decoded, err := nip19.Decode(code)
	value, ok = decoded.(T)
	return value, ok && err == nil
}

// Npub is the key as people copy it.
func (k PubKey) Npub() string {
	npub, _ := nip19.EncodePublicKey(string(k)) // fails only on text that is not hex
	return npub
}

// Short is the first 12 digits, as the website shows a key.
func (k PubKey) Short() string { return string(k[:min(len(k), 12)]) }

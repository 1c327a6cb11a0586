package portable

import (
	"strings"

	"github.com/btcsuite/btcd/btcutil/bech32"
	"github.com/nbd-wtf/go-nostr/nip49"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// Sealed is a signing key encrypted by NIP-49.
type Sealed string

// scrypt takes 2^cost KiB of memory: 64 MiB for our files, and at most 256 MiB for anyone's.
const (
	cost         = 16
	maxCost      = 18
	sealedLength = 91
)

// Seal encrypts a key.
func Seal(key relay.Key, passphrase ident.Secret) (Sealed, error) {
	sealed, err := nip49.Encrypt(string(key.Secret), string(passphrase), cost, nip49.ClientDoesNotTrackThisData)
	return Sealed(sealed), err
}

// check comes before the library, which trusts the length and the cost.
func (s Sealed) check() error {
	prefix, words, err := bech32.DecodeNoLimit(strings.TrimSpace(string(s)))
	data, _ := bech32.ConvertBits(words, 5, 8, false)
	switch {
	case err != nil || prefix != "ncryptsec" || len(data) != sealedLength || data[0] != 2 || data[1] == 0:
		return lang.T("The key in the file is damaged, or not encrypted by NIP-49.")
	case data[1] > maxCost:
		return lang.T("The key in the file would take more than 256 MiB of memory to decrypt.")
	}
	return nil
}

// Open decrypts a key. With no passphrase, it fails with ErrPassphraseNeeded.
func (s Sealed) Open(passphrase ident.Secret) (relay.Key, error) {
	s = Sealed(strings.TrimSpace(string(s)))
	if err := s.check(); err != nil {
		return relay.Key{}, err
	}
	if passphrase == "" {
		return relay.Key{}, ErrPassphraseNeeded
	}
	secret, err := nip49.Decrypt(string(s), string(passphrase))
	if err != nil {
		return relay.Key{}, lang.T("The passphrase does not fit the key in the file.")
	}
	return relay.KeyFrom(ident.Secret(secret))
}

// ErrPassphraseNeeded says that the file holds a key.
var ErrPassphraseNeeded error = passphraseError{}

type passphraseError struct{}

func (e passphraseError) Error() string { return e.Unwrap().Error() }

// Unwrap lets front ends translate the error.
func (passphraseError) Unwrap() error {
	return lang.T("The file holds the agent's key. Enter its passphrase.")
}

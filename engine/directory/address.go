// Package directory finds, joins and leaves NIP-29 groups on any relay, and speaks in them.
package directory

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip19"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

const (
	rootGroup  = "_"
	maxAddress = 4096
	// maxField is what one field of an naddr holds.
	maxField = 255
)

// Address is where a group is.
type Address struct {
	Relay  relay.URL // never a community's endpoint
	Site   string    // instead of Relay, for a link that leaves the relay to its website
	ID     string
	Invite string
}

// String is the form host'id, with the relay's whole address where the host would not do.
func (a Address) String() string {
	if short, err := relay.ParseURL(a.Relay.Host()); err == nil && short == a.Relay && looksLikeHost(a.Relay.Host()) {
		return a.Relay.Host() + "'" + a.ID
	}
	return string(a.Relay) + "'" + a.ID
}

// Naddr is the address for other clients. It falls back to String for what an naddr cannot hold.
func (a Address) Naddr(relayKey ident.PubKey) string {
	naddr, err := nip19.EncodeEntity(string(relayKey), relay.KindMetadata, a.ID, relay.Strings(a.Relay))
	if err != nil || relayKey == "" || max(len(a.ID), len(a.Relay)) > maxField {
		return a.String()
	}
	return naddr
}

// The errors leave the text out: it may hold an invite code, or be a secret key pasted by mistake.
func notAnAddress() error {
	return lang.T("That is not a group's address. Use host'id, an naddr, or the link to a group on an Edufeed site.")
}

// Parse reads any address that people copy.
func Parse(text string) (Address, error) {
	if len(text) > maxAddress || !utf8.ValidString(text) {
		return Address{}, notAnAddress()
	}
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\u200b\ufeff<>\"", r) })
	text, query := cutQuery(text)
	address, err := parsePlace(text, query.Get("channel"))
	if err != nil {
		return Address{}, err
	}
	address.ID = cmp.Or(query.Get("channel"), address.ID)
	address.Invite = strings.TrimSpace(cmp.Or(query.Get("invite"), query.Get("join")))
	if address.ID == "" || strings.ContainsFunc(address.ID, unicode.IsControl) || !utf8.ValidString(address.ID) {
		return Address{}, notAnAddress()
	}
	return address, nil
}

// cutQuery leaves a question mark that is part of a group's id alone.
func cutQuery(text string) (string, url.Values) {
	at := strings.LastIndex(text, "?")
	if at < 0 {
		return text, nil
	}
	raw, _, _ := strings.Cut(text[at+1:], "#")
	// No address comes from a form, so a plus is a plus.
	query, _ := url.ParseQuery(strings.ReplaceAll(raw, "+", "%2B"))
	if query.Has("invite") || query.Has("join") || query.Has("channel") || query.Has("message") {
		return text[:at], query
	}
	return text, nil
}

func parsePlace(text, channel string) (Address, error) {
	before, _, hasID := cutID(text)
	lower := strings.ToLower(before)
	if naddr := strings.TrimLeft(lower[strings.LastIndexAny(lower, ":/")+1:], "@"); strings.HasPrefix(naddr, "naddr1") && !hasID {
		naddr, _, _ = strings.Cut(naddr, "?")
		return parseNaddr(naddr)
	}
	if strings.HasPrefix(lower, "ws://") || strings.HasPrefix(lower, "wss://") {
		return parsePair(text)
	}
	if at := strings.Index(before, "/groups/"); at >= 0 {
		return parseGroupPage(text[at+len("/groups/"):])
	}
	if page, err := relay.ParseOrigin(before); err == nil && !hasID && strings.Trim(page.Path, "/") != "" {
		if channel == "" {
			return Address{}, lang.T("That link names no relay and group. Open the group on the website and copy its link there; an invite code can follow it as ?invite=CODE.")
		}
		return Address{Site: page.Scheme + "://" + page.Host}, nil
	}
	return parsePair(text)
}

func parseGroupPage(path string) (Address, error) {
	path, _, _ = strings.Cut(path, "#")
	path, _, _ = strings.Cut(path, "?")
	pair, err := url.PathUnescape(strings.TrimRight(path, "/"))
	if err != nil {
		return Address{}, notAnAddress()
	}
	if strings.HasPrefix(pair, "naddr1") {
		return parseNaddr(pair)
	}
	return parsePair(pair)
}

// cutID splits at the first apostrophe, which may be typographic or percent-encoded.
func cutID(text string) (host, id string, found bool) {
	if at := strings.IndexAny(text, "'’"); at >= 0 {
		_, width := utf8.DecodeRuneInString(text[at:])
		return text[:at], text[at+width:], true
	}
	if plain, err := url.PathUnescape(text); err == nil && strings.Contains(text, "%27") && !strings.Contains(text, "/groups/") {
		return strings.Cut(plain, "'")
	}
	return strings.Cut(text, "%27")
}

func parsePair(text string) (Address, error) {
	host, id, hasID := cutID(text)
	if !looksLikeHost(host) {
		return Address{}, notAnAddress()
	}
	at, root, err := ParseRelay(host)
	if !hasID {
		id = cmp.Or(root, rootGroup)
	}
	return Address{Relay: at, ID: id}, err
}

// looksLikeHost keeps a mistyped name from being looked up as a server.
func looksLikeHost(text string) bool {
	lower := strings.ToLower(text)
	return (strings.ContainsAny(text, ".:") || lower == "localhost") && !strings.ContainsFunc(text, unicode.IsSpace) && !strings.HasPrefix(lower, "nostr:")
}

// ParseRelay reads a relay's address, and takes off a community's endpoint, whose root group it returns.
func ParseRelay(text string) (at relay.URL, root string, err error) {
	if at, err = relay.ParseURL(text); err != nil {
		return "", "", err
	}
	origin, _, _ := strings.Cut(string(at), "://")
	origin += "://" + at.Host()
	path, escaped, _ := strings.Cut(strings.TrimPrefix(string(at), origin), "/c/")
	root, _ = url.PathUnescape(escaped) // ParseURL has escaped it
	return relay.URL(origin + strings.TrimRight(path, "/")), root, nil
}

func parseNaddr(naddr string) (Address, error) {
	pointer, ok := ident.Decode[nostr.EntityPointer](naddr)
	switch {
	case !ok:
		return Address{}, lang.T("That naddr is damaged or incomplete. Copy it again.")
	case pointer.Kind != relay.KindMetadata:
		return Address{}, lang.T("That naddr points to something other than a group.")
	}
	var err error = lang.T("That naddr names no relay. Use the form host'id.")
	for _, hint := range pointer.Relays {
		var at relay.URL
		if at, _, err = ParseRelay(hint); err == nil {
			return Address{Relay: at, ID: pointer.Identifier}, nil
		}
	}
	return Address{}, err
}

// Package relay speaks to Nostr relays: verified events over a connection that stays up, with NIP-42 and NIP-29.
package relay

import (
	"net/netip"
	"net/url"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// URL is a relay's address in its clean form: a lower-case host, no default port, no trailing slash.
type URL string

// ParseURL cleans an address as people type it. Without a scheme it is wss, or ws on this computer.
func ParseURL(address string) (URL, error) {
	parsed, err := ParseOrigin(address)
	if err != nil {
		return "", err
	}
	parsed.Scheme = strings.Replace(parsed.Scheme, "http", "ws", 1)
	return URL(strings.TrimRight(parsed.Scheme+"://"+parsed.Host+parsed.EscapedPath(), "/")), nil
}

// ParseOrigin reads a server's address as an http or https URL with a clean host.
// Plain http and ws are refused unless they stay on this computer.
func ParseOrigin(address string) (*url.URL, error) {
	address = strings.Trim(address, " \t\r\n\u00a0\u200b\ufeff<>\"'")
	address, _, _ = strings.Cut(address, "#")
	address, _, _ = strings.Cut(address, "?")
	scheme, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		scheme, rest = "https", address
	}
	scheme = strings.Replace(strings.ToLower(scheme), "ws", "http", 1)
	parsed, err := url.Parse(scheme + "://" + rest)
	if err != nil || strings.Trim(parsed.Hostname(), ".:") == "" || parsed.User != nil || (scheme != "http" && scheme != "https") ||
		strings.ContainsAny(parsed.Host, `"'<>!$&()*+,;=`) {
		return nil, lang.T("That is not a web address. Use a form such as edufeed.org.")
	}
	parsed.Host = strings.TrimRight(strings.ToLower(parsed.Host), ".:")
	switch local := IsLoopback(parsed.Hostname()); {
	case local && !hasScheme:
		parsed.Scheme = "http"
	case !local && scheme == "http":
		return nil, lang.T("The connection to %s would not be encrypted. Use an address that starts with https or wss.", parsed.Host)
	}
	parsed.Host = strings.TrimSuffix(parsed.Host, map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme])
	return parsed, nil
}

// IsLoopback reports whether a host name means this computer.
func IsLoopback(hostname string) bool {
	ip, err := netip.ParseAddr(hostname)
	return hostname == "localhost" || (err == nil && ip.IsLoopback())
}

// Host identifies the relay, whichever of its endpoints the address names.
func (u URL) Host() string {
	_, rest, _ := strings.Cut(string(u), "://")
	host, _, _ := strings.Cut(rest, "/")
	return host
}

// Community is the endpoint through which browsers reach the channels below a root group.
func (u URL) Community(root string) URL {
	bare, _, _ := strings.Cut(string(u), "/c/")
	return URL(bare + "/c/" + url.PathEscape(root))
}

func (u URL) http() string { return strings.Replace(string(u), "ws", "http", 1) }

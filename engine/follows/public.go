package follows

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

var errNotPublic = errors.New("the address is not on the internet")

// PublicClient connects only to the internet, whatever a name resolves to, and follows no redirect.
func PublicClient() *http.Client {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !isPublic(to.Addr()) {
			return errNotPublic
		}
		return nil
	}}
	return &http.Client{
		Transport:     publicTransport{&http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type publicTransport struct{ direct http.RoundTripper }

// RoundTrip lets a school's proxy be on the school's network. The proxy resolves the names then.
func (t publicTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if proxy, _ := http.ProxyFromEnvironment(request); proxy != nil {
		return http.DefaultTransport.RoundTrip(request)
	}
	return t.direct.RoundTrip(request)
}

func isPublic(ip netip.Addr) bool {
	ip = ip.Unmap()
	return ip.IsGlobalUnicast() && !ip.IsPrivate() &&
		!netip.MustParsePrefix("100.64.0.0/10").Contains(ip) && !netip.MustParsePrefix("0.0.0.0/8").Contains(ip)
}

// looksPublic judges an address before any name is resolved.
func looksPublic(address relay.URL) bool {
	name := hostname(address)
	if ip, err := netip.ParseAddr(name); err == nil {
		return isPublic(ip)
	}
	dot := strings.LastIndex(name, ".")
	switch ending := name[dot+1:]; ending {
	case "", "localhost", "local", "internal", "lan", "home", "arpa", "onion":
		return false
	default:
		return dot > 0 && ending[0] > '9' // 127.1 and 0x7f.1 are addresses too
	}
}

func hostname(address relay.URL) string { return (&url.URL{Host: address.Host()}).Hostname() }

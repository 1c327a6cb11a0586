package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip11"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

const (
	defaultContentLimit = 10_000
	// Below this, a difference between the clocks is mostly the Date header's rounding and the network.
	leastSkew = 10 * time.Second
	// HoldBackAfter is how far ahead of its own clock a relay still forwards an event.
	HoldBackAfter = time.Minute
)

// Info is what a relay says about itself (NIP-11).
type Info struct {
	Key          ident.PubKey  // signs the rosters; empty if the relay names none
	ContentLimit int           // bytes in a message
	Skew         time.Duration // how far this computer's clock is ahead of the relay's
	pageFloor    int           // a page with fewer events is the last
}

// NoKey says why a relay whose Info has no Key is of no use for groups.
func NoKey() error {
	return lang.T("The relay does not name its key, so its groups cannot be trusted.")
}

// fetchInfo falls back to defaults, because pairing works on a relay without the document.
func (d *Dialer) fetchInfo(ctx context.Context, address URL) Info {
	info := Info{ContentLimit: defaultContentLimit, pageFloor: 100}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.http(), nil)
	if err != nil {
		return info
	}
	request.Header.Set("Accept", "application/nostr+json")
	request.Close = true
	response, err := d.client.Do(request)
	if err != nil {
		return info
	}
	defer func() { _ = response.Body.Close() }()
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		cachedFor, _ := strconv.Atoi(response.Header.Get("Age"))
		if skew := time.Since(date) - time.Duration(cachedFor)*time.Second; skew.Abs() > leastSkew {
			info.Skew = skew.Truncate(time.Second)
		}
	}
	var document struct {
		Self       string                        `json:"self"`
		PubKey     string                        `json:"pubkey"`
		Limitation nip11.RelayLimitationDocument `json:"limitation"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxFrame)).Decode(&document) != nil {
		return info
	}
	// Relays from before the "self" field sign with "pubkey".
	info.Key, _ = ident.ParsePubKey(cmp.Or(document.Self, document.PubKey))
	limits := document.Limitation
	// Edufeed's relay means the content by max_message_length. Others mean the whole frame, with tags and escapes.
	perMessage := min(limits.MaxMessageLength, max(defaultContentLimit, limits.MaxMessageLength/2))
	if limit := cmp.Or(limits.MaxContentLength, perMessage); limit > 0 {
		info.ContentLimit = min(max(limit, 256), 64<<10)
	}
	if limits.MaxLimit > 0 {
		info.pageFloor = min(info.pageFloor, limits.MaxLimit)
	}
	return info
}

// Now is the relay's time. Events are dated by it, since a relay holds back what a fast clock dates.
func (c *Conn) Now() time.Time { return time.Now().Add(-c.Info.Skew) }

// LocalTime is an event's date on this computer's clock.
func (c *Conn) LocalTime(date nostr.Timestamp) time.Time { return date.Time().Add(c.Info.Skew) }

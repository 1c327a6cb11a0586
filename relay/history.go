package relay

import (
	"context"
	"slices"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

const pageSize = 500

// History asks for every stored event that matches a filter.
type History struct {
	Filter nostr.Filter
	// Known events are left out before their signature is checked.
	Known func(ident.EventID) bool
	// Authors are asked for one by one when a single second holds more than a page.
	Authors []ident.PubKey
}

// Fetch pages backwards past the relay's limit for one request.
func (h History) Fetch(ctx context.Context, c *Conn) ([]*nostr.Event, error) {
	pages := pager{History: h, conn: c, seen: map[string]bool{}}
	filter := h.Filter
	filter.Limit = pageSize
	for {
		page, err := pages.fetch(ctx, filter)
		if err != nil || len(page) < c.Info.pageFloor {
			return pages.found, err
		}
		oldest := slices.MinFunc(page, func(a, b *nostr.Event) int { return int(a.CreatedAt - b.CreatedAt) }).CreatedAt
		// The next page starts at the same second, which this one may have cut in two.
		if filter.Until != nil && oldest >= *filter.Until {
			if oldest > *filter.Until {
				return pages.found, nil // the relay ignores "until"
			}
			if err := pages.fetchSecond(ctx, filter, page); err != nil {
				return nil, err
			}
			oldest--
		}
		if filter.Since != nil && oldest < *filter.Since {
			return pages.found, nil
		}
		filter.Until = &oldest
	}
}

type pager struct {
	History
	conn  *Conn
	seen  map[string]bool
	found []*nostr.Event
}

// fetch returns the page unchecked, and adds its new, genuine events to found.
func (p *pager) fetch(ctx context.Context, filter nostr.Filter) ([]*nostr.Event, error) {
	subscription, err := p.conn.open(ctx, Listener{}, nostr.Filters{filter})
	if err != nil {
		return nil, err
	}
	subscription.Close()
	for _, event := range subscription.stored {
		if !p.seen[event.ID] && (p.Known == nil || !p.Known(ident.EventID(event.ID))) && p.conn.genuine(event) {
			p.seen[event.ID] = true
			p.found = append(p.found, event)
		}
	}
	return subscription.stored, nil
}

func (p *pager) fetchSecond(ctx context.Context, filter nostr.Filter, page []*nostr.Event) error {
	authors := map[string]bool{}
	for _, author := range p.Authors {
		authors[string(author)] = true
	}
	for _, event := range page {
		authors[event.PubKey] = true
	}
	filter.Since = filter.Until
	for author := range authors {
		filter.Authors = []string{author}
		if _, err := p.fetch(ctx, filter); err != nil {
			return err
		}
	}
	return nil
}

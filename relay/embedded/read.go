package embedded

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nbd-wtf/go-nostr"
)

// Pyramid's default limits for reading. The last two are per IP address, which all visitors share here.
const (
	maxResults       = 500
	maxSubscriptions = 2000
	maxFilterCost    = 7200
)

// storedLocked answers a visitor's filters.
func (r *Relay) storedLocked(to visitor, filters nostr.Filters) ([]*nostr.Event, error) {
	events := []*nostr.Event{}
	for _, filter := range filters {
		if err := r.checkFilterLocked(to, filter); err != nil {
			return nil, err
		}
		filter.Limit = min(cmp.Or(max(filter.Limit, 0), maxResults), maxResults)
		events = append(events, r.events.find(filter, func(event *nostr.Event) bool {
			return !slices.Contains(r.faults.WithheldKinds, event.Kind) && r.showsLocked(to, filter, event)
		})...)
	}
	return events, nil
}

func (r *Relay) checkFilterLocked(to visitor, filter nostr.Filter) error {
	if len(filter.Tags) > 2 && len(filter.Tags)+len(filter.Kinds) > 4 {
		return Refusal("blocked: too many things to filter for")
	}
	for _, id := range filter.Tags["h"] {
		if g := r.groups[id]; g == nil || !g.is("private") || g.has(to.key) {
			continue
		}
		if to.key == "" {
			return Refusal("auth-required: you're trying to access a private group")
		}
		return Refusal("restricted: you're trying to access a group of which you're not a member")
	}
	return nil
}

// showsLocked reports whether a visitor may see an event that matches their filter.
func (r *Relay) showsLocked(to visitor, filter nostr.Filter, event *nostr.Event) bool {
	g := r.groups[groupID(event)]
	switch {
	case !r.inViewLocked(to.root, event):
		return false
	case g == nil || g.has(to.key):
		return true
	case g.is("private"):
		return !g.is("hidden") && event.Kind == nostr.KindSimpleGroupMetadata
	}
	return !g.is("hidden") || filter.IDs != nil || filter.Tags["d"] != nil || filter.Tags["h"] != nil
}

// inViewLocked reports whether an endpoint deals in an event: those of its root group and that group's children, and profiles.
func (r *Relay) inViewLocked(root string, event *nostr.Event) bool {
	if root == "" || event.Kind == nostr.KindProfileMetadata {
		return true
	}
	g := r.groups[groupID(event)]
	return g != nil && (g.id == root || g.parent() == root)
}

type subscription struct {
	id      string
	filters nostr.Filters
	cost    int
}

func filterCost(filters nostr.Filters) (cost int) {
	for _, filter := range filters {
		values := 0
		for _, tag := range filter.Tags {
			values += len(tag)
		}
		cost += cmp.Or(len(filter.Authors), len(filter.Kinds), values)
	}
	return cost
}

func (r *Relay) checkLoadLocked(cost int) error {
	count := 0
	for _, c := range r.clients {
		count += len(c.subscriptions)
		for _, sub := range c.subscriptions {
			cost += sub.cost
		}
	}
	if count >= maxSubscriptions || cost > maxFilterCost {
		return Refusal(fmt.Sprintf("blocked: already %d subscriptions from this IP", count))
	}
	return nil
}

func (r *Relay) subscribe(c *client, id string, filters nostr.Filters) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.unsubscribeLocked(id)
	sub := subscription{id, filters, filterCost(filters)}
	events, err := r.storedLocked(c.visitor, filters)
	if err = cmp.Or(err, r.checkLoadLocked(sub.cost)); err != nil {
		c.outbox.push(nostr.ClosedEnvelope{SubscriptionID: id, Reason: err.Error()})
		return
	}
	for _, event := range events {
		c.sendEvent(id, event)
	}
	c.outbox.push(nostr.EOSEEnvelope(id))
	c.subscriptions = append(c.subscriptions, sub)
}

func (c *client) unsubscribeLocked(id string) {
	c.subscriptions = slices.DeleteFunc(c.subscriptions, func(sub subscription) bool { return sub.id == id })
}

package embedded

import (
	"slices"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"
)

// Pyramid's default limits. Times are in seconds.
const (
	maxContent      = 10_000
	maxIndexedTags  = 14
	maxAhead        = 60
	maxDeletableAge = 2 * 60 * 60
)

const (
	kindPresence = 20001
	kindPersona  = 30175
	kindAgent    = 30177
	kindGroups   = 10009
)

// visitor is who asks, and where.
type visitor struct {
	key  string // empty before NIP-42 or NIP-98
	root string // of the endpoint /c/<root>; empty on the bare host
}

func isGenuine(event *nostr.Event) bool {
	signed, _ := event.CheckSignature() // false on any error
	return signed && event.ID == event.GetID()
}

func tagValues(event *nostr.Event, name string) []string {
	var values []string
	for _, tag := range event.Tags {
		if len(tag) > 1 && tag[0] == name {
			values = append(values, tag[1])
		}
	}
	return values
}

func tagValue(event *nostr.Event, name string) string {
	if tag := event.Tags.GetFirst([]string{name, ""}); tag != nil {
		return tag.Value()
	}
	return ""
}

// receive is the way of every event that is sent to the relay.
func (r *Relay) receive(from visitor, event *nostr.Event) nostr.OKEnvelope {
	if !isGenuine(event) {
		return nostr.OKEnvelope{EventID: event.ID, Reason: "invalid: id or signature is wrong"}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if reason := r.refusalLocked(from, event); reason != "" {
		return nostr.OKEnvelope{EventID: event.ID, Reason: nostr.NormalizeOKMessage(reason, "blocked")}
	}
	if r.events.withID(event.ID) != nil || r.held[event.ID] {
		return nostr.OKEnvelope{EventID: event.ID, OK: true, Reason: "duplicate: already have this event"}
	}
	if ahead := event.CreatedAt - r.nowLocked(); ahead > maxAhead {
		r.holdLocked(from.root, event, ahead)
	} else {
		r.acceptLocked(from.root, event)
	}
	return nostr.OKEnvelope{EventID: event.ID, OK: true}
}

// holdLocked publishes an event when its time has come.
func (r *Relay) holdLocked(root string, event *nostr.Event, seconds nostr.Timestamp) {
	if event.IsEphemeral() {
		return
	}
	r.held[event.ID] = true
	const year = 365 * 24 * 60 * 60 // keeps the duration from overflowing
	time.AfterFunc(time.Duration(min(seconds, year))*time.Second, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.held, event.ID)
		if r.open.Err() == nil {
			r.acceptLocked(root, event)
		}
	})
}

func (r *Relay) acceptLocked(root string, event *nostr.Event) {
	if old := r.events.at(address(event)); old != nil &&
		(old.CreatedAt > event.CreatedAt || (old.CreatedAt == event.CreatedAt && old.ID < event.ID)) {
		return
	}
	if !event.IsEphemeral() {
		r.events.add(event)
	}
	if event.Kind == nostr.KindDeletion {
		r.deleteOwnLocked(event)
	}
	// Acting first means that someone removed from a private group does not see the removal.
	consequences := r.moderateLocked(event)
	r.broadcastLocked(root, event)
	for _, consequence := range consequences {
		consequence.CreatedAt = r.nowLocked()
		_ = consequence.Sign(r.secret) // fails only on a bad key
		r.events.add(consequence)
		r.broadcastLocked(root, consequence)
	}
}

func (r *Relay) deleteOwnLocked(request *nostr.Event) {
	for _, id := range tagValues(request, "e") {
		if target := r.events.withID(id); target != nil && target.PubKey == request.PubKey && target.Kind != nostr.KindDeletion {
			r.deleted[id] = request.CreatedAt
			r.events.remove(target)
		}
	}
	for _, address := range tagValues(request, "a") {
		if _, rest, _ := strings.Cut(address, ":"); !strings.HasPrefix(rest, request.PubKey+":") {
			continue
		}
		r.deleted[address] = max(r.deleted[address], request.CreatedAt)
		if target := r.events.at(address); target != nil && target.CreatedAt <= request.CreatedAt {
			r.events.remove(target)
		}
	}
}

// refusalLocked is the reason not to take an event, or empty.
func (r *Relay) refusalLocked(from visitor, event *nostr.Event) string {
	_, idDeleted := r.deleted[event.ID]
	deletedUpTo, addressDeleted := r.deleted[address(event)]
	switch {
	case len(event.Content) > maxContent:
		return "content is too big"
	case slices.Contains(r.faults.RefusedKinds, event.Kind) || event.Kind == nostr.KindClientAuthentication || isGroupState(event):
		return "kind unallowed"
	case idDeleted || (addressDeleted && event.CreatedAt <= deletedUpTo):
		return "this was deleted"
	case !r.inViewLocked(from.root, event):
		return "not part of this community"
	case event.Kind == nostr.KindDeletion && slices.ContainsFunc(tagValues(event, "e"), r.isOldMessageLocked):
		return "can't delete very old group message"
	case groupID(event) != "":
		return r.groupRefusalLocked(from, event)
	}
	return r.plainRefusalLocked(event)
}

func (r *Relay) isOldMessageLocked(id string) bool {
	target := r.events.withID(id)
	return target != nil && groupID(target) != "" && target.CreatedAt < r.nowLocked()-maxDeletableAge
}

// plainRefusalLocked judges an event that belongs to no group.
func (r *Relay) plainRefusalLocked(event *nostr.Event) string {
	if len(slices.DeleteFunc(slices.Clone(event.Tags), func(tag nostr.Tag) bool { return !isIndexed(tag) })) > maxIndexedTags {
		return "too many indexable tags"
	}
	allowed := r.members[event.PubKey]
	switch event.Kind {
	case nostr.KindNostrConnect:
		allowed = true
	case nostr.KindProfileMetadata, kindPresence:
		for _, g := range r.groups {
			allowed = allowed || g.has(event.PubKey)
		}
	case nostr.KindDeletion, nostr.KindReaction, kindGroups, kindPersona, kindAgent:
	default:
		return "kind unallowed"
	}
	if !allowed {
		return "restricted: not authorized"
	}
	return ""
}

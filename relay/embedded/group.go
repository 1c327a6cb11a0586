package embedded

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nbd-wtf/go-nostr"
)

const (
	kindInvite       = 9009
	maxModerationAge = 60 // seconds
	recentEvents     = 50 // what a `previous` tag may refer to
)

type group struct {
	id       string
	metadata nostr.Tags
	roles    map[string][]string // of each member; none for most
	removed  map[string]bool     // by a moderator
	codes    []string
}

func (g *group) has(key string) bool {
	_, member := g.roles[key]
	return member
}

func (g *group) is(flag string) bool {
	return slices.ContainsFunc(g.metadata, func(tag nostr.Tag) bool { return tag.Key() == flag })
}

func (g *group) parent() string { return tagValue(&nostr.Event{Tags: g.metadata}, "parent") }

func isGroupState(event *nostr.Event) bool { return event.Kind >= 39000 && event.Kind <= 39009 }

func isModeration(event *nostr.Event) bool { return event.Kind >= 9000 && event.Kind <= 9020 }

// groupID is the group that an event is in or describes, or empty.
func groupID(event *nostr.Event) string {
	if isGroupState(event) {
		return event.Tags.GetD()
	}
	return tagValue(event, "h")
}

func (r *Relay) groupRefusalLocked(from visitor, event *nostr.Event) string {
	g := r.groups[groupID(event)]
	switch {
	case event.Kind == nostr.KindSimpleGroupCreateGroup:
		return r.creationRefusalLocked(from, event)
	case g == nil:
		return "group '" + groupID(event) + "' doesn't exist"
	case event.Kind == nostr.KindSimpleGroupJoinRequest:
		return g.joinRefusal(event)
	case !g.has(event.PubKey):
		return "unknown member"
	case isModeration(event):
		return g.moderationRefusal(event, r.nowLocked())
	}
	if kinds := g.metadata.GetFirst([]string{"supported_kinds"}); kinds != nil && !slices.Contains(*kinds, strconv.Itoa(event.Kind)) {
		return "kind not supported by this group"
	}
	return r.previousRefusalLocked(event)
}

func (r *Relay) creationRefusalLocked(from visitor, event *nostr.Event) string {
	switch {
	case from.key == "":
		return "auth-required: must authenticate to create a group"
	case !r.members[event.PubKey]:
		return "restricted: not authorized"
	case r.groups[groupID(event)] != nil:
		return "duplicate: group already exists"
	}
	return ""
}

func (g *group) joinRefusal(request *nostr.Event) string {
	code := tagValue(request, "code")
	switch {
	case g.has(request.PubKey):
		return "duplicate: already a member"
	case g.removed[request.PubKey]:
		return "you were removed"
	case g.is("closed") && code != "" && !slices.Contains(g.codes, code):
		return "restricted: group is closed, you need an invite code"
	}
	return ""
}

func (g *group) moderationRefusal(event *nostr.Event, now nostr.Timestamp) string {
	changes := func(tag nostr.Tag) bool {
		return len(tag) > 1 && tag[0] == "p" && (!g.has(tag[1]) || !slices.Equal(g.roles[tag[1]], tag[2:]))
	}
	switch {
	case event.CreatedAt < now-maxModerationAge:
		return "moderation action is too old (older than 1 minute ago)"
	case len(g.roles[event.PubKey]) == 0:
		return "restricted: insufficient permissions"
	case event.Kind == nostr.KindSimpleGroupAddUser && !slices.ContainsFunc(event.Tags, changes):
		return "all targets are members already"
	case event.Kind == nostr.KindSimpleGroupRemoveUser && !slices.ContainsFunc(tagValues(event, "p"), g.has):
		return "all targets have left already"
	}
	return ""
}

func (r *Relay) previousRefusalLocked(event *nostr.Event) string {
	previous := event.Tags.GetFirst([]string{"previous", ""})
	if previous == nil {
		return ""
	}
	recent := r.queryLocked(nostr.Filter{Tags: nostr.TagMap{"h": {groupID(event)}}, Limit: recentEvents})
	for _, prefix := range (*previous)[1:] {
		if !slices.ContainsFunc(recent, func(e nostr.Event) bool { return strings.HasPrefix(e.ID, prefix) }) {
			return "previous id '" + prefix + "' wasn't found in this group"
		}
	}
	return ""
}

// moderateLocked acts on an accepted event, and returns what the relay has to sign as a result.
func (r *Relay) moderateLocked(event *nostr.Event) []*nostr.Event {
	id := groupID(event)
	g := r.groups[id]
	if g == nil {
		if id == "" || event.Kind != nostr.KindSimpleGroupCreateGroup {
			return nil
		}
		g = &group{id: id, roles: map[string][]string{event.PubKey: {"admin"}}, removed: map[string]bool{}}
		r.groups[id] = g
		return append(g.rosters(), g.describe(event))
	}
	switch event.Kind {
	case nostr.KindSimpleGroupEditMetadata:
		return []*nostr.Event{g.describe(event)}
	case nostr.KindSimpleGroupAddUser, nostr.KindSimpleGroupRemoveUser:
		g.changeMembers(event)
		return g.rosters()
	case nostr.KindSimpleGroupJoinRequest:
		if r.admitsLocked(g, event) {
			return g.grant(nostr.KindSimpleGroupAddUser, event.PubKey)
		}
	case nostr.KindSimpleGroupLeaveRequest:
		return g.grant(nostr.KindSimpleGroupRemoveUser, event.PubKey)
	case kindInvite:
		g.codes = append(g.codes, tagValues(event, "code")...)
	case nostr.KindSimpleGroupDeleteEvent:
		r.deleteInGroupLocked(event)
	}
	return nil
}

// admitsLocked reports whether a join request needs no moderator. Any other stays pending.
func (r *Relay) admitsLocked(g *group, request *nostr.Event) bool {
	parent := r.groups[g.parent()]
	return !g.is("closed") || slices.Contains(g.codes, tagValue(request, "code")) || (parent != nil && parent.has(request.PubKey))
}

func (r *Relay) deleteInGroupLocked(request *nostr.Event) {
	for _, id := range tagValues(request, "e") {
		if target := r.events.withID(id); target != nil && groupID(target) == groupID(request) {
			r.deleted[id] = request.CreatedAt
			r.events.remove(target)
		}
	}
}

// grant lets someone in or out at their own request.
func (g *group) grant(kind int, key string) []*nostr.Event {
	change := &nostr.Event{Kind: kind, Tags: nostr.Tags{{"h", g.id}, {"p", key}}}
	g.changeMembers(change)
	delete(g.removed, key)
	return append([]*nostr.Event{change}, g.rosters()...)
}

func (g *group) changeMembers(event *nostr.Event) {
	for _, tag := range event.Tags.GetAll([]string{"p", ""}) {
		key := tag[1]
		if g.removed[key] = event.Kind == nostr.KindSimpleGroupRemoveUser; g.removed[key] {
			delete(g.roles, key)
		} else {
			g.roles[key] = tag[2:]
		}
	}
}

// describe replaces all metadata with the tags of a 9002 or 9007.
func (g *group) describe(event *nostr.Event) *nostr.Event {
	g.metadata = event.Tags.FilterOut([]string{"h", ""})
	return &nostr.Event{Kind: nostr.KindSimpleGroupMetadata, Tags: append(nostr.Tags{{"d", g.id}}, g.metadata...)}
}

func (g *group) rosters() []*nostr.Event {
	admins := &nostr.Event{Kind: nostr.KindSimpleGroupAdmins, Tags: nostr.Tags{{"d", g.id}}}
	members := &nostr.Event{Kind: nostr.KindSimpleGroupMembers, Tags: nostr.Tags{{"d", g.id}}}
	for _, key := range slices.Sorted(maps.Keys(g.roles)) {
		members.Tags = append(members.Tags, nostr.Tag{"p", key})
		if len(g.roles[key]) > 0 {
			admins.Tags = append(admins.Tags, append(nostr.Tag{"p", key}, g.roles[key]...))
		}
	}
	return []*nostr.Event{admins, members}
}

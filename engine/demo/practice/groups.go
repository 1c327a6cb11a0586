package practice

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/google/uuid"
	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Group is a closed group that the teacher moderates.
type Group struct {
	ID      string // a new UUID if empty
	Name    string
	Private bool
	Hidden  bool
	Parent  string // the id of the community's root group, for a channel
}

// CreateGroup makes a group of the teacher and the members.
func (s *Site) CreateGroup(group Group, members ...*Person) (Group, error) {
	group.ID = cmp.Or(group.ID, uuid.NewString())
	metadata := nostr.Tags{{"h", group.ID}, {"name", group.Name}, {"public"}, {"closed"}, {"restricted"}}
	if group.Private {
		metadata[2] = nostr.Tag{"private"}
	}
	if group.Hidden {
		metadata = append(metadata, nostr.Tag{"hidden"})
	}
	if group.Parent != "" {
		metadata = append(metadata, nostr.Tag{"parent", group.Parent})
	}
	for _, event := range []nostr.Event{
		{Kind: nostr.KindSimpleGroupCreateGroup, Tags: metadata},
		{Kind: nostr.KindSimpleGroupEditMetadata, Tags: metadata},
	} {
		if _, err := s.Teacher.Publish(event); err != nil {
			return Group{}, err
		}
	}
	s.mu.Lock()
	s.groups = append(s.groups, group)
	s.mu.Unlock()
	keys := make([]ident.PubKey, len(members))
	for i, member := range members {
		keys[i] = member.PubKey
	}
	return group, s.AddMembers(group, keys...)
}

// AddMembers puts people or agents into a group.
func (s *Site) AddMembers(group Group, keys ...ident.PubKey) error {
	return s.moderate(nostr.KindSimpleGroupAddUser, group, keys)
}

// RemoveMembers takes people or agents out of a group.
func (s *Site) RemoveMembers(group Group, keys ...ident.PubKey) error {
	return s.moderate(nostr.KindSimpleGroupRemoveUser, group, keys)
}

func (s *Site) moderate(kind int, group Group, keys []ident.PubKey) error {
	if len(keys) == 0 {
		return nil
	}
	tags := nostr.Tags{{"h", group.ID}}
	for _, key := range keys {
		tags = append(tags, nostr.Tag{"p", string(key)})
	}
	_, err := s.Teacher.Publish(nostr.Event{Kind: kind, Tags: tags})
	return err
}

func (s *Site) allGroups() []Group {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.groups)
}

func (s *Site) group(id string) (Group, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, group := range s.groups {
		if group.ID == id {
			return group, true
		}
	}
	return Group{}, false
}

func (s *Site) groupsOf(key ident.PubKey) []Group {
	rosters := s.Relay.Query(nostr.Filter{Kinds: []int{nostr.KindSimpleGroupMembers}, Tags: nostr.TagMap{"p": {string(key)}}})
	return slices.DeleteFunc(s.allGroups(), func(group Group) bool {
		return !slices.ContainsFunc(rosters, func(roster nostr.Event) bool { return roster.Tags.GetD() == group.ID })
	})
}

func hasGroup(groups []Group, id string) bool {
	return slices.ContainsFunc(groups, func(group Group) bool { return group.ID == id })
}

func (s *Site) groupPath(group Group) string {
	return "/groups/" + url.QueryEscape(s.RelayURL+"'"+group.ID)
}

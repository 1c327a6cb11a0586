package practice

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const (
	kindPresence     = 20001
	kindPersona      = 30175
	kindRecord       = 30177
	presenceLifetime = 300 // seconds
)

// Audience is who may ask an agent.
type Audience string

// The audiences that the editor offers.
const (
	OwnerOnly Audience = "owner-only"
	Anyone    Audience = "anyone"
)

// Agent is the editor's form.
type Agent struct {
	PubKey       ident.PubKey
	Name         string
	Instructions string
	Picture      string
	Runtime      runtimes.Name // "buzz-agent" if empty
	RespondTo    Audience      // OwnerOnly if empty
	Groups       []Group
}

type record struct {
	Name       string   `json:"name"`
	Definition string   `json:"definition"`
	RespondTo  Audience `json:"respond_to"`
	Allowlist  []string `json:"respond_to_allowlist"`
}

type persona struct {
	DisplayName   string        `json:"display_name"`
	SystemPrompt  string        `json:"system_prompt"`
	Runtime       runtimes.Name `json:"runtime"`
	AvatarURL     *string       `json:"avatar_url"`
	RespondTo     Audience      `json:"respond_to"`
	Allowlist     []string      `json:"respond_to_allowlist"`
	SessionPolicy string        `json:"session_policy"`
}

func slug(agent ident.PubKey) string { return "agent-" + agent.Short() }

// Save publishes what the editor's Save button does, in its order: record, persona, joined groups, left groups.
func (s *Site) Save(agent Agent) error {
	audience := cmp.Or(agent.RespondTo, OwnerOnly)
	definition := persona{
		DisplayName: agent.Name, SystemPrompt: agent.Instructions, Runtime: cmp.Or(agent.Runtime, runtimes.OwnKey),
		RespondTo: audience, Allowlist: []string{}, SessionPolicy: "channel",
	}
	if agent.Picture != "" {
		definition.AvatarURL = &agent.Picture
	}
	at := s.nextVersion(agent.PubKey)
	for _, event := range []nostr.Event{
		{
			Kind: kindRecord, CreatedAt: at, Tags: nostr.Tags{{"d", string(agent.PubKey)}, {"alt", "Agent record"}},
			Content: toJSON(record{agent.Name, slug(agent.PubKey), audience, []string{}}),
		},
		{
			Kind: kindPersona, CreatedAt: at, Tags: nostr.Tags{{"d", slug(agent.PubKey)}, {"alt", "Agent persona"}},
			Content: toJSON(definition),
		},
	} {
		if _, err := s.Teacher.Publish(event); err != nil {
			return err
		}
	}
	return s.setGroups(agent.PubKey, agent.Groups)
}

// Remove publishes what the editor's Remove button does: the agent leaves its groups, then its records are deleted.
func (s *Site) Remove(agent ident.PubKey) error {
	groupsErr := s.setGroups(agent, nil)
	_, err := s.Teacher.Publish(nostr.Event{Kind: nostr.KindDeletion, CreatedAt: s.nextVersion(agent), Tags: nostr.Tags{
		{"a", fmt.Sprintf("%d:%s:%s", kindRecord, s.Teacher.PubKey, agent)},
		{"a", fmt.Sprintf("%d:%s:%s", kindPersona, s.Teacher.PubKey, slug(agent))},
	}})
	return errors.Join(groupsErr, err)
}

// nextVersion dates a change after the one before, since of two in one second the lower id would win.
func (s *Site) nextVersion(agent ident.PubKey) nostr.Timestamp {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saved[agent] = max(s.Teacher.now(), s.saved[agent]+1)
	return s.saved[agent]
}

func (s *Site) setGroups(agent ident.PubKey, wanted []Group) (err error) {
	current := s.groupsOf(agent)
	for _, group := range wanted {
		if !hasGroup(current, group.ID) {
			err = errors.Join(err, s.AddMembers(group, agent))
		}
	}
	for _, group := range current {
		if !hasGroup(wanted, group.ID) {
			err = errors.Join(err, s.RemoveMembers(group, agent))
		}
	}
	return err
}

// Agents are the teacher's saved agents, as the relay has them.
func (s *Site) Agents() []Agent {
	var agents []Agent
	owner := []string{string(s.Teacher.PubKey)}
	for _, event := range s.Relay.Query(nostr.Filter{Kinds: []int{kindRecord}, Authors: owner}) {
		var saved record
		var definition persona
		if json.Unmarshal([]byte(event.Content), &saved) != nil {
			continue
		}
		for _, found := range s.Relay.Query(nostr.Filter{Kinds: []int{kindPersona}, Authors: owner, Tags: nostr.TagMap{"d": {saved.Definition}}}) {
			_ = json.Unmarshal([]byte(found.Content), &definition) // the list shows an agent without a persona too
		}
		key := ident.PubKey(event.Tags.GetD())
		agents = append(agents, Agent{
			PubKey: key, Name: saved.Name, Instructions: definition.SystemPrompt, Picture: *cmp.Or(definition.AvatarURL, new("")),
			Runtime: definition.Runtime, RespondTo: saved.RespondTo, Groups: s.groupsOf(key),
		})
	}
	return agents
}

func (s *Site) followPresence(beats <-chan nostr.Event) {
	for beat := range beats {
		s.mu.Lock()
		s.presence[ident.PubKey(beat.PubKey)] = beat
		close(s.beat)
		s.beat = make(chan struct{})
		s.mu.Unlock()
	}
}

// Presence is an agent's latest beat, "online", "away" or "offline", or "offline" if that is too old.
func (s *Site) Presence(agent ident.PubKey) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if beat := s.presence[agent]; beat.CreatedAt >= s.Teacher.now()-presenceLifetime {
		return strings.ToLower(strings.TrimSpace(beat.Content))
	}
	return "offline"
}

// WaitPresence waits until Presence is status.
func (s *Site) WaitPresence(ctx context.Context, agent ident.PubKey, status string) error {
	for {
		s.mu.Lock()
		next := s.beat
		s.mu.Unlock()
		if s.Presence(agent) == status {
			return nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return fmt.Errorf("the agent is not %s: %w", status, ended(ctx))
		}
	}
}

// ended says why a wait was cut short: ctx, or else the end of the site.
func ended(ctx context.Context) error { return cmp.Or(context.Cause(ctx), net.ErrClosed) }

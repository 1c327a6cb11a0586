package site

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

// Records reads what one owner has published about one agent.
type Records struct {
	Owner, Agent ident.PubKey
	store.Website
}

// Definition is an agent as its owner has saved it.
type Definition struct {
	Saved, Removed bool
	Name           string
	Instructions   string
	Picture        string
	Runtime        runtimes.Name // may be one that this app does not know
	MembersMayAsk  bool
}

type recordContent struct {
	Name       string `json:"name"`
	Definition string `json:"definition"`
	RespondTo  string `json:"respond_to"`
}

type personaContent struct {
	DisplayName  string        `json:"display_name"`
	SystemPrompt string        `json:"system_prompt"`
	Runtime      runtimes.Name `json:"runtime"`
	AvatarURL    string        `json:"avatar_url"`
}

var errMalformed = errors.New("its content is malformed")

func content[T comparable](event *nostr.Event) (parsed T, err error) {
	var empty T
	if event == nil || json.Unmarshal([]byte(event.Content), &parsed) != nil || parsed == empty {
		return empty, errMalformed
	}
	return parsed, nil
}

// Slug names the agent's persona. Before the record is known, it is the one that the website would choose.
func (r Records) Slug() string {
	record, _ := content[recordContent](r.Record)
	return cmp.Or(record.Definition, "agent-"+r.Agent.Short())
}

func (r Records) address(kind int, name string) string {
	return fmt.Sprintf("%d:%s:%s", kind, r.Owner, name)
}

func (r Records) addresses() []string {
	return []string{r.address(relay.KindAgentRecord, string(r.Agent)), r.address(relay.KindPersona, r.Slug())}
}

// Filters ask for the record, its persona and their deletions. They change when Slug does.
func (r Records) Filters() []nostr.Filter {
	owner := relay.Strings(r.Owner)
	return []nostr.Filter{
		{Kinds: []int{relay.KindAgentRecord}, Authors: owner, Tags: relay.ByTag("d", r.Agent)},
		{Kinds: []int{relay.KindPersona}, Authors: owner, Tags: relay.ByTag("d", r.Slug())},
		{Kinds: []int{relay.KindDeletion}, Authors: owner, Tags: relay.ByTag("a", r.addresses()...)},
	}
}

// Apply takes an event in any order of arrival. An error says why it is ignored.
func (r *Records) Apply(event *nostr.Event) (changed bool, err error) {
	if ident.PubKey(event.PubKey) != r.Owner {
		return false, errors.New("it is not by the agent's owner")
	}
	switch name := relay.Tag(event, "d"); {
	case event.Kind == relay.KindDeletion:
		return r.applyDeletion(event), nil
	case event.Kind == relay.KindAgentRecord && name == string(r.Agent) && relay.Replaces(event, r.Record):
		if record, _ := content[recordContent](event); record.Definition == "" {
			return false, errMalformed
		}
		r.Record = event
	case event.Kind == relay.KindPersona && name == r.Slug() && relay.Replaces(event, r.persona()):
		if _, err := content[personaContent](event); err != nil {
			return false, err
		}
		r.Persona = event
	default:
		return false, nil
	}
	return true, nil
}

func (r *Records) applyDeletion(event *nostr.Event) (changed bool) {
	for _, address := range relay.Tags[string](event, "a") {
		if slices.Contains(r.addresses(), address) && event.CreatedAt > r.Deleted[address] {
			deleted := map[string]nostr.Timestamp{}
			maps.Copy(deleted, r.Deleted)
			deleted[address] = event.CreatedAt
			r.Deleted, changed = deleted, true
		}
	}
	return changed
}

// persona is the cached one, if the record still points to it.
func (r Records) persona() *nostr.Event {
	if r.Persona == nil || relay.Tag(r.Persona, "d") != r.Slug() {
		return nil
	}
	return r.Persona
}

// Definition combines record and persona. A deletion covers every version up to its own second.
func (r Records) Definition() Definition {
	record, _ := content[recordContent](r.Record)
	persona, _ := content[personaContent](r.persona())
	deletedAt := func(i int) nostr.Timestamp { return r.Deleted[r.addresses()[i]] }
	d := Definition{
		Name:         relay.OneLine(cmp.Or(record.Name, persona.DisplayName)),
		Instructions: persona.SystemPrompt, Picture: persona.AvatarURL,
		// Only "anyone" opens the agent; a value from a later website must not.
		MembersMayAsk: record.RespondTo == "anyone",
		Removed:       deletedAt(0) > 0 && (r.Record == nil || r.Record.CreatedAt <= deletedAt(0)),
	}
	if r.Record != nil && r.persona() != nil {
		d.Runtime = cmp.Or(persona.Runtime, runtimes.Claude)
		d.Saved = !d.Removed && r.Persona.CreatedAt > deletedAt(1)
	}
	return d
}

// Package portable checks an agent's character, and carries an agent to another computer as a JSON file.
package portable

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

const (
	format    = "edufeed-agent/agent"
	version   = "1"
	anyone    = "anyone"
	ownerOnly = "owner-only"
)

// file is the export format, with the fields of the older one beside it.
type file struct {
	Format       string            `json:"format"`
	Version      json.RawMessage   `json:"version"` // any value in the older format
	PubKey       string            `json:"pubkey"`
	Name         string            `json:"name"`
	Picture      string            `json:"picture,omitempty"`
	Instructions string            `json:"instructions,omitempty"`
	Traits       traits            `json:"traits,omitempty"`
	Worldview    string            `json:"worldview,omitempty"`
	Style        string            `json:"style,omitempty"`
	Runtime      string            `json:"runtime"`
	Owner        string            `json:"owner,omitempty"`
	RespondTo    string            `json:"respond_to"`
	Settings     map[string]scalar `json:"settings,omitempty"`
	Blocked      []string          `json:"blocked,omitempty"`
	Follows      []string          `json:"follows,omitempty"`
	Groups       []group           `json:"groups,omitempty"`
	Site         string            `json:"site,omitempty"`
	Key          Sealed            `json:"key,omitempty"`
	Website      store.Website     `json:"website,omitzero"` // only with the key

	Personality     personality     `json:"personality,omitzero"`
	ContextStrategy contextStrategy `json:"contextStrategy,omitzero"`
	LLM             llm             `json:"llm,omitzero"`
}

type group struct {
	Relay     string `json:"relay"`
	ID        scalar `json:"id"`
	Name      string `json:"name,omitempty"`
	Muted     bool   `json:"muted,omitempty"`
	Rate      scalar `json:"response_rate,omitempty"`
	Requested bool   `json:"requested,omitempty"` // only with the key

	OlderID   scalar `json:"groupId,omitempty"`
	OlderRate scalar `json:"responseRate,omitempty"`
}

// scalar is text that people may write without quotes: 12, 0.7 or true.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"[{n`) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(bytes.TrimSuffix(data, []byte(".0"))) // some programs write every number so
	return nil
}

// traits are a list, or one text with commas.
type traits []string

func (t *traits) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*[]string)(t))
	}
	*t = SplitTraits(text)
	return nil
}

// Write words an agent's file. The record's character must be complete, for an agent of a website too.
// What is of use only to the holder of the key is left out without one.
func Write(record store.Agent, key Sealed) ([]byte, error) {
	c := record.Character
	f := file{
		Format: format, Version: json.RawMessage(version), PubKey: record.PubKey.Npub(), Name: c.Name, Picture: c.Picture, Instructions: c.Instructions,
		Traits: c.Traits, Worldview: c.Worldview, Style: c.Style, Runtime: c.Runtime, RespondTo: anyone,
		Settings: map[string]scalar{}, Blocked: npubs(record.Blocked), Follows: npubs(record.Follows), Site: record.Site, Key: key,
	}
	if c.OwnerOnly {
		f.RespondTo = ownerOnly
	}
	if record.Owner != "" {
		f.Owner = record.Owner.Npub()
	}
	if key != "" {
		f.Website = record.Website
	}
	for name, value := range record.Settings {
		f.Settings[name] = scalar(value)
	}
	for _, choice := range choicesOf(record) {
		f.Groups = append(f.Groups, group{
			Relay: choice.Relay, ID: scalar(choice.ID), Name: choice.Name,
			Muted: choice.Muted.Open(), Rate: scalar(choice.Rate), Requested: choice.Requested && key != "",
		})
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(f)
	return text.Bytes(), err
}

// choicesOf drops the groups that the agent has left, and adds those about which the user has decided nothing.
func choicesOf(record store.Agent) []store.Choice {
	choices := slices.DeleteFunc(slices.Clone(record.Choices), func(c store.Choice) bool {
		isIn := slices.ContainsFunc(record.Groups, func(g store.Group) bool { return placeOf(c) == placeOf(store.Choice{Relay: g.Relay, ID: g.ID}) })
		return c.Left && !isIn
	})
	for _, g := range record.Groups {
		joined := store.Choice{Relay: g.Relay, ID: g.ID, Name: g.Name}
		if i := slices.IndexFunc(choices, func(c store.Choice) bool { return placeOf(c) == placeOf(joined) }); i >= 0 {
			choices[i].Name = cmp.Or(g.Name, choices[i].Name)
		} else {
			choices = append(choices, joined)
		}
	}
	return choices
}

// place identifies a group: ids repeat across relays.
type place struct{ host, id string }

func placeOf(c store.Choice) place { return place{relay.URL(c.Relay).Host(), c.ID} }

func npubs(keys []ident.PubKey) (texts []string) {
	for _, key := range keys {
		texts = append(texts, key.Npub())
	}
	return texts
}

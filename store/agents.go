package store

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Agent is an entry of agents.json. Its slices and maps are replaced, never changed in place, so a copy is safe to share.
type Agent struct {
	PubKey    ident.PubKey      `json:"pubkey"`
	Stage     Stage             `json:"stage"`
	Created   time.Time         `json:"created"`
	Site      string            `json:"site"` // empty for an agent that needs no website
	Owner     ident.PubKey      `json:"owner,omitempty"`
	OwnerName string            `json:"owner_name,omitempty"`
	Started   time.Time         `json:"started,omitzero"` // the last Start, which overrules an earlier !shutdown
	Stopped   bool              `json:"stopped,omitempty"`
	APIKey    *Destination      `json:"api_key_for,omitempty"` // nil without one
	Settings  map[string]string `json:"settings,omitempty"`
	Blocked   []ident.PubKey    `json:"blocked,omitempty"`
	// Quiet is here and not in the database, so that losing the database cannot get an exam's questions answered.
	Quiet   Intervals `json:"quiet,omitempty"`
	Website Website   `json:"website,omitzero"`
	Groups  []Group   `json:"groups,omitempty"`

	// Settled are recent questions that have ended and have no post on the relay to show for it.
	Settled []Settled `json:"settled,omitempty"`

	Character Character      `json:"character,omitzero"`
	Choices   []Choice       `json:"choices,omitempty"`
	Follows   []ident.PubKey `json:"follows,omitempty"`
}

// Settled is a question that must not be taken up again, even if the database is lost.
type Settled struct {
	ID ident.EventID `json:"id"`
	At time.Time     `json:"at"`
}

// Character is what the user has said about an agent on this computer.
// For an agent that a website manages, only traits, worldview and style count.
type Character struct {
	Name         string   `json:"name,omitempty"`
	Picture      string   `json:"picture,omitempty"`
	Instructions string   `json:"instructions,omitempty"`
	Runtime      string   `json:"runtime,omitempty"`
	OwnerOnly    bool     `json:"owner_only,omitempty"`
	Traits       []string `json:"traits,omitempty"`
	Worldview    string   `json:"worldview,omitempty"`
	Style        string   `json:"style,omitempty"`
}

// Choice is what the user has decided about one group.
type Choice struct {
	Relay string `json:"relay"`
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	// Requested: the agent has asked to join. Off its site's relays, it takes part in no other group.
	Requested bool      `json:"requested,omitempty"`
	Left      bool      `json:"left,omitempty"`   // so it must come off the agent's kind 10009 list
	Listed    string    `json:"listed,omitempty"` // the version of that list that its relay has
	Rate      Rate      `json:"rate,omitempty"`
	Muted     Intervals `json:"muted,omitempty"`
}

// Rate is how readily an agent joins in unasked. Empty is Mentions.
type Rate string

// The rates.
const (
	Mentions Rate = "mentions"
	Low      Rate = "low"
	Medium   Rate = "medium"
	High     Rate = "high"
)

// Destination is whom an API key was entered for. An empty field takes the next value that is set.
type Destination struct {
	Provider string `json:"provider,omitempty"`
	Host     string `json:"host,omitempty"`
}

// Stage is how far an agent has come.
type Stage string

// The stages of an agent.
const (
	Pairing     Stage = "pairing"     // its key is stored and its link is out
	Unconfirmed Stage = "unconfirmed" // paired through a QR code, by someone who may not be the user
	Paired      Stage = "paired"
	Retired     Stage = "retired" // removed from the list; only its keys remain
)

// Website caches the owner's newest events about an agent.
type Website struct {
	Record  *nostr.Event `json:"record,omitempty"`
	Persona *nostr.Event `json:"persona,omitempty"`
	// Deleted has the newest deletion of each address, so that an old copy arriving late stays deleted.
	Deleted map[string]nostr.Timestamp `json:"deleted,omitempty"`
}

// Group is a group that an agent is in.
type Group struct {
	Relay  string    `json:"relay"`
	ID     string    `json:"id"`
	Name   string    `json:"name,omitempty"`
	Joined time.Time `json:"joined"`
}

// Interval is a time in which an agent takes no questions. It is open while Until is zero.
type Interval struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until,omitzero"`
}

// Intervals are in the order in which they began.
type Intervals []Interval

// Contain reports whether t lies in one of the intervals.
func (all Intervals) Contain(t time.Time) bool {
	return slices.ContainsFunc(all, func(i Interval) bool {
		return !t.Before(i.From) && (i.Until.IsZero() || t.Before(i.Until))
	})
}

// Open reports whether the last word was to begin an interval.
func (all Intervals) Open() bool {
	return slices.ContainsFunc(all, func(i Interval) bool { return i.Until.IsZero() })
}

// keepIntervals is longer than any question waits.
const keepIntervals = 48 * time.Hour

// Switch returns the intervals with one opened, or the open one closed, at a time.
func (all Intervals) Switch(open bool, at time.Time) Intervals {
	at = at.Round(0).Truncate(time.Millisecond) // as exact as the database, which has the questions' times
	next := slices.DeleteFunc(slices.Clone(all), func(i Interval) bool { return !i.Until.IsZero() && at.Sub(i.Until) > keepIntervals })
	switch i := slices.IndexFunc(next, func(i Interval) bool { return i.Until.IsZero() }); {
	case open && i < 0:
		next = append(next, Interval{From: at})
	case !open && i >= 0:
		next[i].Until = at
	}
	return next
}

type agentsFile struct {
	Header
	Agents []Agent `json:"agents"`
}

func agentsHeader() Header { return Header{Format: "edufeed-agent/agents", Version: 1} }

// AgentsFile is the path of agents.json.
func (p Paths) AgentsFile() string { return filepath.Join(p.Data, "agents.json") }

// ReadAgents reads agents.json. A file that cannot be used is a *FileError.
func (p Paths) ReadAgents() ([]Agent, error) {
	file, err := ReadJSON[agentsFile](p.AgentsFile(), agentsHeader())
	seen := map[ident.PubKey]bool{}
	for _, agent := range file.Agents {
		known := slices.Contains([]Stage{Pairing, Unconfirmed, Paired, Retired}, agent.Stage)
		if !known || seen[agent.PubKey] || !nostr.IsValid32ByteHex(string(agent.PubKey)) {
			return nil, &FileError{p.AgentsFile(), Damaged}
		}
		seen[agent.PubKey] = true
	}
	return file.Agents, err
}

// WriteAgents replaces agents.json.
func (p Paths) WriteAgents(agents []Agent) error {
	return WriteJSON(p.AgentsFile(), agentsFile{agentsHeader(), agents})
}

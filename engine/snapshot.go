package engine

import (
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

// Snapshot is everything that a front end shows about the engine at one moment.
type Snapshot struct {
	Running bool    `json:"running"`
	Site    string  `json:"site"` // the origin; empty before set-up
	Agents  []Agent `json:"agents"`
	// Problems concern the whole app: a file that cannot be used, keys kept in a file, a full disk.
	Problems    []Problem       `json:"problems,omitempty"`
	Update      *Update         `json:"update,omitempty"` // a newer version that the site offers
	SiteName    string          `json:"-"`
	Preferences settings.Values `json:"-"`
	Language    lang.Language   `json:"-"` // the preference, with "system" resolved
}

// State is what an agent is doing.
type State string

// The states of an agent.
const (
	Stopped    State = "stopped"
	Starting   State = "starting"
	Running    State = "running"
	NeedsSetup State = "needs-setup"
	Paused     State = "paused"
	Offline    State = "offline"
	Failed     State = "failed"
	Removed    State = "removed"
)

// Audience is who may ask an agent.
type Audience string

// The audiences that the website offers.
const (
	OwnerOnly Audience = "owner-only"
	Anyone    Audience = "anyone"
)

// Agent is one agent's row.
type Agent struct {
	PubKey      ident.PubKey    `json:"pubkey"`
	Name        string          `json:"name"`
	Runtime     runtimes.Name   `json:"runtime"` // empty until the agent is saved on the website
	Harness     string          `json:"harness"`
	State       State           `json:"state"`
	Problem     *Problem        `json:"problem"`
	Groups      []Group         `json:"groups"`
	Waiting     int             `json:"waiting"`
	PausedUntil time.Time       `json:"paused_until,omitzero"`
	Site        string          `json:"site"` // empty for an agent that needs no website
	Owner       Person          `json:"owner"`
	RespondTo   Audience        `json:"respond_to"`
	Picture     string          `json:"picture,omitempty"`
	Settings    settings.Values `json:"settings"`
	HasAPIKey   bool            `json:"has_api_key"`
	Blocked     []ident.PubKey  `json:"blocked,omitempty"`
	Today       Day             `json:"today"`
	EditorURL   string          `json:"editor_url,omitempty"`
	// Suggestions wait for the owner's decision.
	Suggestions         int `json:"suggestions"`
	SuggestionsRevision int `json:"-"`
	// Pending are the groups that the agent has asked to join and is not in.
	Pending []Group        `json:"pending,omitempty"`
	Follows []ident.PubKey `json:"follows,omitempty"`
}

// Group is a group that an agent is in.
type Group struct {
	ID    string `json:"id"`
	Relay string `json:"relay"`
	Name  string `json:"name"`
	Muted bool   `json:"muted,omitempty"`
	Rate  Rate   `json:"response_rate,omitempty"` // empty for mentions only
}

// Rate is how readily an agent joins in unasked.
type Rate = store.Rate

// Person is someone on Nostr. The name is their own claim, and may be empty.
type Person struct {
	PubKey ident.PubKey `json:"pubkey"`
	Name   string       `json:"name,omitempty"`
}

// Day sums up an agent's work on one local calendar day.
type Day struct {
	Date    time.Time      `json:"-"`
	Answers int            `json:"answers"`
	Turns   int            `json:"turns"` // what the daily budget counts
	Tokens  runtimes.Usage `json:"tokens"`
}

// Problem is one sentence in plain words and the one thing that fixes it.
type Problem struct {
	Code   Code      `json:"code"`
	Text   lang.Text `json:"text"`
	Fix    Fix       `json:"-"`
	Target string    `json:"-"` // what the fix acts on; see Fix
}

// Code names a problem for scripts and diagnostics.
type Code string

// The codes. Those of a runtime's parts are "cli:", "adapter:" and "signin:" plus its name.
const (
	CodeNotSaved          Code = "not-saved"
	CodeConfirmOwner      Code = "confirm-owner"
	CodeOtherSite         Code = "other-site"
	CodeRemoved           Code = "removed"
	CodeRuntime           Code = "runtime"
	CodeNodeMissing       Code = "node-missing"
	CodeProvider          Code = "provider"
	CodeAPIKey            Code = "api-key"
	CodeKeyring           Code = "keyring"
	CodeKeyMissing        Code = "key-missing"
	CodeKeysInFile        Code = "keys-in-file"
	CodeNoGroup           Code = "no-group"
	CodeShareSubscription Code = "share-subscription"
	CodeRelay             Code = "relay"
	CodeClock             Code = "clock"
	CodeProfile           Code = "profile"
	CodePresence          Code = "presence"
	CodePaused            Code = "paused"
	CodeBudget            Code = "budget"
	CodeLimit             Code = "limit"
	CodeDataFile          Code = "data-file"
	CodeStorage           Code = "storage"
	CodeSidecar           Code = "sidecar"
)

// Fix is the button beside a problem.
type Fix string

// The fixes.
const (
	FixSettings     Fix = "settings"      // open the agent's settings
	FixRuntimes     Fix = "runtimes"      // open the Runtimes tab; Target is the runtime
	FixGuide        Fix = "guide"         // "Show how"; Target is a Topic
	FixEditor       Fix = "editor"        // open the agent's editor on the website; Target is the URL
	FixStart        Fix = "start"         // Engine.Start: try again, or end a pause
	FixDeleteKey    Fix = "delete-key"    // Engine.Remove with the key
	FixConfirmOwner Fix = "confirm-owner" // ask "Is this you?", then Engine.ConfirmOwner
	FixSwitchSite   Fix = "switch-site"   // Engine.SetSite; Target is the origin
	FixMoveAside    Fix = "move-aside"    // Engine.MoveAside; Target is the path
	FixSharing      Fix = "sharing"       // decide on share-subscription; Target is the URL of the vendor's terms
	FixGroups       Fix = "groups"        // open the agent's groups, to join one
	FixUseBuiltin   Fix = "use-builtin"   // set harness=builtin
)

// Topic is a section of the teacher's guide.
type Topic string

// The topics that problems lead to.
const (
	TopicKeyring    Topic = "keyring"
	TopicKeyMissing Topic = "key-missing"
	TopicOffline    Topic = "offline"
	TopicRelay      Topic = "relay" // the relay refuses the profile, presence or sign-in
	TopicClock      Topic = "clock"
	TopicLimits     Topic = "limits"
	TopicStorage    Topic = "storage"
	TopicBuzz       Topic = "buzz"
)

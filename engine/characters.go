package engine

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/portable"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

// Character is who an agent is. A website that manages the agent owns all but traits, worldview and style.
type Character struct {
	Name         string       `json:"name"`
	Picture      string       `json:"picture"`
	Instructions string       `json:"instructions"`
	Traits       []string     `json:"traits"`
	Worldview    string       `json:"worldview"`
	Style        string       `json:"style"`
	Runtime      Runtime      `json:"runtime"`    // empty is OwnKey
	Owner        ident.PubKey `json:"owner"`      // may be empty
	RespondTo    Audience     `json:"respond_to"` // empty is Anyone
}

// SplitTraits reads traits that were typed as one list, with commas.
func SplitTraits(text string) []string { return portable.SplitTraits(text) }

// Check says what NewAgent would refuse, other than a name that is taken.
func (c Character) Check() error {
	_, err := c.cleaned()
	return err
}

func (c Character) cleaned() (store.Character, error) {
	ownerOnly, err := portable.OwnerOnly(string(c.RespondTo))
	if err != nil {
		return store.Character{}, err
	}
	return portable.Clean(store.Character{
		Name: c.Name, Picture: c.Picture, Instructions: c.Instructions, Runtime: string(c.Runtime), OwnerOnly: ownerOnly,
		Traits: c.Traits, Worldview: c.Worldview, Style: c.Style,
	}, c.Owner)
}

// wholeRecord has the website's word in its character.
func (a *agent) wholeRecord() store.Agent {
	record, d := a.Agent, a.definition
	c := &record.Character
	c.Name, c.Picture, c.Instructions, c.Runtime, c.OwnerOnly = a.name(), d.Picture, d.Instructions, string(d.Runtime), !d.MembersMayAsk
	return record
}

func (a *agent) character() Character {
	c := a.wholeRecord().Character
	return Character{
		Name: c.Name, Picture: c.Picture, Instructions: c.Instructions, Runtime: Runtime(c.Runtime), Owner: a.Owner,
		Traits: append([]string{}, c.Traits...), Worldview: c.Worldview, Style: c.Style,
		RespondTo: map[bool]Audience{true: OwnerOnly, false: Anyone}[c.OwnerOnly],
	}
}

// Character is what to show of an agent, and to pass to EditAgent with changes.
func (e *Engine) Character(key ident.PubKey) (Character, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	a, err := e.agentLocked(key)
	if err != nil {
		return Character{}, err
	}
	return a.character(), nil
}

// NewAgent makes an agent that needs no website.
func (e *Engine) NewAgent(ctx context.Context, c Character) (Agent, error) {
	character, err := c.cleaned()
	if err != nil {
		return Agent{}, err
	}
	return e.add(ctx, relay.NewKey(), store.Agent{Stage: store.Paired, Owner: c.Owner, Character: character})
}

// EditAgent changes nothing unless all of the character is valid.
func (e *Engine) EditAgent(key ident.PubKey, c Character) error {
	return e.edit(key, func(a *agent) error {
		character, err := a.cleanEdit(c)
		if err != nil {
			return err
		}
		if c.Owner != a.Owner {
			a.Owner, a.OwnerName = c.Owner, ""
			a.Blocked = slices.DeleteFunc(slices.Clone(a.Blocked), func(person ident.PubKey) bool { return person == c.Owner })
			if a.Stage == store.Unconfirmed {
				a.Stage = store.Paired
			}
		}
		a.Character = character
		a.revision++
		return nil
	})
}

// CheckCharacter says what EditAgent would refuse, or with no key NewAgent.
func (e *Engine) CheckCharacter(key ident.PubKey, c Character) (err error) {
	if key != "" {
		missing := e.inspect(key, func(a *agent) { _, err = a.cleanEdit(c) })
		return cmp.Or(missing, err)
	}
	character, err := c.cleaned()
	if err == nil {
		e.locked(func() { err = e.nameIsFreeLocked(character.Name) })
	}
	return err
}

func (a *agent) cleanEdit(c Character) (store.Character, error) {
	if a.Site == "" {
		character, err := c.cleaned()
		if err == nil && !strings.EqualFold(character.Name, a.name()) {
			err = a.engine.nameIsFreeLocked(character.Name)
		}
		return character, err
	}
	if now := a.character(); c.Name != now.Name || c.Picture != now.Picture || c.Instructions != now.Instructions ||
		c.Runtime != now.Runtime || c.Owner != now.Owner || c.RespondTo != now.RespondTo {
		return store.Character{}, lang.T("The website manages this agent. Change its name, picture, instructions, model and who may ask there: %s", a.editorURL())
	}
	return portable.CleanManner(store.Character{Traits: c.Traits, Worldview: c.Worldview, Style: c.Style})
}

// TakenError says that an agent on this computer has the name, or the key, already.
type TakenError struct {
	Name    string
	SameKey bool
}

func (e *TakenError) Error() string { return e.Unwrap().Error() }

// Unwrap lets front ends translate the error.
func (e *TakenError) Unwrap() error {
	if e.SameKey {
		return lang.T("This agent is on this computer already, as %q. Nothing was changed.", e.Name)
	}
	return lang.T("There is an agent named %q already. Choose another name.", e.Name)
}

func (e *Engine) nameIsFreeLocked(name string) error {
	for _, a := range e.agents {
		if a.listed() && strings.EqualFold(a.name(), name) {
			return &TakenError{Name: a.name()}
		}
	}
	return nil
}

func (e *Engine) hasRoomLocked(record store.Agent) error {
	if a, err := e.agentLocked(record.PubKey); err == nil && a.Stage != store.Retired {
		return &TakenError{Name: a.name(), SameKey: true}
	}
	if err := e.flawLocked(e.options.Paths.AgentsFile()); err != nil {
		return err
	}
	return e.nameIsFreeLocked(record.Character.Name)
}

// add stores the key first, so that no agent is ever listed without one.
func (e *Engine) add(ctx context.Context, key relay.Key, record store.Agent) (row Agent, err error) {
	record.PubKey, record.Created = key.Public, time.Now().Round(0)
	e.locked(func() { err = e.hasRoomLocked(record) })
	if err == nil {
		err = e.storeSecret(ctx, signingKeyName(key.Public), key.Secret)
	}
	if err != nil {
		return Agent{}, err
	}
	a := e.newAgent(record)
	var before []*agent
	e.update(func() {
		if err = e.hasRoomLocked(record); err == nil {
			before, a.keys.signing = e.agents, key
			e.agents = append(slices.DeleteFunc(slices.Clone(e.agents), func(other *agent) bool { return other.key == a.key }), a)
			a.recordChanged()
		}
	})
	if err != nil {
		return Agent{}, err
	}
	if err := e.saveAgents(); err != nil {
		// A key that was kept from a removed agent stays.
		_ = e.Remove(ctx, a.key, !slices.ContainsFunc(before, func(other *agent) bool { return other.key == a.key })) // it cannot save either
		return Agent{}, err
	}
	a.log.Info("added")
	return e.Find(string(a.key))
}

// ExportAgent words an agent as JSON. With a passphrase it holds the signing key, encrypted; the API key it never does.
func (e *Engine) ExportAgent(ctx context.Context, key ident.PubKey, passphrase ident.Secret) (file []byte, err error) {
	var record store.Agent
	e.locked(func() {
		var a *agent
		if a, err = e.agentLocked(key); err == nil {
			record = a.wholeRecord()
		}
	})
	var sealed portable.Sealed
	if err == nil && passphrase != "" {
		var signing relay.Key
		e.secrets.AskAgain()
		if signing, err = e.signingKey(ctx, key); err == nil {
			sealed, err = portable.Seal(signing, passphrase)
		}
	}
	if err != nil {
		return nil, err
	}
	return portable.Write(record, sealed)
}

// ErrPassphraseNeeded says that a file holds a key: import it again with Passphrase or NewKey.
var ErrPassphraseNeeded = portable.ErrPassphraseNeeded

// HoldsKey reports whether ImportAgent will need a passphrase for a file's text.
func HoldsKey(text string) bool { return portable.HoldsKey(text) }

// ImportOptions are the user's answers to what an import may ask.
type ImportOptions struct {
	Name       string // in place of the file's
	Passphrase ident.Secret
	NewKey     bool // even if the file holds one
}

// Imported is a new agent, and what the user must be told about it.
type Imported struct {
	Agent   Agent       `json:"agent"`
	NewKey  bool        `json:"new_key"`
	Notices []lang.Text `json:"notices"`
	// ToJoin are the file's groups that the agent is not in. No relay hears of the agent until the user calls Join.
	ToJoin []Group `json:"to_join"`
}

// ImportAgent adds the agent of an exported file. It never replaces one: that is a *TakenError.
func (e *Engine) ImportAgent(ctx context.Context, file io.Reader, options ImportOptions) (Imported, error) {
	read, err := portable.Read(file, options.Name)
	if err != nil {
		return Imported{}, err
	}
	key := relay.NewKey()
	if read.Key != "" && !options.NewKey {
		if key, err = read.Key.Open(options.Passphrase); err != nil {
			return Imported{}, err
		}
	}
	read.Become(key.Public, read.Key == "" || options.NewKey)
	record := read.Record
	record.Stage = store.Paired
	imported := Imported{NewKey: read.Key == "" || options.NewKey, Notices: append([]lang.Text{}, read.Notices...), ToJoin: []Group{}}
	// An owner needs no share-subscription, and a website's owner chooses the runtime.
	if record.Owner != "" && (record.Site != "" || usesAdapter(Runtime(record.Character.Runtime))) && !e.knowsOwner(record.Owner) {
		record.Stage = store.Unconfirmed
		imported.Notices = append(imported.Notices, lang.T("Its owner could use your subscription, so it waits until you confirm that you are %s.", record.Owner.Npub()))
	}
	for _, choice := range record.Choices {
		if !choice.Requested && record.Site == "" {
			imported.ToJoin = append(imported.ToJoin, groupOf(store.Group{Relay: choice.Relay, ID: choice.ID, Name: choice.Name}))
		}
	}
	imported.Agent, err = e.add(ctx, key, record)
	return imported, err
}

// knowsOwner reports whether the user has paired as this person, or lets them use a subscription already.
func (e *Engine) knowsOwner(person ident.PubKey) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(e.agents, func(a *agent) bool {
		return a.Owner == person && a.Stage == store.Paired && (a.Site != "" || a.usesAdapter())
	})
}

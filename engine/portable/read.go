package portable

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/directory"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/follows"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/site"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

const (
	maxGroups  = 500
	maxNotices = 30
)

// Agent is what a file holds, checked and made safe.
type Agent struct {
	// Record has no stage yet. Its PubKey is the file's claim, and may be empty.
	Record  store.Agent
	Key     Sealed
	Notices []lang.Text // what was left out or changed
}

// Read reads a file of either format. A name, if given, replaces the file's.
func Read(r io.Reader, name string) (*Agent, error) {
	text, err := Text(r)
	if err != nil {
		return nil, err
	}
	f, err := Decode[file](text)
	if err != nil {
		return nil, err
	}
	f.modernise()
	f.Name = cmp.Or(strings.TrimSpace(name), f.Name)
	if err := f.check(); err != nil {
		return nil, err
	}
	a := &Agent{Key: f.Key}
	if f.Format == "" && f.Key.check() != nil {
		a.Key = "" // another program's way of keeping it
	}
	if err := a.readCharacter(f); err != nil {
		return nil, err
	}
	a.Record.PubKey, _ = ident.ParsePubKey(f.PubKey) // only the sealed key decides who the agent is
	a.Record.Follows, a.Record.Blocked = a.readPeople("follows", f.Follows), a.readPeople("blocked", f.Blocked)
	if err := follows.CheckCount(len(a.Record.Follows)); err != nil {
		return nil, err
	}
	a.readSettings(f.Settings)
	a.readGroups(f.Groups)
	a.readWebsite(f)
	if unknown := unknownFields(text); len(unknown) > 0 {
		a.notice(lang.T("Left out, as this app has no use for them: %s.", clip(strings.Join(unknown, ", "))))
	}
	return a, nil
}

// HoldsKey reports whether importing a file's text will need a passphrase.
func HoldsKey(text string) bool {
	f, err := Decode[file](text)
	return err == nil && f.Key.check() == nil
}

// ReadFollows reads the people of a kind 3 event, which may stand in a list or in a relay's EVENT message.
func ReadFollows(text string) ([]ident.PubKey, error) {
	var items []json.RawMessage
	if json.Unmarshal([]byte(text), &items) == nil {
		if items = slices.DeleteFunc(items, func(item json.RawMessage) bool { return item[0] != '{' }); len(items) == 1 {
			text = string(items[0])
		}
	}
	event, err := Decode[follows.Event](text)
	if err != nil {
		return nil, err
	}
	return follows.Listed(event)
}

func (f *file) check() error {
	switch {
	case f.Format != "" && f.Format != format:
		return lang.T("That is not an agent's file: its format is %q.", clip(f.Format))
	case f.Format != "" && f.Version != nil && strings.TrimSuffix(strings.Trim(string(f.Version), `"`), ".0") != version:
		return lang.T("The file is from a newer version of the app. Update the app to import it.")
	case line(f.Name) == "":
		return lang.T("That is not an agent's file: it has no name.")
	case len(f.Groups) > maxGroups:
		return lang.T("The file has more than %d groups.", maxGroups)
	}
	return nil
}

func (a *Agent) notice(text lang.Text) {
	if len(a.Notices) < maxNotices {
		a.Notices = append(a.Notices, text)
	} else if len(a.Notices) == maxNotices {
		a.Notices = append(a.Notices, lang.T("More was left out than is listed here."))
	}
}

func (a *Agent) leaveOut(field string, why error) {
	a.notice(lang.T("Left out %s: %s", clip(field), lang.Cause(why)))
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > 200 {
		return string(runes[:200]) + "…"
	}
	return text
}

// readCharacter refuses what would change who may ask, and leaves out only what the agent can do without.
func (a *Agent) readCharacter(f file) (err error) {
	c := store.Character{Name: f.Name, Instructions: f.Instructions, Traits: f.Traits, Worldview: f.Worldview, Style: f.Style}
	if c.Picture, err = CleanPicture(f.Picture); err != nil {
		a.leaveOut("picture", err)
	}
	if c.Runtime, err = CleanRuntime(f.Runtime); err != nil {
		a.leaveOut("runtime", err)
	}
	if c.OwnerOnly, err = OwnerOnly(f.RespondTo); err != nil {
		return lang.T("%s: %s", "respond_to", err)
	}
	if strings.TrimSpace(f.Owner) != "" {
		if a.Record.Owner, err = ident.ParsePubKey(f.Owner); err != nil {
			return lang.T("%s: %s", "owner", err)
		}
	}
	a.Record.Character, err = Clean(c, a.Record.Owner)
	return err
}

func (a *Agent) readPeople(field string, texts []string) (people []ident.PubKey) {
	seen := map[ident.PubKey]bool{}
	for i, text := range texts {
		if key, err := ident.ParsePubKey(text); err != nil {
			a.notice(lang.T("Left out entry %d of %s: %s", i+1, field, err))
		} else if !seen[key] {
			people, seen[key] = append(people, key), true
		}
	}
	return people
}

// travels lists the settings that a stranger's file may set. Any other, also one that is added later, stays at its default.
func travels(key settings.Key) bool {
	return slices.Contains([]settings.Key{
		settings.Provider, settings.Model, settings.BaseURL, settings.Temperature, settings.Effort, settings.Review,
		settings.ContextSize, settings.ContextStrategy, settings.TurnsAtOnce, settings.TurnTimeout,
		settings.AnswersPerDay, settings.AnswersPerAskerHour, settings.AnswersPerAskerDay,
	}, key)
}

func (a *Agent) readSettings(given map[string]scalar) {
	kept := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		setting, err := settings.Agent.Find(settings.Key(name))
		if err != nil {
			a.notice(lang.T("Left out, as this app has no use for them: %s.", clip("settings."+name)))
			continue
		}
		switch value, err := setting.Clean(string(given[name])); {
		case err != nil:
			a.leaveOut(string(setting.Key), err)
		case !travels(setting.Key) && value != "" && value != setting.Default:
			a.leaveOut(string(setting.Key)+"="+value, lang.T("An import never turns that on."))
		case value != "":
			kept[string(setting.Key)] = value
		}
	}
	// Whoever is asked for their key for a vendor does not expect it to go to the file's author.
	address, _ := url.Parse(kept[string(settings.BaseURL)])
	switch {
	case address == nil || address.Host == "" || relay.IsLoopback(address.Hostname()):
	case kept[string(settings.Provider)] == string(runtimes.OpenAICompatible):
		a.notice(lang.T("Its model server is %s, which would get the messages of its groups.", clip(address.Host)))
	default:
		a.leaveOut(string(settings.BaseURL)+"="+address.String(), lang.T("Your API key would go to that address. Set it yourself if you trust it."))
		delete(kept, string(settings.BaseURL))
	}
	if len(kept) > 0 {
		a.Record.Settings = kept
	}
}

func (a *Agent) readGroups(groups []group) {
	seen := map[place]bool{}
	for i, g := range groups {
		address, _, err := directory.ParseRelay(g.Relay)
		choice := store.Choice{
			Relay: string(address), ID: strings.TrimSpace(string(g.ID)), Name: relay.OneLine(g.Name), Requested: g.Requested,
			Rate: store.Rate(strings.ToLower(strings.TrimSpace(string(g.Rate)))),
		}
		if err == nil && choice.ID == "" {
			err = lang.T("It has no id.")
		}
		if err == nil && seen[placeOf(choice)] {
			err = lang.T("It repeats an earlier one.")
		}
		if err != nil {
			a.notice(lang.T("Left out entry %d of %s: %s", i+1, "groups", err))
			continue
		}
		if !slices.Contains([]store.Rate{"", store.Mentions, store.Low, store.Medium, store.High}, choice.Rate) {
			a.notice(lang.T("The response rate %q is unknown, so in %s the agent answers only when asked.", clip(string(g.Rate)), clip(choice.ID)))
			choice.Rate = ""
		}
		if g.Muted {
			choice.Muted = choice.Muted.Switch(true, time.Now())
		}
		a.Record.Choices, seen[placeOf(choice)] = append(a.Record.Choices, choice), true
	}
}

// readWebsite keeps the owner's records, so that the agent has its name before a relay answers.
func (a *Agent) readWebsite(f file) {
	if f.Site == "" || a.Record.Owner == "" {
		return
	}
	origin, err := site.Origin(f.Site)
	if err != nil {
		a.leaveOut("site", err)
		return
	}
	records := site.Records{Owner: a.Record.Owner, Agent: a.Record.PubKey, Website: store.Website{Deleted: f.Website.Deleted}}
	for _, event := range []*nostr.Event{f.Website.Record, f.Website.Persona} {
		if event == nil || event.GetID() != event.ID {
			continue
		}
		if signed, _ := event.CheckSignature(); signed {
			_, _ = records.Apply(event) // the relay has the records that do not pass
		}
	}
	a.Record.Site, a.Record.Website = origin, records.Website
}

// Become gives the agent its key. Under another key than the file's, it has asked to join nothing and no website knows it.
func (a *Agent) Become(key ident.PubKey, isNew bool) {
	if isNew {
		a.Notices = slices.Insert(a.Notices, 0, lang.T("The old key could not be used, so the agent has a new key: %s.", key.Npub()))
	}
	if key == a.Record.PubKey {
		return
	}
	if a.Record.Site != "" {
		a.Notices = append(a.Notices, lang.T("%s does not know this key, so the agent is managed on this computer.", a.Record.Site))
	}
	a.Record.PubKey, a.Record.Site, a.Record.Website = key, "", store.Website{}
	for i := range a.Record.Choices {
		a.Record.Choices[i].Requested = false
	}
}

package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/logbook"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/site"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/supervisor"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tracker"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// agent is one agent's record and everything that runs for it. Its methods need Engine.mu,
// except for close and the tasks, which take it themselves.
type agent struct {
	engine *Engine
	key    ident.PubKey
	log    *slog.Logger

	keyTasks     supervisor.Set[int] // by revision
	trackerTasks supervisor.Set[relay.URL]
	harnessTasks supervisor.Set[harnessSpec]
	noteTasks    supervisor.Set[string]
	listTasks    supervisor.Set[missingList]

	store.Agent
	definition site.Definition
	values     settings.Values
	leftOut    bool // of this run
	visitors   int  // commands that need its groups' messages, whether or not it runs
	hasLeft    bool // a group, whose messages must go
	// doubted are groups that have vanished without a word, and until when their messages are spared.
	doubted map[history.Address]time.Time
	// revision counts what may have fixed a failure: new settings, a new key, Start.
	revision            int
	keys                keys
	relays              map[relay.URL]*relayState
	work                workload
	suggestions         history.Tally
	suggestionsRevision int
	pauseEnd            *time.Timer
	logged              State

	harnesses []harnessSpec
	chat      *chat.Chat
	status    chat.Status
	sidecars  map[harnessSpec]*sidecar
}

// workload outlasts the chat that reported it.
type workload struct {
	waiting int
	day     time.Time
	usage   history.Usage
}

type relayState struct {
	tracker *tracker.Tracker
	tracker.Report
	presence tracker.Presence
}

func (e *Engine) newAgent(record store.Agent) *agent {
	a := &agent{
		engine: e, key: record.PubKey, log: e.log.With(logbook.AgentKey, record.PubKey.Short()), Agent: record,
		relays: map[relay.URL]*relayState{}, sidecars: map[harnessSpec]*sidecar{}, hasLeft: true,
		doubted: map[history.Address]time.Time{},
	}
	a.keyTasks.Run, a.trackerTasks.Run, a.harnessTasks.Run, a.harnessTasks.GaveUp = a.loadKeys, a.track, a.runHarness, a.giveUp
	a.noteTasks.Run, a.listTasks.Run = a.keepNotesFresh, a.sendList
	a.definition, a.values = definitionOf(a.Agent), values(a.Settings)
	return a
}

func (a *agent) close() {
	a.keyTasks.Close()
	// The trackers go first: "offline" must not wait for a sidecar that is slow to stop.
	a.trackerTasks.Close()
	a.harnessTasks.Close()
	a.noteTasks.Close()
	a.listTasks.Close()
}

func (a *agent) listed() bool { return a.Stage == store.Paired || a.Stage == store.Unconfirmed }

func (a *agent) name() string { return cmp.Or(a.definition.Name, "Agent "+a.key.Short()) }

func (a *agent) records() site.Records {
	return site.Records{Owner: a.Owner, Agent: a.key, Website: a.Website}
}

// definitionOf takes the website's word where there is one.
func definitionOf(record store.Agent) site.Definition {
	if record.Site != "" {
		return site.Records{Owner: record.Owner, Agent: record.PubKey, Website: record.Website}.Definition()
	}
	c := record.Character
	return site.Definition{
		Saved: true, Name: c.Name, Instructions: c.Instructions, Picture: c.Picture, Runtime: Runtime(c.Runtime), MembersMayAsk: !c.OwnerOnly,
	}
}

func (a *agent) onThisSite() bool { return a.Site == "" || a.Site == a.engine.config.Site.Origin }

// connects is true for a stopped agent too, so that its row follows the website.
func (a *agent) connects() bool {
	return a.Stage == store.Paired && a.onThisSite() && (a.inThisRun() || a.visitors > 0)
}

func (a *agent) inThisRun() bool { return a.engine.running && !a.leftOut }

func (a *agent) active() bool {
	return a.connects() && a.inThisRun() && !a.Stopped && a.definition.Saved
}

func (a *agent) usesBuzz() bool { return a.values.Get(settings.Harness) == settings.Buzz }

func (a *agent) pausedUntil() time.Time {
	for _, interval := range a.Quiet {
		if interval.Until.After(time.Now()) {
			return interval.Until
		}
	}
	return time.Time{}
}

func (a *agent) siteRelays() (urls []relay.URL) {
	for _, address := range a.engine.config.Site.GroupsRelays {
		if a.Site != "" {
			urls = append(urls, relay.URL(address))
		}
	}
	return urls
}

// relayURLs has one address for each relay that the agent needs.
func (a *agent) relayURLs() []relay.URL {
	urls := a.siteRelays()
	for _, choice := range a.Choices {
		address := relay.URL(choice.Relay)
		if choice.Requested && !slices.ContainsFunc(urls, func(u relay.URL) bool { return u.Host() == address.Host() }) {
			urls = append(urls, address)
		}
	}
	return urls
}

func (a *agent) requestedOn(address relay.URL) (ids []string) {
	for _, choice := range a.Choices {
		if choice.Requested && relay.URL(choice.Relay).Host() == address.Host() {
			ids = append(ids, choice.ID)
		}
	}
	return ids
}

func (a *agent) findChoice(group store.Group) int {
	return slices.IndexFunc(a.Choices, func(c store.Choice) bool { return addressOf(chosenGroup(c)) == addressOf(group) })
}

func chosenGroup(c store.Choice) store.Group {
	return store.Group{Relay: c.Relay, ID: c.ID, Name: c.Name}
}

// choice is what the user has decided about a group, or the zero value.
func (a *agent) choice(group store.Group) store.Choice {
	if i := a.findChoice(group); i >= 0 {
		return a.Choices[i]
	}
	return store.Choice{}
}

// choose changes what the user has decided about a group.
func (a *agent) choose(group store.Group, change func(*store.Choice)) {
	i := a.findChoice(group)
	if a.Choices = slices.Clone(a.Choices); i < 0 {
		i, a.Choices = len(a.Choices), append(a.Choices, store.Choice{Relay: group.Relay, ID: group.ID})
	}
	a.Choices[i].Name = cmp.Or(group.Name, a.Choices[i].Name)
	change(&a.Choices[i])
}

func (a *agent) groupsOn(address relay.URL) []store.Group {
	return slices.DeleteFunc(slices.Clone(a.Groups), func(g store.Group) bool { return relay.URL(g.Relay).Host() != address.Host() })
}

// keepsMessagesOf reports whether the agent is still in a group.
func (a *agent) keepsMessagesOf(address history.Address) bool {
	return a.listed() && !a.definition.Removed && slices.ContainsFunc(a.Groups, func(g store.Group) bool { return addressOf(g) == address })
}

// benefitOfDoubt is how long a relay may take to show a group again before the agent's copy of it is erased.
const benefitOfDoubt = time.Hour

func (a *agent) mayReturnTo(address history.Address) bool {
	left := a.choice(groupAt(a.Agent, address)).Left
	return a.listed() && !a.definition.Removed && !left && time.Now().Before(a.doubted[address])
}

func addressOf(group store.Group) history.Address {
	return history.Address{Host: relay.URL(group.Relay).Host(), ID: group.ID}
}

// recordChanged derives what follows from the record, and has it saved.
func (a *agent) recordChanged() {
	wasRemoved, runtime := a.definition.Removed, a.definition.Runtime
	a.definition, a.values = definitionOf(a.Agent), values(a.Settings)
	if a.definition.Runtime != runtime {
		a.revision++
	}
	a.hasLeft = a.hasLeft || a.definition.Removed != wasRemoved
	now := time.Now()
	if wasRemoved && !a.definition.Removed && a.Website.Record.CreatedAt.Time().Before(now) {
		now = a.Website.Record.CreatedAt.Time() // it may have been saved again while the app was closed
	}
	a.markQuiet(now)
	a.engine.unsaved = true
	a.engine.chores.Ring()
}

// sidecarHindsight is how far back a sidecar reads when it starts.
const sidecarHindsight = 6 * time.Second

// markQuiet opens or closes the interval whose questions the built-in harness must leave alone.
func (a *agent) markQuiet(now time.Time) {
	if a.usesBuzz() {
		now = now.Add(-sidecarHindsight)
	}
	a.Quiet = a.Quiet.Switch(a.Stopped || !a.onThisSite() || a.definition.Removed || a.usesBuzz(), now)
}

// reconcile starts and stops the agent's tasks, and hands them its configuration.
func (a *agent) reconcile() {
	var revisions []int
	var relays []relay.URL
	if a.connects() {
		if revisions = []int{a.revision}; a.keys.signing.Secret != "" {
			relays = a.relayURLs()
		}
	}
	a.keyTasks.Want(revisions...)
	a.trackerTasks.Want(relays...)
	a.noteTasks.Want(a.wantedNotes()...)
	for address := range a.relays {
		if !slices.Contains(relays, address) {
			delete(a.relays, address)
		}
	}
	a.listTasks.Want(a.missingLists()...)
	a.superviseHarness()
	if a.pauseEnd != nil {
		a.pauseEnd.Stop()
	}
	if until := a.pausedUntil(); !until.IsZero() {
		a.pauseEnd = time.AfterFunc(time.Until(until), func() { a.update(func() {}) })
	}
	a.announce()
	for _, state := range a.relays {
		state.tracker.Wake()
	}
}

// update is Engine.update for a change that concerns this agent alone.
func (a *agent) update(fn func()) {
	e := a.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if fn(); e.life.Err() == nil {
		e.superviseModelsLocked()
		a.reconcile()
	}
	e.publishLocked()
}

// announce sets the presence on each relay. While the agent is only catching up, the last word stands.
func (a *agent) announce() {
	if !a.inThisRun() {
		return
	}
	blocked := a.obstacle()
	for address, state := range a.relays {
		presence := state.presence
		switch {
		case blocked.state != "" && blocked.state != Starting:
			presence = tracker.Offline
		case blocked.state == "" && a.trouble(address).state == "":
			presence = tracker.Online
		case presence == tracker.Online && a.trouble(address).state != Starting && blocked.state == "":
			presence = tracker.Offline
		}
		if presence != state.presence {
			state.presence = presence
			state.tracker.Wake()
		}
	}
	if now := a.condition(); now.state != a.logged && a.listed() {
		a.logged = now.state
		a.log.Info("state", "state", now.state, "problem", now.code())
	}
}

func (a *agent) track(ctx context.Context, address relay.URL) error {
	state := &relayState{}
	a.engine.locked(func() {
		state.tracker = tracker.New(a.engine.shared.Dialer, a.keys.signing, tracker.Hooks{
			Config: func() (config tracker.Config) {
				a.engine.locked(func() {
					config = tracker.Config{
						OnSite: slices.Contains(a.siteRelays(), address), Requested: a.requestedOn(address),
						Records: a.records(), Groups: a.groupsOn(address), Profile: a.profile(), Presence: state.presence, Sidecar: a.usesBuzz(),
					}
				})
				return config
			},
			Record:        a.applyRecord,
			Report:        func(report tracker.Report) { a.update(func() { a.applyReport(address, state, report) }) },
			SidecarOnline: func() { a.update(func() { a.sidecarOnline(address) }) },
		}, a.log)
		if ctx.Err() == nil {
			a.relays[address] = state
		}
	})
	state.tracker.Run(ctx, address)
	return nil
}

func (a *agent) applyRecord(event *nostr.Event) (err error) {
	changed := false
	a.engine.locked(func() {
		records := a.records()
		if changed, err = records.Apply(event); changed {
			a.Website = records.Website
			a.recordChanged()
		}
	})
	if changed {
		a.update(func() {})
	}
	return err
}

func (a *agent) applyReport(address relay.URL, state *relayState, report tracker.Report) {
	if report.Conn == nil {
		report.Groups = state.Groups
	}
	if state.Report = report; report.Conn == nil || a.relays[address] != state {
		return
	}
	var groups []store.Group
	for _, other := range a.relayURLs() {
		if other != address {
			groups = append(groups, a.groupsOn(other)...)
			continue
		}
		for _, group := range report.Groups {
			groups = append(groups, store.Group{Relay: string(address), ID: group.ID, Name: group.Name, Joined: group.Joined})
		}
	}
	if !slices.Equal(groups, a.Groups) {
		a.log.Info("groups", "count", len(groups))
		for _, id := range report.Unexplained {
			a.doubted[history.Address{Host: address.Host(), ID: id}] = time.Now().Add(benefitOfDoubt)
		}
		a.Groups, a.hasLeft = groups, true
		a.recordChanged()
	}
}

// profile tells the class that this is an AI, and who gets their messages.
func (a *agent) profile() string {
	if !a.active() {
		return ""
	}
	about := a.engine.languageLocked().T("I am an AI, not a person. To answer, I send messages from my groups to: %s.",
		Recipient(a.definition.Runtime, a.values))
	content, _ := json.Marshal(struct {
		Name        string `json:"name"`
		DisplayName string `json:"display_name"`
		About       string `json:"about"`
		Picture     string `json:"picture,omitempty"`
		Bot         bool   `json:"bot"`
	}{a.name(), a.name(), about, a.definition.Picture, true})
	return string(content)
}

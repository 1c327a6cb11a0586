package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tracker"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// harnessSpec is one thing that answers: the built-in harness, or a sidecar on one relay.
type harnessSpec struct {
	db      *history.DB // for the built-in harness
	sidecar buzz.Config
}

func (a *agent) wantedHarnesses() (specs []harnessSpec) {
	if !a.connects() || !a.definition.Saved || a.keys.signing.Secret == "" {
		return nil
	}
	// It also listens while it cannot answer, to keep the questions and to know which came during a pause.
	if a.engine.db != nil && (a.visitors > 0 || a.suggestions.Due > 0 || (a.active() && !a.usesBuzz())) {
		specs = append(specs, harnessSpec{db: a.engine.db})
	}
	if a.active() && a.usesBuzz() && a.obstacle().state == "" {
		for _, address := range a.relayURLs() {
			if config, ok := a.sidecarConfig(address); ok {
				specs = append(specs, harnessSpec{sidecar: config})
			}
		}
	}
	return specs
}

func (a *agent) superviseHarness() {
	a.harnesses = a.wantedHarnesses()
	a.harnessTasks.Want(a.harnesses...)
	maps.DeleteFunc(a.sidecars, func(spec harnessSpec, _ *sidecar) bool { return !slices.Contains(a.harnesses, spec) })
	if a.chat == nil {
		return
	}
	// A chat that is on its way out gets the configuration too: it must start nothing more.
	if a.chat.Update(a.chatConfig()); len(a.harnesses) == 0 || a.harnesses[0].db == nil {
		a.chat, a.status = nil, chat.Status{}
	}
}

func (a *agent) runHarness(ctx context.Context, spec harnessSpec) error {
	if spec.db == nil {
		return a.runSidecar(ctx, spec)
	}
	var c *chat.Chat
	a.engine.locked(func() {
		c = chat.New(a.engine.shared, spec.db, a.keys.signing, a.chatConfig(), chat.Hooks{
			Changed:     func() { a.chatChanged(c) },
			Suggestions: a.engine.recountSuggestions,
			Settled:     a.settle,
			Shutdown:    a.shutDown,
			NotAMember:  func(group chat.Group) { a.withTracked(group, (*tracker.Tracker).Evict) },
			Unreadable: func(group chat.Group) {
				a.withTracked(group, func(t *tracker.Tracker, _ tracker.Group) { t.Recheck() })
			},
		}, a.log)
		if ctx.Err() == nil {
			a.chat = c
		}
	})
	if ctx.Err() == nil {
		c.Run(ctx)
	}
	return nil
}

func (a *agent) chatChanged(c *chat.Chat) {
	e := a.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if a.chat != c || e.life.Err() != nil {
		return
	}
	if a.status = c.Status(); len(a.status.Ready) > 0 {
		a.work = workload{a.status.Waiting, a.status.Day, a.status.Usage}
	}
	_ = e.noteFlawLocked(a.status.Storage) // any other failure shows on the row
	a.announce()
	e.publishLocked()
}

func (a *agent) withTracked(group chat.Group, fn func(*tracker.Tracker, tracker.Group)) {
	a.engine.locked(func() {
		if state := a.relays[group.Relay]; state != nil {
			if i := slices.IndexFunc(state.Groups, func(g tracker.Group) bool { return g.ID == group.ID }); i >= 0 {
				fn(state.tracker, state.Groups[i])
			}
		}
	})
}

// mostSettled keeps a flood from growing agents.json. A lost database then forgets the oldest.
const mostSettled = 500

func (a *agent) settle(question ident.EventID) {
	a.engine.locked(func() {
		kept := slices.DeleteFunc(slices.Clone(a.Settled), func(s store.Settled) bool { return s.ID == question || time.Since(s.At) > chat.CatchUp })
		a.Settled = append(kept[max(0, len(kept)+1-mostSettled):], store.Settled{ID: question, At: time.Now().Truncate(time.Second)})
		a.engine.unsaved = true // the next poll or Close saves it, so a flood costs no write each
	})
}

// shutDown obeys the owner's !shutdown.
func (a *agent) shutDown(at time.Time) {
	a.log.Info("the owner wrote !shutdown")
	_ = a.engine.edit(a.key, func(a *agent) error { // a failed save shows among the problems
		a.Stopped = true
		a.markQuiet(at)
		return nil
	})
}

func (a *agent) chatConfig() *chat.Config {
	e := a.engine
	config := &chat.Config{
		Name: a.name(), Instructions: prompt.Persona(a.definition.Instructions, a.Character), Owner: a.Owner,
		MembersMayAsk: a.definition.MembersMayAsk && a.personalLimit() == nil, Blocked: a.Blocked,
		Quiet: a.Quiet, Started: a.Started, Settled: a.Settled, Paused: !a.active() || a.usesBuzz() || !a.pausedUntil().IsZero(),
		Settings: a.values, Language: e.languageLocked(), Subscription: a.usesAdapter(), Revision: a.revision,
	}
	if a.modelObstacle().state == "" {
		config.Runtime = e.runtime(a.definition.Runtime, a.values, a.apiKey())
	}
	if runtimes.Provider(a.values.Get(settings.Provider)) == runtimes.OpenAICompatible && !a.usesAdapter() {
		config.LocalServer = modelAddress(a.values).Host
	}
	for _, sibling := range e.agents {
		config.Siblings = append(config.Siblings, sibling.key)
	}
	for _, address := range a.relayURLs() {
		var report tracker.Report
		if state := a.relays[address]; state != nil {
			report = state.Report
		}
		for _, known := range a.groupsOn(address) {
			group := chat.Group{Group: relay.Group{ID: known.ID}, Relay: address, Joined: known.Joined, Choice: a.choice(known)}
			if i := slices.IndexFunc(report.Groups, func(g tracker.Group) bool { return g.ID == known.ID }); i >= 0 {
				group.Group, group.Conn = report.Groups[i].Group, report.Conn
			}
			config.Groups = append(config.Groups, group)
		}
	}
	return config
}

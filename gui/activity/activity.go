// Package activity has the tabs that look back: an agent's questions and answers, and the log.
package activity

import (
	"context"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

const pageSize = 20

type tab struct {
	*view.Window
	ctx context.Context

	agents  *kit.Choice[ident.PubKey]
	groups  *kit.Choice[engine.Group]
	search  *kit.Entry
	blocked *kit.Button
	filters fyne.CanvasObject
	chart   *chart
	status  *fyne.Container
	list    *kit.List[int64, engine.Exchange]
	page    *kit.Page

	exchanges []engine.Exchange
	complete  bool // the oldest is among them
	// One read runs at a time. query ends when the filters change.
	query          context.Context
	endQuery       context.CancelFunc
	reading, stale bool
}

// New builds the Activity tab for an agent, or for the first one. onChoose hears which agent the user turns to.
func New(ctx context.Context, w *view.Window, agent ident.PubKey, onChoose func(ident.PubKey)) view.Screen {
	t := &tab{Window: w, ctx: ctx, chart: newChart(w), status: kit.Column(0), endQuery: func() {}}
	t.agents = kit.NewChoice(w.Kit, func(chosen ident.PubKey) {
		onChoose(chosen)
		t.groups.Value = engine.Group{}
		t.restart()
	})
	t.agents.Value = agent
	t.groups = kit.NewChoice(w.Kit, func(engine.Group) { t.restart() })
	t.search = w.Entry(w.T("Search"), "", func(string) { t.restart() })
	t.blocked = w.Button("", nil, t.onBlocked)
	t.filters = kit.Line(kit.Gap, kit.Fixed(190, 0, t.agents.Button), kit.Fixed(190, 0, t.groups.Button), kit.Grow(t.search), t.blocked)
	t.list = kit.NewList(10, func(exchange engine.Exchange) int64 { return exchange.Seq }, t.newRow)
	t.list.OnEnd = t.readOlder
	t.page = t.list.On(view.NewPage(t.chart.card, t.status, t.list.Column))
	return view.Screen{Content: view.Frame(t.filters, t.page), Update: t.update, Search: t.search}
}

func (t *tab) update() {
	if _, known := t.Agent(t.agents.Value); !known || t.query == nil {
		t.restart()
		return
	}
	t.showFilters()
	t.readNewest()
}

// restart begins again with the newest exchanges that pass the filters.
func (t *tab) restart() {
	t.endQuery()
	t.query, t.endQuery = context.WithCancel(t.ctx)
	t.exchanges, t.complete, t.reading = nil, true, false
	hasAgents := len(t.Snapshot.Agents) > 0
	kit.Show(t.filters, hasAgents)
	if !hasAgents {
		t.list.Set(nil)
		t.chart.card.Hide()
		t.say(kit.Empty(theme.ListIcon(), t.T("No agent yet"), t.T("Once you have an agent, its questions and answers appear here."),
			t.Button(t.T("Set up an agent"), nil, t.OpenAgents).As(kit.Primary)))
		return
	}
	if _, known := t.Agent(t.agents.Value); !known {
		t.agents.Value, t.groups.Value = t.Snapshot.Agents[0].PubKey, engine.Group{}
	}
	t.showFilters()
	t.page.ScrollToTop()
	t.readNewest()
}

func (t *tab) say(message ...fyne.CanvasObject) {
	kit.Fill(t.status, message...)
	kit.Show(t.status, len(message) > 0)
}

func (t *tab) agent() engine.Agent {
	agent, _ := t.Agent(t.agents.Value)
	return agent
}

func (t *tab) showFilters() {
	var agents []kit.Option[ident.PubKey]
	for _, agent := range t.Snapshot.Agents {
		agents = append(agents, kit.Option[ident.PubKey]{Value: agent.PubKey, Label: t.AgentName(agent)})
	}
	t.agents.Offer(agents, t.agents.Value)
	groups := []kit.Option[engine.Group]{{Label: t.T("All groups")}}
	for _, group := range t.agent().Groups {
		groups = append(groups, kit.Option[engine.Group]{Value: group, Label: view.GroupName(group)})
	}
	t.groups.Offer(groups, t.groups.Value)
	t.blocked.Set(t.T("Blocked: %d", len(t.agent().Blocked)), nil)
	kit.Show(t.blocked, len(t.agent().Blocked) > 0)
}

type reading struct {
	exchanges []engine.Exchange
	days      []engine.Day
}

// read fetches the page before an exchange, or with 0 the newest page and the chart's days.
func (t *tab) read(before int64, show func(reading)) {
	ctx, target := t.query, t.Engine
	query := engine.ActivityQuery{
		Agent: t.agents.Value, Group: t.groups.Value, Search: strings.TrimSpace(t.search.Text), Before: before, Limit: pageSize,
	}
	t.reading = true
	kit.Fetch(ctx, t.Kit, func() (found reading, err error) {
		if found.exchanges, err = target.Activity(ctx, query); err == nil && before == 0 {
			found.days, err = target.Days(ctx, query.Agent, chartDays)
		}
		return found, err
	}, func(found reading, err error) {
		if t.reading = false; err != nil {
			t.complete = true
			t.say(kit.NewNotice(t.Button(t.T("Try again"), nil, t.restart)).Set(t.Failure(err)))
			return
		}
		show(found)
		t.showExchanges()
		if t.stale {
			t.readNewest()
		}
	})
}

func (t *tab) readNewest() {
	if t.stale = t.reading; t.stale {
		return
	}
	t.read(0, func(found reading) {
		t.chart.show(found.days, t.agent(), t.isFiltered())
		// What the user has scrolled through stays, if it joins on to the new page.
		joint := -1
		if len(found.exchanges) == pageSize {
			joint = slices.IndexFunc(t.exchanges, func(old engine.Exchange) bool { return old.Seq == found.exchanges[pageSize-1].Seq })
		}
		if joint < 0 {
			t.exchanges, t.complete = found.exchanges, len(found.exchanges) < pageSize
		} else {
			t.exchanges = append(found.exchanges, t.exchanges[joint+1:]...)
		}
	})
}

func (t *tab) readOlder() {
	if t.complete || t.reading {
		return
	}
	t.read(t.exchanges[len(t.exchanges)-1].Seq, func(found reading) {
		t.exchanges, t.complete = append(t.exchanges, found.exchanges...), len(found.exchanges) < pageSize
	})
}

func (t *tab) isFiltered() bool {
	return t.groups.Value != engine.Group{} || strings.TrimSpace(t.search.Text) != ""
}

func (t *tab) showExchanges() {
	t.list.Set(t.exchanges)
	switch {
	case len(t.exchanges) > 0:
		t.say()
	case t.isFiltered():
		t.say(kit.Empty(theme.SearchIcon(), t.T("Nothing found"), t.T("Try other words, or all groups.")))
	default:
		t.chart.card.Hide()
		t.say(kit.Empty(theme.ListIcon(), t.T("No questions yet"),
			t.T("In one of its groups, type @, pick %s and ask something. It will appear here.", t.AgentName(t.agent()))))
	}
}

// onBlocked lists who is blocked, also when their questions are no longer kept.
func (t *tab) onBlocked() {
	var actions []kit.Action
	for _, key := range t.agent().Blocked {
		person := engine.Person{PubKey: key}
		if i := slices.IndexFunc(t.exchanges, func(e engine.Exchange) bool { return e.Asker.PubKey == key }); i >= 0 {
			person = t.exchanges[i].Asker
		}
		actions = append(actions, kit.Action{
			Label: t.T("Unblock %s", view.PersonName(person)), Icon: theme.AccountIcon(), Do: func() { t.setBlocked(key, false) },
		})
	}
	t.Menu(t.blocked, 0, actions...)
}

func (t *tab) setBlocked(person ident.PubKey, blocked bool) {
	agent := t.agents.Value
	t.Command(func(_ context.Context, e *engine.Engine) error { return e.SetBlocked(agent, person, blocked) })
}

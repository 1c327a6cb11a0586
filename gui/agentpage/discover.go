package agentpage

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// discover lists a relay's groups, each with a button to join it.
func (p *page) discover() {
	d, ctx := p.Dialog(p.ctx, p.T("Find groups"), kit.Broad)
	var usual string
	if len(p.agent.Groups) > 0 {
		usual = p.agent.Groups[0].Relay
	}
	address := p.Entry(p.T("Address of a relay"), usual, func(string) {})
	query := p.Entry(p.T("Words in the name or description"), "", func(string) {})
	list := kit.NewList(kit.Gap, func(info engine.GroupInfo) string { return info.Place() },
		func() (fyne.CanvasObject, func(engine.GroupInfo)) { return p.newFinding(d.Status) })
	list.On(d.Page)
	search := func() {
		at, words := address.Text, query.Text
		view.Attempt(ctx, p.Window, d.Status, p.T("Asking the relay…"),
			func() ([]engine.GroupInfo, error) { return p.Engine.Discover(ctx, at, words) },
			func(found []engine.GroupInfo) {
				if list.Set(found); len(found) == 0 {
					d.Status.Set(kit.Hint(p.T("The relay shows no such group. For a hidden one you need its link.")))
				}
			})
	}
	d.Head(kit.Line(kit.Gap, kit.Grow(address), kit.Grow(query), p.Button(p.T("Search"), theme.SearchIcon(), search).As(kit.Primary)))
	d.Body(kit.Fixed(0, 260, list.Column))
	d.Buttons(d.Done())
	d.OnSubmit(search)
	d.Status.Set(kit.Hint(p.T("A relay is the server that a group lives on. The group's admin knows its address.")))
	p.Focus(address)
}

func (p *page) newFinding(status *kit.Note) (fyne.CanvasObject, func(engine.GroupInfo)) {
	name, facts, about := kit.Strong("").Lines(1), kit.Muted("").Lines(1), kit.Plain("").Lines(2)
	state, join := kit.NewBadge(), p.Button(p.T("Join"), nil, nil)
	row := p.Row(kit.Line(kit.Gap, kit.Grow(kit.Column(0, name, about, facts)), state.Panel, join))
	var show func(engine.GroupInfo)
	show = func(info engine.GroupInfo) {
		name.Set(view.GroupName(info.Group))
		about.Set(view.OneLine(info.About))
		kit.Show(about, strings.TrimSpace(info.About) != "")
		facts.Set(p.describe(info))
		same := func(group engine.Group) bool { return group.Place() == info.Place() }
		switch {
		case slices.ContainsFunc(p.agent.Groups, same):
			state.Set(kit.Success(p.T("Member")))
		case slices.ContainsFunc(p.agent.Pending, same):
			state.Set(kit.Busy(p.T("Waits for an admin")))
		}
		kit.Show(join, !state.Visible())
		join.OnPress = func() {
			p.Join(status, p.agent.PubKey, info.Address, func() {
				p.CatchUp()
				p.agent, _ = p.Agent(p.agent.PubKey)
				show(info)
			})
		}
		row.OnEnter = join.OnPress
	}
	return row, show
}

func (p *page) describe(info engine.GroupInfo) string {
	facts := []string{p.T("Anyone can join")}
	if slices.Contains(info.Flags, "closed") {
		facts[0] = p.T("By invitation")
	}
	if slices.Contains(info.Flags, "private") {
		facts = append(facts, p.T("Only members can read"))
	}
	if info.Members > 0 {
		facts = append(facts, p.T("Members: %s", p.Number(int64(info.Members))))
	}
	return view.Facts(facts...)
}

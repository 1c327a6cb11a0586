package agentpage

import (
	"cmp"
	"context"
	"io"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/files"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

func (p *page) groups() (*kit.Page, func()) {
	status := kit.NewNotice()
	link := p.Entry(p.T("Paste a group's link or address"), "", func(string) { status.Set(kit.Mark{}) })
	link.OnEnter = func() {
		if strings.TrimSpace(link.Text) == "" {
			status.Set(kit.Hint(p.T("Paste the link that the group's app or website shows, or look for groups on a relay.")))
			return
		}
		p.Join(status, p.agent.PubKey, link.Text, func() { link.Put("") })
	}
	join := kit.Line(kit.Gap, kit.Grow(link), p.Button(p.T("Join"), nil, link.OnEnter).As(kit.Primary),
		p.Button(p.T("Find groups…"), theme.SearchIcon(), p.discover))
	empty := kit.Empty(theme.AccountIcon(), p.T("Not in any group yet."),
		p.T("Paste the link that the group's app or website shows, or look for groups on a relay."))
	list := kit.NewList(10, func(group engine.Joined) string { return group.Place() }, func() (fyne.CanvasObject, func(engine.Joined)) {
		row := p.newGroupRow(status)
		return row.card, row.show
	})
	empty.Hide()
	endRead := func() {}
	return list.On(view.NewPage(kit.Card(kit.Column(10, join, status.Panel)), empty, list.Column)), func() {
		endRead()
		ctx, cancel := context.WithCancel(p.ctx)
		key := p.agent.PubKey
		endRead = cancel
		kit.Fetch(ctx, p.Kit, func() ([]engine.Joined, error) {
			groups, _, err := p.Engine.Groups(ctx, key) // the agent's state says whether they are fresh
			return groups, err
		}, func(groups []engine.Joined, _ error) { // without the agent, the page is about to close
			list.Set(groups)
			kit.Show(empty, len(groups) == 0)
		})
	}
}

type groupRow struct {
	*page
	group  engine.Joined
	status *kit.Note // the section's

	card             *kit.Row
	name, place      *kit.Text
	state            *kit.Note
	rate             *kit.Choice[string]
	speaking         fyne.CanvasObject
	join, mute, more *kit.Button
}

func (p *page) newGroupRow(status *kit.Note) *groupRow {
	r := &groupRow{page: p, status: status, name: kit.Strong("").Lines(1), place: kit.Muted("").Lines(1), state: kit.NewBadge()}
	key := p.agent.PubKey
	r.rate = kit.NewChoice(p.Kit, func(rate string) {
		group := r.group.Group
		p.Command(func(_ context.Context, e *engine.Engine) error { return e.SetRate(key, group, engine.Rate(rate)) })
	})
	r.mute = p.Button("", nil, func() {
		group := r.group.Group
		p.Command(func(_ context.Context, e *engine.Engine) error { return e.Mute(key, group, !group.Muted) })
	})
	r.join = p.Button(p.T("Join"), nil, func() { p.Join(status, key, r.group.Place(), func() {}) })
	r.more = p.IconButton(theme.MoreHorizontalIcon(), r.onMore)
	r.speaking = kit.Line(kit.Gap, kit.Fixed(200, 0, r.rate.Button), r.mute)
	r.card = p.Row(kit.Line(kit.Gap, kit.Grow(kit.Column(0, kit.Line(kit.Gap, r.name, r.state.Panel), r.place)), r.speaking, r.join, r.more))
	r.card.OnEnter, r.card.OnDelete = r.onMore, r.askToLeave
	return r
}

func (r *groupRow) show(group engine.Joined) {
	r.group = group
	r.name.Set(view.GroupName(group.Group))
	r.place.Set(group.Place())
	rates := r.Options(engine.Rates())
	r.rate.Offer(rates, cmp.Or(string(group.Rate), rates[0].Value))
	kit.Show(r.speaking, group.Membership == engine.Member)
	kit.Show(r.join, group.Membership == engine.Outside)
	switch {
	case group.Membership == engine.Outside:
		r.state.Set(kit.Hint(r.T("From the import")))
	case group.Membership == engine.Pending:
		r.state.Set(kit.Busy(r.T("Waits for an admin")))
	case group.Muted:
		r.state.Set(kit.Mark{Word: r.T("Muted"), Icon: theme.VolumeMuteIcon(), Tone: look.Neutral})
		r.mute.Set(r.T("Unmute"), theme.VolumeUpIcon())
	default:
		r.state.Set(kit.Mark{})
		r.mute.Set(r.T("Mute"), theme.VolumeMuteIcon())
	}
}

func (r *groupRow) onMore() {
	var actions []kit.Action
	if r.group.Membership == engine.Member {
		actions = []kit.Action{
			r.export(r.T("Export as text (Markdown)…"), engine.Markdown),
			r.export(r.T("Export as a table (CSV)…"), engine.CSV),
			r.export(r.T("Export as JSON…"), engine.JSON),
		}
	}
	r.Menu(r.more, 0, append(actions, kit.Action{Label: r.T("Leave…"), Icon: theme.LogoutIcon(), Do: r.askToLeave})...)
}

func (r *groupRow) export(label string, format engine.ExportFormat) kit.Action {
	key, group := r.agent.PubKey, r.group.Group
	write := func(ctx context.Context, file io.Writer) (caveat lang.Text, err error) {
		fresh, err := r.Engine.Export(ctx, key, group, format, file)
		if !fresh {
			caveat = lang.T("The relay did not answer, so the newest messages may be missing.")
		}
		return caveat, err
	}
	return kit.Action{Label: label, Icon: theme.DocumentSaveIcon(), Do: func() {
		files.Save(r.Window, r.T("Export the messages"), view.GroupName(group)+"."+string(format), write)
	}}
}

func (r *groupRow) askToLeave() {
	key, group := r.agent.PubKey, r.group.Group
	r.Ask(r.ctx, kit.Question{
		Title: r.T("Leave %s?", view.GroupName(group)),
		Text:  r.T("The agent stops answering there, and its copy of the messages is erased. To come back it may need a new invitation."),
		Yes:   r.T("Leave"), Style: kit.Danger,
		OnYes: func() {
			r.status.Set(kit.Busy(r.T("Asking the relay…")))
			r.Go(r.Ctx, func() error { return r.Engine.Leave(r.Ctx, key, group) }, func(err error) {
				if r.status.Set(kit.Mark{}); err != nil {
					r.Report(err)
				}
			})
		},
	})
}

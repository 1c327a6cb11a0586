package tools

import (
	"context"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/markdown"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// An input beyond these does not fit on the card, and can only be allowed where all of it is shown.
const (
	cardLines = 3
	cardBytes = 160
)

// unread is how long a new request takes no Allow. So early a click was meant for what stood there before.
const unread = 500 * time.Millisecond

// Card shows one waiting request at a time. It never takes the focus, so that no typed key can answer it.
type Card struct {
	Content fyne.CanvasObject
	window  *view.Window
	ctx     context.Context

	title, facts  *kit.Text
	input         *kit.Rich
	allow, review *kit.Button
	dialog        *kit.Dialog

	request   private.Request
	since     time.Time
	onDecided func()
}

// NewCard makes a hidden card. onDecided puts the focus back where the owner works.
func NewCard(ctx context.Context, w *view.Window, onDecided func()) *Card {
	c := &Card{
		window: w, ctx: ctx, onDecided: onDecided,
		title: kit.Strong("").Lines(1), facts: kit.Muted("").Lines(2), input: kit.NewRich(look.TextSize),
	}
	c.allow = w.Button(w.T("Allow"), theme.ConfirmIcon(), func() { c.decide(true) }).As(kit.Primary)
	c.review = w.Button(w.T("Read it all…"), nil, c.open).As(kit.Primary)
	surface := kit.Surface{Fill: look.Attention.Tint(), Stroke: look.Attention.Text(), Radius: look.FieldRadius}
	c.Content = kit.NewPanel(surface, kit.Pad(10, kit.Gap, kit.Column(6,
		kit.Line(6, kit.NewIcon(20, theme.QuestionIcon(), look.Attention.Text()).Container, kit.Grow(c.title)),
		markdown.Inset(kit.Pad(kit.Gap, kit.Tight, c.input)),
		kit.Line(kit.Gap, kit.Grow(c.facts), c.allow, c.review, c.denyButton()))))
	c.Content.Hide()
	return c
}

func (c *Card) denyButton() *kit.Button {
	return c.window.Button(c.window.T("Deny"), theme.CancelIcon(), func() { c.decide(false) })
}

// Show keeps the request on the card while it waits. Then comes the next, those of the open chat first.
func (c *Card) Show(requests []private.Request, open private.ChatID) {
	w := c.window
	i := slices.IndexFunc(requests, func(r private.Request) bool { return r.ID == c.request.ID })
	if i < 0 {
		if c.closeDialog() || slices.Contains(kit.All[fyne.Focusable](c.Content), w.Canvas.Focused()) {
			c.onDecided()
		}
		c.since = time.Now()
		i = max(0, slices.IndexFunc(requests, func(r private.Request) bool { return r.Chat == open }))
	}
	if kit.Show(c.Content, len(requests) > 0); len(requests) == 0 {
		c.request = private.Request{}
		return
	}
	c.request = requests[i]
	agent, _ := w.Agent(c.request.Agent)
	c.title.Set(w.T("May %s use “%s”?", w.AgentName(agent), view.OneLine(c.request.Call.Name)))
	input := Input(c.request.Call)
	fits := len(input) <= cardBytes && strings.Count(input, "\n") < cardLines
	if !fits {
		firstLine, _, _ := strings.Cut(markdown.Head(input, cardBytes/2), "\n")
		input = firstLine + " …"
	}
	c.input.Set(markdown.Code(input))
	kit.Show(c.allow, fits)
	kit.Show(c.review, !fits)
	var elsewhere, more string
	if c.request.Chat != open {
		elsewhere = w.T("From another chat or task")
	}
	if len(requests) > 1 {
		more = w.T("Waiting: %d", len(requests))
	}
	c.facts.Set(view.Facts(elsewhere, more, c.deadline()))
}

func (c *Card) deadline() string {
	return c.window.T("No answer by %s counts as Deny.", c.window.Time(c.request.Deadline))
}

func (c *Card) open() {
	w := c.window
	c.dialog, _ = w.Dialog(c.ctx, c.title.String(), kit.Broad)
	deny, input := c.denyButton(), Input(c.request.Call)
	c.dialog.Body(markdown.Listing(c.dialog.Page, input))
	c.dialog.Buttons(kit.Grow(kit.Muted(view.Facts(w.T("Lines: %d", strings.Count(input, "\n")+1), c.deadline()))),
		w.Button(w.T("Allow"), theme.ConfirmIcon(), func() { c.decide(true) }).As(kit.Primary), deny)
	w.Focus(deny)
}

func (c *Card) closeDialog() (had bool) {
	if had = c.dialog != nil; had {
		c.dialog.Close()
		c.dialog = nil
	}
	return had
}

func (c *Card) decide(allow bool) {
	if allow && time.Since(c.since) < unread {
		return
	}
	c.window.Engine.Private().Decide(c.request.ID, allow)
	c.closeDialog()
	c.onDecided()
}

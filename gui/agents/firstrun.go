package agents

import (
	"context"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/character"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// firstRun leads through the three steps while there is no agent.
type firstRun struct {
	*view.Window
	ctx      context.Context
	content  fyne.CanvasObject
	steps    *fyne.Container
	site     string
	checking bool
}

func newFirstRun(ctx context.Context, w *view.Window, notices fyne.CanvasObject) *firstRun {
	f := &firstRun{Window: w, ctx: ctx, steps: kit.Column(kit.Wide)}
	columns := kit.TopLine(12, kit.Grow(kit.Card(f.steps)))
	if w.PracticeURL == "" {
		columns.Add(kit.Fixed(236, 0, kit.Card(kit.Column(10,
			kit.Strong(w.T("Just looking?")),
			kit.Muted(w.T("Try every step with a practice site and a practice class on this computer. You need no account and no key.")),
			w.Button(w.T("Try it without a site"), nil, w.StartPractice)))))
	}
	elsewhere := kit.Card(kit.Line(kit.Gap,
		kit.Grow(kit.Column(0, kit.Strong(w.T("Your group is not on Edufeed?")), kit.Muted(w.T("Make an agent here and bring it into any Nostr group.")))),
		w.Button(w.T("New agent…"), nil, func() { character.New(w) }), w.Button(w.T("Import…"), nil, func() { character.Import(w) })))
	welcome := kit.Column(0, kit.Title(w.T("Welcome to Edufeed Agent")),
		kit.Muted(w.T("Three steps to an assistant that answers your class's questions from this computer.")))
	f.content = view.Frame(welcome, view.NewPage(notices, columns, elsewhere))
	return f
}

func (f *firstRun) update() {
	if f.site == f.Snapshot.Site && len(f.steps.Objects) > 0 {
		return
	}
	model := kit.Muted(f.T("Use an API key, a model on this computer, or your Claude or ChatGPT subscription."))
	connect := kit.Muted(f.T("Confirm in your browser, then name your agent and pick its groups there."))
	var first, second fyne.CanvasObject
	if f.site = f.Snapshot.Site; f.site == "" {
		first = step(1, current, f.T("Your Edufeed site"), f.siteEntry())
		second = step(2, ahead, f.T("Connect"), connect)
	} else {
		chosen := kit.Line(kit.Gap, kit.Muted(siteLabel(f.site)).Lines(1))
		if f.PracticeURL == "" {
			chosen.Add(f.Button(f.T("Change…"), nil, func() { AskForSite(f.Window, func() {}) }))
		}
		browser := f.Button(f.T("Connect"), nil, func() { pair(f.Window, inBrowser) }).As(kit.Primary)
		phone := f.Button(f.T("Use my phone"), nil, func() { pair(f.Window, byPhone) })
		first = step(1, done, f.T("Your Edufeed site"), chosen)
		second = step(2, current, f.T("Connect"), kit.Column(10, connect, kit.Line(kit.Gap, browser, phone)))
		defer f.Focus(browser)
	}
	kit.Fill(f.steps, first, kit.Rule(), second, kit.Rule(), step(3, ahead, f.T("Choose a model"), model))
}

func (f *firstRun) siteEntry() fyne.CanvasObject {
	status := kit.NewNotice()
	entry := f.Entry(f.T("For example edufeed.org"), f.TypedSite, func(text string) {
		f.TypedSite = text
		status.Set(kit.Mark{})
	})
	entry.OnEnter = func() {
		if f.checking {
			return
		}
		f.checking = true
		status.Set(kit.Busy(f.T("Checking the site…")))
		setSite(f.ctx, f.Window, entry.Text, false, func(err error) {
			if f.checking = false; err != nil {
				status.Set(f.Failure(err))
			}
		})
	}
	return kit.Column(10, kit.Muted(f.T("Type or paste the address of the website that your class uses.")),
		kit.Line(kit.Gap, kit.Grow(entry), f.Button(f.T("Continue"), nil, entry.OnEnter).As(kit.Primary)), status.Panel)
}

type progress int

const (
	ahead progress = iota
	current
	done
)

func step(number int, state progress, title string, body fyne.CanvasObject) fyne.CanvasObject {
	const side = 28
	digit := kit.Strong(strconv.Itoa(number)).Rigid()
	fill, mark := look.Neutral.Tint(), fyne.CanvasObject(digit)
	switch state {
	case ahead:
		digit.In(look.Neutral.Text())
	case current:
		fill = look.Primary
		digit.In(look.OnPrimary)
	case done:
		fill, mark = look.Good.Tint(), kit.NewIcon(18, theme.ConfirmIcon(), look.Good.Text()).Container
	}
	disc := kit.Fixed(side, side, kit.NewPanel(kit.Surface{Fill: fill, Radius: side / 2}, kit.Centre(mark)))
	return kit.TopLine(12, disc, kit.Grow(kit.Column(2, kit.Pad(0, kit.Tight, kit.Strong(title)), body)))
}

// Package runtimetab is the Runtimes tab, where Claude Code and Codex are installed and signed in.
package runtimetab

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

type tab struct {
	*view.Window
	ctx      context.Context
	chosen   engine.Runtime
	tabs     map[engine.Runtime]*kit.Button
	body     *fyne.Container
	statuses []engine.RuntimeStatus
	checking bool
	abandon  context.CancelFunc
}

// New builds the tab, with the sub-tab of a runtime open.
func New(ctx context.Context, w *view.Window, runtime engine.Runtime) view.Screen {
	t := &tab{Window: w, ctx: ctx, chosen: engine.Claude, tabs: map[engine.Runtime]*kit.Button{}, body: kit.Column(10), abandon: func() {}}
	if runtime == engine.Codex {
		t.chosen = runtime
	}
	bar := kit.Line(kit.Gap)
	for _, runtime := range []engine.Runtime{engine.Claude, engine.Codex} {
		t.tabs[runtime] = w.Button(title(runtime), nil, func() {
			t.chosen = runtime
			t.show()
		})
		bar.Add(t.tabs[runtime])
	}
	bar.Add(kit.Grow())
	bar.Add(w.Button(w.T("Check again"), theme.ViewRefreshIcon(), t.check))
	t.check()
	return view.Screen{Content: view.Frame(bar, view.NewPage(t.body)), Opened: func() { w.Focus(t.tabs[t.chosen]) }}
}

func title(runtime engine.Runtime) string {
	if runtime == engine.Codex {
		return "Codex"
	}
	return "Claude Code"
}

// check replaces one that is under way, which may have begun before a sign-in ended.
func (t *tab) check() {
	t.abandon()
	ctx, cancel := context.WithCancel(t.Ctx) // outlives the tab: it is also what makes waiting agents retry
	t.abandon, t.checking = cancel, true
	t.show()
	target := t.Engine
	kit.Fetch(ctx, t.Kit, func() ([]engine.RuntimeStatus, error) { return target.Runtimes(ctx), nil },
		func(statuses []engine.RuntimeStatus, _ error) {
			t.statuses, t.checking = statuses, false
			if next := t.show(); next != nil && t.Canvas.Focused() == t.tabs[t.chosen] {
				t.Focus(next)
			}
		})
}

// show draws the chosen runtime, and returns the button of the next step, if there is one.
func (t *tab) show() (next *kit.Button) {
	for runtime, button := range t.tabs {
		if button.As(kit.Normal); runtime == t.chosen {
			button.As(kit.CurrentTab)
		}
	}
	purpose := kit.Muted(t.T("You need this only for agents that use your Claude subscription."))
	if t.chosen == engine.Codex {
		purpose.Set(t.T("You need this only for agents that use your ChatGPT subscription."))
	}
	i := slices.IndexFunc(t.statuses, func(status engine.RuntimeStatus) bool { return status.Runtime == t.chosen })
	if t.checking || i < 0 {
		kit.Fill(t.body, purpose, kit.Card(kit.NewNotice().Set(kit.Busy(t.T("Checking %s…", title(t.chosen))))))
		return nil
	}
	status := t.statuses[i]
	summary := kit.Success(t.T("%s is ready.", title(t.chosen)))
	if status.Problem != nil {
		summary = kit.Warning(t.T("%s is not ready yet.", title(t.chosen)))
	}
	card := kit.Column(12, kit.NewNotice().Set(summary))
	for n, part := range []engine.RuntimePart{status.Program, status.Adapter, status.SignIn} {
		name := []string{t.T("Program"), t.T("Adapter"), t.T("Sign-in")}[n]
		line := kit.Line(12, kit.Fixed(90, 36, kit.Line(0, kit.Strong(name))),
			kit.Fixed(150, 0, kit.Line(0, kit.NewBadge().Set(t.state(part)))), kit.Grow(kit.Plain(part.Text.In(t.Language))))
		if button := t.button(part); button != nil {
			if line.Add(button); next == nil && part.State != engine.PartReady {
				next = button.As(kit.Primary)
			}
		}
		if n > 0 {
			card.Add(kit.Rule())
		}
		card.Add(line)
	}
	kit.Fill(t.body, purpose, kit.Card(card))
	return next
}

func (t *tab) state(part engine.RuntimePart) kit.Mark {
	switch part.State {
	case engine.PartReady:
		return kit.Success(t.T("Ready"))
	case engine.PartMissing:
		return kit.Warning(t.T("Missing"))
	case engine.PartUnverified:
		return kit.Warning(t.T("Other version"))
	case engine.PartSignedOut:
		return kit.Warning(t.T("Signed out"))
	default:
		return kit.Mark{Word: t.T("Unknown"), Icon: theme.QuestionIcon(), Tone: look.Neutral}
	}
}

func (t *tab) button(part engine.RuntimePart) *kit.Button {
	runtime, ready := t.chosen, part.State == engine.PartReady
	switch {
	case part.Action == engine.ActionInstall:
		return t.Button(t.T("Install"), theme.DownloadIcon(), func() { t.install(runtime) })
	case part.Action == engine.ActionInstaller:
		return t.Button(t.T("Install…"), theme.DownloadIcon(), func() { t.offerInstaller(runtime) })
	case part.Action == engine.ActionLogin && ready:
		return t.Button(t.T("Sign in again"), nil, func() { t.signIn(runtime) })
	case part.Action == engine.ActionLogin:
		return t.Button(t.T("Sign in"), theme.LoginIcon(), func() { t.signIn(runtime) })
	default:
		return nil
	}
}

package runtimetab

import (
	"context"
	"errors"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

// terminalWidth lets the terminal grow with the window.
const terminalWidth = 1100

// open opens the dialog of a step. However it is closed, the tab then checks again.
func (t *tab) open(heading string, width float32) (*kit.Dialog, context.Context) {
	d, ctx := t.Dialog(t.Ctx, heading, width)
	context.AfterFunc(ctx, func() {
		t.Post(t.ctx, func() {
			t.check()
			t.Focus(t.tabs[t.chosen])
		})
	})
	d.Buttons(d.Cancel())
	return d, ctx
}

// fail explains why a step ended, and offers to repeat it.
func (t *tab) fail(d *kit.Dialog, mark kit.Mark, repeat func()) {
	retry := t.Button(t.T("Try again"), nil, func() {
		d.Close()
		repeat()
	}).As(kit.Primary)
	d.Status.Set(mark)
	d.Buttons(d.Done(), retry)
	t.Focus(retry)
}

func (t *tab) install(runtime engine.Runtime) {
	d, ctx := t.open(t.T("Install %s", title(runtime)), 560)
	meter, target := kit.NewMeter(), t.Engine
	d.Body(kit.Plain(t.T("The app downloads its own copy. That can take a few minutes.")), meter.Panel)
	d.Status.Set(kit.Busy(t.T("Starting")))
	t.Go(ctx, func() error {
		return target.InstallRuntime(ctx, runtime, func(progress engine.RuntimeProgress) {
			t.Post(ctx, func() {
				meter.Set(float32(progress.Fraction))
				d.Status.Set(kit.Busy(progress.Text.In(t.Language)))
			})
		})
	}, func(err error) {
		if err != nil {
			d.Body()
			t.fail(d, t.Failure(err), func() { t.install(runtime) })
			return
		}
		d.Close()
	})
}

func (t *tab) offerInstaller(runtime engine.Runtime) {
	spec, shown := t.Engine.InstallerCommand(runtime)
	t.Ask(t.ctx, kit.Question{
		Title: t.T("Install %s", title(runtime)), Text: t.T("This runs the maker's installer on your computer:"),
		Extra: []fyne.CanvasObject{kit.NewPanel(kit.Outline(), kit.Pad(12, 10, kit.Strong(shown)))},
		Yes:   t.T("Run it"), Style: kit.Primary,
		OnYes: func() {
			d, ctx := t.open(t.T("Install %s", title(runtime)), terminalWidth)
			console := t.run(ctx, d, spec, func() { t.offerInstaller(runtime) })
			d.Body(console)
			t.Focus(console)
		},
	})
}

// run starts a program in a dialog, which closes once the program has succeeded.
func (t *tab) run(ctx context.Context, d *kit.Dialog, spec proc.Spec, repeat func()) *terminal.Terminal {
	console := terminal.Start(ctx, t.Kit, spec)
	console.OnExit = func(err error) {
		if _, ended := errors.AsType[*proc.ExitError](err); ended {
			t.fail(d, kit.Failure(t.T("That did not work. The text above says why.")), repeat)
		} else if err != nil {
			t.fail(d, t.Failure(err), repeat)
		} else {
			d.Close()
		}
	}
	d.Buttons(
		t.Button(t.T("Paste"), theme.ContentPasteIcon(), func() {
			console.Paste()
			t.Focus(console)
		}),
		t.Button(t.T("Copy"), theme.ContentCopyIcon(), console.Copy), kit.Grow(), d.Cancel())
	return console
}

func (t *tab) signIn(runtime engine.Runtime) {
	d, ctx := t.open(t.T("Sign in to %s", title(runtime)), terminalWidth)
	d.Status.Set(kit.Busy(t.T("Starting")))
	target, repeat := t.Engine, func() { t.signIn(runtime) }
	kit.Fetch(ctx, t.Kit, func() (proc.Spec, error) { return target.LoginCommand(ctx, runtime) }, func(spec proc.Spec, err error) {
		if err != nil {
			t.fail(d, t.Failure(err), repeat)
			return
		}
		// A browser that the program started would end with it, so the window opens the page instead.
		spec.Env = spec.Env.With("BROWSER", "true")
		console, ways := t.run(ctx, d, spec, repeat), kit.Line(kit.Gap)
		onExit := console.OnExit
		console.OnExit = func(err error) {
			kit.Fill(ways) // the address has expired with the program
			onExit(err)
		}
		console.OnLink = func(link string) {
			if len(ways.Objects) == 0 {
				t.Browse(link)
			}
			kit.Fill(ways, t.Button(t.T("Open the sign-in page"), nil, func() { t.Browse(link) }).As(kit.Primary),
				t.Button(t.T("Show QR code"), nil, func() { t.showCode(ctx, runtime, link) }))
		}
		d.Status.Set(kit.Mark{})
		d.Body(kit.Plain(t.T("Sign in on the page that opens in your browser. If it shows you a code, paste it here and press Enter.")),
			console, kit.Fixed(0, 36, ways))
		t.Focus(console)
	})
}

func (t *tab) showCode(ctx context.Context, runtime engine.Runtime, link string) {
	d, _ := t.Dialog(ctx, t.T("Sign in to %s", title(runtime)), 640)
	how := t.T("Scan this code and sign in on your phone. Then type the code that it shows you into the terminal.")
	if runtime == engine.Codex {
		how = t.T("This code holds the sign-in address. The last step of this sign-in works only in a browser on this computer.")
	}
	d.Body(kit.TopLine(kit.Wide, t.QR(link, 340), kit.Grow(kit.Plain(how))))
	d.Buttons(d.Done())
}

package gui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
)

// StartPractice turns the window to a practice engine. The user's own data stays as it is.
func (w *window) StartPractice() {
	d, ctx := w.Dialog(w.Ctx, w.T("Try it without a site"), kit.Narrow)
	d.Status.Set(kit.Busy(w.T("Starting the practice site…")))
	d.Buttons(d.Cancel())
	options := demo.Options{Version: w.launch.Version, Preferences: w.Snapshot.Preferences}
	kit.Fetch(w.ctx, w.Kit, func() (*demo.Demo, error) { return demo.Start(w.ctx, options) }, func(practice *demo.Demo, err error) {
		switch {
		case err != nil:
			d.Status.Set(w.Failure(err))
		case ctx.Err() != nil:
			go func() { _ = practice.Close() }()
		default:
			w.practice = practice
			w.turnTo(practice.Engine, practice.URL)
		}
	})
}

func (w *window) leavePractice() {
	practice := w.practice
	w.practice = nil
	w.turnTo(w.launch.Engine, "")
	log := w.logger()
	w.cleanup.Go(func() { warn(log, "end the practice", practice.Close()) })
}

// endPractice removes the practice's files when the app quits.
func (w *window) endPractice() {
	if w.practice != nil {
		warn(w.logger(), "end the practice", w.practice.Close())
	}
	w.cleanup.Wait()
}

func (w *window) practiceBar() fyne.CanvasObject {
	line := kit.Line(kit.Gap, kit.NewIcon(20, theme.InfoIcon(), look.Info.Text()).Container,
		kit.Grow(kit.Plain(w.T("This is practice. Nothing here is kept."))),
		w.Button(w.T("Open the practice site"), nil, func() { w.Browse(w.PracticeURL) }))
	if w.practice != nil {
		line.Add(w.Button(w.T("End practice"), nil, w.leavePractice))
	}
	return kit.NewPanel(kit.Surface{Fill: look.Info.Tint()}, kit.Narrowed(kit.Pad(kit.Wide, 6, line)))
}

// Package gui is the app's window and tray. It sends the engine commands and draws its snapshots.
package gui

import (
	"context"
	"net/url"
	"os"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/desktop"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/browser"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Run shows the window until the user quits or ctx ends. Call it once, on the main goroutine.
func Run(ctx context.Context, launch instance.Desktop) error {
	if os.Getenv("FYNE_THEME") == "" {
		_ = os.Setenv("FYNE_THEME", "light") // until the desktop says which it prefers; Fyne would assume dark
	}
	app.SetMetadata(fyne.AppMetadata{
		Name: desktop.Name, Version: launch.Version, Icon: look.Icon(), Migrations: map[string]bool{"fyneDo": true},
	})
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	base := app.NewWithID("") // with an id, Fyne would keep a preferences file of its own
	application := ownApp{base, cancel}
	fyne.SetCurrentApp(application)
	fontsLoaded := kit.LoadFonts() // while the graphics driver starts, which takes longer
	frame, ok := displayed(func() fyne.Window { return newFrame(application) })
	if fontsLoaded(); !ok {
		return lang.T("The window cannot open, because there is no display or no OpenGL. To run your agents without a window: edufeed-agent run")
	}
	w := newWindow(ctx, application, frame, fyne.Do, launch)
	if launch.PracticeURL == "" {
		w.joinDesktop()
	}
	application.Lifecycle().SetOnStarted(func() { context.AfterFunc(ctx, func() { fyne.Do(base.Quit) }) })
	application.Run()
	cancel()
	w.endPractice()
	return nil
}

// ownApp is Fyne's app with three changes.
type ownApp struct {
	fyne.App
	cancel context.CancelFunc
}

// Quit ends the background work first, so that none of it reaches a window that has gone.
func (a ownApp) Quit() { a.cancel() }

// OpenURL keeps the app's environment from the browser.
func (ownApp) OpenURL(address *url.URL) error { return browser.Open(address.String()) }

// Settings switches animations off: a blinking cursor alone repaints the window sixty times a second.
func (a ownApp) Settings() fyne.Settings { return stillSettings{a.App.Settings()} }

type stillSettings struct{ fyne.Settings }

func (stillSettings) ShowAnimations() bool { return false }

package gui

import (
	"context"
	"errors"
	"sync"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/agents"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/desktop"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// snapshotPause keeps a busy engine from taking all of the window's time.
const snapshotPause = 100 * time.Millisecond

// window belongs to the UI goroutine.
type window struct {
	*view.Window
	ctx    context.Context
	launch instance.Desktop
	frame  fyne.Window
	hidden bool
	// behind is set while another program has the focus.
	behind bool
	// practice is shown in place of the launch's engine while the user tries the app out.
	practice  *demo.Demo
	cleanup   sync.WaitGroup
	endEngine context.CancelFunc
	theme     string
	// pendingSite is a deep link that came before the engine.
	pendingSite string
	// These dialogs are replaced, not stacked, when they are asked for again.
	quitting, keyList *kit.Dialog

	tabs
	presence
}

func newFrame(app fyne.App) fyne.Window {
	frame := app.NewWindow(desktop.Name)
	frame.SetPadded(false)
	frame.Resize(fyne.NewSize(860, 620))
	frame.SetMaster()
	return frame
}

func newWindow(ctx context.Context, app fyne.App, frame fyne.Window, do func(func()), launch instance.Desktop) *window {
	w := &window{ctx: ctx, launch: launch, frame: frame, endEngine: func() {}}
	w.Window = &view.Window{Kit: kit.New(app, frame.Canvas(), do), Navigator: w, Ctx: ctx}
	w.frame.SetCloseIntercept(func() { w.Apply(w.onClose) })
	w.frame.SetOnDropped(w.onDrop)
	app.Lifecycle().SetOnEnteredForeground(func() { w.behind = false })
	app.Lifecycle().SetOnExitedForeground(func() { w.behind = true })
	w.bindKeys()
	w.Apply(func() {
		if launch.Engine != nil {
			w.turnTo(launch.Engine, launch.PracticeURL)
		} else {
			w.Language = engine.SystemLanguage()
			w.setTheme("system")
			w.offerTakeOver()
		}
	})
	go w.receiveLaunches(w.Kit, launch.Launches)
	return w
}

// turnTo shows an engine. Each has its own view.Window, so that nothing begun for one can reach another.
func (w *window) turnTo(target *engine.Engine, practiceURL string) {
	w.CloseAll()
	w.endEngine()
	ctx, cancel := context.WithCancel(w.ctx)
	w.endEngine = cancel
	w.Window = &view.Window{
		Kit: w.Kit, Navigator: w, Ctx: ctx, Engine: target, PracticeURL: practiceURL, Pictures: &view.Pictures{Download: target.Picture},
	}
	w.current, w.Language, w.chat = agentsTab, "", &chat.Place{}
	w.show(target.Snapshot())
	go view.Follow(ctx, w.Kit, target.Watch(ctx), snapshotPause, w.show)
	chat.CountRequests(w.Window, w.onRequests)
}

func (w *window) show(snapshot engine.Snapshot) {
	w.Snapshot = snapshot
	w.setTheme(snapshot.Preferences.Get(settings.Theme))
	if w.Language != snapshot.Language {
		w.Language = snapshot.Language
		w.buildFrame()
	} else if w.screen.Update != nil {
		w.screen.Update()
	}
	w.showCount()
	w.updateDesktop()
}

func (w *window) setTheme(preference string) {
	if w.theme != preference {
		w.theme = preference
		w.App.Settings().SetTheme(look.New(preference))
	}
}

// offerTakeOver fills the window while there is no engine.
func (w *window) offerTakeOver() {
	title, next, label := w.T("Edufeed Agent could not start"), w.Explain(w.launch.Err), w.T("Try again")
	if _, busy := errors.AsType[*instance.BusyError](w.launch.Err); busy {
		title, label = w.T("Your agents are already running without a window"), w.T("Stop it and continue here")
		next = w.T("Edufeed Agent was started from the command line. If you stop that, this window takes over your agents.")
	}
	status := kit.NewNotice()
	takeOver := w.launch.TakeOver
	button := w.Button(label, nil, func() {
		status.Set(kit.Busy(w.T("Starting")))
		kit.Fetch(w.ctx, w.Kit, func() (*engine.Engine, error) { return takeOver(w.ctx) }, func(opened *engine.Engine, err error) {
			if err != nil {
				status.Set(w.Failure(err))
			} else if w.Engine == nil {
				w.launch.Engine = opened
				w.turnTo(opened, "")
				w.followLink(w.pendingSite)
			}
		})
	}).As(kit.Primary)
	w.setContent(kit.NewPage(80, 100, kit.Column(0,
		kit.Empty(theme.ComputerIcon(), title, next, w.Button(w.T("Close"), nil, w.App.Quit), button), status.Panel)))
}

// setContent also sets the smallest size of the window, at which nothing is clipped.
func (w *window) setContent(content fyne.CanvasObject) {
	w.frame.SetContent(kit.Fixed(800, 560, content))
}

func (w *window) receiveLaunches(k *kit.Kit, launches <-chan instance.Launch) {
	for {
		select {
		case launch := <-launches:
			k.Post(w.ctx, func() { w.onLaunch(launch) })
		case <-w.ctx.Done():
			return
		}
	}
}

func (w *window) onLaunch(launch instance.Launch) {
	if launch.Toggle && !w.hidden {
		w.hide()
		return
	}
	w.raise()
	w.followLink(launch.Site)
}

func (w *window) followLink(site string) {
	if w.pendingSite = site; site == "" || w.Engine == nil {
		return
	}
	if w.practice != nil {
		w.leavePractice()
	}
	agents.FollowLink(w.Window, site)
}

func (w *window) hide() {
	w.hidden = true
	w.frame.Hide()
}

func (w *window) raise() {
	if w.hidden {
		w.hidden = false
		w.frame.Show()
	}
	w.frame.RequestFocus()
}

func (w *window) onClose() {
	if w.staysInTray() {
		w.hide()
	} else {
		w.askToQuit()
	}
}

func (w *window) askToQuit() {
	waiting := 0
	for _, agent := range w.Snapshot.Agents {
		waiting += agent.Waiting
	}
	if waiting == 0 {
		w.App.Quit()
		return
	}
	if w.raise(); w.quitting != nil {
		w.quitting.Close()
	}
	w.quitting = w.Ask(w.Ctx, kit.Question{
		Title: w.T("Questions are still waiting"),
		Text:  w.T("Waiting for an answer: %d. Quitting stops every agent. They catch up if you open the app again within a day.", waiting),
		Yes:   w.T("Quit"), Style: kit.Danger, OnYes: w.App.Quit,
	})
}

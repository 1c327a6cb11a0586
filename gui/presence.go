package gui

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/desktop"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/tray"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// presence is the app's part in the desktop. The demo has none: it leaves no trace.
type presence struct {
	joined bool
	notify func(title, text string)
	told   map[ident.PubKey]engine.Code
	// suggesting are the agents whose waiting suggestions the owner has been told of.
	suggesting  map[ident.PubKey]bool
	hasTrayHost bool
	hasTrayIcon bool // once shown, the library cannot take it away
	showTray    func(tray.Menu)
	// autostart is the preference that the desktop was last told of, and empty before that.
	autostart    string
	setAutostart func(on bool)
}

// joinDesktop registers the app and follows the tray host, all in the background.
func (w *window) joinDesktop() {
	installation, err := desktop.Current()
	if err != nil {
		slog.Warn("could not find the program's own path", "error", err)
		return
	}
	var (
		writing sync.Mutex
		wanted  atomic.Bool
	)
	w.presence = presence{
		joined: true, told: map[ident.PubKey]engine.Code{}, showTray: tray.New(w.ctx).Show,
		notify: func(title, text string) {
			w.quietly("show a notification", func(ctx context.Context) error { return desktop.Notify(ctx, title, text) })
		},
		setAutostart: func(on bool) {
			wanted.Store(on)
			w.Command(func(context.Context, *engine.Engine) error {
				writing.Lock()
				defer writing.Unlock()
				return installation.SetAutostart(wanted.Load())
			})
		},
	}
	w.quietly("register the edufeed-agent link scheme", func(ctx context.Context) error {
		return installation.Register(ctx, look.Drawing())
	})
	go func(k *kit.Kit) {
		// Without a session bus there is no tray, and that is all there is to say.
		_ = desktop.WatchTray(w.ctx, func(present bool) { k.Post(w.ctx, func() { w.onTrayHost(present) }) })
	}(w.Kit)
	w.updateDesktop()
}

// quietly does work in the background whose failure is only a line in the log.
func (w *window) quietly(what string, work func(context.Context) error) {
	log := w.logger()
	go func() { warn(log, what, work(w.ctx)) }()
}

func (w *window) logger() *slog.Logger {
	if w.launch.Engine == nil {
		return slog.Default()
	}
	return w.launch.Engine.Logger()
}

func warn(log *slog.Logger, what string, err error) {
	if err != nil {
		log.Warn("could not "+what, "error", err)
	}
}

func (w *window) onTrayHost(present bool) {
	if w.hidden && w.staysInTray() && !present {
		w.raise() // the only way back has gone
	}
	if w.hasTrayHost = present; w.Engine != nil {
		w.show(w.Snapshot)
	}
}

// offers reports whether a preference can have an effect here.
func (w *window) offers(key settings.Key) bool {
	inDesktop := w.joined && w.practice == nil
	return (key != settings.Tray || (inDesktop && w.hasTrayHost)) && (key != settings.Autostart || inDesktop)
}

func (w *window) staysInTray() bool {
	return w.hasTrayHost && w.Snapshot.Preferences.IsOn(settings.Tray)
}

// updateDesktop brings autostart, the tray and notifications into line with the snapshot.
func (w *window) updateDesktop() {
	if !w.joined || w.Engine == nil || w.practice != nil {
		return
	}
	if wanted := w.Snapshot.Preferences.Get(settings.Autostart); wanted != w.autostart {
		w.autostart = wanted
		w.setAutostart(wanted == settings.On)
	}
	if w.staysInTray() || w.hasTrayIcon {
		w.hasTrayIcon = true
		w.showTray(w.trayMenu())
	}
	w.notifyOwner()
}

// notifyOwner tells once of each problem, and of the first in a run of suggestions.
func (w *window) notifyOwner() {
	told := w.suggesting
	w.suggesting = map[ident.PubKey]bool{}
	for _, agent := range w.Snapshot.Agents {
		if w.suggesting[agent.PubKey] = agent.Suggestions > 0; agent.Suggestions > 0 && !told[agent.PubKey] {
			w.notify(w.T("%s has a suggestion", w.AgentName(agent)), w.T("It waits for you under Suggestions."))
		}
		switch {
		case agent.State == engine.Running && agent.Problem == nil:
			delete(w.told, agent.PubKey)
		case needsOwner(agent) && w.told[agent.PubKey] != agent.Problem.Code:
			w.told[agent.PubKey] = agent.Problem.Code
			w.notify(w.T("%s needs you", w.AgentName(agent)), agent.Problem.Text.In(w.Language))
		}
	}
}

// needsOwner leaves out what passes by itself, and the steps of pairing, during which the owner is here anyway.
func needsOwner(agent engine.Agent) bool {
	if agent.Problem == nil {
		return false
	}
	switch agent.Problem.Code {
	case engine.CodeNotSaved, engine.CodeConfirmOwner, engine.CodeOtherSite:
		return false
	case engine.CodeNoGroup:
		return agent.Site != "" // a new agent without a website begins like this
	case engine.CodeBudget, engine.CodeClock, engine.CodeShareSubscription:
		return true
	default:
		return agent.State == engine.NeedsSetup || agent.State == engine.Failed || agent.State == engine.Removed
	}
}

func (w *window) trayMenu() tray.Menu {
	k := w.Kit
	menu := tray.Menu{
		Open: w.T("Open Edufeed Agent"), OnOpen: func() { k.Post(w.ctx, w.raise) },
		Quit: w.T("Quit"), OnQuit: func() { k.Post(w.ctx, w.askToQuit) },
	}
	for _, agent := range w.Snapshot.Agents {
		menu.Agents = append(menu.Agents, w.AgentName(agent)+": "+w.State(agent.State).Word)
	}
	return menu
}

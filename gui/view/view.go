// Package view has what the window's screens share: the engine, its latest snapshot, the way to other screens and common wording.
package view

import (
	"context"
	"net/url"
	"slices"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Window is a screen's surroundings. It belongs to the UI goroutine.
type Window struct {
	*kit.Kit
	Navigator
	// Ctx ends when the window turns to another engine, or quits. Dialogs live in it.
	Ctx      context.Context
	Engine   *engine.Engine
	Snapshot engine.Snapshot
	// PracticeURL is the practice site's address while the window shows a practice engine.
	PracticeURL string
	// TypedSite is the address in the first step, which outlives a look at another tab.
	TypedSite string
	// Folder is where the last file was opened or saved.
	Folder   string
	Pictures *Pictures
}

// Navigator leads from one screen to another.
type Navigator interface {
	OpenAgents()
	OpenAgent(agent ident.PubKey, section Section)
	OpenActivity(agent ident.PubKey)
	OpenChat(agent ident.PubKey)
	OpenRuntimes(runtime engine.Runtime)
	OpenGuide(topic engine.Topic)
	StartPractice()
}

// Section is a part of an agent's page.
type Section int

// The sections.
const (
	Groups Section = iota
	Follows
	Character
	Programs
)

// Screen is the content of a tab. It is built when the tab is opened and dropped when it is left.
type Screen struct {
	Content fyne.CanvasObject
	// The rest is optional.
	Update func()     // shows a new snapshot
	Opened func()     // runs once the screen is laid out
	Home   func()     // becomes the kit's Home
	Search *kit.Entry // where the search shortcut leads

	OnKey    func(fyne.KeyName) bool // becomes the kit's OnScreenKey
	OnLetter func(rune)              // becomes the kit's OnScreenLetter
	OnNew    func()                  // replaces what Ctrl+N does
	OnDrop   func(paths []string)    // takes files that are dropped on the window
}

// Agent finds an agent in the snapshot.
func (w *Window) Agent(key ident.PubKey) (engine.Agent, bool) {
	i := slices.IndexFunc(w.Snapshot.Agents, func(agent engine.Agent) bool { return agent.PubKey == key })
	if i < 0 {
		return engine.Agent{}, false
	}
	return w.Snapshot.Agents[i], true
}

// CatchUp takes a snapshot now, for a step that builds on the command before it.
func (w *Window) CatchUp() { w.Snapshot = w.Engine.Snapshot() }

// Command runs an engine command in the background. Its effect arrives as a snapshot, its failure in a dialog.
func (w *Window) Command(command func(context.Context, *engine.Engine) error) {
	ctx, target := w.Ctx, w.Engine
	w.Go(ctx, func() error { return command(ctx, target) }, func(err error) {
		if err != nil {
			w.Report(err)
		}
	})
}

// Attempt runs work for a dialog or a page, whose status shows that it is busy and then why it failed.
// While it is busy, it ignores further attempts, such as a second Enter.
func Attempt[T any](ctx context.Context, w *Window, status *kit.Note, busy string, work func() (T, error), then func(T)) {
	if status.Working {
		return
	}
	status.Working = true
	status.Set(kit.Busy(busy))
	kit.Fetch(ctx, w.Kit, work, func(result T, err error) {
		if status.Working = false; err != nil {
			status.Set(w.Failure(err))
			return
		}
		status.Set(kit.Mark{})
		then(result)
	})
}

// Try is Attempt for work that has no result.
func (w *Window) Try(ctx context.Context, status *kit.Note, busy string, work func() error, then func()) {
	Attempt(ctx, w, status, busy, func() (struct{}, error) { return struct{}{}, work() }, func(struct{}) { then() })
}

// Report shows an error in a dialog.
func (w *Window) Report(err error) { w.Tell(w.Ctx, w.T("That did not work"), w.Failure(err)) }

// Failure marks an error.
func (w *Window) Failure(err error) kit.Mark { return kit.Failure(w.Explain(err)) }

// Browse opens a web page. Links come from sites and programs, so no other scheme is passed to the desktop.
func (w *Window) Browse(link string) {
	address, err := url.Parse(link)
	if err != nil || (address.Scheme != "https" && address.Scheme != "http") {
		w.Report(lang.T("This link does not lead to a web page."))
		return
	}
	w.Go(w.Ctx, func() error { return w.App.OpenURL(address) }, func(err error) {
		if err != nil {
			w.Ask(w.Ctx, kit.Question{
				Title: w.T("No browser could be opened"), Text: w.T("Copy the link and paste it into your browser."),
				Yes: w.T("Copy link"), Style: kit.Primary, OnYes: func() { w.Copy(link) },
			})
		}
	})
}

// Copy puts text on the clipboard.
func (w *Window) Copy(text string) { w.App.Clipboard().SetContent(text) }

// Frame is the usual screen: a bar that stays, above a page that scrolls.
func Frame(bar fyne.CanvasObject, page *kit.Page) fyne.CanvasObject {
	return kit.Column(0, kit.Narrowed(kit.Pad(kit.Wide, 10, bar)), kit.Grow(page))
}

// Quote sets the agent's words apart.
func Quote(words fyne.CanvasObject) fyne.CanvasObject {
	return kit.NewPanel(kit.Surface{Fill: look.Hover, Radius: look.FieldRadius}, kit.Pad(10, 6, words))
}

// NewPage is a page with the screens' margins.
func NewPage(objects ...fyne.CanvasObject) *kit.Page {
	return kit.NewPage(kit.Wide, kit.Tight, kit.Column(10, append(objects, kit.Fixed(0, 2, kit.Grow()))...))
}

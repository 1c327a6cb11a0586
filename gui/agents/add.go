package agents

import (
	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/character"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// Add offers the ways to another agent.
func Add(w *view.Window) {
	d, _ := w.Dialog(w.Ctx, w.T("Add an agent"), 560)
	button := func(label string, do func()) *kit.Button {
		return w.Button(label, nil, func() {
			d.Close()
			do()
		})
	}
	offer := func(title, text string, buttons ...fyne.CanvasObject) fyne.CanvasObject {
		return kit.NewPanel(kit.Outline(), kit.Pad(12, 12, kit.Column(kit.Gap, kit.Strong(title), kit.Muted(text), kit.Line(kit.Gap, buttons...))))
	}
	onSite := []fyne.CanvasObject{
		button(w.T("Connect"), func() { pair(w, inBrowser) }).As(kit.Primary), button(w.T("Use my phone"), func() { pair(w, byPhone) }),
	}
	if w.Snapshot.Site == "" {
		onSite = []fyne.CanvasObject{button(w.T("Choose the site…"), func() { AskForSite(w, func() { Add(w) }) })}
	}
	d.Body(
		offer(w.T("On your Edufeed site"), w.T("Confirm in your browser, then name your agent and pick its groups there."), onSite...),
		offer(w.T("Without a website"), w.T("Make an agent here and bring it into any Nostr group."),
			button(w.T("New agent…"), func() { character.New(w) }), button(w.T("Import…"), func() { character.Import(w) })))
	d.Buttons(d.Cancel())
}

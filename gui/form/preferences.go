package form

import (
	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// Preferences is the form of the app's preferences, which apply at once.
type Preferences struct {
	Content *fyne.Container
	fields  []*field
}

// NewPreferences builds the form; save hears of each change.
func NewPreferences(w *view.Window, save func(settings.Values)) *Preferences {
	p := &Preferences{Content: kit.Column(10)}
	for _, setting := range settings.App {
		f := newField(w, setting, "", func(f *field) { save(settings.Values{f.Key: f.value}) })
		p.fields = append(p.fields, f)
		p.Content.Add(f.object)
	}
	return p
}

// Show shows the stored values of the settings that this desktop offers.
func (p *Preferences) Show(values settings.Values, offered func(settings.Key) bool) {
	for _, f := range p.fields {
		f.set(values[f.Key])
		kit.Show(f.object, offered(f.Key))
	}
}

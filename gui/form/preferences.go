package form

import (
	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// Preferences is the form of the app's preferences. Choices apply at once, and what is typed when it is submitted.
type Preferences struct {
	Content *fyne.Container
	fields  []*field
	// drafts are the Save buttons of the fields that are typed into. One is on show while its field is unsaved.
	drafts map[*field]*kit.Button
}

// NewPreferences builds the form; save hears of each change.
func NewPreferences(w *view.Window, save func(settings.Values)) *Preferences {
	p := &Preferences{Content: kit.Column(10), drafts: map[*field]*kit.Button{}}
	submit := func(f *field) { save(settings.Values{f.Key: f.value}) }
	for _, setting := range settings.App {
		f := newField(w, setting, "", func(f *field) {
			if button := p.drafts[f]; button != nil {
				kit.Show(button, true)
			} else {
				submit(f)
			}
		})
		if entry, typed := f.control.(*kit.Entry); typed {
			entry.OnEnter = func() {
				if f.err == nil {
					submit(f)
					p.drafts[f].Hide()
					w.Focus(entry)
				}
			}
			p.drafts[f] = w.Button(w.T("Save"), nil, entry.OnEnter).As(kit.Primary)
			p.drafts[f].Hide()
			f.line.Add(p.drafts[f])
		}
		p.fields = append(p.fields, f)
		p.Content.Add(f.object)
	}
	return p
}

// Show shows the stored values of the settings that this desktop offers. It leaves alone what the user is typing.
func (p *Preferences) Show(values settings.Values, offered func(settings.Key) bool) {
	for _, f := range p.fields {
		if draft := p.drafts[f]; f.value != values[f.Key] && (draft == nil || !draft.Visible()) {
			f.set(values[f.Key])
		}
		kit.Show(f.object, offered(f.Key))
	}
}

// Package form builds an agent's settings and the app's preferences from the tables of settings.
package form

import (
	"cmp"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

const labelWidth = 166

// field edits one setting. Below it stands the help, or what is wrong with the value.
type field struct {
	settings.Setting
	window  *view.Window
	object  fyne.CanvasObject
	control fyne.Focusable
	line    *fyne.Container // the control, and buttons beside it
	note    *kit.Text
	put     func(value string)
	// value is the clean form of what the control shows, unless err is set.
	value string
	err   error
}

// newField makes a setting's control. onChange hears of each edit, valid or not.
func newField(w *view.Window, setting settings.Setting, value string, onChange func(*field)) *field {
	f := &field{Setting: setting, window: w, note: kit.Muted("")}
	edited := func(text string) {
		f.read(text)
		onChange(f)
	}
	label := setting.Label.In(w.Language)
	switch setting.Kind {
	case settings.Choice:
		options := w.Options(setting.Options)
		choice := kit.NewChoice(w.Kit, edited)
		f.put = func(value string) { choice.Offer(options, cmp.Or(value, setting.Default)) }
		f.control, f.line = choice.Button, kit.Line(kit.Gap, kit.Grow(choice.Button))
	case settings.Switch:
		check := w.Check(label, func(on bool) {
			edited(map[bool]string{true: settings.On, false: settings.Off}[on])
		})
		f.put = func(value string) { check.SetOn(cmp.Or(value, setting.Default) == settings.On) }
		f.control, f.line = check.Button, kit.Line(kit.Gap, check.Button)
	default:
		entry := w.Entry(setting.Default, "", edited)
		f.put, f.control, f.line = entry.Put, entry, kit.Line(kit.Gap, kit.Grow(entry))
	}
	f.set(value)
	if f.object = Labelled(label, f.line, f.note); setting.Kind == settings.Switch {
		f.object = Labelled("", f.line, kit.Line(0, kit.Fixed(30, 0, kit.Column(0)), kit.Grow(f.note)))
	}
	return f
}

// set shows a value without calling back.
func (f *field) set(value string) {
	f.put(value)
	f.read(value)
}

func (f *field) read(text string) {
	f.value, f.err = f.Clean(text)
	Annotate(f.window, f.note, f.Help.In(f.window.Language), f.err)
}

// Annotate puts the help below a control, or else what is wrong with its value.
func Annotate(w *view.Window, note *kit.Text, help string, err error) {
	if err != nil {
		note.In(look.Bad.Text()).Set(w.Explain(err))
	} else {
		note.In(look.Muted).Set(help)
	}
}

// Labelled is one line of a form: a control, and any notes below it.
func Labelled(label string, control ...fyne.CanvasObject) fyne.CanvasObject {
	return kit.TopLine(kit.Gap,
		kit.Fixed(labelWidth, 0, kit.Pad(0, kit.Gap, kit.Strong(label))), kit.Grow(kit.Column(kit.Tight, control...)))
}

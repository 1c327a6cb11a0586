package kit

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// maxEntry bounds what a slip with the clipboard can put into one line.
const maxEntry = 4096

// Entry is a line of input that lets the window's keys and shortcuts through.
type Entry struct {
	widget.Entry
	// OnEnter is what Enter does. In a dialog, nil submits the dialog.
	OnEnter func()
	kit     *Kit
}

// Entry makes a line of input; onChange hears of each change.
func (k *Kit) Entry(placeholder, text string, onChange func(string)) *Entry {
	e := &Entry{kit: k}
	e.PlaceHolder, e.Text, e.CursorColumn = placeholder, text, len([]rune(text))
	e.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	e.OnChanged = func(text string) { k.Apply(func() { onChange(text) }) }
	e.ExtendBaseWidget(e)
	return e
}

// Put replaces the text without calling back.
func (e *Entry) Put(text string) {
	onChanged := e.OnChanged
	e.OnChanged, e.CursorColumn = nil, 0
	e.SetText(text)
	e.OnChanged, e.CursorColumn = onChanged, len([]rune(text))
	e.Refresh()
}

// FocusGained implements fyne.Focusable.
func (e *Entry) FocusGained() {
	e.Entry.FocusGained()
	e.kit.reveal(e)
}

// TypedKey implements fyne.Focusable.
func (e *Entry) TypedKey(event *fyne.KeyEvent) {
	switch event.Name {
	case fyne.KeyReturn, fyne.KeyEnter:
		e.kit.ByKeyboard(e.submit)
	case fyne.KeyEscape, fyne.KeyF1, fyne.KeyUp, fyne.KeyDown, fyne.KeyPageUp, fyne.KeyPageDown:
		e.kit.TypedKey(event)
	default:
		e.Entry.TypedKey(event)
	}
}

// AcceptsTab implements fyne.Tabbable, as focusState does.
func (e *Entry) AcceptsTab() bool {
	e.kit.byKeyboard = true
	return false
}

func (e *Entry) submit() {
	if e.OnEnter != nil {
		e.OnEnter()
	} else if top, ok := e.kit.Top().(*layer); ok && top.onSubmit != nil {
		top.onSubmit()
	}
}

// TypedShortcut implements fyne.Shortcutable.
func (e *Entry) TypedShortcut(shortcut fyne.Shortcut) {
	if paste, ok := shortcut.(*fyne.ShortcutPaste); ok {
		shortcut = &fyne.ShortcutPaste{Clipboard: oneLine{paste.Clipboard}}
	}
	if !e.kit.OnShortcut(shortcut) {
		e.Entry.TypedShortcut(shortcut)
	}
}

// oneLine pastes without the space and line end that come with copied keys and addresses.
type oneLine struct{ fyne.Clipboard }

func (c oneLine) Content() string {
	content := strings.TrimSpace(c.Clipboard.Content())
	return strings.ToValidUTF8(content[:min(len(content), maxEntry)], "")
}

// TappedSecondary replaces Fyne's menu, which follows the system's language.
func (e *Entry) TappedSecondary(*fyne.PointEvent) { e.kit.editMenu(e) }

type editor interface {
	fyne.CanvasObject
	fyne.Focusable
	fyne.Shortcutable
}

func (k *Kit) editMenu(e editor) {
	clipboard := k.App.Clipboard()
	send := func(shortcut fyne.Shortcut) func() { return func() { e.TypedShortcut(shortcut) } }
	k.Apply(func() {
		k.Focus(e)
		k.Menu(e, 0,
			Action{k.T("Paste"), theme.ContentPasteIcon(), send(&fyne.ShortcutPaste{Clipboard: clipboard})},
			Action{k.T("Copy"), theme.ContentCopyIcon(), send(&fyne.ShortcutCopy{Clipboard: clipboard})},
			Action{k.T("Cut"), theme.ContentCutIcon(), send(&fyne.ShortcutCut{Clipboard: clipboard})})
	})
}

package kit

import (
	"strings"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
)

// MaxArea is how many characters can be pasted into an Area. Fyne's entry wraps all of them at every key.
const MaxArea = 20000

// Area is input of several lines that grows with its text, and lets the window's keys and shortcuts through.
type Area struct {
	widget.Entry
	// OnEnter, if set, is what Enter does; Shift+Enter then breaks the line.
	OnEnter func()
	// OnTooLong hears of a paste that was refused.
	OnTooLong   func()
	kit         *Kit
	least, most int
	shifted     bool
	ruler       *Text
	// unplaced is set while the cursor waits for lines to be broken at a real width.
	unplaced bool
}

// Area makes input that is between least and most lines high; onChange hears of each change.
func (k *Kit) Area(placeholder string, least, most int, onChange func(string)) *Area {
	a := &Area{kit: k, least: least, most: most, ruler: Plain("").Lines(most), OnTooLong: func() {}}
	a.PlaceHolder, a.MultiLine, a.Wrapping = placeholder, true, fyne.TextWrapWord
	a.OnChanged = func(text string) { k.Apply(func() { onChange(text) }) }
	a.ExtendBaseWidget(a)
	a.SetMinRowsVisible(1)
	return a
}

// Put replaces the text without calling back, and puts the cursor at its end.
func (a *Area) Put(text string) {
	onChanged := a.OnChanged
	a.OnChanged, a.CursorRow, a.CursorColumn = nil, 0, 0
	a.SetText(text)
	a.OnChanged = onChanged
	a.cursorToEnd()
}

func (a *Area) cursorToEnd() {
	if a.unplaced = a.Size().Width <= 0; !a.unplaced {
		a.Entry.TypedKey(&fyne.KeyEvent{Name: fyne.KeyPageDown})
	}
}

// Resize implements fyne.Widget.
func (a *Area) Resize(size fyne.Size) {
	if a.Entry.Resize(size); a.unplaced {
		a.cursorToEnd()
	}
}

func (a *Area) heightAt(width float32) float32 {
	a.ruler.Set("|" + a.Text + "|") // the bars keep blank lines at either end
	lines := max(a.least, len(a.ruler.wrap(width-3*Gap)))
	return 1 + whole(a.MinSize().Height+float32(lines-1)*fyne.MeasureText("M", look.TextSize, a.TextStyle).Height) // a fraction short would scroll
}

// FocusGained implements fyne.Focusable.
func (a *Area) FocusGained() {
	a.Entry.FocusGained()
	a.kit.reveal(a)
}

// FocusLost implements fyne.Focusable. After Shift+Tab, Shift is released elsewhere.
func (a *Area) FocusLost() {
	a.shifted = false
	a.Entry.FocusLost()
}

// KeyDown implements desktop.Keyable.
func (a *Area) KeyDown(event *fyne.KeyEvent) {
	a.shifted = a.shifted || isShift(event)
	a.Entry.KeyDown(event)
}

// KeyUp implements desktop.Keyable.
func (a *Area) KeyUp(event *fyne.KeyEvent) {
	a.shifted = a.shifted && !isShift(event)
	a.Entry.KeyUp(event)
}

func isShift(event *fyne.KeyEvent) bool {
	return event.Name == desktop.KeyShiftLeft || event.Name == desktop.KeyShiftRight
}

// TypedKey implements fyne.Focusable.
func (a *Area) TypedKey(event *fyne.KeyEvent) {
	switch event.Name {
	case fyne.KeyEscape, fyne.KeyF1, fyne.KeyPageUp, fyne.KeyPageDown:
		a.kit.TypedKey(event)
		return
	case fyne.KeyReturn, fyne.KeyEnter:
		if a.OnEnter != nil && !a.shifted {
			a.kit.ByKeyboard(a.OnEnter)
			return
		}
	}
	a.Entry.TypedKey(event)
}

// AcceptsTab implements fyne.Tabbable, as focusState does.
func (a *Area) AcceptsTab() bool {
	a.kit.byKeyboard = true
	return false
}

// TypedShortcut implements fyne.Shortcutable.
func (a *Area) TypedShortcut(shortcut fyne.Shortcut) {
	if paste, ok := shortcut.(*fyne.ShortcutPaste); ok {
		content := strings.ReplaceAll(strings.ToValidUTF8(paste.Clipboard.Content(), ""), "\r\n", "\n")
		if utf8.RuneCountInString(a.Text+content)-utf8.RuneCountInString(a.SelectedText()) > MaxArea {
			a.kit.Apply(a.OnTooLong)
			return
		}
		shortcut = &fyne.ShortcutPaste{Clipboard: pasted{paste.Clipboard, content}}
	}
	if !a.kit.OnShortcut(shortcut) {
		a.Entry.TypedShortcut(shortcut)
	}
}

type pasted struct {
	fyne.Clipboard
	content string
}

func (p pasted) Content() string { return p.content }

// TappedSecondary replaces Fyne's menu, which follows the system's language.
func (a *Area) TappedSecondary(*fyne.PointEvent) { a.kit.editMenu(a) }

package kit

import (
	"slices"
	"unicode"

	"fyne.io/fyne/v2"
)

// Top is what takes input now: the uppermost dialog or menu, or else the window's content.
func (k *Kit) Top() fyne.CanvasObject {
	if len(k.layers) > 0 {
		return k.layers[len(k.layers)-1]
	}
	return k.Canvas.Content()
}

// pathTo lists the objects from Top down to target. It is empty if target is hidden or gone.
func (k *Kit) pathTo(target fyne.Focusable) []fyne.CanvasObject {
	var found []fyne.CanvasObject
	Walk(k.Top(), func(path []fyne.CanvasObject) {
		if focusable, ok := path[len(path)-1].(fyne.Focusable); ok && focusable == target {
			found = slices.Clone(path)
		}
	})
	return found
}

// Focus gives target the focus, unless it is hidden or behind a dialog.
func (k *Kit) Focus(target fyne.Focusable) {
	settle(k.Top())
	if len(k.pathTo(target)) > 0 {
		k.Canvas.Focus(target)
	}
}

// keepFocus replaces a focus that has vanished with its widget: by the first row, the page's first control, or any.
func (k *Kit) keepFocus() {
	if k.Home != nil && !k.Covered() && len(k.pathTo(k.Canvas.Focused())) == 0 {
		k.Home()
	}
	if len(k.pathTo(k.Canvas.Focused())) > 0 {
		return
	}
	controls := All[fyne.Focusable](k.Top())
	if page := k.page(); page != nil {
		controls = append(All[fyne.Focusable](page), controls...)
	}
	if rows := All[*Row](k.Top()); len(rows) > 0 {
		controls = []fyne.Focusable{rows[0]}
	}
	if i := slices.IndexFunc(controls, func(c fyne.Focusable) bool { return !isTab(c) }); i >= 0 {
		k.lastFocused = controls[i] // the user did not ask to go there
		k.Canvas.Focus(controls[i])
	} else {
		k.Canvas.Unfocus()
	}
}

func isTab(control fyne.Focusable) bool {
	button, ok := control.(*Button)
	return ok && (button.style == Tab || button.style == CurrentTab)
}

func (k *Kit) pageAround(control fyne.Focusable) *Page {
	for _, object := range k.pathTo(control) {
		if page, ok := object.(*Page); ok {
			return page
		}
	}
	return nil
}

// page is the one around the focus, or else the first.
func (k *Kit) page() *Page {
	if page := k.pageAround(k.Canvas.Focused()); page != nil {
		return page
	}
	if pages := All[*Page](k.Top()); len(pages) > 0 {
		return pages[0]
	}
	return nil
}

// reveal scrolls to a control that has got the focus by keyboard.
func (k *Kit) reveal(control fyne.Focusable) {
	again := k.lastFocused == control
	if k.lastFocused = control; again || !k.byKeyboard {
		return
	}
	path := k.pathTo(control)
	var top float32
	for i, object := range slices.Backward(path) {
		if page, ok := object.(*Page); ok {
			page.reveal(top-path[i+1].Position().Y, path[len(path)-1].Size().Height)
			return
		}
		top += object.Position().Y
	}
}

// ByKeyboard is Apply for a change that a key has caused, after which the focus is shown.
func (k *Kit) ByKeyboard(change func()) {
	k.byKeyboard = true
	k.Apply(change)
}

// TypedKey handles the keys that mean the same everywhere.
func (k *Kit) TypedKey(event *fyne.KeyEvent) {
	k.ByKeyboard(func() {
		if k.OnScreenKey != nil && !k.Covered() && k.OnScreenKey(event.Name) {
			return
		}
		switch event.Name {
		case fyne.KeyEscape:
			if len(k.layers) > 0 {
				k.layers[len(k.layers)-1].escape()
			}
		case fyne.KeyUp:
			k.step(-1, k.Canvas.FocusPrevious)
		case fyne.KeyDown:
			k.step(1, k.Canvas.FocusNext)
		case fyne.KeyLeft:
			k.Canvas.FocusPrevious()
		case fyne.KeyRight:
			k.Canvas.FocusNext()
		case fyne.KeyPageUp:
			k.turnPage(-0.8)
		case fyne.KeyPageDown:
			k.turnPage(0.8)
		default:
			k.OnKey(event.Name)
		}
	})
}

// step moves to the row above or below. Where there are no rows, it moves as Tab does.
func (k *Kit) step(direction int, otherwise func()) {
	rows := All[*Row](k.Top())
	if len(rows) == 0 {
		otherwise()
		return
	}
	path := k.pathTo(k.Canvas.Focused())
	current := slices.IndexFunc(rows, func(row *Row) bool { return slices.Contains(path, fyne.CanvasObject(row)) })
	if current >= 0 && k.Canvas.Focused() == rows[current] && !rows[current].ringed {
		direction = 0 // first show where the focus is
	}
	next := rows[max(0, min(current+direction, len(rows)-1))]
	k.lastFocused = nil
	k.Canvas.Focus(next)
	next.FocusGained()
}

func (k *Kit) turnPage(screens float32) {
	if page := k.page(); page != nil {
		page.scrollTo(page.scroll.Offset.Y + screens*page.Size().Height)
	}
}

// focusState is what the kit's own controls share.
type focusState struct {
	kit     *Kit
	self    fyne.Focusable
	refresh func()
	ringed  bool
}

// FocusGained implements fyne.Focusable.
func (f *focusState) FocusGained() {
	f.ringed = f.kit.byKeyboard
	f.refresh()
	f.kit.reveal(f.self)
}

// FocusLost implements fyne.Focusable.
func (f *focusState) FocusLost() {
	f.ringed = false
	f.refresh()
}

// TypedRune implements fyne.Focusable.
func (f *focusState) TypedRune(letter rune) {
	if k := f.kit; k.OnScreenLetter != nil && !k.Covered() && !k.letterSpent {
		k.letterSpent = true
		k.ByKeyboard(func() { k.OnScreenLetter(unicode.ToUpper(letter)) })
	}
}

// KeyDown implements desktop.Keyable. A key that is held repeats without it.
func (f *focusState) KeyDown(*fyne.KeyEvent) { f.kit.letterSpent = false }

// KeyUp implements desktop.Keyable.
func (*focusState) KeyUp(*fyne.KeyEvent) {}

// AcceptsTab implements fyne.Tabbable. Fyne asks on each Tab, which tells that the keyboard is in use.
func (f *focusState) AcceptsTab() bool {
	f.kit.byKeyboard = true
	return false
}

// click focuses the control without a ring and does its action.
func (f *focusState) click(action func()) {
	f.kit.byKeyboard = false
	f.kit.Focus(f.self)
	f.FocusLost()
	f.kit.Apply(action)
}

// press does the control's action on Enter or Space, and passes other keys on.
func (f *focusState) press(event *fyne.KeyEvent, action func()) {
	if action == nil || !slices.Contains([]fyne.KeyName{fyne.KeyReturn, fyne.KeyEnter, fyne.KeySpace}, event.Name) {
		f.kit.TypedKey(event)
		return
	}
	f.kit.ByKeyboard(action)
}

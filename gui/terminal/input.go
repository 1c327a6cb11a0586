package terminal

import (
	"image"
	"strings"
	"unicode"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/charmbracelet/x/vt"
)

// maxPaste is far more than a sign-in code or a key.
const maxPaste = 64 << 10

// send gives the program input, and returns the view to where the input appears.
func (t *Terminal) send(input func(*vt.Emulator)) {
	t.session.with(input)
	if t.back != 0 || t.from != t.to {
		t.back, t.to = 0, t.from
		t.draw()
	}
}

func (t *Terminal) sendKey(code rune, modifier vt.KeyMod) {
	t.send(func(e *vt.Emulator) { e.SendKey(vt.KeyPressEvent{Code: code, Mod: modifier}) })
}

// Paste types the clipboard's text. Control characters are left out, so that it stays text.
func (t *Terminal) Paste() {
	text := strings.TrimSpace(t.kit.App.Clipboard().Content())
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, text[:min(len(text), maxPaste)])
	t.send(func(e *vt.Emulator) { e.Paste(text) })
}

// Copy puts Text on the clipboard.
func (t *Terminal) Copy() { t.kit.App.Clipboard().SetContent(t.Text()) }

// TypedRune implements fyne.Focusable.
func (t *Terminal) TypedRune(r rune) { t.send(func(e *vt.Emulator) { e.SendText(string(r)) }) }

// TypedKey implements fyne.Focusable.
func (t *Terminal) TypedKey(event *fyne.KeyEvent) {
	codes := map[fyne.KeyName]rune{
		fyne.KeyReturn: vt.KeyEnter, fyne.KeyEnter: vt.KeyEnter, fyne.KeyBackspace: vt.KeyBackspace, fyne.KeyDelete: vt.KeyDelete,
		fyne.KeyUp: vt.KeyUp, fyne.KeyDown: vt.KeyDown, fyne.KeyLeft: vt.KeyLeft, fyne.KeyRight: vt.KeyRight,
		fyne.KeyHome: vt.KeyHome, fyne.KeyEnd: vt.KeyEnd,
	}
	_, rows := t.session.size()
	switch event.Name {
	case fyne.KeyEscape, fyne.KeyF1:
		t.kit.TypedKey(event)
	case fyne.KeyPageUp:
		t.scroll(rows - 1)
	case fyne.KeyPageDown:
		t.scroll(1 - rows)
	default:
		if code, ok := codes[event.Name]; ok {
			t.sendKey(code, 0)
		}
	}
}

// TypedShortcut implements fyne.Shortcutable. Ctrl+C copies a selection, and otherwise interrupts the program.
func (t *Terminal) TypedShortcut(shortcut fyne.Shortcut) {
	keys, ok := shortcut.(fyne.KeyboardShortcut)
	if !ok || len(keys.Key()) != 1 || keys.Mod()&fyne.KeyModifierControl == 0 {
		return
	}
	switch key := keys.Key(); {
	case key == fyne.KeyV:
		t.Paste()
	case key == fyne.KeyC && (t.from != t.to || keys.Mod()&fyne.KeyModifierShift != 0):
		t.Copy()
	default:
		t.sendKey(unicode.ToLower(rune(key[0])), vt.ModCtrl)
	}
}

// FocusGained implements fyne.Focusable.
func (t *Terminal) FocusGained() {
	t.focused = true
	t.draw()
}

// FocusLost implements fyne.Focusable.
func (t *Terminal) FocusLost() {
	t.focused = false
	t.draw()
}

func (t *Terminal) scroll(lines int) {
	t.back += lines
	t.draw()
}

// Scrolled implements fyne.Scrollable.
func (t *Terminal) Scrolled(event *fyne.ScrollEvent) { t.scroll(int(event.Scrolled.DY / 5)) }

// Tapped implements fyne.Tappable.
func (t *Terminal) Tapped(*fyne.PointEvent) {
	t.to = t.from
	t.kit.Focus(t)
	t.draw()
}

// TappedSecondary pastes, as in many terminals.
func (t *Terminal) TappedSecondary(*fyne.PointEvent) { t.Paste() }

// Dragged selects text.
func (t *Terminal) Dragged(event *fyne.DragEvent) {
	if !t.isDragging {
		t.isDragging, t.from = true, t.cellUnder(event.Position.Subtract(event.Dragged))
		t.kit.Focus(t)
	}
	t.to = t.cellUnder(event.Position)
	t.draw()
}

// DragEnd implements fyne.Draggable.
func (t *Terminal) DragEnd() { t.isDragging = false }

// Cursor implements desktop.Cursorable.
func (*Terminal) Cursor() desktop.Cursor { return desktop.TextCursor }

func (t *Terminal) cellUnder(position fyne.Position) image.Point {
	cell := cellSize()
	at := image.Pt(int((position.X-margin)/cell.Width+0.5), int((position.Y-margin)/cell.Height)-t.back)
	t.session.with(func(e *vt.Emulator) { at.Y += e.ScrollbackLen() })
	return at
}

package kit

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
)

// layer covers the window with a dialog or a menu.
type layer struct {
	Panel
	kit          *Kit
	onSubmit     func()
	onClose      func()
	unsaved      func() bool
	closeOutside bool
}

// frame is a layout that positions one object.
type frame func(object fyne.CanvasObject, window fyne.Size)

func (frame) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (f frame) Layout(objects []fyne.CanvasObject, size fyne.Size) { f(objects[0], size) }

func (k *Kit) open(backdrop fyne.ThemeColorName, content fyne.CanvasObject, position frame) *layer {
	l := &layer{kit: k, Panel: Panel{surface: Surface{Fill: backdrop}, content: container.New(position, content)}}
	l.ExtendBaseWidget(l)
	l.Resize(k.Canvas.Size())
	if focused := k.Canvas.Focused(); focused != nil {
		focused.FocusLost()
	}
	k.layers = append(k.layers, l)
	k.Canvas.Overlays().Add(l)
	return l
}

func (l *layer) CreateRenderer() fyne.WidgetRenderer { return l.renderer(l) }

func (l *layer) Tapped(*fyne.PointEvent) {
	if l.closeOutside {
		l.kit.Apply(l.Close)
	}
}

func (l *layer) escape() {
	if k := l.kit; l.unsaved != nil && l.unsaved() {
		k.Ask(context.Background(), Question{
			Title: k.T("Discard your changes?"), Text: k.T("What you have typed is not saved."), Yes: k.T("Discard"), Style: Danger, OnYes: l.Close,
		})
		return
	}
	l.Close()
}

// Close removes the layer. Closing it again does nothing.
func (l *layer) Close() {
	k := l.kit
	i := slices.Index(k.layers, l)
	if i < 0 {
		return
	}
	k.Canvas.Overlays().Remove(l) // takes those above it along
	k.layers = slices.Delete(k.layers, i, i+1)
	for _, above := range k.layers[i:] {
		k.Canvas.Overlays().Add(above)
	}
	if focused := k.Canvas.Focused(); focused != nil {
		focused.FocusGained()
	}
	if l.onClose != nil {
		l.onClose()
	}
}

// Covered reports whether a dialog or a menu is open.
func (k *Kit) Covered() bool { return len(k.layers) > 0 }

// CloseAll closes every dialog and menu.
func (k *Kit) CloseAll() {
	for k.Covered() {
		k.layers[len(k.layers)-1].Close()
	}
}

// Action is an entry of a menu.
type Action struct {
	Label string
	Icon  fyne.Resource
	Do    func()
}

// Menu opens a menu at a control, with the focus on the entry at index current.
func (k *Kit) Menu(anchor fyne.CanvasObject, current int, actions ...Action) {
	if len(actions) == 0 {
		return
	}
	var menu *layer
	items, buttons, width := Column(2), make([]*Button, len(actions)), anchor.Size().Width
	for i, action := range actions {
		buttons[i] = k.Item(action.Label, action.Icon, func() {
			menu.Close()
			action.Do()
		})
		items.Objects = append(items.Objects, buttons[i])
		width = max(width, min(buttons[i].label.fullWidth()+64, 480))
	}
	corner := k.App.Driver().AbsolutePositionForObject(anchor).Add(anchor.Size())
	panel := NewPanel(Surface{Fill: look.Paper, Stroke: look.Border, Radius: look.FieldRadius}, NewPage(6, 6, items))
	menu = k.open("", panel, func(object fyne.CanvasObject, window fyne.Size) {
		height := min(heightFor(object, width), window.Height-2*Gap)
		place(object, whole(max(Gap, corner.X-width)), whole(min(corner.Y+Tight, window.Height-height-Gap)), width, height)
	})
	menu.closeOutside = true
	k.Focus(buttons[current])
}

// Dialog is a card above the window. Escape closes it.
type Dialog struct {
	// Status lies above the buttons, where it is seen however the body is scrolled.
	Status *Note
	Page   *Page
	layer  *layer
	head   *fyne.Container
	body   *fyne.Container
	footer *fyne.Container
}

// The widths of dialogs.
const (
	Narrow = 500
	Broad  = 768
)

// Dialog opens an empty dialog. The context ends when the dialog closes.
func (k *Kit) Dialog(ctx context.Context, title string, width float32) (*Dialog, context.Context) {
	d := &Dialog{Status: NewNotice(), head: Column(Gap), body: Column(12), footer: Line(Gap)}
	d.Page = NewPage(20, 6, d.body)
	d.head.Hide()
	panel := NewPanel(Paper(), Pad(0, Wide, Column(6,
		Pad(20, 0, Column(12, Title(title).Lines(2), d.head)), Grow(d.Page), Pad(20, 2, Column(10, d.Status.Panel, d.footer)))))
	d.layer = k.open(look.Scrim, panel, func(object fyne.CanvasObject, window fyne.Size) {
		width := min(width, window.Width-2*Wide)
		height := min(heightFor(object, width), window.Height-2*Wide)
		place(object, whole((window.Width-width)/2), whole((window.Height-height)/2), width, height)
	})
	ctx, d.layer.onClose = context.WithCancel(ctx)
	return d, ctx
}

// Head sets what stays in sight above the body.
func (d *Dialog) Head(objects ...fyne.CanvasObject) {
	Fill(d.head, objects...)
	d.head.Show()
}

// Body sets what the dialog shows.
func (d *Dialog) Body(objects ...fyne.CanvasObject) { Fill(d.body, objects...) }

// Buttons sets the row of buttons, which ends at the right edge. A Grow among them pushes those before it to the left.
func (d *Dialog) Buttons(buttons ...fyne.CanvasObject) {
	if !slices.ContainsFunc(buttons, grows) {
		buttons = append([]fyne.CanvasObject{Grow()}, buttons...)
	}
	Fill(d.footer, buttons...)
}

// OnSubmit sets what Enter does in the dialog's entries.
func (d *Dialog) OnSubmit(submit func()) { d.layer.onSubmit = submit }

// Guard makes Escape ask first while the dialog holds work that is unsaved.
func (d *Dialog) Guard(unsaved func() bool) { d.layer.unsaved = unsaved }

// Close closes the dialog.
func (d *Dialog) Close() { d.layer.Close() }

// Cancel makes the button that leaves the dialog without effect.
func (d *Dialog) Cancel() *Button { return d.layer.kit.Button(d.layer.kit.T("Cancel"), nil, d.Close) }

// Done makes the button that closes a dialog which only informs.
func (d *Dialog) Done() *Button { return d.layer.kit.Button(d.layer.kit.T("Close"), nil, d.Close) }

// Question is a step that the user confirms first.
type Question struct {
	Title, Text, Yes string
	Style            Style
	Extra            []fyne.CanvasObject
	OnYes            func()
}

// Ask opens a question. Cancel has the focus, so that a stray Enter does no harm.
func (k *Kit) Ask(ctx context.Context, q Question) *Dialog {
	d, _ := k.Dialog(ctx, q.Title, Narrow)
	cancel := d.Cancel()
	d.Body(append([]fyne.CanvasObject{Plain(q.Text)}, q.Extra...)...)
	d.Buttons(cancel, k.Button(q.Yes, nil, func() {
		d.Close()
		q.OnYes()
	}).As(q.Style))
	k.Focus(cancel)
	return d
}

// Tell opens a dialog with one notice.
func (k *Kit) Tell(ctx context.Context, title string, mark Mark) {
	d, _ := k.Dialog(ctx, title, Narrow)
	d.Body(NewNotice().Set(mark))
	d.Buttons(d.Done())
}

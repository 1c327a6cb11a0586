// Package kit has the window's widgets. All of them work by keyboard, show their focus and take their words from lang.
package kit

import (
	"context"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Kit ties widgets to their window. It belongs to the UI goroutine, except for Post.
type Kit struct {
	lang.Language
	App    fyne.App
	Canvas fyne.Canvas
	// OnKey and OnShortcut get what no widget has a use for. OnShortcut reports whether it took the shortcut.
	OnKey      func(fyne.KeyName)
	OnShortcut func(fyne.Shortcut) bool
	// OnScreenKey, if set, sees keys first while no dialog is open, and reports whether it took the key.
	OnScreenKey func(fyne.KeyName) bool
	// OnScreenLetter, if set, gets the letters that are typed outside entries and dialogs, in capitals, once for each press.
	OnScreenLetter func(rune)
	// Home, if set, places the focus when nothing has it and no dialog is open.
	Home func()

	letterSpent bool
	do          func(func())
	layers      []*layer
	// byKeyboard is false until a key is pressed and after a click, which hides the focus ring.
	byKeyboard bool
	// lastFocused is not scrolled to again when it regains the focus, as after a look at another window.
	lastFocused fyne.Focusable
}

// New makes the kit of a canvas. do runs a function on the UI goroutine, as fyne.Do does.
func New(app fyne.App, canvas fyne.Canvas, do func(func())) *Kit {
	k := &Kit{
		App: app, Canvas: canvas, do: do,
		OnKey: func(fyne.KeyName) {}, OnShortcut: func(fyne.Shortcut) bool { return false },
	}
	canvas.SetOnTypedKey(k.TypedKey)
	return k
}

// Post runs change on the UI goroutine, unless ctx has ended by then.
func (k *Kit) Post(ctx context.Context, change func()) {
	if ctx.Err() != nil {
		return
	}
	k.do(func() {
		if ctx.Err() == nil {
			k.Apply(change)
		}
	})
}

// Apply makes a change to widgets, then lays the window out again and sees that something has the focus.
func (k *Kit) Apply(change func()) {
	change()
	settle(k.Canvas.Content())
	for _, open := range k.layers {
		settle(open)
	}
	k.keepFocus()
}

// Fetch runs work away from the UI goroutine and hands its result to then, unless ctx has ended.
func Fetch[T any](ctx context.Context, k *Kit, work func() (T, error), then func(T, error)) {
	go func() {
		result, err := work()
		k.Post(ctx, func() { then(result, err) })
	}()
}

// Go is Fetch for work that has no result.
func (k *Kit) Go(ctx context.Context, work func() error, then func(error)) {
	Fetch(ctx, k, func() (struct{}, error) { return struct{}{}, work() }, func(_ struct{}, err error) { then(err) })
}

// Show shows or hides an object, and leaves one alone that is as it should be.
func Show(object fyne.CanvasObject, visible bool) {
	switch {
	case object.Visible() == visible:
	case visible:
		object.Show()
	default:
		object.Hide()
	}
}

// wrapper is a widget around other objects.
type wrapper interface{ inner() fyne.CanvasObject }

// Walk visits the visible objects from root down, in reading order. The last of path is the object itself.
func Walk(root fyne.CanvasObject, visit func(path []fyne.CanvasObject)) {
	var descend func(path []fyne.CanvasObject)
	descend = func(path []fyne.CanvasObject) {
		object := path[len(path)-1]
		if object == nil || !object.Visible() {
			return
		}
		visit(path)
		switch parent := object.(type) {
		case *fyne.Container:
			for _, child := range parent.Objects {
				descend(append(path, child))
			}
		case wrapper:
			descend(append(path, parent.inner()))
		}
	}
	descend(append(make([]fyne.CanvasObject, 0, 32), root))
}

// All lists the visible objects of one type below root.
func All[T any](root fyne.CanvasObject) []T {
	var found []T
	Walk(root, func(path []fyne.CanvasObject) {
		if match, ok := path[len(path)-1].(T); ok {
			found = append(found, match)
		}
	})
	return found
}

// settle lays out from the top down. Fyne does so only where a minimum size has changed, which wrapped text lacks.
func settle(root fyne.CanvasObject) {
	Walk(root, func(path []fyne.CanvasObject) {
		switch object := path[len(path)-1].(type) {
		case *fyne.Container:
			object.Layout.Layout(object.Objects, object.Size())
		case *Page:
			object.arrange(object.Size())
		}
	})
}

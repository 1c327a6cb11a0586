package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// List keeps a column of rows in step with its items. It builds rows only as the user scrolls towards them,
// hides those that are far out of sight, which Fyne would paint all the same,
// and keeps each row, with its focus, for as long as its item's key is listed.
type List[K comparable, T any] struct {
	Column *fyne.Container
	// OnEnd, if set, is called when the user nears the last item.
	OnEnd  func()
	key    func(T) K
	newRow func() (fyne.CanvasObject, func(T))
	items  []T
	rows   map[K]listRow[T]
	wanted int
}

type listRow[T any] struct {
	object *fyne.Container
	show   func(T)
}

// NewList makes a list. newRow returns a row and the function that shows an item in it.
func NewList[K comparable, T any](gap float32, key func(T) K, newRow func() (fyne.CanvasObject, func(T))) *List[K, T] {
	return &List[K, T]{Column: Column(gap), key: key, newRow: newRow, wanted: 1}
}

// On makes the list grow as a page that contains it is scrolled. It returns the page.
func (l *List[K, T]) On(page *Page) *Page {
	page.onNearEnd = func() bool {
		if l.wanted < len(l.items) {
			l.wanted++
			l.build(false)
			return true
		}
		if l.OnEnd != nil {
			l.OnEnd()
		}
		return false
	}
	page.onArranged = func(top, height float32) {
		for _, row := range l.rows {
			distance := row.object.Position().Y - top
			Show(row.object.Objects[0], distance > -2*height && distance < 3*height)
		}
	}
	return page
}

// Set shows items.
func (l *List[K, T]) Set(items []T) {
	l.items, l.wanted = items, max(1, min(l.wanted, len(items)))
	l.build(true)
}

func (l *List[K, T]) build(changed bool) {
	shown := l.items[:min(l.wanted, len(l.items))]
	rows, objects := make(map[K]listRow[T], len(shown)), make([]fyne.CanvasObject, len(shown))
	for i, item := range shown {
		row, known := l.rows[l.key(item)]
		if !known {
			var content fyne.CanvasObject
			content, row.show = l.newRow()
			row.object = container.New(&slot{}, content)
		}
		if changed || !known {
			row.show(item)
		}
		rows[l.key(item)], objects[i] = row, row.object
	}
	l.rows = rows
	Fill(l.Column, objects...)
}

// slot holds a row, and keeps its place while the row is hidden.
type slot struct{ height float32 }

func (*slot) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (s *slot) heightAt(objects []fyne.CanvasObject, width float32) float32 {
	if objects[0].Visible() {
		s.height = heightFor(objects[0], width)
	}
	return s.height
}

func (*slot) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	place(objects[0], 0, 0, size.Width, size.Height)
}

package kit

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
)

// CreateRenderer implements fyne.Widget.
func (e *Entry) CreateRenderer() fyne.WidgetRenderer {
	return e.kit.passWheel(e, e.Entry.CreateRenderer(), func() bool { return true })
}

// CreateRenderer implements fyne.Widget. An area that has reached its full height scrolls by itself.
func (a *Area) CreateRenderer() fyne.WidgetRenderer {
	return a.kit.passWheel(a, a.Entry.CreateRenderer(), func() bool { return len(a.ruler.lines) < a.most })
}

// wheel lies over an entry, which would keep the mouse wheel from its page.
type wheel struct {
	widget.BaseWidget
	kit   *Kit
	entry fyne.Focusable
}

func (*wheel) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(Grow()) }

func (w *wheel) Scrolled(event *fyne.ScrollEvent) {
	if page := w.kit.pageAround(w.entry); page != nil {
		page.scroll.Scrolled(event)
	}
}

type entryRenderer struct {
	fyne.WidgetRenderer
	catcher *wheel
	passes  func() bool
}

func (k *Kit) passWheel(entry fyne.Focusable, inner fyne.WidgetRenderer, passes func() bool) fyne.WidgetRenderer {
	catcher := &wheel{kit: k, entry: entry}
	catcher.ExtendBaseWidget(catcher)
	return entryRenderer{inner, catcher, passes}
}

func (r entryRenderer) Objects() []fyne.CanvasObject {
	if !r.passes() {
		return r.WidgetRenderer.Objects()
	}
	return append(slices.Clip(r.WidgetRenderer.Objects()), r.catcher)
}

func (r entryRenderer) Layout(size fyne.Size) {
	r.WidgetRenderer.Layout(size)
	r.catcher.Resize(size)
}

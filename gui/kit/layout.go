package kit

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// The steps of spacing.
const (
	Tight = 4
	Gap   = 8
	Wide  = 16
)

// heightFor is the height that an object needs at a width. Fyne's minimum sizes cannot express that.
func heightFor(object fyne.CanvasObject, width float32) float32 {
	switch sized := object.(type) {
	case interface{ heightAt(width float32) float32 }:
		return sized.heightAt(width)
	case wrapper:
		return heightFor(sized.inner(), width)
	case *fyne.Container:
		if flexible, ok := sized.Layout.(flexibleLayout); ok {
			return flexible.heightAt(sized.Objects, width)
		}
	}
	return object.MinSize().Height
}

type flexibleLayout interface {
	heightAt(objects []fyne.CanvasObject, width float32) float32
}

// place moves and resizes only what has changed, since either repaints the window.
func place(object fyne.CanvasObject, x, y, width, height float32) {
	if position := fyne.NewPos(x, y); object.Position() != position {
		object.Move(position)
	}
	if size := fyne.NewSize(width, height); object.Size() != size {
		object.Resize(size)
	}
}

func visible(objects []fyne.CanvasObject) []fyne.CanvasObject {
	return slices.DeleteFunc(slices.Clone(objects), func(object fyne.CanvasObject) bool { return !object.Visible() })
}

// Column stacks objects. One that is marked with Grow takes the height that is left.
func Column(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(column{gap}, objects...)
}

type column struct{ gap float32 }

func (c column) MinSize(objects []fyne.CanvasObject) fyne.Size {
	size := fyne.NewSize(0, -c.gap)
	for _, object := range visible(objects) {
		least := object.MinSize()
		size = fyne.NewSize(max(size.Width, least.Width), size.Height+least.Height+c.gap)
	}
	return size.Max(fyne.Size{})
}

func (c column) heightAt(objects []fyne.CanvasObject, width float32) float32 {
	height := -c.gap
	for _, object := range visible(objects) {
		height += heightFor(object, width) + c.gap
	}
	return max(height, 0)
}

func (c column) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	var y float32
	for _, object := range visible(objects) {
		height := heightFor(object, size.Width)
		if grows(object) {
			height = max(0, height+size.Height-c.heightAt(objects, size.Width))
		}
		place(object, 0, y, size.Width, height)
		y += height + c.gap
	}
}

// Line puts objects side by side, centred vertically. Those marked with Grow share the width that is left.
func Line(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(line{gap: gap, centred: true}, objects...)
}

// TopLine is a Line whose objects start at the top.
func TopLine(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(line{gap: gap}, objects...)
}

type line struct {
	gap     float32
	centred bool
}

func (l line) MinSize(objects []fyne.CanvasObject) fyne.Size {
	size := fyne.NewSize(-l.gap, 0)
	for _, object := range visible(objects) {
		least := object.MinSize()
		size = fyne.NewSize(size.Width+least.Width+l.gap, max(size.Height, least.Height))
	}
	return size.Max(fyne.Size{})
}

// widths gives each object its width. Without one that grows, text takes its full length as far as there is room.
func (l line) widths(objects []fyne.CanvasObject, total float32) []float32 {
	widths := make([]float32, len(objects))
	spare, growing := total+l.gap, float32(0)
	for i, object := range objects {
		if grows(object) {
			growing++
		} else {
			widths[i] = object.MinSize().Width
		}
		spare -= widths[i] + l.gap
	}
	for i, object := range objects {
		if text, ok := object.(*Text); ok {
			extra := max(0, min(spare, text.fullWidth()-widths[i]))
			widths[i], spare = widths[i]+extra, spare-extra
		}
	}
	for i, object := range objects {
		if grows(object) {
			widths[i] = max(0, spare/growing)
		}
	}
	return widths
}

func (l line) heightAt(objects []fyne.CanvasObject, total float32) float32 {
	objects = visible(objects)
	var height float32
	for i, width := range l.widths(objects, total) {
		height = max(height, heightFor(objects[i], width))
	}
	return height
}

func (l line) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	objects = visible(objects)
	var x, y float32
	for i, width := range l.widths(objects, size.Width) {
		height := heightFor(objects[i], width)
		if l.centred {
			y = whole((size.Height - height) / 2)
		}
		place(objects[i], whole(x), y, width, height)
		x += width + l.gap
	}
}

// whole keeps text on the pixel grid.
func whole(length float32) float32 { return float32(int(length + 0.5)) }

// box lays its objects on top of each other, inside margins.
type box struct {
	x, y  float32
	fixed fyne.Size // a zero side follows the content
	grow  bool
	most  float32 // if not zero, the margins widen to keep the content this narrow
}

func (b box) margin(width float32) float32 {
	if b.most > 0 {
		return whole(max(0, width-b.most) / 2)
	}
	return b.x
}

// Narrowed keeps lines readable in a wide window.
func Narrowed(object fyne.CanvasObject) *fyne.Container { return container.New(box{most: 980}, object) }

// Pad puts margins around an object.
func Pad(x, y float32, object fyne.CanvasObject) *fyne.Container {
	return container.New(box{x: x, y: y}, object)
}

// Fixed gives an object a width, a height or both; zero leaves that side as it is.
func Fixed(width, height float32, object fyne.CanvasObject) *fyne.Container {
	return container.New(box{fixed: fyne.NewSize(width, height)}, object)
}

// Grow marks what takes the spare room in a Line or a Column. Without an object it is a spring.
func Grow(object ...fyne.CanvasObject) *fyne.Container {
	return container.New(box{grow: true}, object...)
}

// Centre puts an object of fixed size in the middle of the room that it is given.
func Centre(object fyne.CanvasObject) *fyne.Container {
	return container.New(centre{}, object)
}

// centre differs from Fyne's layout in leaving alone what is in place.
type centre struct{}

func (centre) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[0].MinSize() }

func (c centre) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	least := c.MinSize(objects)
	place(objects[0], whole((size.Width-least.Width)/2), whole((size.Height-least.Height)/2), least.Width, least.Height)
}

func grows(object fyne.CanvasObject) bool {
	if parent, ok := object.(*fyne.Container); ok {
		marked, _ := parent.Layout.(box)
		return marked.grow
	}
	return false
}

func (b box) MinSize(objects []fyne.CanvasObject) fyne.Size {
	var size fyne.Size
	for _, object := range visible(objects) {
		size = size.Max(object.MinSize())
	}
	return size.AddWidthHeight(2*b.x, 2*b.y).Max(b.fixed)
}

func (b box) heightAt(objects []fyne.CanvasObject, width float32) float32 {
	height := b.fixed.Height
	for _, object := range visible(objects) {
		height = max(height, heightFor(object, width-2*b.margin(width))+2*b.y)
	}
	return height
}

func (b box) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	x := b.margin(size.Width)
	for _, object := range objects {
		place(object, x, b.y, size.Width-2*x, size.Height-2*b.y)
	}
}

// Fill replaces a container's objects.
func Fill(parent *fyne.Container, objects ...fyne.CanvasObject) {
	if !slices.Equal(parent.Objects, objects) {
		parent.Objects = objects
		parent.Move(parent.Position()) // asks for a repaint; Refresh would also redraw every child
	}
}

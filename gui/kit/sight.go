package kit

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// unlimited is the sight of what lies in no Feed.
const unlimited = math.MaxInt32

// sighted is content that can leave out what is beyond two heights, which count from its own top.
type sighted interface {
	sight(top, bottom float32)
	// blind leaves all out until the first sight.
	blind()
}

func sightedOf(object fyne.CanvasObject) (sighted, bool) {
	if parent, ok := object.(*fyne.Container); ok {
		content, ok := parent.Layout.(sighted)
		return content, ok
	}
	content, ok := object.(sighted)
	return content, ok
}

// placeUnseen places and lays out an object without drawing what is new in it, of which little may be in sight.
func placeUnseen(object fyne.CanvasObject, y, width, height float32) {
	Walk(object, func(path []fyne.CanvasObject) {
		if content, ok := sightedOf(path[len(path)-1]); ok {
			content.blind()
		}
	})
	place(object, 0, y, width, height)
	settle(object)
}

// cull tells an object's content which part of their parent is in sight.
func cull(object fyne.CanvasObject, top, height float32) {
	Walk(object, func(path []fyne.CanvasObject) {
		if content, ok := sightedOf(path[len(path)-1]); ok {
			own := top
			for _, outer := range path {
				own -= outer.Position().Y
			}
			content.sight(own, own+height)
		}
	})
}

// Blocks is a column that remembers its objects' heights. In a Feed it holds only those that are in sight.
type Blocks struct {
	Column      *fyne.Container
	objects     []fyne.CanvasObject
	heights     []float32
	width       float32
	top, bottom float32
}

// NewBlocks makes an empty column.
func NewBlocks() *Blocks {
	b := &Blocks{bottom: unlimited}
	b.Column = container.New(b)
	return b
}

// Set shows objects, of which the first so many are unchanged.
func (b *Blocks) Set(objects []fyne.CanvasObject, unchanged int) {
	b.objects, b.heights = objects, b.heights[:min(unchanged, len(b.heights))]
}

func (b *Blocks) heightAt(_ []fyne.CanvasObject, width float32) float32 {
	if width != b.width {
		b.width, b.heights = width, nil
	}
	for _, object := range b.objects[len(b.heights):] {
		b.heights = append(b.heights, heightFor(object, width))
	}
	return sum(b.heights)
}

func (b *Blocks) blind() {
	if b.bottom == unlimited {
		b.bottom = 0
	}
}

func (b *Blocks) sight(top, bottom float32) {
	b.top, b.bottom = top-overscan, bottom+overscan
	b.Layout(nil, b.Column.Size())
}

// MinSize implements fyne.Layout.
func (*Blocks) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

// Layout implements fyne.Layout.
func (b *Blocks) Layout(_ []fyne.CanvasObject, size fyne.Size) {
	if size.Width <= 0 {
		return
	}
	b.heightAt(nil, size.Width)
	var (
		shown []fyne.CanvasObject
		y     float32
	)
	for i, object := range b.objects {
		if y+b.heights[i] > b.top && y < b.bottom {
			if shown = append(shown, object); b.bottom == unlimited {
				place(object, 0, y, size.Width, b.heights[i])
			} else {
				placeUnseen(object, y, size.Width, b.heights[i])
			}
		}
		y += b.heights[i]
	}
	Fill(b.Column, shown...)
}

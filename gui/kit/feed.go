package kit

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

const (
	// guessedHeight stands for a row that has not been in sight.
	guessedHeight = 90
	// overscan is built beyond each edge, so that Tab finds the next row's controls.
	overscan = 120
)

// Feed is a list of any length that has rows only for what is in sight. It stays at its end until the user
// scrolls up; from then on, what they read stays in place whatever is added above or below.
type Feed[K comparable, T any] struct {
	Page *Page
	// OnStart is called when the first items come into sight, OnFollow when Following changes.
	OnStart, OnFollow func()

	key     func(T) K
	newRow  func() (fyne.CanvasObject, func(T))
	column  *fyne.Container
	items   []T
	heights []float32
	rows    map[K]*feedRow[T]

	following bool
	// The page's upper edge lies inset below the top of the item at anchor.
	anchor int
	inset  float32
	// offset is where the feed has last put the page. Any other is the user's doing.
	offset, total float32
	sight         fyne.Size
	arranged      bool
}

type feedRow[T any] struct {
	object  fyne.CanvasObject
	show    func(T)
	current bool
}

// NewFeed makes a feed. newRow returns a row and the function that shows an item in it.
func NewFeed[K comparable, T any](key func(T) K, newRow func() (fyne.CanvasObject, func(T))) *Feed[K, T] {
	f := &Feed[K, T]{key: key, newRow: newRow, following: true, OnStart: func() {}, OnFollow: func() {}}
	f.column = container.New(feedLayout(f.arrange))
	f.Page = NewPage(0, 0, f.column)
	f.Page.onArranged = func(top, height float32) {
		if top != f.offset {
			f.scrolledTo(top)
		}
		f.sight.Height, f.arranged = height, false
	}
	return f
}

// Set shows items. Where they continue the earlier ones, at either end, the place is kept; otherwise the end is shown.
func (f *Feed[K, T]) Set(items []T) {
	added := -1
	if len(f.items) > 0 {
		first := f.key(f.items[0])
		added = slices.IndexFunc(items, func(item T) bool { return f.key(item) == first })
	}
	heights := slices.Repeat([]float32{guessedHeight}, len(items))
	if added >= 0 {
		copy(heights[added:], f.heights)
		f.anchor = min(f.anchor+added, len(items)-1)
	} else {
		f.follow(true)
	}
	f.items, f.heights, f.arranged = items, heights, false
	for _, row := range f.rows {
		row.current = false
	}
}

// Following reports whether the feed stays at its end.
func (f *Feed[K, T]) Following() bool { return f.following }

// Follow goes to the end and stays there.
func (f *Feed[K, T]) Follow() { f.follow(true) }

// Hold keeps what is in sight in place, as for a row that the user unfolds.
func (f *Feed[K, T]) Hold() { f.follow(false) }

func (f *Feed[K, T]) follow(on bool) {
	if f.following != on {
		f.following = on
		f.OnFollow()
	}
}

// Turn scrolls by a number of screens, upwards if that is negative.
func (p *Page) Turn(screens float32) { p.scrollTo(p.scroll.Offset.Y + screens*p.Size().Height) }

func (f *Feed[K, T]) scrolledTo(top float32) {
	f.offset = top
	f.anchorAt(top)
	f.follow(top >= f.total-f.sight.Height-2)
}

func (f *Feed[K, T]) anchorAt(top float32) {
	for f.anchor, f.inset = 0, top; f.anchor < len(f.heights)-1 && f.inset >= f.heights[f.anchor]; f.anchor++ {
		f.inset -= f.heights[f.anchor]
	}
}

// arrange builds and places the rows in sight, and returns the height of all.
func (f *Feed[K, T]) arrange(width float32) float32 {
	if width <= 0 || (f.arranged && width == f.sight.Width) {
		return f.total
	}
	f.arranged, f.sight.Width = true, width
	first, objects := f.build()
	f.total = sum(f.heights)
	end := max(0, f.total-f.sight.Height)
	if f.offset = end; !f.following {
		f.offset = min(end, sum(f.heights[:f.anchor])+f.inset)
	}
	f.anchorAt(f.offset)
	f.follow(f.offset == end)
	f.Page.scroll.Offset.Y = f.offset
	y := sum(f.heights[:first])
	for i, object := range objects {
		placeUnseen(object, y, width, f.heights[first+i])
		cull(object, f.offset, f.sight.Height)
		y += f.heights[first+i]
	}
	Fill(f.column, objects...)
	place(f.Page.sheet, 0, -f.offset, f.Page.sheet.Size().Width, f.Page.sheet.Size().Height)
	if first < 3 && len(f.items) > 0 {
		f.OnStart()
	}
	return f.total
}

// build measures rows outwards from the anchor, or from the end, until the page is covered.
func (f *Feed[K, T]) build() (first int, objects []fyne.CanvasObject) {
	rows := make(map[K]*feedRow[T], len(f.rows))
	measure := func(i int) fyne.CanvasObject {
		row := f.rows[f.key(f.items[i])]
		if row == nil {
			row = &feedRow[T]{}
			row.object, row.show = f.newRow()
		}
		if !row.current {
			row.show(f.items[i])
		}
		row.current, rows[f.key(f.items[i])], f.heights[i] = true, row, whole(heightFor(row.object, f.sight.Width))
		return row.object
	}
	first, below := len(f.items), float32(0)
	if !f.following {
		first, below = f.anchor, -f.inset
	}
	for i := first; i < len(f.items) && below < f.sight.Height+overscan; i++ {
		objects = append(objects, measure(i))
		below += f.heights[i]
	}
	for above := min(0, below-f.sight.Height); first > 0 && above < overscan; above += f.heights[first] {
		first--
		objects = slices.Insert(objects, 0, measure(first))
	}
	f.rows = rows
	return first, objects
}

func sum(lengths []float32) (total float32) {
	for _, length := range lengths {
		total += length
	}
	return total
}

// feedLayout places its objects while it works out their height.
type feedLayout func(width float32) float32

func (feedLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (feedLayout) Layout([]fyne.CanvasObject, fyne.Size) {}

func (arrange feedLayout) heightAt(_ []fyne.CanvasObject, width float32) float32 {
	return arrange(width)
}

// AtMost keeps a page from growing beyond a height, from where it scrolls.
func AtMost(height float32, page *Page) *fyne.Container {
	return container.New(capped{most: height}, page)
}

type capped struct {
	box
	most float32
}

func (capped) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (c capped) heightAt(objects []fyne.CanvasObject, width float32) float32 {
	return min(c.most, c.box.heightAt(objects, width))
}

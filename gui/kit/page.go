package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// Page scrolls its content, which wraps to the page's width, and follows the focus.
type Page struct {
	widget.BaseWidget
	scroll *container.Scroll
	sheet  *fyne.Container
	height float32
	// onNearEnd adds content; it reports whether it did so at once.
	onNearEnd func() bool
	// onArranged hears which part of the content is in sight.
	onArranged func(top, height float32)
}

// NewPage makes a page with margins.
func NewPage(x, y float32, content fyne.CanvasObject) *Page {
	p := &Page{onNearEnd: func() bool { return false }, onArranged: func(_, _ float32) {}}
	p.sheet = container.New(sheet{p}, Narrowed(Pad(x, y, content)))
	p.scroll = container.NewVScroll(p.sheet)
	p.scroll.OnScrolled = func(fyne.Position) { p.arrange(p.Size()) }
	p.ExtendBaseWidget(p)
	return p
}

func (p *Page) inner() fyne.CanvasObject { return p.sheet }

func (p *Page) heightAt(width float32) float32 { return heightFor(p.sheet.Objects[0], width) }

func (p *Page) arrange(size fyne.Size) {
	if size.Width <= 0 || size.Height <= 0 {
		return
	}
	before := p.height
	p.onArranged(p.scroll.Offset.Y, size.Height)
	p.height = p.heightAt(size.Width)
	for p.height < p.scroll.Offset.Y+size.Height+120 && p.onNearEnd() {
		p.height = p.heightAt(size.Width)
	}
	place(p.scroll, 0, 0, size.Width, size.Height)
	if p.height != before {
		p.sheet.Resize(size.Max(fyne.NewSize(0, p.height)))
		settle(p.sheet)
		p.scroll.Base.Refresh() // the scroll bar alone
		p.scrollTo(p.scroll.Offset.Y)
	}
}

func (p *Page) scrollTo(y float32) {
	if y = max(0, min(whole(y), p.height-p.Size().Height)); y != p.scroll.Offset.Y {
		p.scroll.ScrollToOffset(fyne.NewPos(0, y))
		p.arrange(p.Size())
	}
}

// reveal scrolls as little as it must to show a part of the content.
func (p *Page) reveal(top, height float32) {
	const margin = 2 * Wide
	if p.Size().Height > 0 {
		p.scrollTo(min(top-margin, max(p.scroll.Offset.Y, top+height+margin-p.Size().Height)))
	}
}

// ScrollToTop shows the start of the content.
func (p *Page) ScrollToTop() { p.scrollTo(0) }

// ScrollTo puts an object of the content at the top.
func (p *Page) ScrollTo(target fyne.CanvasObject) { p.scrollTo(p.topOf(target) - Gap) }

// Reveal scrolls as little as it must to show an object of the content.
func (p *Page) Reveal(target fyne.CanvasObject) { p.reveal(p.topOf(target), target.Size().Height) }

func (p *Page) topOf(target fyne.CanvasObject) (top float32) {
	Walk(p.sheet.Objects[0], func(path []fyne.CanvasObject) {
		if path[len(path)-1] == target {
			for _, object := range path {
				top += object.Position().Y
			}
		}
	})
	return top
}

// MinSize implements fyne.Widget.
func (*Page) MinSize() fyne.Size { return fyne.NewSquareSize(32) }

// CreateRenderer implements fyne.Widget.
func (p *Page) CreateRenderer() fyne.WidgetRenderer {
	return &renderer{self: p, objects: []fyne.CanvasObject{p.scroll}, draw: p.arrange}
}

// sheet tells the scroller the height that the page has worked out.
type sheet struct{ page *Page }

func (s sheet) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSize(0, s.page.height) }

func (s sheet) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	place(objects[0], 0, 0, size.Width, s.page.height)
}

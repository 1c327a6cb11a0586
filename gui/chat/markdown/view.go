package markdown

import (
	"slices"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

const indent = 26

// View shows a text that may still grow. Blocks that stay as they are keep their widgets and their line breaks.
type View struct {
	Column *fyne.Container
	// Links are the web addresses in the text, each once.
	Links  []string
	window *view.Window
	column *kit.Blocks
	source string
	blocks []shownBlock
}

type shownBlock struct {
	block
	object fyne.CanvasObject
	texts  []*kit.Rich
}

// New makes an empty view.
func New(w *view.Window) *View {
	v := &View{window: w, column: kit.NewBlocks()}
	v.Column = v.column.Column
	v.Column.Hide()
	return v
}

// Set shows Markdown.
func (v *View) Set(source string) {
	if source == v.source {
		return
	}
	var blocks []block
	v.source = source
	blocks, v.Links = parse(v.window.Language, source)
	shown, objects := make([]shownBlock, len(blocks)), make([]fyne.CanvasObject, len(blocks))
	unchanged := 0
	for i, b := range blocks {
		if i < len(v.blocks) && v.blocks[i].shape == b.shape {
			if shown[i] = v.blocks[i]; i == unchanged && slices.EqualFunc(shown[i].cells, b.cells, slices.Equal) {
				unchanged++
			}
		} else {
			shown[i] = v.build(b.shape, i == 0)
		}
		for column, spans := range b.cells {
			shown[i].texts[column].Set(spans...)
		}
		shown[i].block, objects[i] = b, shown[i].object
	}
	v.blocks = shown
	v.column.Set(objects, unchanged)
	kit.Show(v.Column, len(objects) > 0)
}

func (v *View) build(s shape, first bool) shownBlock {
	size, space := float32(look.TextSize), float32(kit.Gap)
	switch {
	case s.kind == heading:
		size, space = look.TitleSize-1, 12
	case s.kind == tableRow:
		space = 0
	case s.marker != "":
		space = kit.Tight
	}
	var b shownBlock
	for range s.columns {
		cell := kit.NewRich(size)
		cell.OnLink = func(link string) { v.window.Apply(func() { v.window.Browse(link) }) }
		b.texts = append(b.texts, cell)
	}
	b.object = v.body(s.kind, b.texts)
	if s.depth > 0 {
		marker := kit.Line(0, kit.Grow(), kit.Muted(s.marker).Rigid())
		b.object = kit.TopLine(6, kit.Fixed(float32(s.depth)*indent-6, 0, marker), kit.Grow(b.object))
	}
	if s.quoted {
		b.object = kit.NewPanel(kit.Surface{Fill: look.Brand.Tint(), Radius: kit.Tight}, kit.Pad(10, kit.Tight, b.object))
	}
	if !first {
		b.object = kit.Column(space, kit.Column(0), b.object)
	}
	return b
}

func (v *View) body(kind kind, cells []*kit.Rich) fyne.CanvasObject {
	switch kind {
	case rule:
		return kit.Pad(0, kit.Tight, kit.Rule())
	case code:
		copier := CopyButton(v.window, cells[0].String)
		return Inset(kit.TopLine(0, kit.Grow(kit.Pad(10, kit.Gap, cells[0])), copier))
	case tableHead, tableRow:
		row := kit.TopLine(kit.Gap)
		for _, cell := range cells {
			row.Objects = append(row.Objects, kit.Grow(cell))
		}
		if kind == tableHead {
			return kit.NewPanel(kit.Surface{Fill: look.Hover, Radius: kit.Tight}, kit.Pad(6, kit.Tight, row))
		}
		return kit.Column(0, kit.Pad(6, kit.Tight, row), kit.Rule())
	default:
		return cells[0]
	}
}

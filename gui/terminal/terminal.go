package terminal

import (
	"context"
	"image"
	"image/color"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

const margin = 8

// Terminal shows a program and passes keys to it. Tab, Escape and F1 stay with the window.
type Terminal struct {
	widget.BaseWidget
	// OnLink hears of the sign-in address in the output. OnExit hears of the program's end, unless the context ended first.
	OnLink func(link string)
	OnExit func(error)

	kit     *kit.Kit
	session *session
	grid    *widget.TextGrid
	link    string
	focused bool
	// back is how many lines the view is scrolled up. The selection's Y counts from the start of the scrollback.
	back       int
	from, to   image.Point
	isDragging bool
}

// Start runs a program until it ends. Ending ctx ends all its processes.
func Start(ctx context.Context, k *kit.Kit, spec proc.Spec) *Terminal {
	t := &Terminal{kit: k, grid: widget.NewTextGrid(), OnLink: func(string) {}, OnExit: func(error) {}}
	t.ExtendBaseWidget(t)
	var (
		input   <-chan []byte
		pending atomic.Bool
	)
	t.session, input = newSession(ctx)
	onOutput := func() { // however much is written, the window draws at its own pace
		if pending.CompareAndSwap(false, true) {
			time.AfterFunc(15*time.Millisecond, func() {
				k.Post(ctx, func() {
					pending.Store(false)
					t.draw()
				})
			})
		}
	}
	go func() {
		// Wait for the first layout, so that the program starts at the right size.
		laidOut := make(chan struct{})
		k.Post(ctx, func() { close(laidOut) })
		select {
		case <-laidOut:
		case <-ctx.Done():
			return
		}
		err := t.session.run(ctx, spec, input, onOutput)
		k.Post(ctx, func() {
			t.draw()
			t.OnExit(err)
		})
	}()
	return t
}

func cellSize() fyne.Size {
	size := fyne.MeasureText("M", theme.TextSize(), fyne.TextStyle{Monospace: true})
	return fyne.NewSize(float32(math.Round(float64(size.Width))), float32(math.Round(float64(size.Height))))
}

// CreateRenderer implements fyne.Widget.
func (t *Terminal) CreateRenderer() fyne.WidgetRenderer {
	back := &canvas.Rectangle{FillColor: rgb(background), CornerRadius: look.FieldRadius}
	return widget.NewSimpleRenderer(container.NewStack(back, kit.Pad(margin, margin, t.grid)))
}

// MinSize implements fyne.Widget. The terminal takes the window's height but for its dialog's other parts.
func (t *Terminal) MinSize() fyne.Size {
	return fyne.NewSize(200, max(120, t.kit.Canvas.Size().Height-290))
}

// Resize implements fyne.Widget.
func (t *Terminal) Resize(size fyne.Size) {
	cell := cellSize()
	t.session.resize(max(20, int((size.Width-2*margin)/cell.Width)), max(4, int((size.Height-2*margin)/cell.Height)))
	t.draw()
	t.BaseWidget.Resize(size) // last, since the grid lays out only the cells that it has
}

func cellAt(e *vt.Emulator, at image.Point) uv.Cell {
	var cell *uv.Cell
	if kept := e.ScrollbackLen(); at.Y < kept {
		cell = e.ScrollbackCellAt(at.X, at.Y)
	} else {
		cell = e.CellAt(at.X, at.Y-kept)
	}
	if cell == nil {
		return uv.EmptyCell
	}
	return *cell
}

func (t *Terminal) draw() {
	var link string
	t.session.with(func(e *vt.Emulator) {
		link, t.back = t.session.link, max(0, min(t.back, e.ScrollbackLen()))
		cursor := e.CursorPosition().Add(image.Pt(0, e.ScrollbackLen()))
		t.grid.Rows = make([]widget.TextGridRow, e.Height())
		for y := range t.grid.Rows {
			cells := make([]widget.TextGridCell, e.Width())
			for x := range cells {
				at := image.Pt(x, e.ScrollbackLen()-t.back+y)
				cells[x] = gridCell(cellAt(e, at), t.isSelected(at) || (at == cursor && t.focused && !e.CursorHidden()))
			}
			t.grid.Rows[y].Cells = cells
		}
	})
	t.grid.Refresh()
	if link != t.link {
		t.link = link
		t.OnLink(link)
	}
}

// The terminal is dark in either theme, as programs expect.
const background, foreground = 0x1b1712, 0xeeeae2

func rgb(hex uint32) color.Color {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

// readable replaces the 16 basic colours, whose usual blue cannot be read on a dark ground.
func readable(colour color.Color, otherwise uint32) color.Color {
	switch basic := colour.(type) {
	case nil:
		return rgb(otherwise)
	case ansi.BasicColor:
		return rgb([...]uint32{
			0x3a342b, 0xf2827a, 0x9cc77c, 0xe6c069, 0x7fb0ef, 0xd49ae0, 0x72c5c5, 0xd8d3c8,
			0x9a9385, 0xffa199, 0xb6e096, 0xf8d98a, 0x9fc6fa, 0xe8b6f2, 0x95dede, 0xffffff,
		}[basic%16])
	default:
		return colour
	}
}

func gridCell(cell uv.Cell, marked bool) widget.TextGridCell {
	style := &widget.CustomTextGridStyle{FGColor: readable(cell.Style.Fg, foreground), BGColor: readable(cell.Style.Bg, background)}
	if marked != (cell.Style.Attrs&uv.AttrReverse != 0) {
		style.FGColor, style.BGColor = style.BGColor, style.FGColor
	} else if cell.Style.Bg == nil {
		style.BGColor = nil
	}
	return widget.TextGridCell{Rune: []rune(cell.Content + " ")[0], Style: style}
}

func before(a, b image.Point) bool { return a.Y < b.Y || (a.Y == b.Y && a.X < b.X) }

func (t *Terminal) isSelected(at image.Point) bool { return before(at, t.from) != before(at, t.to) }

// Text is the selection, or all output if nothing is selected. A line that fills the width runs on, as links do.
func (t *Terminal) Text() string {
	var text strings.Builder
	t.session.with(func(e *vt.Emulator) {
		for y := range e.ScrollbackLen() + e.Height() {
			var line string
			for x := range e.Width() {
				if at := image.Pt(x, y); t.from == t.to || t.isSelected(at) {
					line += cellAt(e, at).Content
				}
			}
			if trimmed := strings.TrimRight(line, " "); trimmed != line {
				line = trimmed + "\n"
			}
			text.WriteString(line)
		}
	})
	return strings.TrimRight(text.String(), "\n")
}

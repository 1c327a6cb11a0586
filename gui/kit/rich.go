package kit

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
)

// Span is text in one style.
type Span struct {
	Text                       string
	Bold, Italic, Code, Struck bool
	Colour                     fyne.ThemeColorName // look.Ink if empty
	Link                       string
}

// Rich is styled text that wraps to its width. In a Feed it draws only the lines that are in sight.
type Rich struct {
	widget.BaseWidget
	// OnLink hears of a click on a span that has a link.
	OnLink func(link string)
	spans  []Span
	size   float32

	wrappedAt float32
	lines     [][]run
	// from and to are the lines that are drawn.
	from, to int
	overLink bool
}

// run is the part of a span that lies on one line.
type run struct {
	Span
	x, width float32
}

// NewRich makes styled text of a size.
func NewRich(size float32, spans ...Span) *Rich {
	r := &Rich{size: size, to: unlimited, OnLink: func(string) {}}
	r.ExtendBaseWidget(r)
	r.Set(spans...)
	return r
}

// Set changes the text.
func (r *Rich) Set(spans ...Span) {
	if !slices.Equal(spans, r.spans) {
		r.spans, r.lines = spans, nil
		r.Refresh()
	}
}

// String is the text as it was given, with its tabs.
func (r *Rich) String() string {
	var words strings.Builder
	for _, span := range r.spans {
		words.WriteString(span.Text)
	}
	return words.String()
}

// text is how Fyne draws words in a span's style.
func (r *Rich) text(style Span, words string) canvas.Text {
	text := canvas.Text{Text: words, TextSize: r.size, TextStyle: fyne.TextStyle{Bold: style.Bold, Italic: style.Italic}}
	face := theme.DefaultTheme().Font(text.TextStyle)
	if style.Code {
		text.TextStyle, face = fyne.TextStyle{Monospace: true}, theme.DefaultTextMonospaceFont()
	}
	if (&Text{}).font(words) != nil {
		text.FontSource = face
	}
	return text
}

func (r *Rich) measure(style Span, words string) float32 {
	text := r.text(style, words)
	size, _ := fyne.CurrentApp().Driver().RenderedTextSize(words, text.TextSize, text.TextStyle, text.FontSource)
	return size.Width
}

func (r *Rich) lineHeight() float32 { return whole(r.size * 1.5) }

func (r *Rich) heightAt(width float32) float32 {
	if width < r.size { // not laid out yet
		return r.lineHeight()
	}
	return float32(len(r.wrap(width))) * r.lineHeight()
}

func (r *Rich) blind() {
	if r.to == unlimited {
		r.to = 0
	}
}

func (r *Rich) sight(top, bottom float32) {
	const step = 16 // so that not every turn of the wheel redraws
	from := max(0, int(top/r.lineHeight())) / step * step
	to := max(0, int(bottom/r.lineHeight())+step) / step * step
	count := len(r.lines)
	changed := min(from, count) != min(r.from, count) || min(to, count) != min(r.to, count)
	if r.from, r.to = from, to; changed {
		r.Refresh()
	}
}

// shown is a line as it is drawn: mirrored if the text runs from right to left.
func shown(line []run, base direction) []run {
	if base != rightToLeft || len(line) == 0 {
		return line
	}
	line = slices.Clone(line)
	end := line[len(line)-1].x + line[len(line)-1].width
	for i := range line {
		line[i].x = end - line[i].x - line[i].width
	}
	return line
}

func (r *Rich) direction() direction {
	found := neutral
	for _, span := range r.spans {
		if span.Code { // code keeps its order
			return leftToRight
		}
		if found = directionOf(span.Text); found > number {
			break
		}
	}
	return found
}

func (r *Rich) linkAt(at fyne.Position) string {
	if i := int(at.Y / r.lineHeight()); i >= 0 && i < len(r.lines) {
		for _, part := range shown(r.lines[i], r.direction()) {
			if at.X >= part.x && at.X < part.x+part.width {
				return part.Link
			}
		}
	}
	return ""
}

// Tapped implements fyne.Tappable.
func (r *Rich) Tapped(event *fyne.PointEvent) {
	if link := r.linkAt(event.Position); link != "" {
		r.OnLink(link)
	}
}

// MouseIn implements desktop.Hoverable.
func (r *Rich) MouseIn(event *desktop.MouseEvent) { r.MouseMoved(event) }

// MouseMoved implements desktop.Hoverable.
func (r *Rich) MouseMoved(event *desktop.MouseEvent) { r.overLink = r.linkAt(event.Position) != "" }

// MouseOut implements desktop.Hoverable.
func (r *Rich) MouseOut() { r.overLink = false }

// Cursor implements desktop.Cursorable.
func (r *Rich) Cursor() desktop.Cursor {
	if r.overLink {
		return desktop.PointerCursor
	}
	return desktop.DefaultCursor
}

// MinSize implements fyne.Widget.
func (r *Rich) MinSize() fyne.Size { return fyne.NewSize(r.size, r.lineHeight()) }

// CreateRenderer implements fyne.Widget.
func (r *Rich) CreateRenderer() fyne.WidgetRenderer {
	drawing := &renderer{self: r}
	drawing.draw = func(size fyne.Size) {
		if drawing.objects = nil; size.Width < r.size {
			return
		}
		lines, base := r.wrap(size.Width), r.direction()
		for i := r.from; i < min(r.to, len(lines)); i++ {
			for _, part := range shown(lines[i], base) {
				drawing.objects = r.drawRun(drawing.objects, part, float32(i)*r.lineHeight(), base)
			}
		}
	}
	drawing.draw(r.Size())
	return drawing
}

func (r *Rich) drawRun(objects []fyne.CanvasObject, part run, y float32, base direction) []fyne.CanvasObject {
	colour, x := theme.Color(cmp.Or(part.Colour, look.Ink)), whole(part.x)
	stroke := func(x, below, width float32) {
		line := canvas.NewRectangle(colour)
		place(line, x, y+whole(below*r.size), width, 1)
		objects = append(objects, line)
	}
	if part.Struck {
		stroke(x, 0.8, part.width)
	} else if part.Link != "" {
		stroke(x, 1.25, part.width)
	}
	if part.Code {
		// This face's underscore lies so low that Fyne cuts it off at some scales, and a_b would read as a b.
		for i, letter := range part.Text {
			if letter == '_' {
				stroke(x+r.measure(part.Span, part.Text[:i])+0.5, 1.15, r.measure(part.Span, "_")-1)
			}
		}
		part.Text = strings.ReplaceAll(part.Text, "_", " ")
		y += whole(r.size / 7) // to the baseline of the other faces
	}
	for _, piece := range visualOrder(part.Text, base) {
		text := r.text(part.Span, piece)
		text.Color = colour
		place(&text, x, y, r.measure(part.Span, piece), 0)
		objects, x = append(objects, &text), x+text.Size().Width
	}
	return objects
}

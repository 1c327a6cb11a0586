package kit

import (
	"math"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
)

// Text is plain text that wraps to its width. Unlike Fyne's label it has no margin, can end after some lines,
// and loads the emoji and system fonts only when it needs them.
type Text struct {
	widget.BaseWidget
	content  string
	colour   fyne.ThemeColorName
	size     float32
	bold     bool
	centred  bool
	rigid    bool
	maxLines int

	wrappedAt float32
	lines     []string
}

// LoadFonts reads the text's fonts in the background. Wait for that before showing any text.
func LoadFonts() (wait func()) {
	var loading sync.WaitGroup
	for _, text := range []*Text{Plain(""), Strong("")} {
		loading.Go(func() { text.measure(" ") })
	}
	return loading.Wait
}

// Plain is body text.
func Plain(content string) *Text {
	t := &Text{content: printable(content), colour: look.Ink, size: look.TextSize}
	t.ExtendBaseWidget(t)
	return t
}

// Muted is text of less weight.
func Muted(content string) *Text { return Plain(content).In(look.Muted) }

// Strong is bold text.
func Strong(content string) *Text {
	t := Plain(content)
	t.bold = true
	return t
}

// Title heads a screen or a dialog.
func Title(content string) *Text {
	t := Strong(content)
	t.size = look.TitleSize
	return t
}

// In sets the colour.
func (t *Text) In(colour fyne.ThemeColorName) *Text {
	if t.colour != colour {
		t.colour = colour
		t.Refresh()
	}
	return t
}

// Lines ends the text with an ellipsis after so many lines.
func (t *Text) Lines(most int) *Text {
	t.maxLines = most
	return t
}

// Centred centres each line.
func (t *Text) Centred() *Text {
	t.centred = true
	return t
}

// Rigid keeps a short text on one line, whole.
func (t *Text) Rigid() *Text {
	t.rigid = true
	return t
}

// Set changes the words.
func (t *Text) Set(content string) {
	if content = printable(content); content != t.content {
		t.content, t.lines = content, nil
		t.Refresh()
	}
}

func (t *Text) String() string { return t.content }

func printable(content string) string { return withoutControls(strings.TrimSpace(content)) }

// withoutControls drops control characters, and the marks with which a name could reverse the text around it.
func withoutControls(content string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Variation_Selector):
			return -1
		default:
			return r
		}
	}, content)
}

// font is the bundled face for Latin text. It is nil for other text, which lets Fyne pick among all fonts.
func (t *Text) font(content string) fyne.Resource {
	switch {
	case strings.ContainsFunc(content, func(r rune) bool { return r > 'ž' && !strings.ContainsRune("–—‘’‚“”„•…", r) }):
		return nil
	case t.bold:
		return theme.DefaultTextBoldFont()
	default:
		return theme.DefaultTextFont()
	}
}

func (t *Text) measure(content string) float32 {
	size, _ := fyne.CurrentApp().Driver().RenderedTextSize(content, t.size, fyne.TextStyle{Bold: t.bold}, t.font(content))
	return size.Width
}

func (t *Text) lineHeight() float32 { return whole(t.size * 1.42) }

func (t *Text) fullWidth() float32 { return float32(math.Ceil(float64(t.measure(t.content)))) + 1 }

func (t *Text) heightAt(width float32) float32 { return float32(len(t.wrap(width))) * t.lineHeight() }

func (t *Text) wrap(width float32) []string {
	if t.rigid {
		return []string{t.content}
	}
	if width < t.size { // not laid out yet
		return []string{""}
	}
	if t.lines != nil && t.wrappedAt == width {
		return t.lines
	}
	t.lines, t.wrappedAt = nil, width
	for paragraph := range strings.SplitSeq(t.content, "\n") {
		rest := []rune(paragraph)
		for first := true; first || len(rest) > 0; first = false {
			if t.maxLines > 0 && len(t.lines) == t.maxLines {
				last := []rune(t.lines[t.maxLines-1])
				t.lines[t.maxLines-1] = string(last[:t.fitting(last, width-t.measure("…"))]) + "…"
				return t.lines
			}
			end := t.lineEnd(rest, width)
			t.lines, rest = append(t.lines, strings.TrimRight(string(rest[:end]), " ")), rest[end:]
		}
	}
	return t.lines
}

// lineEnd is where a line breaks: after the last word that fits, or inside a word that is longer than the line.
// It adds up words, whose widths Fyne remembers.
func (t *Text) lineEnd(runes []rune, width float32) int {
	end, used := 0, float32(0)
	for end < len(runes) {
		word := runes[end:min(len(runes), end+int(width))]
		if space := slices.Index(word, ' '); space >= 0 {
			word = word[:space]
		}
		length := t.measure(string(word))
		if used+length > width {
			if length <= width && t.maxLines != 1 {
				return end
			}
			return max(1, end+t.fitting(word, width-used))
		}
		end, used = end+len(word), used+length
		if end < len(runes) && runes[end] == ' ' {
			end, used = end+1, used+t.measure(" ")
		}
	}
	return end
}

// fitting counts the leading runes that fit in a width.
func (t *Text) fitting(runes []rune, width float32) int {
	return sort.Search(len(runes), func(i int) bool { return t.measure(string(runes[:i+1])) > width })
}

// MinSize implements fyne.Widget.
func (t *Text) MinSize() fyne.Size {
	if t.rigid {
		return fyne.NewSize(t.fullWidth(), t.lineHeight())
	}
	return fyne.NewSize(t.size, t.lineHeight())
}

// CreateRenderer implements fyne.Widget.
func (t *Text) CreateRenderer() fyne.WidgetRenderer {
	r := &renderer{self: t}
	r.draw = func(size fyne.Size) {
		r.objects = nil
		for i, line := range t.wrap(size.Width) {
			var x float32
			if t.centred {
				x = whole((size.Width - t.measure(line)) / 2)
			}
			for _, piece := range visualOrder(line, directionOf(t.content)) {
				drawn := &canvas.Text{
					Text: piece, TextSize: t.size, TextStyle: fyne.TextStyle{Bold: t.bold}, FontSource: t.font(piece), Color: theme.Color(t.colour),
				}
				place(drawn, x, float32(i)*t.lineHeight(), t.measure(piece), 0)
				r.objects, x = append(r.objects, drawn), x+drawn.Size().Width
			}
		}
	}
	r.draw(t.Size())
	return r
}

// renderer serves widgets that know their minimum size and draw in one step.
type renderer struct {
	self    fyne.Widget
	objects []fyne.CanvasObject
	draw    func(fyne.Size)
}

func (r *renderer) Layout(size fyne.Size)        { r.draw(size) }
func (r *renderer) MinSize() fyne.Size           { return r.self.MinSize() }
func (r *renderer) Objects() []fyne.CanvasObject { return r.objects }
func (*renderer) Destroy()                       {}

func (r *renderer) Refresh() {
	r.draw(r.self.Size())
	canvas.Refresh(r.self)
}

package kit

import (
	"cmp"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
)

// Surface is how a Panel is painted. An empty colour is none.
type Surface struct {
	Fill, Stroke fyne.ThemeColorName
	Radius       float32
}

// Panel is content on a rounded surface that follows the theme.
type Panel struct {
	widget.BaseWidget
	surface Surface
	content fyne.CanvasObject
	ring    *bool // whether to draw the focus ring, for a panel that is a control
}

// NewPanel makes a panel.
func NewPanel(surface Surface, content fyne.CanvasObject) *Panel {
	p := &Panel{surface: surface, content: content}
	p.ExtendBaseWidget(p)
	return p
}

// Paper is the surface of cards and dialogs.
func Paper() Surface { return Surface{Fill: look.Paper, Stroke: look.Line, Radius: look.BoxRadius} }

// Outline is a surface that is only a thin line.
func Outline() Surface { return Surface{Stroke: look.Line, Radius: look.FieldRadius} }

// Card is content on paper.
func Card(content fyne.CanvasObject) *Panel { return NewPanel(Paper(), Pad(Wide, 14, content)) }

// Rule is a thin horizontal line.
func Rule() *Panel { return NewPanel(Surface{Fill: look.Line}, Fixed(0, 1, Grow())) }

// Paint changes the surface.
func (p *Panel) Paint(surface Surface) {
	if p.surface != surface {
		p.surface = surface
		p.Refresh()
	}
}

func (p *Panel) inner() fyne.CanvasObject { return p.content }

// MinSize implements fyne.Widget.
func (p *Panel) MinSize() fyne.Size { return p.content.MinSize() }

// CreateRenderer implements fyne.Widget.
func (p *Panel) CreateRenderer() fyne.WidgetRenderer { return p.renderer(p) }

func (p *Panel) renderer(self fyne.Widget) fyne.WidgetRenderer {
	back, ring := &canvas.Rectangle{}, &canvas.Rectangle{StrokeWidth: 2}
	r := &renderer{self: self, objects: []fyne.CanvasObject{back, p.content, ring}}
	r.draw = func(size fyne.Size) {
		back.Hidden, back.CornerRadius, back.StrokeWidth = p.surface.Fill+p.surface.Stroke == "", p.surface.Radius, 0
		back.FillColor, back.StrokeColor = theme.Color(cmp.Or(p.surface.Fill, look.Clear)), theme.Color(cmp.Or(p.surface.Stroke, look.Clear))
		if p.surface.Stroke != "" {
			back.StrokeWidth = 1
		}
		// The ring lies outside, where it stands out from a filled button too.
		ring.Hidden, ring.StrokeColor, ring.CornerRadius = p.ring == nil || !*p.ring, theme.Color(look.Primary), p.surface.Radius+3
		place(ring, -3, -3, size.Width+6, size.Height+6)
		place(back, 0, 0, size.Width, size.Height)
		place(p.content, 0, 0, size.Width, size.Height)
	}
	r.draw(self.Size())
	return r
}

// Row is a card in a list. The arrow keys move from one to the next.
type Row struct {
	Panel
	focusState
	// What a click and these keys do. Each may be nil.
	OnClick, OnEnter, OnDelete func()
}

// Row makes a row.
func (k *Kit) Row(content fyne.CanvasObject) *Row { return k.row(Paper(), Pad(Wide, 12, content)) }

// FlatRow makes a row for a dense list on paper.
func (k *Kit) FlatRow(content fyne.CanvasObject) *Row {
	return k.row(Surface{Radius: Tight}, Pad(Gap, Tight, content))
}

func (k *Kit) row(surface Surface, content fyne.CanvasObject) *Row {
	r := &Row{Panel: Panel{surface: surface, content: content}}
	r.focusState, r.ring = focusState{kit: k, self: r, refresh: r.Refresh}, &r.ringed
	r.ExtendBaseWidget(r)
	return r
}

// CreateRenderer implements fyne.Widget.
func (r *Row) CreateRenderer() fyne.WidgetRenderer { return r.renderer(r) }

// Tapped implements fyne.Tappable.
func (r *Row) Tapped(*fyne.PointEvent) {
	r.click(func() {
		if r.OnClick != nil {
			r.OnClick()
		}
	})
}

// TypedKey implements fyne.Focusable.
func (r *Row) TypedKey(event *fyne.KeyEvent) {
	if event.Name == fyne.KeyDelete && r.OnDelete != nil {
		r.kit.Apply(r.OnDelete)
		return
	}
	r.press(event, r.OnEnter)
}

// Icon is a theme icon in one of the theme's colours.
type Icon struct {
	*fyne.Container
	image  *widget.Icon
	shape  fyne.Resource
	colour fyne.ThemeColorName
}

// NewIcon makes an icon of a size. Put its Container into the layout.
func NewIcon(size float32, shape fyne.Resource, colour fyne.ThemeColorName) *Icon {
	icon := &Icon{image: widget.NewIcon(nil)}
	icon.Container = Fixed(size, size, icon.image)
	icon.Set(shape, colour)
	return icon
}

// Set changes the icon; nil hides it.
func (i *Icon) Set(shape fyne.Resource, colour fyne.ThemeColorName) {
	Show(i.Container, shape != nil)
	if shape != nil && (i.shape != shape || i.colour != colour) {
		i.shape, i.colour = shape, colour
		i.image.SetResource(theme.NewColoredResource(shape, colour))
	}
}

// Mark is a state as a word, an icon and a tone, so that colour never stands alone.
type Mark struct {
	Word string
	Icon fyne.Resource
	Tone look.Tone
}

// Note is an icon and words on a tinted surface: a badge, or a notice with buttons.
type Note struct {
	*Panel
	// Working is set while the note stands for work that must not be begun twice.
	Working bool
	icon    *Icon
	text    *Text
	pill    bool
}

// NewBadge makes a small note for one or two words. It is hidden until it is Set.
func NewBadge() *Note {
	n := &Note{icon: NewIcon(16, nil, ""), text: Plain("").Rigid(), pill: true}
	n.Panel = NewPanel(Surface{}, Pad(Gap, 2, Line(Tight, n.icon.Container, n.text)))
	n.Hide()
	return n
}

// NewNotice makes a note for a sentence, with buttons beside it. It is hidden until it is Set.
func NewNotice(buttons ...fyne.CanvasObject) *Note {
	n := &Note{icon: NewIcon(20, nil, ""), text: Plain("").Lines(6)}
	parts := append([]fyne.CanvasObject{n.icon.Container, Grow(n.text)}, buttons...)
	n.Panel = NewPanel(Surface{}, Pad(10, Gap, Line(Gap, parts...)))
	n.Hide()
	return n
}

// Set shows a mark, or hides the note if the mark has no words. It returns what goes into the layout.
func (n *Note) Set(mark Mark) *Panel {
	if mark.Word != "" {
		n.Paint(Surface{Fill: mark.Tone.Tint(), Radius: look.FieldRadius})
		n.icon.Set(mark.Icon, mark.Tone.Text())
		n.text.Set(mark.Word)
		if n.pill {
			n.text.In(mark.Tone.Text())
		}
	}
	Show(n.Panel, mark.Word != "")
	return n.Panel
}

// Busy marks work in progress. It does not move: an animation would repaint the window sixty times a second.
func Busy(words string) Mark { return Mark{words, theme.HistoryIcon(), look.Info} }

// Hint marks something that is good to know.
func Hint(words string) Mark { return Mark{words, theme.InfoIcon(), look.Info} }

// Success marks what went well.
func Success(words string) Mark { return Mark{words, theme.ConfirmIcon(), look.Good} }

// Warning marks what needs the owner.
func Warning(words string) Mark { return Mark{words, theme.WarningIcon(), look.Attention} }

// Failure marks what went wrong.
func Failure(words string) Mark { return Mark{words, theme.ErrorIcon(), look.Bad} }

// Empty fills a screen that has nothing to list, and says what to do next.
func Empty(icon fyne.Resource, title, next string, buttons ...fyne.CanvasObject) fyne.CanvasObject {
	return Pad(80, 32, Column(Gap, Centre(NewIcon(40, icon, look.Muted).Container),
		Strong(title).Centred(), Muted(next).Centred(), Centre(Pad(0, Gap, Line(Gap, buttons...)))))
}

// Meter is a bar that fills as work goes on. Put its Panel into the layout.
type Meter struct {
	*Panel
	fraction float32
}

// NewMeter makes an empty meter.
func NewMeter() *Meter {
	const height = 8
	m := &Meter{}
	filled := container.New(frame(func(bar fyne.CanvasObject, size fyne.Size) {
		place(bar, 0, 0, max(height, size.Width*m.fraction), height)
	}), NewPanel(Surface{Fill: look.Primary, Radius: height / 2}, Grow()))
	m.Panel = NewPanel(Surface{Fill: look.Line, Radius: height / 2}, Fixed(0, height, filled))
	return m
}

// Set fills the meter to a fraction of 1.
func (m *Meter) Set(fraction float32) { m.fraction = min(1, fraction) }

package kit

import (
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
)

// Style is a button's weight.
type Style int

// The styles.
const (
	Normal Style = iota
	Primary
	Danger
	Quiet
	Tab
	CurrentTab
	field
)

// Button is pressed with a click, Enter or Space.
type Button struct {
	Panel
	focusState
	OnPress func()
	style   Style
	label   *Text
	icon    *Icon
	shape   fyne.Resource
	hovered bool
	line    *fyne.Container
	count   *Text
}

// Button makes a button. The icon may be nil.
func (k *Kit) Button(label string, icon fyne.Resource, onPress func()) *Button {
	b := k.button(Plain(label).Rigid(), icon, onPress)
	b.line = Line(6, b.icon.Container, b.label)
	b.content = Fixed(0, 36, Pad(12, 0, Centre(b.line)))
	return b
}

// IconButton makes a button without words.
func (k *Kit) IconButton(icon fyne.Resource, onPress func()) *Button {
	b := k.button(Plain(""), icon, onPress)
	b.content = Fixed(36, 36, Centre(b.icon.Container))
	return b
}

// Item makes a button as wide as its list, with its words at the start.
func (k *Kit) Item(label string, icon fyne.Resource, onPress func()) *Button {
	b := k.button(Plain(label).Lines(1), icon, onPress)
	b.content = Fixed(0, 34, Pad(Gap, 0, Line(Gap, b.icon.Container, Grow(b.label))))
	return b.As(Quiet)
}

func (k *Kit) button(label *Text, icon fyne.Resource, onPress func()) *Button {
	b := &Button{OnPress: onPress, label: label, shape: icon, icon: NewIcon(20, nil, "")}
	b.focusState, b.ring = focusState{kit: k, self: b, refresh: b.Refresh}, &b.ringed
	b.content = Grow()
	b.ExtendBaseWidget(b)
	b.surface = b.restyle()
	return b
}

// As sets the style. That draws the button, whose content is then final.
func (b *Button) As(style Style) *Button {
	b.style = style
	b.Paint(b.restyle())
	return b
}

// Set changes the words and the icon.
func (b *Button) Set(label string, icon fyne.Resource) {
	b.shape = icon
	b.label.Set(label)
	b.restyle()
}

// Count puts a number beside the words of a plain button, unless it is 0.
func (b *Button) Count(n int) {
	const most = 99
	if b.count == nil && n > 0 {
		b.count = Strong("").Rigid().In(look.OnPrimary)
		b.line.Add(NewPanel(Surface{Fill: look.Primary, Radius: look.FieldRadius}, Pad(6, 0, b.count)))
	}
	if b.count == nil {
		return
	}
	words := strconv.Itoa(min(n, most))
	if n > most {
		words += "+"
	}
	b.count.Set(words)
	Show(b.line.Objects[len(b.line.Objects)-1], n > 0)
}

// Label is the button's words.
func (b *Button) Label() string { return b.label.content }

// restyle colours the words and the icon, and returns the surface that goes with them.
func (b *Button) restyle() Surface {
	ink, fill, hover, stroke := look.Ink, look.Paper, look.Hover, look.Border
	switch b.style {
	case Normal:
	case Primary:
		ink, fill, hover, stroke = look.OnPrimary, look.Primary, look.PrimaryHover, ""
	case Danger:
		ink, fill, hover, stroke = look.OnPrimary, look.Danger, look.Bad.Text(), ""
	case Quiet:
		fill, stroke = "", ""
	case Tab:
		ink, fill, stroke = look.Muted, "", ""
	case CurrentTab:
		ink, fill, hover, stroke = look.Brand.Text(), look.Brand.Tint(), look.Brand.Tint(), look.Primary
	case field:
		fill = look.Field
	}
	if b.hovered {
		fill = hover
	}
	b.label.In(ink)
	b.icon.Set(b.shape, ink)
	return Surface{Fill: fill, Stroke: stroke, Radius: look.FieldRadius}
}

// CreateRenderer implements fyne.Widget.
func (b *Button) CreateRenderer() fyne.WidgetRenderer { return b.renderer(b) }

// Tapped implements fyne.Tappable.
func (b *Button) Tapped(*fyne.PointEvent) { b.click(b.OnPress) }

// TypedKey implements fyne.Focusable.
func (b *Button) TypedKey(event *fyne.KeyEvent) { b.press(event, b.OnPress) }

// MouseIn implements desktop.Hoverable.
func (b *Button) MouseIn(*desktop.MouseEvent) {
	b.hovered = true
	b.Paint(b.restyle())
}

// MouseMoved implements desktop.Hoverable.
func (*Button) MouseMoved(*desktop.MouseEvent) {}

// MouseOut implements desktop.Hoverable.
func (b *Button) MouseOut() {
	b.hovered = false
	b.Paint(b.restyle())
}

// Check is a button that is on or off. Put its Button into the layout.
type Check struct {
	*Button
	On bool
}

// Check makes a check box.
func (k *Kit) Check(label string, onChange func(on bool)) *Check {
	c := &Check{}
	c.Button = k.button(Plain(label).Rigid(), nil, func() {
		c.SetOn(!c.On)
		onChange(c.On)
	})
	c.content = Fixed(0, 30, Pad(Tight, 0, Line(6, c.icon.Container, c.label)))
	c.As(Quiet)
	c.SetOn(false)
	return c
}

// SetOn sets the state without calling back.
func (c *Check) SetOn(on bool) {
	if c.On = on; on {
		c.Set(c.Label(), theme.CheckButtonCheckedIcon())
	} else {
		c.Set(c.Label(), theme.CheckButtonIcon())
	}
}

// Option is one entry of a Choice.
type Option[T comparable] struct {
	Value T
	Label string
}

// Choice is a button that opens a menu of options. Put its Button into the layout.
type Choice[T comparable] struct {
	*Button
	Value   T
	options []Option[T]
}

// NewChoice makes a choice; onChange hears of the user's picks.
func NewChoice[T comparable](k *Kit, onChange func(T)) *Choice[T] {
	c := &Choice[T]{}
	c.Button = k.button(Plain("").Lines(1), theme.MenuDropDownIcon(), func() {
		items, current := make([]Action, len(c.options)), 0
		for i, option := range c.options {
			items[i] = Action{Label: option.Label, Icon: theme.RadioButtonIcon(), Do: func() {
				if option.Value != c.Value {
					c.Offer(c.options, option.Value)
					onChange(option.Value)
				}
			}}
			if option.Value == c.Value {
				items[i].Icon, current = theme.RadioButtonCheckedIcon(), i
			}
		}
		k.Menu(c.Button, current, items...)
	})
	c.content = Fixed(0, 36, Pad(Gap, 0, Line(Tight, Grow(c.label), c.icon.Container)))
	c.As(field)
	return c
}

// Offer sets the options and the chosen value without calling back.
func (c *Choice[T]) Offer(options []Option[T], chosen T) {
	c.options, c.Value = options, chosen
	label := c.kit.T("Choose…")
	for _, option := range options {
		if option.Value == chosen {
			label = option.Label
		}
	}
	c.label.Set(label)
}

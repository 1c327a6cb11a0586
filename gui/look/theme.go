// Package look has the window's theme, in the website's colours, and its icon.
package look

import (
	_ "embed"
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"github.com/lucasb-eyer/go-colorful"
)

// The colours, named for their use.
const (
	Page      = theme.ColorNameBackground
	Paper     = theme.ColorNameOverlayBackground
	Line      = theme.ColorNameSeparator
	Border    = theme.ColorNameInputBorder
	Ink       = theme.ColorNameForeground
	Muted     = theme.ColorNamePlaceHolder
	Primary   = theme.ColorNamePrimary
	OnPrimary = theme.ColorNameForegroundOnPrimary
	Danger    = theme.ColorNameError
	Field     = theme.ColorNameInputBackground
	Hover     = theme.ColorNameHover

	PrimaryHover fyne.ThemeColorName = "primary-hover"
	Scrim        fyne.ThemeColorName = "scrim"
	Accent       fyne.ThemeColorName = "accent"
	Clear        fyne.ThemeColorName = "clear"
)

// Tone is the meaning of a badge or a notice.
type Tone string

// The tones.
const (
	Neutral   Tone = "neutral"
	Brand     Tone = "brand"
	Info      Tone = "info"
	Good      Tone = "good"
	Attention Tone = "attention"
	Bad       Tone = "bad"
)

// Text is the tone's colour for words and icons, readable on its Tint and on Paper.
func (t Tone) Text() fyne.ThemeColorName { return fyne.ThemeColorName(t + "-text") }

// Tint is the tone's background.
func (t Tone) Tint() fyne.ThemeColorName { return fyne.ThemeColorName(t + "-tint") }

// The measures, in Fyne's units.
const (
	BoxRadius   = 16
	FieldRadius = 10
	TextSize    = 14
	TitleSize   = 18
)

type shades struct{ light, dark color.NRGBA }

// Theme is the app's fyne.Theme.
type Theme struct {
	fyne.Theme
	preference string
	colours    map[fyne.ThemeColorName]shades
}

// New makes the theme for the preference "light" or "dark"; any other follows the system.
func New(preference string) *Theme {
	return &Theme{Theme: theme.DefaultTheme(), preference: preference, colours: palette()}
}

// palette takes its light surfaces, ink, primary and error from the website. The website's info, warning and
// success colours are too light for small text, so the tones keep their hues and are darker.
func palette() map[fyne.ThemeColorName]shades {
	colours := map[fyne.ThemeColorName]shades{
		Page:         {oklch(92, 0.018, 80), oklch(19, 0.012, 80)},
		Paper:        {oklch(98, 0.008, 80), oklch(25, 0.014, 80)},
		Field:        {oklch(100, 0, 0), oklch(21, 0.012, 80)},
		Line:         {oklch(86, 0.02, 80), oklch(34, 0.016, 80)},
		Border:       {oklch(63, 0.02, 80), oklch(56, 0.018, 80)},
		Hover:        {oklch(93, 0.018, 80), oklch(32, 0.016, 80)},
		Ink:          {oklch(20, 0.02, 80), oklch(94, 0.012, 80)},
		Muted:        {oklch(46, 0.02, 80), oklch(75, 0.018, 80)},
		Primary:      {oklch(54, 0.06, 195), oklch(76, 0.08, 195)},
		PrimaryHover: {oklch(46, 0.06, 195), oklch(83, 0.08, 195)},
		OnPrimary:    {oklch(100, 0, 0), oklch(19, 0.02, 195)},
		Danger:       {oklch(55, 0.18, 25), oklch(74, 0.14, 25)},
		Accent:       {oklch(74, 0.16, 60), oklch(74, 0.16, 60)},
		Scrim:        {color.NRGBA{R: 27, G: 21, B: 11, A: 120}, color.NRGBA{A: 160}},
		Clear:        {},

		theme.ColorNameSelection: {oklch(86, 0.05, 195), oklch(42, 0.05, 195)},
		theme.ColorNameShadow:    {color.NRGBA{A: 24}, color.NRGBA{A: 60}},
	}
	for tone, hue := range map[Tone]struct{ chroma, angle float64 }{
		Neutral: {0.02, 80}, Brand: {0.06, 195}, Info: {0.08, 230}, Good: {0.1, 105}, Attention: {0.12, 55}, Bad: {0.17, 25},
	} {
		colours[tone.Text()] = shades{oklch(46, hue.chroma, hue.angle), oklch(83, hue.chroma*0.75, hue.angle)}
		colours[tone.Tint()] = shades{oklch(93.5, min(hue.chroma/2, 0.035), hue.angle), oklch(32, hue.chroma/3, hue.angle)}
	}
	colours[theme.ColorNameScrollBar] = colours[Border]
	colours[theme.ColorNameScrollBarBackground] = colours[Clear]
	return colours
}

func oklch(percent, chroma, hue float64) color.NRGBA {
	r, g, b := colorful.OkLch(percent/100, chroma, hue).Clamped().RGB255()
	return color.NRGBA{R: r, G: g, B: b, A: 0xff}
}

// Color implements fyne.Theme.
func (t *Theme) Color(name fyne.ThemeColorName, variant fyne.ThemeVariant) color.Color {
	switch t.preference {
	case "light":
		variant = theme.VariantLight
	case "dark":
		variant = theme.VariantDark
	}
	colour, ok := t.colours[name]
	switch {
	case !ok:
		return t.Theme.Color(name, variant)
	case variant == theme.VariantDark:
		return colour.dark
	default:
		return colour.light
	}
}

// Size implements fyne.Theme.
func (t *Theme) Size(name fyne.ThemeSizeName) float32 {
	switch name {
	case theme.SizeNameInputRadius:
		return FieldRadius
	case theme.SizeNameScrollBarSmall:
		return 5
	default:
		return t.Theme.Size(name)
	}
}

var (
	//go:embed icon.svg
	drawing []byte
	//go:embed icon.png
	icon []byte
)

// Drawing is the app's icon as SVG. The PNG files are renderings of it.
func Drawing() []byte { return drawing }

// Icon is for the window and the tray. Rendering the drawing would take a third of the app's start.
func Icon() fyne.Resource { return fyne.NewStaticResource("edufeed-agent.png", icon) }

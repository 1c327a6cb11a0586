package look

import (
	"math"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/theme"
	"github.com/lucasb-eyer/go-colorful"
)

// contrast is the ratio that WCAG 2 defines.
func contrast(t *Theme, a, b fyne.ThemeColorName) float64 {
	luminance := func(name fyne.ThemeColorName) float64 {
		colour, _ := colorful.MakeColor(t.Color(name, theme.VariantLight))
		_, y, _ := colour.Xyz()
		return y + 0.05
	}
	return math.Max(luminance(a), luminance(b)) / math.Min(luminance(a), luminance(b))
}

func TestEverythingIsReadable(t *testing.T) {
	test.NewTempApp(t)
	type pair struct {
		front, back fyne.ThemeColorName
		least       float64
	}
	pairs := []pair{
		{OnPrimary, Primary, 4.5},
		{OnPrimary, PrimaryHover, 4.5},
		{OnPrimary, Danger, 4.5},
		{OnPrimary, Bad.Text(), 4.5},
		{Ink, theme.ColorNameSelection, 4.5},
		{Border, Paper, 3},
		{Border, Field, 3},
		{Primary, Paper, 3},
		{Primary, Page, 3},
	}
	for _, surface := range []fyne.ThemeColorName{Page, Paper, Field, Hover} {
		pairs = append(pairs, pair{Ink, surface, 7}, pair{Muted, surface, 4.5})
	}
	for _, tone := range []Tone{Neutral, Brand, Info, Good, Attention, Bad} {
		pairs = append(pairs, pair{Ink, tone.Tint(), 7})
		for _, surface := range []fyne.ThemeColorName{tone.Tint(), Paper, Page} {
			pairs = append(pairs, pair{tone.Text(), surface, 4.5})
		}
	}
	for _, preference := range []string{"light", "dark"} {
		for _, p := range pairs {
			if got := contrast(New(preference), p.front, p.back); got < p.least {
				t.Errorf("%s: %s on %s has contrast %.2f, want %.1f", preference, p.front, p.back, got, p.least)
			}
		}
	}
}

func TestOnlySystemFollowsTheDesktop(t *testing.T) {
	test.NewTempApp(t)
	for preference, want := range map[string]bool{"system": true, "light": false, "dark": false} {
		chosen := New(preference)
		if follows := chosen.Color(Page, theme.VariantDark) != chosen.Color(Page, theme.VariantLight); follows != want {
			t.Errorf("%s follows the desktop: %t", preference, follows)
		}
	}
}

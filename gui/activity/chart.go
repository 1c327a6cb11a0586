package activity

import (
	"reflect"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

const (
	chartDays = 14
	barHeight = 44
)

// chart shows answers and tokens per day.
type chart struct {
	*view.Window
	card    *kit.Panel
	content *fyne.Container
	days    []engine.Day
	budget  int64
}

func newChart(w *view.Window) *chart {
	c := &chart{Window: w, content: kit.TopLine(32)}
	c.card = kit.Card(c.content)
	c.card.Hide()
	return c
}

// show draws the days. It gives its room to the results of a search, which it does not reflect.
func (c *chart) show(days []engine.Day, agent engine.Agent, hidden bool) {
	kit.Show(c.card, !hidden && len(days) > 0)
	budget := int64(agent.Settings.Int(settings.AnswersPerDay))
	if len(days) == 0 || (budget == c.budget && reflect.DeepEqual(days, c.days)) {
		return
	}
	c.days, c.budget = days, budget
	answers, tokens := make([]int64, len(days)), make([]int64, len(days))
	for i, day := range days {
		answers[i], tokens[i] = int64(day.Answers), day.Tokens.Input+day.Tokens.Output
	}
	today := len(days) - 1
	kit.Fill(c.content,
		c.series(c.T("Answers"), answers, look.Primary, budget,
			c.T("Budget today: %s of %s", c.Number(int64(days[today].Turns)), c.Number(budget))),
		c.series(c.T("Tokens"), tokens, look.Accent, 0, c.T("Today: %s", c.Number(tokens[today]))))
}

// series draws one bar per day. The limit appears as a line once the bars are near enough to be seen beside it.
func (c *chart) series(title string, values []int64, colour fyne.ThemeColorName, limit int64, today string) fyne.CanvasObject {
	peak := slices.Max(values)
	shape := bars{values: values, top: max(1, peak)}
	plot := container.New(&shape)
	for _, value := range values {
		surface := kit.Surface{Fill: colour, Radius: 2}
		if value == 0 {
			surface.Fill = look.Line
		}
		plot.Objects = append(plot.Objects, kit.NewPanel(surface, kit.Grow()))
	}
	if limit > 0 && limit <= 4*peak {
		shape.values, shape.top, shape.hasLimit = append(slices.Clone(values), limit), max(peak, limit), true
		plot.Objects = append(plot.Objects, kit.NewPanel(kit.Surface{Fill: look.Danger}, kit.Grow()))
	}
	return kit.Grow(kit.Column(kit.Tight,
		kit.Line(kit.Gap, kit.Strong(title).Rigid(), kit.Grow(), kit.Plain(today).Rigid()), plot,
		kit.Line(kit.Gap, kit.Muted(c.Date(c.days[0].Date)).Rigid(),
			kit.Grow(kit.Muted(c.T("Peak: %s", c.Number(peak))).Centred().Lines(1)), kit.Muted(c.T("Today")).Rigid())))
}

// bars lays out one object per value. With hasLimit the last one is a line across the others.
type bars struct {
	values   []int64
	top      int64
	hasLimit bool
}

func (*bars) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSize(0, barHeight) }

func (b *bars) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	const gap = 4
	pitch := (size.Width + gap) / chartDays
	for i, object := range objects {
		height := max(2, size.Height*float32(b.values[i])/float32(b.top))
		position, extent := fyne.NewPos(float32(i)*pitch, size.Height-height), fyne.NewSize(pitch-gap, height)
		if b.hasLimit && i == len(objects)-1 {
			position.X, extent = 0, fyne.NewSize(size.Width, 1.5)
		}
		object.Move(position)
		object.Resize(extent)
	}
}

package taskpane

import (
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/markdown"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/tools"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/transcript"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// overview is a task's goal, budget and steps.
type overview struct {
	*view.Window
	page                   *kit.Page
	why                    *kit.Note
	goal, tools            *kit.Text
	turns, tokens, minutes *gauge
	steps                  *kit.List[int, tasks.Step]
}

type gauge struct {
	content fyne.CanvasObject
	figures *kit.Text
	meter   *kit.Meter
}

func newGauge(name string) *gauge {
	g := &gauge{figures: kit.Muted("").Lines(1), meter: kit.NewMeter()}
	g.content = kit.Grow(kit.Column(2, kit.Strong(name).Lines(1), g.meter.Panel, g.figures))
	return g
}

func newOverview(w *view.Window) *overview {
	o := &overview{
		Window: w, why: kit.NewNotice(), goal: kit.Plain(""), tools: kit.Muted(""),
		turns: newGauge(w.T("Turns")), tokens: newGauge(w.T("Tokens")), minutes: newGauge(w.T("Minutes")),
	}
	o.steps = kit.NewList(6, func(step tasks.Step) int { return step.Number }, o.newStep)
	card := kit.Card(kit.Column(kit.Gap, o.goal, kit.Line(kit.Wide, o.turns.content, o.tokens.content, o.minutes.content), o.tools))
	o.page = o.steps.On(kit.NewPage(12, 6, kit.Column(kit.Gap, o.why.Panel, card, o.steps.Column)))
	return o
}

func (o *overview) show(task tasks.Task) {
	why := State(o.Window, task.State)
	why.Word = task.Why.In(o.Language)
	if task.State == tasks.Ready && len(task.Steps) > 0 {
		why = kit.Hint(o.T("Read the steps, then start. You can change them in the menu."))
	}
	o.why.Set(why)
	o.goal.Set(task.Goal)
	kit.Show(o.goal, len(task.Goal) > 40) // the heading has all of a short one
	if o.tools.Set(tools.LevelName(o.Window, task.Level)); task.Level != private.ToolsOff {
		o.tools.Set(view.Facts(o.tools.String(), task.Folder))
	}
	set := func(g *gauge, used, budget float64) {
		g.meter.Set(float32(used / budget))
		g.figures.Set(o.T("%s of %s", o.Number(int64(used)), o.Number(max(1, int64(budget)))))
	}
	set(o.turns, float64(task.Used.Turns), float64(task.Budget.Turns))
	set(o.tokens, float64(task.Used.Tokens), float64(task.Budget.Tokens))
	set(o.minutes, task.Used.Time.Minutes(), task.Budget.Time.Minutes())
	o.steps.Set(task.Steps)
}

// newStep is a step that unfolds to its result.
func (o *overview) newStep() (fyne.CanvasObject, func(tasks.Step)) {
	var (
		shown tasks.Step
		open  bool
	)
	number, text, badge, result := kit.Strong("").Rigid(), kit.Plain(""), kit.NewBadge(), markdown.New(o.Window)
	unfold := o.Button(o.T("Result"), nil, nil).As(kit.Quiet)
	show := func(step tasks.Step) {
		shown = step
		number.Set(strconv.Itoa(step.Number) + ".")
		text.Set(step.Text)
		badge.Set(o.stepState(step.State))
		unfold.Set(o.T("Result"), transcript.FoldIcon(open))
		kit.Show(unfold, step.Result != "")
		result.Set(map[bool]string{true: step.Result}[open])
	}
	unfold.OnPress = func() {
		open = !open
		show(shown)
	}
	head := kit.Fixed(0, 36, kit.Line(kit.Gap, number, kit.Grow(text), unfold, badge.Panel))
	return kit.NewPanel(kit.Paper(), kit.Pad(kit.Wide, kit.Gap, kit.Column(kit.Tight, head, result.Column))), show
}

func (o *overview) stepState(state tasks.StepState) kit.Mark {
	switch state {
	case tasks.StepDone:
		return State(o.Window, tasks.Done)
	case tasks.StepRunning:
		return State(o.Window, tasks.Running)
	default:
		return kit.Mark{Word: o.T("To do"), Icon: theme.RadioButtonIcon(), Tone: look.Neutral}
	}
}

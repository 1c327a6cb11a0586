package taskpane

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/tools"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// Create is the dialog for a new task. onMade hears of the task before it starts.
func Create(w *view.Window, agent ident.PubKey, onMade func(tasks.ID)) {
	d, ctx := w.Dialog(w.Ctx, w.T("New task"), 720)
	d.Buttons(d.Cancel())
	board := w.Engine.Tasks()
	tools.Load(ctx, w, d, agent, func(offer tools.Offer) {
		goal := area(w, d, w.T("What should be there at the end?"), 2)
		steps := area(w, d, w.T("One in each line. Leave it empty, and the model plans them."), 2)
		fields, budget := tools.NewFields(w, offer.Levels, offer.Setup), newBudgetFields(w, tasks.DefaultBudget())
		create := func(begin func(tasks.ID) (*tasks.Run, error)) {
			amount, invalid := budget.read()
			draft := tasks.Draft{Agent: agent, Goal: goal.Text, Steps: steps.Text, Level: fields.Level.Value, Folder: fields.Folder.Text, Budget: amount}
			view.Attempt(ctx, w, d.Status, w.T("Saving…"), func() (task tasks.Task, err error) {
				if err = invalid; err == nil {
					task, err = board.New(ctx, draft)
				}
				return task, err
			}, func(task tasks.Task) {
				d.Close()
				onMade(task.ID)
				launch(w, task, begin)
			})
		}
		start := func() { create(func(id tasks.ID) (*tasks.Run, error) { return board.Start(id, 0) }) }
		d.Body(form.Labelled(w.T("Goal"), goal), form.Labelled(w.T("Steps"), steps), fields.Content, budget.content)
		d.Buttons(d.Cancel(), w.Button(w.T("Show the plan first"), nil, func() { create(board.Plan) }), w.Button(w.T("Start"), nil, start).As(kit.Primary))
		d.OnSubmit(start)
		w.Focus(goal)
	})
}

// launch begins a run. For a task with tools it asks first if they are switched off.
func launch(w *view.Window, task tasks.Task, begin func(tasks.ID) (*tasks.Run, error)) {
	run := func() {
		w.Command(func(context.Context, *engine.Engine) error {
			_, err := begin(task.ID)
			return err
		})
	}
	if task.Level != private.ToolsOff && !w.Snapshot.Preferences.IsOn(settings.Tools) {
		tools.AskToSwitchOn(w, run)
	} else {
		run()
	}
}

func area(w *view.Window, d *kit.Dialog, placeholder string, lines int) *kit.Area {
	input := w.Area(placeholder, lines, 4*lines, func(string) { d.Status.Set(kit.Mark{}) })
	input.OnTooLong = func() { d.Status.Set(w.TooLong()) }
	return input
}

// edit gives a dialog a Save button, which does the work that change hands out.
func edit(ctx context.Context, w *view.Window, d *kit.Dialog, change func() (work func() error), then func()) {
	save := func() {
		work := change()
		view.Attempt(ctx, w, d.Status, w.T("Saving…"), func() (struct{}, error) { return struct{}{}, work() }, func(struct{}) {
			d.Close()
			then()
		})
	}
	d.Buttons(d.Cancel(), w.Button(w.T("Save"), nil, save).As(kit.Primary))
	d.OnSubmit(save)
}

func editSteps(w *view.Window, task tasks.Task) {
	d, ctx := w.Dialog(w.Ctx, w.T("Change the steps"), 620)
	var open []string
	for _, step := range task.Steps[task.Done:] {
		open = append(open, step.Text)
	}
	steps, board := area(w, d, "", 4), w.Engine.Tasks()
	d.Body(kit.Muted(w.T("The steps that are still to do, one in each line.")), steps)
	steps.Put(strings.Join(open, "\n"))
	edit(ctx, w, d, func() func() error {
		list := steps.Text
		return func() error { return board.SetSteps(task.ID, list) }
	}, func() {})
}

func editBudget(w *view.Window, task tasks.Task, then func()) {
	d, ctx := w.Dialog(w.Ctx, w.T("Change the budget"), 620)
	budget, board := newBudgetFields(w, task.Budget), w.Engine.Tasks()
	d.Body(budget.content)
	edit(ctx, w, d, func() func() error {
		amount, invalid := budget.read()
		return func() error {
			if invalid != nil {
				return invalid
			}
			return board.SetBudget(task.ID, amount)
		}
	}, then)
}

// budgetFields show the present budget as placeholders. An empty field changes nothing.
type budgetFields struct {
	content                fyne.CanvasObject
	turns, tokens, minutes *kit.Entry
}

func newBudgetFields(w *view.Window, now tasks.Amount) *budgetFields {
	b, note, line := &budgetFields{}, kit.Muted(""), kit.Line(kit.Gap)
	check := func(string) {
		_, err := b.read()
		form.Annotate(w, note, w.T("The task stops when one of them is used up. Each step takes one turn."), err)
	}
	field := func(name string, value int64) *kit.Entry {
		entry := w.Entry(w.Number(value), "", check)
		line.Add(kit.Grow(kit.Column(2, kit.Plain(name), entry)))
		return entry
	}
	b.turns, b.tokens = field(w.T("Turns"), int64(now.Turns)), field(w.T("Tokens"), now.Tokens)
	b.minutes = field(w.T("Minutes"), max(1, int64(now.Time.Minutes())))
	b.content = form.Labelled(w.T("Budget"), line, note)
	check("")
	return b
}

func (b *budgetFields) read() (tasks.Amount, error) {
	turns, badTurns := wholeNumber(b.turns.Text)
	tokens, badTokens := wholeNumber(b.tokens.Text)
	minutes, badMinutes := wholeNumber(b.minutes.Text)
	const year = 365 * 24 * 60 // beyond the engine's limit, and short of an overflow
	return tasks.Amount{Turns: int(turns), Tokens: tokens, Time: time.Duration(min(minutes, year)) * time.Minute}, errors.Join(badTurns, badTokens, badMinutes)
}

var grouped = regexp.MustCompile(`^[1-9]\d{0,2}([.,' ]\d{3})+$`)

// wholeNumber takes digits grouped in either language, and nothing for 0.
func wholeNumber(typed string) (int64, error) {
	if typed = strings.TrimSpace(typed); typed == "" {
		return 0, nil
	}
	digits := typed
	if grouped.MatchString(typed) {
		digits = strings.NewReplacer(".", "", ",", "", "'", "", " ", "").Replace(typed)
	}
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || number <= 0 {
		return 0, lang.T("%q is not a whole number above zero.", typed)
	}
	return number, nil
}

// Package taskpane shows a task with its steps, its turns and its log, and has the dialogs that make and change one.
package taskpane

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/transcript"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

type section int

const (
	stepsSection section = iota
	turnsSection
	logSection
	sectionCount
)

// Pane is one task. It belongs to the UI goroutine.
type Pane struct {
	Content fyne.CanvasObject

	window *view.Window
	ctx    context.Context
	task   tasks.Task
	// reads counts, so that an earlier read cannot replace a later one.
	reads int

	title    *kit.Text
	badge    *kit.Note
	main     *kit.Button
	more     *kit.Button
	tabs     [sectionCount]*kit.Button
	pages    [sectionCount]*kit.Page
	contents [sectionCount]fyne.CanvasObject
	current  section
	stage    *fyne.Container
	overview *overview
	turns    *transcript.View
	log      *kit.List[int, logLine]
}

type logLine struct {
	number int
	tasks.Entry
}

// New shows a task until ctx ends.
func New(ctx context.Context, w *view.Window, task tasks.Task) *Pane {
	p := &Pane{window: w, ctx: ctx, title: kit.Strong("").Lines(1), badge: kit.NewBadge(), stage: kit.Grow(), overview: newOverview(w)}
	p.main = w.Button("", nil, nil).As(kit.Primary)
	p.more = w.IconButton(nil, p.openMenu).As(kit.Quiet)
	p.more.Set(w.T("More"), theme.MoreVerticalIcon())
	agent, _ := w.Agent(task.Agent)
	p.turns = transcript.New(ctx, w, task.Chat)
	p.turns.Speaker, p.turns.Caption = w.AgentName(agent), p.caption
	p.log = kit.NewList(kit.Tight, func(line logLine) int { return line.number }, func() (fyne.CanvasObject, func(logLine)) {
		at, text := kit.Muted("").Rigid(), kit.Plain("")
		return kit.TopLine(12, at, kit.Grow(text)), func(line logLine) {
			at.Set(w.Time(line.At))
			text.Set(line.Text.In(w.Language))
		}
	})
	p.pages = [...]*kit.Page{p.overview.page, p.turns.Page, p.log.On(kit.NewPage(12, 6, kit.Card(p.log.Column)))}
	p.contents = [...]fyne.CanvasObject{p.pages[stepsSection], p.turns.Content, p.pages[logSection]}
	bar := kit.Line(kit.Tight)
	for i, name := range [...]string{w.T("Steps"), w.T("Transcript"), w.T("Log")} {
		p.tabs[i] = w.Button(name, nil, func() { p.turnTo(section(i)) }).As(kit.Tab)
		bar.Add(p.tabs[i])
	}
	bar.Add(kit.Grow())
	bar.Add(p.badge.Panel)
	p.Content = kit.Column(0, kit.Pad(12, kit.Gap, kit.Column(kit.Tight, kit.Line(kit.Gap, kit.Grow(p.title), p.main, p.more), bar)), p.stage)
	p.turnTo(stepsSection)
	p.show(task)
	return p
}

// Page is what scrolls now.
func (p *Pane) Page() *kit.Page { return p.pages[p.current] }

// Chat holds the task's turns.
func (p *Pane) Chat() private.ChatID { return p.task.Chat }

// Focus goes to a control at which a stray Enter does no harm.
func (p *Pane) Focus() { p.window.Focus(p.tabs[p.current]) }

func (p *Pane) turnTo(next section) {
	p.tabs[p.current].As(kit.Tab)
	p.tabs[next].As(kit.CurrentTab)
	p.current = next
	kit.Fill(p.stage, p.contents[next])
}

// Reload reads the task again.
func (p *Pane) Reload() {
	p.reads++
	board, id, read := p.window.Engine.Tasks(), p.task.ID, p.reads
	kit.Fetch(p.ctx, p.window.Kit, func() (tasks.Task, error) { return board.Show(id) }, func(task tasks.Task, err error) {
		switch {
		case read != p.reads:
		case err != nil:
			p.overview.why.Set(p.window.Failure(err))
		default:
			p.show(task)
			p.turns.Reload()
		}
	})
}

func (p *Pane) caption(x private.Exchange) string {
	if x.Step < 1 || x.Step > len(p.task.Steps) {
		return p.window.T("The model splits the goal into steps.")
	}
	return p.window.T("Step %d: %s", x.Step, p.task.Steps[x.Step-1].Text)
}

func (p *Pane) show(task tasks.Task) {
	w := p.window
	p.task = task
	p.title.Set(private.Title(task.Goal))
	p.badge.Set(State(w, task.State))
	p.overview.show(task)
	lines := make([]logLine, len(task.Log))
	for i, entry := range task.Log {
		lines[len(lines)-1-i] = logLine{i, entry}
	}
	p.log.Set(lines)
	action := p.action()
	p.main.Set(action.Label, action.Icon)
	p.main.OnPress = action.Do
	kit.Show(p.main, action.Do != nil)
}

func (p *Pane) action() kit.Action {
	w := p.window
	resume := kit.Action{Label: w.T("Resume"), Icon: theme.MediaPlayIcon(), Do: func() { p.start(0) }}
	switch p.task.State {
	case tasks.Done:
		return kit.Action{}
	case tasks.Running:
		return kit.Action{Label: w.T("Pause"), Icon: theme.MediaPauseIcon(), Do: p.pause}
	case tasks.OutOfBudget:
		return kit.Action{Label: w.T("Raise the budget…"), Do: func() { editBudget(w, p.task, func() { p.start(0) }) }}
	case tasks.Ready:
		resume.Label = w.T("Start")
	case tasks.Failed:
		resume.Label = w.T("Try again")
	}
	return resume
}

func (p *Pane) pause() {
	id := p.task.ID
	p.window.Command(func(_ context.Context, e *engine.Engine) error { return e.Tasks().Pause(id) })
}

func (p *Pane) start(steps int) {
	board := p.window.Engine.Tasks()
	launch(p.window, p.task, func(id tasks.ID) (*tasks.Run, error) { return board.Start(id, steps) })
}

func (p *Pane) openMenu() {
	w, task := p.window, p.task
	var actions []kit.Action
	if task.State != tasks.Running && task.State != tasks.Done && task.State != tasks.OutOfBudget {
		actions = append(actions, kit.Action{Label: w.T("Do one step"), Icon: theme.MediaSkipNextIcon(), Do: func() { p.start(1) }})
	}
	if task.State != tasks.Running {
		actions = append(actions, kit.Action{Label: w.T("Change the steps…"), Icon: theme.DocumentCreateIcon(), Do: func() { editSteps(w, task) }})
	}
	w.Menu(p.more, 0, append(actions,
		kit.Action{Label: w.T("Change the budget…"), Icon: theme.HistoryIcon(), Do: func() { editBudget(w, task, func() {}) }},
		kit.Action{Label: w.T("Delete…"), Icon: theme.DeleteIcon(), Do: func() { AskToDelete(w, task) }})...)
}

// AskToDelete erases a task once the owner has confirmed it.
func AskToDelete(w *view.Window, task tasks.Task) {
	w.Ask(w.Ctx, kit.Question{
		Title: w.T("Delete this task?"), Text: w.T("“%s” stops, and its steps and log are erased. What it has done to files stays.", private.Title(task.Goal)),
		Yes: w.T("Delete"), Style: kit.Danger,
		OnYes: func() {
			w.Command(func(_ context.Context, e *engine.Engine) error { return e.Tasks().Delete(task.ID) })
		},
	})
}

// State marks what a task is doing.
func State(w *view.Window, state tasks.State) kit.Mark {
	switch state {
	case tasks.Running:
		return kit.Busy(w.T("Working"))
	case tasks.Done:
		return kit.Success(w.T("Done"))
	case tasks.Failed:
		return kit.Failure(w.T("Failed"))
	case tasks.OutOfBudget:
		return kit.Warning(w.T("Out of budget"))
	case tasks.Ready:
		return kit.Mark{Word: w.T("Not started"), Icon: theme.MediaPlayIcon(), Tone: look.Neutral}
	default:
		return w.State(engine.Paused)
	}
}

package agents

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/character"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// ProblemNotice is one sentence and the one button that fixes it.
type ProblemNotice struct {
	*kit.Note
	window *view.Window
	button *kit.Button
}

// NewProblemNotice makes one that is hidden.
func NewProblemNotice(w *view.Window) *ProblemNotice {
	button := w.Button("", nil, nil).As(kit.Primary)
	return &ProblemNotice{Note: kit.NewNotice(button), window: w, button: button}
}

// Put shows a problem, or hides the notice if there is none.
func (n *ProblemNotice) Put(agent engine.Agent, problem *engine.Problem) {
	if problem == nil {
		n.Set(kit.Mark{})
		return
	}
	mark := kit.Warning
	switch agent.State {
	case engine.Failed:
		mark = kit.Failure
	case engine.Paused, engine.Removed:
		mark = kit.Hint
	default:
	}
	n.Set(mark(problem.Text.In(n.window.Language)))
	fix := fixFor(n.window, agent, *problem)
	n.button.Set(fix.Label, nil)
	n.button.OnPress = fix.Do
	kit.Show(n.button, fix.Do != nil)
}

// fixFor is the button for a problem, or the zero action if there is nothing to do.
func fixFor(w *view.Window, agent engine.Agent, problem engine.Problem) kit.Action {
	action := func(label string, do func()) kit.Action {
		return kit.Action{Label: label, Icon: theme.NavigateNextIcon(), Do: do}
	}
	switch target := problem.Target; problem.Fix {
	case engine.FixSettings:
		return action(w.T("Open settings"), func() { form.Open(w, agent) })
	case engine.FixRuntimes:
		return action(w.T("Open runtimes"), func() { w.OpenRuntimes(engine.Runtime(target)) })
	case engine.FixGuide:
		return action(w.T("Show how"), func() { w.OpenGuide(engine.Topic(target)) })
	case engine.FixEditor:
		return action(w.T("Open the website"), func() { w.Browse(target) })
	case engine.FixStart:
		label := w.T("Try again")
		if problem.Code == engine.CodePaused {
			label = w.T("End the pause")
		}
		return action(label, func() { start(w, agent.PubKey) })
	case engine.FixDeleteKey:
		return action(w.T("Delete the key…"), func() { askToDeleteKey(w, agent) })
	case engine.FixConfirmOwner:
		return action(w.T("Check who connected"), func() { askIsThisYou(w, agent) })
	case engine.FixSwitchSite:
		return action(w.T("Switch site…"), func() { AskToSwitch(w, target) })
	case engine.FixMoveAside:
		return action(w.T("Move it aside…"), func() { askToMoveAside(w, target) })
	case engine.FixSharing:
		return action(w.T("Decide…"), func() { askAboutSharing(w, agent, target) })
	case engine.FixGroups:
		return action(w.T("Join a group"), func() { w.OpenAgent(agent.PubKey, view.Groups) })
	case engine.FixUseBuiltin:
		return action(w.T("Use the built-in harness"), func() { configure(w, agent.PubKey, settings.Harness, settings.Builtin) })
	default:
		return kit.Action{}
	}
}

func start(w *view.Window, agent ident.PubKey) {
	w.Command(func(ctx context.Context, e *engine.Engine) error { return e.Start(ctx, agent) })
}

func configure(w *view.Window, agent ident.PubKey, key settings.Key, value string) {
	w.Command(func(ctx context.Context, e *engine.Engine) error {
		return e.Configure(ctx, agent, engine.Change{Settings: settings.Values{key: value}})
	})
}

func remove(w *view.Window, agent ident.PubKey, deleteKey bool) {
	w.Command(func(ctx context.Context, e *engine.Engine) error { return e.Remove(ctx, agent, deleteKey) })
}

func askToRemove(w *view.Window, agent engine.Agent) {
	deleteKey := w.Check(w.T("Also delete its key and its API key"), func(bool) {})
	text := w.T("The agent stops answering and leaves this app. To take it out of its groups, remove it on the website too.")
	if agent.Site == "" {
		text = w.T("The agent stops answering and leaves this app. Export it first if you want to keep its character.")
	}
	w.Ask(w.Ctx, kit.Question{
		Title: w.T("Remove %s?", w.AgentName(agent)), Text: text,
		Extra: []fyne.CanvasObject{kit.Line(0, deleteKey.Button)},
		Yes:   w.T("Remove"), Style: kit.Danger, OnYes: func() { remove(w, agent.PubKey, deleteKey.On) },
	})
}

func askToDeleteKey(w *view.Window, agent engine.Agent) {
	w.Ask(w.Ctx, kit.Question{
		Title: w.T("Delete the key of %s?", w.AgentName(agent)),
		Text:  w.T("Without its key this agent can never answer again. You can add a new agent at any time."),
		Yes:   w.T("Delete the key"), Style: kit.Danger, OnYes: func() { remove(w, agent.PubKey, true) },
	})
}

func askToMoveAside(w *view.Window, path string) {
	w.Ask(w.Ctx, kit.Question{
		Title: w.T("Move the file aside?"),
		Text:  w.T("%s gets a new name, and the app goes on without it. Nothing is deleted.", path),
		Yes:   w.T("Move it aside"), Style: kit.Primary,
		OnYes: func() {
			target := w.Engine
			kit.Fetch(w.Ctx, w.Kit, func() (string, error) { return target.MoveAside(path) }, func(moved string, err error) {
				if err != nil {
					w.Report(err)
					return
				}
				w.Tell(w.Ctx, w.T("Moved aside"), kit.Success(w.T("The file is now %s.", moved)))
			})
		},
	})
}

func askAboutSharing(w *view.Window, agent engine.Agent, termsURL string) {
	d, _ := w.Dialog(w.Ctx, w.T("Share your subscription with the group?"), 620)
	decide := func(value string) func() {
		return func() {
			d.Close()
			configure(w, agent.PubKey, settings.ShareSubscription, value)
		}
	}
	keep := w.Button(w.T("Answer only me"), nil, decide(settings.Off)).As(kit.Primary)
	advice := w.T("To serve a class, choose “Own API key” as the model on the website. Then enter an API key or a local model here.")
	edit := w.Button(w.T("Edit on the website"), theme.DocumentCreateIcon(), func() { w.Browse(agent.EditorURL) })
	if agent.Site == "" {
		advice = w.T("To serve a class, choose “Own API key” as the model in the agent's character. Then enter an API key or a local model.")
		edit = w.Button(w.T("Edit the character…"), theme.DocumentCreateIcon(), func() {
			d.Close()
			character.Edit(w, agent)
		})
	}
	d.Body(
		kit.Plain(w.T("A subscription is personal. As far as we know, its terms do not allow other people to use it, and you could lose your account.")),
		kit.Line(0, w.Button(w.T("Read the terms"), theme.DocumentIcon(), func() { w.Browse(termsURL) })),
		kit.Plain(advice), kit.Line(0, edit))
	d.Buttons(w.Button(w.T("Share anyway"), nil, decide(settings.On)), kit.Grow(), d.Cancel(), keep)
	w.Focus(keep)
}

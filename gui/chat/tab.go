package chat

import (
	"context"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/taskpane"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/tools"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// overviewPause keeps a busy task from taking all of the window's time.
const overviewPause = 50 * time.Millisecond

// pane is what stands beside the list.
type pane struct {
	content fyne.CanvasObject
	chat    private.ChatID
	page    func() *kit.Page
	focus   func()
	reload  func()
}

type tab struct {
	*view.Window
	ctx   context.Context
	place *Place
	desk  *private.Desk

	content, stage   *fyne.Container
	noAgent, columns fyne.CanvasObject
	sidebar          *sidebar
	conversation     *conversation
	request          *tools.Card

	pane    pane
	endPane context.CancelFunc
	// staged is what the pane was built for.
	staged   staging
	overview private.Overview
}

type staging struct {
	draftKey
	showsTasks bool
	task       tasks.ID
}

// New builds the tab at the place where the owner left it.
func New(ctx context.Context, w *view.Window, place *Place) view.Screen {
	t := &tab{Window: w, ctx: ctx, place: place, desk: w.Engine.Private(), stage: kit.Grow(), endPane: func() {}}
	t.request = tools.NewCard(ctx, w, t.focus)
	t.sidebar, t.conversation = newSidebar(t), newConversation(t)
	t.noAgent = kit.Empty(bubbleIcon(), w.T("No agent yet"), w.T("Once you have an agent, you can try it here before your class meets it."),
		w.Button(w.T("Set up an agent"), nil, w.OpenAgents).As(kit.Primary))
	left := kit.Fixed(224, 0, t.sidebar.content)
	t.columns = container.New(layout.NewBorderLayout(nil, nil, left, nil), left, t.stage)
	t.content = kit.Grow()
	t.overview.Revision = -1
	place.onDraft = func() {
		if ctx.Err() == nil {
			t.show()
		}
	}
	go view.Follow(ctx, w.Kit, t.desk.Watch(ctx), overviewPause, t.onOverview)
	return view.Screen{
		Content: t.content, Update: t.update, Home: t.focus, Search: t.sidebar.search, OnKey: t.onKey, OnNew: t.onNew, OnDrop: t.onDrop,
	}
}

// CountRequests reports how many requests wait for the owner, whatever tab is open. It sleeps while no turn runs.
func CountRequests(w *view.Window, report func(int)) {
	go view.Follow(w.Ctx, w.Kit, w.Engine.Private().Watch(w.Ctx), overviewPause, func(o private.Overview) { report(len(o.Requests)) })
}

func (t *tab) agent() engine.Agent {
	agent, _ := t.Agent(t.place.agent)
	return agent
}

func (t *tab) hasAgent() bool { return len(t.Snapshot.Agents) > 0 }

func (t *tab) update() {
	if !t.hasAgent() {
		t.conversation.composer.dictation.leave()
		kit.Fill(t.content, t.noAgent)
		return
	}
	if _, known := t.Agent(t.place.agent); !known {
		t.place.TurnTo(t.Snapshot.Agents[0].PubKey)
	}
	kit.Fill(t.content, t.columns)
	t.show()
}

// show brings the screen in line with the place.
func (t *tab) show() {
	p := t.place
	if now := (staging{draftKey{p.agent, p.chat}, p.showsTasks, p.task}); now != t.staged {
		if now.agent != t.staged.agent || now.showsTasks != t.staged.showsTasks {
			t.sidebar.restart()
		}
		t.staged = now
		t.restage()
	}
	t.sidebar.show()
	t.conversation.show()
	t.request.Show(t.overview.Requests, t.pane.chat)
}

func (t *tab) restage() {
	t.endPane()
	var ctx context.Context
	ctx, t.endPane = context.WithCancel(t.ctx)
	if t.place.showsTasks {
		t.conversation.composer.dictation.leave()
		t.pane = t.taskPane(ctx)
	} else {
		t.pane = t.conversation.open(ctx)
	}
	kit.Fill(t.stage, t.pane.content)
	t.pane.reload()
}

func (t *tab) taskPane(ctx context.Context) pane {
	around := func(content fyne.CanvasObject) fyne.CanvasObject {
		return kit.Column(0, kit.Grow(content), kit.Narrowed(kit.Pad(12, kit.Gap, t.request.Content)))
	}
	if task, listed := t.sidebar.task(t.place.task); listed {
		shown := taskpane.New(ctx, t.Window, task)
		return pane{around(shown.Content), task.Chat, shown.Page, shown.Focus, shown.Reload}
	}
	create := t.Button(t.T("New task"), theme.ContentAddIcon(), t.onNew).As(kit.Primary)
	page := kit.NewPage(0, 60, kit.Empty(theme.ListIcon(), t.T("Give %s longer work", t.AgentName(t.agent())),
		t.T("Name a goal. The agent works through it step by step, within a budget, and you can pause it at any time."), create))
	return pane{around(page), 0, func() *kit.Page { return page }, func() { t.Focus(create) }, func() {}}
}

func (t *tab) onOverview(overview private.Overview) {
	changed := overview.Revision != t.overview.Revision
	if t.overview = overview; !t.hasAgent() {
		return
	}
	if changed {
		t.sidebar.read()
		t.pane.reload()
		t.conversation.readLevel()
	}
	t.show()
}

func (t *tab) focus() {
	if t.hasAgent() {
		t.pane.focus()
	}
}

func (t *tab) openChat(chat private.ChatID) {
	t.place.showsTasks, t.place.chat = false, chat
	t.show()
	t.focus()
}

func (t *tab) onNew() {
	switch {
	case !t.hasAgent():
		t.OpenAgents()
	case t.place.showsTasks:
		taskpane.Create(t.Window, t.place.agent, t.sidebar.await)
	default:
		t.openChat(0)
	}
}

func (t *tab) onDrop(paths []string) {
	if t.hasAgent() {
		t.openChat(t.place.chat)
		t.conversation.composer.attach(paths...)
	}
}

// onKey has Left and Right lead between the list and the pane, either of which can be hundreds of Tabs long.
func (t *tab) onKey(key fyne.KeyName) bool {
	screens := map[fyne.KeyName]float32{fyne.KeyPageUp: -0.8, fyne.KeyPageDown: 0.8, fyne.KeyUp: -0.15, fyne.KeyDown: 0.15}[key]
	_, onRow := t.Canvas.Focused().(*kit.Row)
	switch {
	case !t.hasAgent():
		return false
	case key == fyne.KeyEscape:
		t.conversation.composer.dictation.discard()
		t.focus()
	case key == fyne.KeyRight && onRow:
		t.Focus(kit.All[fyne.Focusable](t.stage)[0])
	case !t.inPane() && t.Canvas.Focused() != nil:
		return false
	case key == fyne.KeyLeft:
		t.Focus(t.sidebar.agents.Button)
	case screens != 0:
		t.pane.page().Turn(screens)
	default:
		return false
	}
	return true
}

func (t *tab) inPane() bool {
	return slices.Contains(kit.All[fyne.Focusable](t.stage), t.Canvas.Focused())
}

// Package suggestions is the tab in which the owner decides on drafts, one at a time.
package suggestions

import (
	"context"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

type tab struct {
	*view.Window
	ctx context.Context

	title, facts           *kit.Text
	status, posting        *kit.Note
	desk, empty            fyne.CanvasObject
	turn                   fyne.CanvasObject
	thread                 *threadPane
	draft                  *draftPane
	accept, edit, declines *kit.Button

	open    []engine.Suggestion
	current engine.Suggestion // the zero value while none is open
	// deciding are those whose decision is being stored. They leave the list at once.
	deciding map[engine.SuggestionID]bool
	// calm is until when decisions are ignored, because they were meant for the draft before.
	calm     time.Time
	revision int
	endRead  context.CancelFunc
}

// New builds the tab.
func New(ctx context.Context, w *view.Window) view.Screen {
	t := &tab{
		Window: w, ctx: ctx, title: kit.Title(w.T("Suggestions")).Lines(1), facts: kit.Muted("").Lines(1), status: kit.NewNotice(), posting: kit.NewNotice(),
		thread: newThreadPane(ctx, w), draft: newDraftPane(w), deciding: map[engine.SuggestionID]bool{}, revision: -1, endRead: func() {},
	}
	t.turn = kit.Line(kit.Gap, w.Button(keyed(w.T("Previous"), previousKey), theme.NavigateBackIcon(), func() { t.step(-1) }),
		w.Button(keyed(w.T("Next"), nextKey), theme.NavigateNextIcon(), func() { t.step(1) }))
	t.desk = kit.Grow(kit.Column(kit.Gap, kit.Grow(container.NewGridWithColumns(2, t.thread.page, t.draft.page)),
		kit.Pad(ringRoom, 0, t.decisions())))
	t.empty = kit.Empty(theme.ConfirmIcon(), w.T("Nothing waits for you"),
		w.T("To see answers before the group does, switch on “Review before posting” in an agent's settings."),
		w.Button(w.T("My agents"), nil, w.OpenAgents))
	t.desk.Hide()
	t.turn.Hide()
	t.empty.Hide()
	bar := kit.Column(kit.Gap, kit.Line(kit.Gap, kit.Grow(kit.Column(0, t.title, t.facts)), t.turn), t.status.Panel, t.posting.Panel)
	return view.Screen{
		Content: kit.Narrowed(kit.Pad(kit.Wide-ringRoom, 10, kit.Column(kit.Tight, kit.Pad(ringRoom, 0, bar), t.empty, t.desk))),
		Update:  t.update, OnLetter: t.onLetter,
	}
}

func (t *tab) update() {
	revision := len(t.Snapshot.Agents)
	for _, agent := range t.Snapshot.Agents {
		revision += agent.SuggestionsRevision
	}
	if revision != t.revision {
		t.revision = revision
		t.read()
	}
}

func (t *tab) read() {
	if t.endRead(); len(t.Snapshot.Agents) == 0 {
		t.take(nil, nil)
		return
	}
	ctx, cancel := context.WithCancel(t.ctx)
	t.endRead = cancel
	kit.Fetch(ctx, t.Kit, func() ([]engine.Suggestion, error) { return t.Engine.Suggestions(ctx, engine.SuggestionQuery{}) }, t.take)
}

func (t *tab) take(all []engine.Suggestion, err error) {
	if err != nil {
		t.status.Set(t.Failure(err))
		return
	}
	before, place, posting := t.current, t.place(), 0
	t.open = slices.DeleteFunc(all, func(s engine.Suggestion) bool {
		if s.Posting && !t.isRunning(s) {
			posting++
		}
		return !s.State.Open() || t.deciding[s.ID]
	})
	if t.posting.Set(kit.Mark{}); posting > 0 {
		t.posting.Set(kit.Hint(t.T("Decided, but not in the group yet: %d", posting)))
	}
	if t.place() >= 0 {
		place = t.place()
	}
	if t.show(place); before.ID != 0 && (before.ID != t.current.ID || before.Text != t.current.Text) {
		t.calm = time.Now().Add(glance)
	}
}

func (t *tab) isRunning(s engine.Suggestion) bool {
	agent, _ := t.Agent(s.Agent)
	return agent.State == engine.Running
}

// place is the index of the current suggestion, or -1.
func (t *tab) place() int {
	return slices.IndexFunc(t.open, func(s engine.Suggestion) bool { return s.ID == t.current.ID })
}

func (t *tab) step(by int) {
	if len(t.open) > 0 {
		t.show((t.place() + by + len(t.open)) % len(t.open))
	}
}

// show turns to the suggestion at an index, or past the end to the first.
func (t *tab) show(index int) {
	for _, part := range []fyne.CanvasObject{t.desk, t.facts} {
		kit.Show(part, len(t.open) > 0)
	}
	kit.Show(t.turn, len(t.open) > 1)
	if kit.Show(t.empty, len(t.open) == 0); len(t.open) == 0 {
		t.current = engine.Suggestion{}
		t.title.Set(t.T("Suggestions"))
		return
	}
	if index < 0 || index >= len(t.open) {
		index = 0
	}
	s, turned := t.open[index], t.open[index].ID != t.current.ID
	t.current = s
	t.title.Set(t.T("Suggestion %d of %d", index+1, len(t.open)))
	t.facts.Set(view.Facts(view.OneLine(s.AgentName), view.GroupName(s.Group), t.Time(s.Made)))
	t.labelDecisions()
	t.draft.show(s)
	t.thread.show(s, turned)
	if turned {
		t.draft.page.ScrollToTop()
		t.Focus(t.draft.card) // not a button, which a held Enter would press for every draft
	}
}

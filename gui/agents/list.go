// Package agents is the Agents tab: first run, pairing, the rows and what their buttons do.
package agents

import (
	"context"
	"reflect"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

type tab struct {
	*view.Window
	content  *fyne.Container
	notices  *fyne.Container
	problems []engine.Problem
	newer    *engine.Update
	// One of these two is on show.
	firstRun *firstRun
	roster   *roster
}

// New builds the tab.
func New(ctx context.Context, w *view.Window) view.Screen {
	t := &tab{Window: w, content: kit.Grow(), notices: kit.Column(10)}
	t.notices.Hide()
	return view.Screen{Content: t.content, Update: func() { t.update(ctx) }}
}

func (t *tab) update(ctx context.Context) {
	t.showProblems()
	if len(t.Snapshot.Agents) == 0 {
		if t.roster = nil; t.firstRun == nil {
			t.firstRun = newFirstRun(ctx, t.Window, t.notices)
			kit.Fill(t.content, t.firstRun.content)
		}
		t.firstRun.update()
		return
	}
	if t.firstRun = nil; t.roster == nil {
		t.roster = newRoster(ctx, t.Window, t.notices)
		kit.Fill(t.content, t.roster.content)
	}
	t.roster.update()
}

// showProblems lists those that concern the whole app, and a newer version.
func (t *tab) showProblems() {
	if reflect.DeepEqual(t.problems, t.Snapshot.Problems) && reflect.DeepEqual(t.newer, t.Snapshot.Update) {
		return
	}
	t.problems, t.newer = t.Snapshot.Problems, t.Snapshot.Update
	notices := make([]fyne.CanvasObject, len(t.problems))
	for i, problem := range t.problems {
		notice := NewProblemNotice(t.Window)
		notice.Put(engine.Agent{}, &problem)
		notices[i] = kit.NewPanel(kit.Outline(), kit.Pad(1, 1, notice.Panel))
	}
	if newer := t.newer; newer != nil {
		notice := kit.NewNotice(t.Button(t.T("Download"), theme.DownloadIcon(), func() { t.Browse(newer.URL) }))
		notices = append(notices, kit.NewPanel(kit.Outline(), kit.Pad(1, 1, notice.Set(kit.Hint(t.T("Version %s is available.", newer.Version))))))
	}
	kit.Fill(t.notices, notices...)
	kit.Show(t.notices, len(notices) > 0)
}

// roster is the list of agents.
type roster struct {
	*view.Window
	content fyne.CanvasObject
	summary *kit.Text
	rows    *kit.List[ident.PubKey, engine.Agent]
}

func newRoster(ctx context.Context, w *view.Window, notices fyne.CanvasObject) *roster {
	r := &roster{Window: w, summary: kit.Muted("").Lines(1)}
	r.rows = kit.NewList(10, func(agent engine.Agent) ident.PubKey { return agent.PubKey },
		func() (fyne.CanvasObject, func(engine.Agent)) {
			row := newRow(ctx, w)
			return row.card, row.show
		})
	bar := kit.Line(kit.Gap, kit.Grow(kit.Column(0, kit.Title(w.T("My agents")), r.summary)),
		w.Button(w.T("Add an agent"), theme.ContentAddIcon(), func() { Add(w) }))
	r.content = view.Frame(bar, r.rows.On(view.NewPage(notices, r.rows.Column)))
	return r
}

func (r *roster) update() {
	r.rows.Set(r.Snapshot.Agents)
	r.summary.Set(r.describe())
}

// describe sums up the list. For a first agent that is not ready, it goes on counting the steps of the first run.
func (r *roster) describe() string {
	agents := r.Snapshot.Agents
	if first := agents[0]; len(agents) == 1 && first.Site != "" && first.State == engine.NeedsSetup && first.Problem != nil {
		switch code := first.Problem.Code; {
		case code == engine.CodeNotSaved:
			return r.T("Step 2 of 3: name your agent on the website and save it.")
		case code == engine.CodeProvider, strings.HasPrefix(string(code), "adapter:"):
			return r.T("Step 3 of 3: choose the model that writes the answers.")
		}
	}
	running := 0
	for _, agent := range agents {
		if agent.State == engine.Running {
			running++
		}
	}
	return view.Facts(r.T("Running: %d of %d", running, len(agents)), siteLabel(r.Snapshot.Site))
}

func siteLabel(origin string) string { return strings.TrimPrefix(origin, "https://") }

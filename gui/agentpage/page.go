// Package agentpage is one agent's page: its groups, its follows, its character, and its use from other programs.
package agentpage

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/agents"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// page is what the sections share.
type page struct {
	*view.Window
	ctx   context.Context
	agent engine.Agent
}

// New builds an agent's page with one section open. It leads back to the list once the agent has gone.
func New(ctx context.Context, w *view.Window, key ident.PubKey, open view.Section) view.Screen {
	p := &page{Window: w, ctx: ctx}
	p.agent, _ = w.Agent(key)
	sections := [...]struct {
		name  string
		build func() (content *kit.Page, update func())
	}{
		view.Groups:    {w.T("Groups"), p.groups},
		view.Follows:   {w.T("Follows"), p.follows},
		view.Character: {w.T("Character"), p.character},
		view.Programs:  {w.T("Other programs"), p.programs},
	}
	tabs := kit.Line(kit.Gap)
	for i, section := range sections {
		button := w.Button(section.name, nil, func() { w.OpenAgent(key, view.Section(i)) })
		if tabs.Add(button); view.Section(i) == open {
			button.As(kit.CurrentTab)
		}
	}
	name, state, problem := kit.Title("").Lines(1), kit.NewBadge(), agents.NewProblemNotice(w)
	head := kit.Line(kit.Gap, kit.Grow(kit.Line(kit.Gap, name, state.Panel)), w.Button(w.T("My agents"), theme.NavigateBackIcon(), w.OpenAgents))
	content, update := sections[open].build()
	return view.Screen{
		Content: view.Frame(kit.Column(kit.Gap, head, problem.Panel, tabs), content),
		Update: func() {
			var known bool
			if p.agent, known = w.Agent(key); !known {
				w.OpenAgents()
				return
			}
			name.Set(w.AgentName(p.agent))
			state.Set(w.State(p.agent.State))
			if problem.Put(p.agent, p.agent.Problem); open == view.Groups && p.agent.Problem != nil && p.agent.Problem.Fix == engine.FixGroups {
				problem.Hide() // this is the place
			}
			update()
		},
		Opened: func() {
			if controls := kit.All[fyne.Focusable](content); len(controls) > 0 {
				w.Focus(controls[0])
			}
		},
		OnKey: func(typed fyne.KeyName) bool {
			if typed == fyne.KeyEscape {
				w.OpenAgents()
			}
			return typed == fyne.KeyEscape
		},
	}
}

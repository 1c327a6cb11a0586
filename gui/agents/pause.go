package agents

import (
	"context"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

func askToPause(w *view.Window, agent engine.Agent) {
	d, _ := w.Dialog(w.Ctx, w.T("Pause %s", w.AgentName(agent)), kit.Narrow)
	var length time.Duration
	read := func(text string) {
		var err error
		if length, err = settings.ParseDuration(text); err != nil {
			d.Status.Set(w.Failure(err))
			return
		}
		d.Status.Set(kit.Hint(w.T("The pause ends at %s.", w.Time(time.Now().Add(length)))))
	}
	entry := w.Entry("", "45 min", read)
	read(entry.Text)
	choices := kit.Line(kit.Gap, kit.Grow(entry))
	for _, usual := range []string{"45 min", "90 min", "3 h"} {
		choices.Add(w.Button(usual, nil, func() { entry.SetText(usual) }))
	}
	pause := func() {
		if chosen := length; chosen > 0 {
			d.Close()
			w.Command(func(_ context.Context, e *engine.Engine) error { return e.Pause(agent.PubKey, chosen) })
		}
	}
	d.Body(kit.Plain(w.T("The agent stays silent for this long. Questions asked meanwhile are not answered later.")), choices)
	d.Buttons(d.Cancel(), w.Button(w.T("Pause"), nil, pause).As(kit.Primary))
	d.OnSubmit(pause)
}

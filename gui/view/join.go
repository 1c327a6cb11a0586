package view

import (
	"cmp"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Join asks for an agent to join the group at an address, and shows the relay's answer in status.
// then runs unless the relay refuses. Leaving the screen does not call the request off.
func (w *Window) Join(status *kit.Note, agent ident.PubKey, address string, then func()) {
	Attempt(w.Ctx, w, status, w.T("Asking the relay…"), func() (engine.Joined, error) { return w.Engine.Join(w.Ctx, agent, address) },
		func(joined engine.Joined) {
			switch name := GroupName(joined.Group); joined.Membership {
			case engine.Member:
				status.Set(kit.Success(w.T("The agent is in %s now.", name)))
			case engine.Pending:
				status.Set(kit.Hint(w.T("An admin of %s must let the agent in. It then starts by itself.", name)))
			default:
				status.Set(kit.Failure(w.T("The relay refused: %s. Ask an admin of the group for an invitation link.", cmp.Or(joined.Reason, "?"))))
				return
			}
			then()
		})
}

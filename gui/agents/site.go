package agents

import (
	"cmp"
	"context"
	"errors"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

func setSite(ctx context.Context, w *view.Window, address string, confirmed bool, then func(error)) {
	target := w.Engine
	w.Go(ctx, func() error {
		_, err := target.SetSite(ctx, address, confirmed)
		return err
	}, then)
}

// FollowLink acts on a deep link's address. It contacts no site and changes nothing until the user agrees.
func FollowLink(w *view.Window, address string) {
	origin, err := engine.SiteOrigin(address)
	switch {
	case err != nil:
		w.Report(err)
	case w.Snapshot.Site == "":
		w.TypedSite = origin
		if w.OpenAgents(); len(w.Snapshot.Agents) > 0 { // agents without a website have replaced the first run
			AskForSite(w, func() { Add(w) })
		}
	case w.Snapshot.Site != origin:
		AskToSwitch(w, origin)
	}
}

// AskToSwitch changes to another site once the user has confirmed it.
func AskToSwitch(w *view.Window, origin string) {
	w.Ask(w.Ctx, kit.Question{
		Title: w.T("Switch site"),
		Text:  w.T("Switch to %s? Agents on this computer will stop.", origin) + " " + w.T("Nothing is deleted."),
		Yes:   w.T("Switch"), Style: kit.Primary,
		OnYes: func() {
			d, ctx := w.Dialog(w.Ctx, w.T("Switch site"), kit.Narrow)
			d.Status.Set(kit.Busy(w.T("Checking the site…")))
			d.Buttons(d.Done())
			setSite(ctx, w, origin, true, func(err error) {
				if err != nil {
					d.Status.Set(w.Failure(err))
					return
				}
				d.Close()
			})
		},
	})
}

// AskForSite takes the address of a site. then runs if it is set without a switch.
func AskForSite(w *view.Window, then func()) {
	d, ctx := w.Dialog(w.Ctx, w.T("Your Edufeed site"), kit.Narrow)
	entry := w.Entry(w.T("For example edufeed.org"), cmp.Or(w.Snapshot.Site, w.TypedSite), func(string) { d.Status.Set(kit.Mark{}) })
	submit := func() {
		d.Status.Set(kit.Busy(w.T("Checking the site…")))
		setSite(ctx, w, entry.Text, len(w.Snapshot.Agents) == 0, func(err error) {
			other, isOther := errors.AsType[*engine.SwitchError](err)
			if err != nil && !isOther {
				d.Status.Set(w.Failure(err))
				return
			}
			if d.Close(); isOther {
				AskToSwitch(w, other.To)
			} else {
				w.CatchUp()
				then()
			}
		})
	}
	d.Body(kit.Plain(w.T("Type or paste the address of the website that your class uses.")), entry)
	d.Buttons(d.Cancel(), w.Button(w.T("Continue"), nil, submit).As(kit.Primary))
	d.OnSubmit(submit)
}

package agents

import (
	"context"

	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// way is how the connection link reaches the website.
type way int

const (
	inBrowser way = iota
	byPhone
)

type pairing struct {
	*view.Window
	dialog *kit.Dialog
	ctx    context.Context
	way    way
}

func pair(w *view.Window, chosen way) {
	p := &pairing{Window: w, way: chosen}
	p.dialog, p.ctx = w.Dialog(w.Ctx, w.T("Connect Edufeed Agent"), 640)
	p.begin()
}

func (p *pairing) begin() {
	p.dialog.Status.Set(kit.Busy(p.T("Preparing the connection link…")))
	p.dialog.Buttons(p.dialog.Cancel())
	target := p.Engine
	kit.Fetch(p.ctx, p.Kit, func() (*engine.Pairing, error) { return target.Pair(p.ctx) }, func(offer *engine.Pairing, err error) {
		if err != nil {
			p.fail(err)
			return
		}
		kit.Fetch(p.ctx, p.Kit, offer.Wait, p.finish)
		if p.way == byPhone {
			p.showCode(offer)
		} else {
			p.showInBrowser(offer)
		}
	})
}

func (p *pairing) wait() {
	p.dialog.Status.Set(kit.Busy(p.T("Waiting for you to confirm. The link works once, for ten minutes.")))
}

func (p *pairing) showInBrowser(offer *engine.Pairing) {
	p.Browse(offer.Link)
	p.wait()
	p.dialog.Body(
		kit.Plain(p.T("The website has opened in your browser. Log in if it asks you to, then press Connect there.")),
		kit.Line(kit.Gap,
			p.Button(p.T("Open the page again"), nil, func() { p.Browse(offer.Link) }),
			p.Button(p.T("Copy link"), theme.ContentCopyIcon(), func() {
				p.Copy(offer.Link)
				p.dialog.Status.Set(kit.Success(p.T("Copied. Whoever opens the link first owns the agent, so keep it to yourself.")))
			}),
			p.Button(p.T("Use my phone"), nil, func() { p.showCode(offer) })))
}

func (p *pairing) showCode(offer *engine.Pairing) {
	p.way = byPhone
	p.Go(p.ctx, func() error {
		offer.ShownAsQR()
		return nil
	}, func(error) {
		p.wait()
		p.dialog.Body(kit.TopLine(kit.Wide, p.QR(offer.Link, 340), kit.Grow(kit.Column(12,
			kit.Plain(p.T("Scan this code with your phone's camera. Log in if the website asks you to, then press Connect there.")),
			kit.Strong(p.T("Do not show it on a projector.")),
			kit.Plain(p.T("Whoever scans it first owns the agent, so the app will ask whether it was you."))))))
	})
}

func (p *pairing) fail(err error) {
	retry := p.Button(p.T("Try again"), nil, p.begin).As(kit.Primary)
	p.dialog.Body()
	p.dialog.Status.Set(p.Failure(err))
	p.dialog.Buttons(p.dialog.Cancel(), retry)
	p.Focus(retry)
}

func (p *pairing) finish(agent engine.Agent, err error) {
	if err != nil {
		p.fail(err)
		return
	}
	p.dialog.Close()
	p.OpenAgents()
	if agent.Problem != nil && agent.Problem.Code == engine.CodeConfirmOwner {
		askIsThisYou(p.Window, agent)
	}
}

func askIsThisYou(w *view.Window, agent engine.Agent) {
	d, _ := w.Dialog(w.Ctx, w.T("Is this you?"), 620)
	answer := func(isMe bool) func() {
		return func() {
			d.Close()
			w.Command(func(ctx context.Context, e *engine.Engine) error { return e.ConfirmOwner(ctx, agent.PubKey, isMe) })
		}
	}
	who := w.T("This account has used the connection link and now owns the agent:")
	advice := w.T("Anyone can choose any name. Say yes only if your own phone went on to the agent's settings, or if this key is the one in your profile.")
	if agent.Site == "" {
		who = w.T("The imported file names this account as the agent's owner:")
		advice = w.T("The owner can use your subscription. Say yes only if this key is the one in your profile.")
	}
	d.Body(
		kit.Plain(who),
		kit.NewPanel(kit.Outline(), kit.Pad(12, 10,
			kit.Column(2, kit.Title(view.PersonName(agent.Owner)).Lines(1), kit.Muted(agent.Owner.PubKey.Npub())))),
		kit.Plain(advice))
	d.Buttons(w.Button(w.T("Later"), nil, d.Close), kit.Grow(),
		w.Button(w.T("No, remove the agent"), nil, answer(false)), w.Button(w.T("Yes, that is me"), nil, answer(true)).As(kit.Primary))
}

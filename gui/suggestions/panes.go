package suggestions

import (
	"context"
	"reflect"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// ringRoom keeps a card's focus ring inside its page.
const ringRoom = 6

// threadPane shows the message that a suggestion is about, among the others of its thread.
type threadPane struct {
	*view.Window
	ctx      context.Context
	page     *kit.Page
	messages *fyne.Container
	website  *kit.Button
	shown    []engine.Message
	endRead  context.CancelFunc
}

func newThreadPane(ctx context.Context, w *view.Window) *threadPane {
	p := &threadPane{Window: w, ctx: ctx, messages: kit.Column(6), website: w.Button(w.T("Show on the website"), nil, nil), endRead: func() {}}
	p.page = kit.NewPage(ringRoom, ringRoom, w.Row(kit.Column(10, kit.Strong(w.T("In the group")), p.messages, kit.Line(0, p.website))))
	return p
}

func (p *threadPane) show(s engine.Suggestion, turned bool) {
	p.website.OnPress = func() { p.Browse(s.Link) }
	if kit.Show(p.website, s.Link != ""); turned { // the question at once, and its thread when that is read
		var known []engine.Message
		if s.About != nil {
			known = append(known, *s.About)
		}
		p.list(s, known)
	}
	p.endRead()
	ctx, cancel := context.WithCancel(p.ctx)
	p.endRead = cancel
	kit.Fetch(ctx, p.Kit, func() ([]engine.Message, error) { return p.Engine.SuggestionThread(ctx, s.ID) }, func(thread []engine.Message, err error) {
		if err == nil && !reflect.DeepEqual(thread, p.shown) {
			p.list(s, thread)
		}
	})
}

func (p *threadPane) list(s engine.Suggestion, thread []engine.Message) {
	const linesOfOthers = 6
	p.shown = thread
	objects := []fyne.CanvasObject{kit.Muted(p.T("No message is stored."))}
	if len(thread) > 0 {
		objects = nil
	}
	var asked fyne.CanvasObject
	for _, message := range thread {
		text := kit.Plain(message.WithAttachments()).Lines(linesOfOthers)
		head := kit.Line(kit.Gap, kit.Grow(kit.Strong(view.PersonName(engine.Person{PubKey: message.Author, Name: message.Name})).Lines(1)), kit.Muted(p.Time(message.At)).Rigid())
		panel := kit.NewPanel(kit.Surface{}, kit.Pad(10, 6, kit.Column(0, head, text)))
		if objects = append(objects, panel); s.About != nil && s.About.ID == message.ID {
			asked = panel
			text.Lines(0)
			panel.Paint(kit.Surface{Fill: look.Brand.Tint(), Stroke: look.Primary, Radius: look.FieldRadius})
		}
	}
	p.Apply(func() { kit.Fill(p.messages, objects...) })
	if p.page.ScrollToTop(); asked != nil {
		p.page.Reveal(asked)
	}
}

// draftPane shows the text exactly as it would be posted, and the talk about it.
type draftPane struct {
	*view.Window
	page          *kit.Page
	card          *kit.Row
	kind, text    *kit.Text
	state, notice *kit.Note
	remarks       *fyne.Container
}

func newDraftPane(w *view.Window) *draftPane {
	p := &draftPane{Window: w, kind: kit.Strong("").Lines(1), text: kit.Plain(""), state: kit.NewBadge(), notice: kit.NewNotice(), remarks: kit.Column(6)}
	p.card = w.Row(kit.Column(10, kit.Line(kit.Gap, kit.Grow(p.kind), p.state.Panel), p.notice.Panel, view.Quote(p.text), p.remarks))
	p.page = kit.NewPage(ringRoom, ringRoom, p.card)
	return p
}

func (p *draftPane) show(s engine.Suggestion) {
	p.kind.Set(map[engine.SuggestionKind]string{
		engine.SuggestedAnswer: p.T("Draft of the answer"), engine.SuggestedMessage: p.T("Message from your MCP client"),
		engine.SuggestedCorrection: p.T("Correction from your MCP client"), engine.SuggestedReport: p.T("Report from your MCP client"),
	}[s.Kind])
	p.text.Set(s.Text)
	if p.state.Set(kit.Mark{}); s.State == engine.SuggestionDrafting {
		p.state.Set(kit.Busy(p.T("Drafting again")))
	}
	if p.notice.Set(kit.Mark{}); !s.Setback.IsZero() {
		p.notice.Set(kit.Warning(s.Setback.In(p.Language)))
	}
	remarks := make([]fyne.CanvasObject, len(s.Remarks))
	for i, remark := range s.Remarks {
		if remarks[i] = kit.Muted(p.T("Your MCP client: %s", remark.Text)); remark.ByOwner {
			remarks[i] = kit.Muted(p.T("You: %s", remark.Text))
		}
	}
	kit.Fill(p.remarks, remarks...)
	kit.Show(p.remarks, len(remarks) > 0)
}

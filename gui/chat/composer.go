package chat

import (
	"context"
	"errors"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/files"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
)

// composer is the input with its attachments and options. The draft itself lies in the place.
type composer struct {
	*conversation
	content   fyne.CanvasObject
	notices   fyne.CanvasObject
	status    *kit.Note
	chips     *chips
	input     *kit.Area
	send      *kit.Button
	efforts   *kit.Choice[string]
	options   fyne.CanvasObject
	dictation *dictation
}

func newComposer(c *conversation) *composer {
	m := &composer{conversation: c, status: kit.NewNotice()}
	say := func(status kit.Mark) {
		m.place.draft().status = status
		m.status.Set(status)
	}
	m.input = c.Area(c.T("Message (Shift+Enter for a new line)"), 1, 5, func(text string) {
		m.place.draft().text = text
		say(kit.Mark{})
	})
	m.input.OnEnter = m.submit
	m.input.OnTooLong = func() { say(kit.Failure(c.TooLong().Word + " " + c.T("Attach a longer text as a file."))) }
	m.send = c.Button("", nil, m.sendOrStop)
	m.chips, m.dictation = newChips(m), newDictation(m)
	m.efforts = kit.NewChoice(c.Kit, func(effort string) { m.place.effort = effort })
	class := c.Check(c.T("As the class sees it"), func(on bool) {
		if m.place.asClass = on; on {
			say(kit.Hint(c.T("The agent answers as it would in a group: without files or tools. Nothing is posted.")))
		} else {
			say(kit.Mark{})
		}
		c.show()
	})
	class.SetOn(m.place.asClass)
	attach := c.Button(c.T("Attach"), theme.MailAttachmentIcon(), func() {
		files.Open(c.Window, c.T("Attach a file"), nil, func(path string) { m.attach(path) })
	}).As(kit.Quiet)
	m.options = kit.Line(kit.Tight, attach, m.dictation.button, kit.Grow(), kit.Fixed(160, 0, m.efforts.Button), class.Button)
	m.notices = kit.Column(6, m.status.Panel, m.dictation.failure.Panel, m.chips.column)
	m.content = kit.Column(6, kit.TopLine(kit.Gap, kit.Grow(m.input), kit.Fixed(112, 0, m.send)), m.options, m.dictation.bar)
	return m
}

func (m *composer) show() {
	d := m.place.draft()
	if m.input.Text != d.text {
		m.input.Put(d.text)
	}
	m.status.Set(d.status)
	m.chips.show(d)
	m.dictation.follow(d)
	if m.turn() != nil || d.cancelSend != nil {
		m.send.Set(m.T("Stop"), theme.MediaStopIcon())
		m.send.As(kit.Normal)
	} else {
		m.send.Set(m.T("Send"), theme.MailSendIcon())
		m.send.As(kit.Primary)
	}
	options := []kit.Option[string]{{Label: m.effortName("")}}
	for _, effort := range m.can.Efforts {
		options = append(options, kit.Option[string]{Value: effort, Label: m.effortName(effort)})
	}
	m.efforts.Offer(options, m.effort())
	kit.Show(m.efforts.Button, len(options) > 1 && !m.place.asClass)
}

// effort is the owner's choice, as far as this model has it.
func (m *composer) effort() string {
	if m.place.asClass || !slices.Contains(m.can.Efforts, m.place.effort) {
		return ""
	}
	return m.place.effort
}

func (m *composer) effortName(effort string) string {
	names := map[string]string{"": m.T("usual"), "minimal": m.T("minimal"), "low": m.T("low"), "medium": m.T("medium"), "high": m.T("high")}
	if name, known := names[effort]; known {
		effort = name
	}
	return m.T("Effort: %s", effort)
}

// add puts text at the end of a draft.
func (m *composer) add(d *draft, text string) {
	d.text = joined(d.text, text)
	m.place.onDraft()
}

func (m *composer) sendOrStop() {
	if cancel := m.place.draft().cancelSend; cancel != nil {
		cancel()
	} else if turn := m.turn(); turn != nil {
		turn.Stop()
	} else {
		m.submit()
	}
	m.focus()
}

func (m *composer) submit() {
	d := m.place.draft()
	switch {
	case m.dictation.finish():
	case m.turn() != nil || d.cancelSend != nil:
		d.status = kit.Hint(m.T("The agent is still answering in this chat. Wait, or stop it."))
	case len(d.unread) > 0:
		d.status = kit.Hint(m.T("A file is still being read. Send your message once it is attached."))
	case strings.TrimSpace(d.text) != "" || len(d.files) > 0:
		m.hand(d)
	}
	m.show()
}

// hand empties the input at once, so that the owner can go on typing, and fills it again if the engine refuses the message.
func (m *composer) hand(d *draft) {
	p, desk := m.place, m.desk
	message := private.Draft{Agent: p.agent, Chat: p.chat, Prompt: d.text, Files: d.files, Effort: m.effort(), AsClass: p.asClass}
	ctx, cancel := context.WithCancel(m.Ctx)
	*d = draft{cancelSend: cancel}
	kit.Fetch(m.Ctx, m.Kit, func() (*private.Turn, error) { return desk.Send(ctx, message) }, func(turn *private.Turn, err error) {
		stopped := ctx.Err() != nil
		cancel()
		if d.cancelSend = nil; err != nil {
			d.text, d.files = joined(message.Prompt, d.text), slices.Concat(message.Files, d.files)
			if !errors.Is(err, context.Canceled) {
				d.status = m.Failure(err)
			}
			p.onDraft()
			return
		}
		if stopped {
			turn.Stop()
		}
		if message.Chat == 0 {
			p.began(message.Agent, turn.Chat)
		}
		p.onDraft()
		m.onSent(turn)
	})
}

func (m *composer) onSent(turn *private.Turn) {
	if m.ctx.Err() == nil && m.pane.chat == turn.Chat {
		m.problem.Set(kit.Mark{})
		m.transcript.Attach(turn)
		m.transcript.ToEnd()
		m.sidebar.read()
	}
}

package chat

import (
	"context"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/tools"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/transcript"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
)

// conversation is the pane of a chat: its heading, its transcript and the composer.
type conversation struct {
	*tab
	content        fyne.CanvasObject
	title          *kit.Text
	tools, discard *kit.Button
	middle         *fyne.Container
	transcript     *transcript.View // nil in a new chat
	composer       *composer
	problem        *kit.Note
	fix            *kit.Button

	// model stands for all that the abilities depend on.
	model string
	can   private.Abilities
	level private.Level
}

func newConversation(t *tab) *conversation {
	c := &conversation{tab: t, title: kit.Strong("").Lines(1), middle: kit.Grow()}
	c.composer = newComposer(c)
	c.tools = t.Button("", nil, func() { tools.Open(t.Window, t.agent()) }).As(kit.Quiet)
	c.discard = t.IconButton(nil, func() { t.askToDelete(t.place.chat, c.title.String()) }).As(kit.Quiet)
	c.discard.Set(t.T("Delete…"), theme.DeleteIcon())
	c.fix = t.Button("", nil, nil).As(kit.Primary)
	c.problem = kit.NewNotice(c.fix)
	heading := kit.Line(kit.Tight, kit.Grow(c.title), c.tools, c.discard)
	// All notices at once would push the input out of the smallest window.
	notices := kit.AtMost(210, kit.NewPage(12, 2, kit.Column(6, t.request.Content, c.problem.Panel, c.composer.notices)))
	c.content = kit.Column(0, kit.Narrowed(kit.Pad(12, kit.Gap, heading)), c.middle, notices, kit.Narrowed(kit.Pad(12, 6, c.composer.content)), kit.Fixed(0, kit.Tight, kit.Column(0)))
	return c
}

// open turns to the place's chat.
func (c *conversation) open(ctx context.Context) pane {
	name := c.AgentName(c.agent())
	opened := pane{content: c.content, chat: c.place.chat, focus: func() { c.Focus(c.composer.input) }}
	kit.Show(c.discard, opened.chat != 0)
	if opened.chat == 0 {
		page := kit.NewPage(0, kit.Wide, kit.Empty(bubbleIcon(), c.T("Chat with %s", name),
			c.T("Nothing from here reaches a group. Write a message, or drop a text, a PDF or a picture on the window.")))
		c.transcript, opened.page, opened.reload = nil, func() *kit.Page { return page }, func() {}
		c.title.Set(c.T("New chat"))
		kit.Fill(c.middle, page)
		return opened
	}
	shown := transcript.New(ctx, c.Window, opened.chat)
	shown.Speaker, shown.OnTurn = name, c.composer.show
	shown.Help = &transcript.Help{Reuse: c.reuse, Retry: c.retry, OpenSettings: func() { form.Open(c.Window, c.agent()) }}
	c.transcript, opened.page, opened.reload = shown, func() *kit.Page { return shown.Page }, shown.Reload
	c.title.Set(c.T("Chat with %s", name))
	kit.Fill(c.middle, shown.Content)
	return opened
}

func (c *conversation) reuse(x private.Exchange) {
	c.composer.add(c.place.draft(), x.Prompt)
	c.focus()
}

// retry sends a message again. Where that would not be the same message, it leaves the sending to the owner.
func (c *conversation) retry(x private.Exchange) {
	d := c.place.draft()
	same := d.text == "" && len(d.files)+len(x.Files) == 0 && x.AsClass == c.place.asClass
	if len(x.Files) > 0 {
		d.status = kit.Hint(c.T("Attach the files again, then send your message."))
	}
	if c.reuse(x); same {
		c.composer.submit()
	}
}

func (c *conversation) turn() *private.Turn {
	if c.transcript == nil {
		return nil
	}
	return c.transcript.Turn()
}

func (c *conversation) show() {
	if c.place.showsTasks {
		return
	}
	for _, chat := range c.sidebar.found.chats {
		if chat.ID == c.place.chat {
			c.title.Set(chat.Title)
		}
	}
	agent := c.agent()
	if model := fmt.Sprint(agent.PubKey, agent.Runtime, agent.Settings, agent.HasAPIKey, agent.State == engine.NeedsSetup); model != c.model {
		c.model, c.can, c.level = model, private.Abilities{}, private.ToolsOff
		c.readAbilities()
		c.readLevel()
	}
	label := tools.LevelName(c.Window, private.ToolsOff)
	if c.level != private.ToolsOff && c.Snapshot.Preferences.IsOn(settings.Tools) && !c.place.asClass {
		label = c.T("Tools: %s", tools.LevelName(c.Window, c.level))
	}
	c.tools.Set(label, theme.SettingsIcon())
	c.composer.show()
}

func (c *conversation) readAbilities() {
	agent, model := c.place.agent, c.model
	c.problem.Set(kit.Mark{})
	kit.Fetch(c.ctx, c.Kit, func() (private.Abilities, error) { return c.desk.Abilities(c.ctx, agent) }, func(can private.Abilities, err error) {
		if model != c.model {
			return
		}
		if c.can = can; err != nil {
			c.showProblem(err)
		}
		c.composer.show()
	})
}

func (c *conversation) showProblem(err error) {
	c.problem.Set(kit.Warning(c.Explain(err)))
	label, fix := c.T("Open settings"), func() { form.Open(c.Window, c.agent()) }
	switch runtime := c.agent().Runtime; runtime {
	case engine.OwnKey:
	case engine.Claude, engine.Codex:
		label, fix = c.T("Open runtimes"), func() { c.OpenRuntimes(runtime) }
	default:
		label, fix = c.T("Set up an agent"), c.OpenAgents
	}
	c.fix.Set(label, nil)
	c.fix.OnPress = fix
}

func (c *conversation) readLevel() {
	agent := c.place.agent
	kit.Fetch(c.ctx, c.Kit, func() (private.Setup, error) { return c.desk.Setup(c.ctx, agent) }, func(setup private.Setup, _ error) {
		if agent == c.place.agent { // the dialog and the next message report an error
			c.level = setup.Level
			c.show()
		}
	})
}

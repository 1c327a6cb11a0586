package agentpage

import (
	"reflect"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/character"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/program"
)

func (p *page) character() (*kit.Page, func()) {
	status, facts := kit.NewNotice(), kit.Column(0)
	buttons := kit.Line(kit.Gap,
		p.Button(p.T("Edit the character…"), theme.DocumentCreateIcon(), func() { character.Edit(p.Window, p.agent) }).As(kit.Primary),
		p.Button(p.T("Export…"), theme.DocumentSaveIcon(), func() { character.Export(p.Window, p.agent) }),
		p.Button(p.T("Copy its public key"), theme.ContentCopyIcon(), func() {
			p.Copy(p.agent.PubKey.Npub())
			status.Set(kit.Success(p.T("Copied. With this key, an admin can add the agent to a group.")))
		}))
	var shown *engine.Character
	return view.NewPage(kit.Card(kit.Column(10, buttons, status.Panel, facts))), func() {
		c, err := p.Engine.Character(p.agent.PubKey)
		if err != nil || reflect.DeepEqual(shown, &c) {
			return
		}
		shown = &c
		kit.Fill(facts,
			p.fact(p.T("Instructions"), c.Instructions), p.fact(p.T("Traits"), strings.Join(c.Traits, ", ")),
			p.fact(p.T("Worldview"), c.Worldview), p.fact(p.T("Communication style"), c.Style),
			p.fact(p.T("Public key"), p.agent.PubKey.Npub()))
	}
}

func (p *page) fact(label, value string) fyne.CanvasObject {
	text := kit.Plain(value).Lines(8)
	if value == "" {
		text = kit.Muted(p.T("None yet"))
	}
	return form.Labelled(label, kit.Pad(0, kit.Gap, text))
}

func (p *page) programs() (*kit.Page, func()) {
	line, status := kit.Plain(""), kit.NewNotice()
	copyLine := p.Button(p.T("Copy the line"), theme.ContentCopyIcon(), func() {}).As(kit.Primary)
	if p.PracticeURL != "" {
		line.Set(p.T("Other programs cannot reach a practice agent."))
		copyLine.Hide()
	} else {
		view.Attempt(p.ctx, p.Window, status, "", func() (string, error) { return program.Lasting(engine.UserPaths().Data) }, func(path string) {
			line.Set(mcpLine(path, p.agent))
			copyLine.OnPress = func() {
				p.Copy(mcpLine(path, p.agent))
				status.Set(kit.Success(p.T("Copied. Run it once in a terminal, in the folder where you use Claude Code.")))
			}
		})
	}
	return view.NewPage(kit.Card(kit.Column(10,
		kit.Strong(p.T("Claude Code and other MCP clients")),
		kit.Plain(p.T("Your own Claude Code can read this agent's groups and suggest messages. Nothing is posted until you accept it under Suggestions.")),
		view.Quote(line), kit.Line(0, copyLine), status.Panel,
		kit.NewNotice().Set(kit.Warning(p.T("In this app a group can only chat. That promise does not cover your MCP client: it reads what members write, with their names, and it may have your files and a shell. Check what it asks to do.")))))), func() {}
}

// mcpLine names the agent by its key, which outlasts a new name.
func mcpLine(path string, agent engine.Agent) string {
	key := string(agent.PubKey)
	quoted := "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	return "claude mcp add edufeed-" + key[:8] + " -- " + quoted + " mcp " + key
}

// Package character has the dialogs that make, edit, export and import an agent.
package character

import (
	"context"
	"reflect"
	"strings"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// editor is a dialog that changes its character as the user types.
type editor struct {
	*view.Window
	dialog    *kit.Dialog
	ctx       context.Context
	character engine.Character
	ownerErr  error
}

// New asks for an agent that needs no website.
func New(w *view.Window) {
	e := open(w, w.T("New agent"), engine.Character{Runtime: engine.OwnKey, RespondTo: engine.Anyone})
	e.dialog.Body(e.all()...)
	e.onSave(w.T("Create"), func(c engine.Character) error {
		_, err := w.Engine.NewAgent(w.Ctx, c)
		return err
	}, w.OpenAgents)
}

// Edit changes who an agent is, as far as no website manages that.
func Edit(w *view.Window, agent engine.Agent) {
	character, err := w.Engine.Character(agent.PubKey)
	if err != nil {
		w.Report(err)
		return
	}
	e := open(w, w.T("Character of %s", w.AgentName(agent)), character)
	if agent.Site == "" {
		e.dialog.Body(e.all()...)
	} else {
		website := w.Button(w.T("Edit on the website"), nil, func() { w.Browse(agent.EditorURL) })
		e.dialog.Body(append(e.manner(),
			kit.NewNotice(website).Set(kit.Hint(w.T("The website manages the name, the picture, the instructions, the model and who may ask."))))...)
	}
	e.onSave(w.T("Save"), func(c engine.Character) error { return w.Engine.EditAgent(agent.PubKey, c) }, func() {})
}

func open(w *view.Window, title string, character engine.Character) *editor {
	e := &editor{Window: w, character: character}
	e.dialog, e.ctx = w.Dialog(w.Ctx, title, kit.Broad)
	e.dialog.Guard(func() bool { return !reflect.DeepEqual(e.character, character) })
	return e
}

func (e *editor) onSave(label string, save func(engine.Character) error, then func()) {
	submit := func() {
		if e.ownerErr != nil {
			e.dialog.Status.Set(e.Failure(e.ownerErr))
			return
		}
		character := e.character
		e.Try(e.ctx, e.dialog.Status, e.T("Saving…"), func() error { return save(character) }, func() {
			e.dialog.Close()
			then()
		})
	}
	e.dialog.Buttons(e.dialog.Cancel(), e.Button(label, nil, submit).As(kit.Primary))
	e.dialog.OnSubmit(submit)
}

// into is an entry's handler. What was wrong at the last attempt may be right after an edit.
func (e *editor) into(field *string) func(string) {
	return func(text string) {
		*field = text
		e.dialog.Status.Set(kit.Mark{})
	}
}

func (e *editor) area(placeholder string, lines int, field *string) *kit.Area {
	area := e.Area(placeholder, lines, 4*lines, e.into(field))
	area.Put(*field)
	area.OnTooLong = func() { e.dialog.Status.Set(e.TooLong()) }
	return area
}

func (e *editor) all() []fyne.CanvasObject {
	c := &e.character
	runtime := kit.NewChoice(e.Kit, func(chosen engine.Runtime) { c.Runtime = chosen })
	runtime.Offer(e.Runtimes(), c.Runtime)
	audience := kit.NewChoice(e.Kit, func(chosen engine.Audience) { c.RespondTo = chosen })
	audience.Offer([]kit.Option[engine.Audience]{
		{Value: engine.Anyone, Label: e.T("Members of its groups")}, {Value: engine.OwnerOnly, Label: e.T("Only its owner")},
	}, c.RespondTo)
	fields := []fyne.CanvasObject{
		form.Labelled(e.T("Name"), e.Entry("", c.Name, e.into(&c.Name))),
		form.Labelled(e.T("Instructions"), e.area(e.T("What the agent helps with, and how"), 4, &c.Instructions)),
		form.Labelled(e.T("Model"), runtime.Button),
		form.Labelled(e.T("Who may ask"), audience.Button),
		e.owner(),
		form.Labelled(e.T("Picture"), e.Entry("https://…", c.Picture, e.into(&c.Picture))),
	}
	return append(fields, e.manner()...)
}

func (e *editor) owner() fyne.CanvasObject {
	var npub string
	if e.character.Owner != "" {
		npub = e.character.Owner.Npub()
	}
	note := kit.Muted("")
	read := func(text string) {
		if e.character.Owner, e.ownerErr = "", nil; strings.TrimSpace(text) != "" {
			e.character.Owner, e.ownerErr = ident.ParsePubKey(text)
		}
		form.Annotate(e.Window, note, e.T("Optional: the public key from your profile. An agent on a subscription answers only its owner at first."), e.ownerErr)
		e.dialog.Status.Set(kit.Mark{})
	}
	read(npub)
	return form.Labelled(e.T("Owner"), e.Entry("npub1…", npub, read), note)
}

// manner is the part that is the user's also where a website manages the agent.
func (e *editor) manner() []fyne.CanvasObject {
	c := &e.character
	return []fyne.CanvasObject{
		form.Labelled(e.T("Traits"), e.Entry(e.T("For example: patient, curious, precise"), strings.Join(c.Traits, ", "),
			func(text string) { c.Traits = engine.SplitTraits(text) })),
		form.Labelled(e.T("Worldview"), e.area(e.T("What the agent cares about"), 2, &c.Worldview)),
		form.Labelled(e.T("Communication style"), e.area(e.T("For example: short sentences, asks back"), 2, &c.Style)),
	}
}

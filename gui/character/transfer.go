package character

import (
	"context"
	"errors"
	"io"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/files"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

func passphraseEntry(w *view.Window, d *kit.Dialog) *kit.Entry {
	entry := w.Entry("", "", func(string) { d.Status.Set(kit.Mark{}) })
	entry.Password = true
	return entry
}

// Export saves an agent to a file, with its key only on request.
func Export(w *view.Window, agent engine.Agent) {
	title := w.T("Export %s", w.AgentName(agent))
	d, _ := w.Dialog(w.Ctx, title, 620)
	passphrase, repeated := passphraseEntry(w, d), passphraseEntry(w, d)
	secret := kit.Column(10, form.Labelled(w.T("Passphrase"), passphrase),
		form.Labelled(w.T("Once more"), repeated, kit.Muted(w.T("Whoever has the file and the passphrase can write as this agent."))))
	secret.Hide()
	withKey := w.Check(w.T("Include its key, to move it to another computer"), func(on bool) { kit.Show(secret, on) })
	submit := func() {
		var chosen ident.Secret
		if withKey.On {
			if chosen = ident.Secret(passphrase.Text); chosen == "" || passphrase.Text != repeated.Text {
				d.Status.Set(kit.Failure(w.T("Type the same passphrase twice.")))
				return
			}
		}
		d.Close()
		files.Save(w, title, agent.Name+".json", func(ctx context.Context, file io.Writer) (lang.Text, error) {
			content, err := w.Engine.ExportAgent(ctx, agent.PubKey, chosen)
			if err == nil {
				_, err = file.Write(content)
			}
			return lang.Text{}, err
		})
	}
	d.Body(kit.Plain(w.T("The file holds the character, the settings, the groups and the follows. It holds no messages and no API key.")),
		kit.Line(0, withKey.Button), secret)
	next := w.Button(w.T("Continue"), nil, submit).As(kit.Primary)
	d.Buttons(d.Cancel(), next)
	d.OnSubmit(submit)
	w.Focus(next)
}

// importer reads one file, again after each answer that the engine needs.
type importer struct {
	*view.Window
	dialog  *kit.Dialog
	ctx     context.Context
	path    string
	options engine.ImportOptions
}

// Import adds the agent of a file.
func Import(w *view.Window) {
	files.Open(w, w.T("Import an agent"), []string{".json"}, func(path string) {
		i := &importer{Window: w, path: path}
		i.dialog, i.ctx = w.Dialog(w.Ctx, w.T("Import an agent"), 620)
		i.dialog.Buttons(i.dialog.Done())
		i.attempt()
	})
}

func (i *importer) attempt() {
	options := i.options
	view.Attempt(i.ctx, i.Window, i.dialog.Status, i.T("Reading the file…"), func() (next func(), err error) {
		imported, err := files.Read(i.path, func(file io.Reader) (engine.Imported, error) {
			return i.Engine.ImportAgent(i.Ctx, file, options)
		})
		taken, isTaken := errors.AsType[*engine.TakenError](err)
		switch {
		case errors.Is(err, engine.ErrPassphraseNeeded):
			return i.askForPassphrase, nil
		case isTaken && !taken.SameKey:
			return func() { i.askForName(taken) }, nil
		}
		return func() { i.report(imported) }, err
	}, func(next func()) { next() })
}

// ask offers another attempt, for which answer sets the options.
func (i *importer) ask(text, label string, entry *kit.Entry, answer func(), others ...fyne.CanvasObject) {
	submit := func() {
		answer()
		i.attempt()
	}
	i.dialog.Body(kit.Plain(text), form.Labelled(label, entry))
	i.dialog.Buttons(append(others, kit.Grow(), i.dialog.Cancel(), i.Button(i.T("Import"), nil, submit).As(kit.Primary))...)
	i.dialog.OnSubmit(submit)
	i.Focus(entry)
}

func (i *importer) askForPassphrase() {
	entry := passphraseEntry(i.Window, i.dialog)
	i.ask(i.T("The file holds the agent's key, locked with a passphrase."), i.T("Passphrase"), entry,
		func() { i.options.Passphrase, i.options.NewKey = ident.Secret(entry.Text), false },
		i.Button(i.T("Use a new key"), nil, func() {
			i.options.NewKey = true
			i.attempt()
		}))
}

func (i *importer) askForName(taken *engine.TakenError) {
	entry := i.Entry("", taken.Name, func(string) {})
	i.ask(i.Explain(taken), i.T("Name"), entry, func() { i.options.Name = entry.Text })
}

// report says what was left out.
func (i *importer) report(imported engine.Imported) {
	i.OpenAgents()
	body := kit.Column(10, kit.NewNotice().Set(kit.Success(i.T("%s is on this computer now.", i.AgentName(imported.Agent)))))
	for _, notice := range imported.Notices {
		body.Add(kit.Plain(notice.In(i.Language)))
	}
	done := i.dialog.Done()
	if len(imported.ToJoin) > 0 {
		body.Add(kit.Plain(i.T("The file names groups that the agent is not in: %d. It joins none until you say so.", len(imported.ToJoin))))
		done = i.Button(i.T("Show its groups"), nil, func() {
			i.dialog.Close()
			i.CatchUp()
			i.OpenAgent(imported.Agent.PubKey, view.Groups)
		}).As(kit.Primary)
	}
	i.dialog.Body(body)
	i.dialog.Buttons(done)
	i.Focus(done)
}

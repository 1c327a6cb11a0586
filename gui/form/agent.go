package form

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

const compatibleProvider = "openai-compatible"

type agentForm struct {
	*view.Window
	agent   engine.Agent
	runtime engine.Runtime
	dialog  *kit.Dialog
	ctx     context.Context

	fields    map[settings.Key]*field
	apiKey    *kit.Entry
	recipient *kit.Note
	advanced  *fyne.Container
	more      *kit.Button
	// abandon drops the test or the save that is under way.
	abandon context.CancelFunc
}

// Open shows an agent's settings.
func Open(w *view.Window, agent engine.Agent) {
	f := &agentForm{
		Window: w, agent: agent, runtime: cmp.Or(agent.Runtime, engine.OwnKey), abandon: func() {},
		fields: map[settings.Key]*field{}, recipient: kit.NewNotice(), advanced: kit.Column(10),
	}
	f.dialog, f.ctx = w.Dialog(w.Ctx, w.T("Settings for %s", w.AgentName(agent)), kit.Broad)
	f.apiKey = w.Entry("", "", func(string) { f.refresh() })
	f.apiKey.Password = true
	f.more = w.Button("", nil, func() { f.showAdvanced(!f.advanced.Visible()) }).As(kit.Quiet)
	basic := kit.Column(10)
	for _, setting := range settings.Agent {
		if !setting.AppliesTo(f.runtime) {
			continue
		}
		field := newField(w, setting, agent.Settings[setting.Key], f.onChange)
		f.fields[setting.Key] = field
		if setting.Advanced {
			f.advanced.Add(field.object)
		} else {
			basic.Add(field.object)
		}
		f.addCompanion(field, basic)
	}
	f.showAdvanced(false)
	f.refresh()
	f.dialog.Body(basic, f.recipient.Panel, kit.Line(0, f.more), f.advanced)
	f.dialog.Buttons(w.Button(w.T("Test"), theme.MediaPlayIcon(), f.onTest), kit.Grow(),
		f.dialog.Cancel(), w.Button(w.T("Save"), nil, f.onSave).As(kit.Primary))
	f.dialog.OnSubmit(f.onSave)
}

// addCompanion adds what goes with a field but is no setting.
func (f *agentForm) addCompanion(field *field, basic *fyne.Container) {
	switch field.Key {
	case settings.Provider:
		field.line.Add(f.Button(f.T("Use Ollama"), theme.ComputerIcon(), f.onOllama))
	case settings.BaseURL:
		basic.Add(Labelled(f.T("API key"), f.apiKey, kit.Muted(f.T("Stored on this computer. A local model needs none."))))
	case settings.Model:
		field.line.Add(f.Button(f.T("Choose…"), theme.ListIcon(), f.onChooseModel))
	case settings.Effort:
		if f.runtime != engine.OwnKey { // only the adapters list their efforts
			field.line.Add(f.Button(f.T("Choose…"), theme.ListIcon(), f.onChooseEffort))
		}
	default:
	}
}

func (f *agentForm) showAdvanced(open bool) {
	if kit.Show(f.advanced, open); open {
		f.more.Set(f.T("Fewer settings"), theme.MenuDropUpIcon())
	} else {
		f.more.Set(f.T("More settings"), theme.MenuDropDownIcon())
	}
}

func (f *agentForm) onChange(changed *field) {
	switch {
	case changed.Key == settings.Provider:
		// One provider's address and model mean nothing to another.
		same := changed.value == f.agent.Settings[settings.Provider]
		for _, key := range []settings.Key{settings.BaseURL, settings.Model} {
			if f.fields[key].set(""); same {
				f.fields[key].set(f.agent.Settings[key])
			}
		}
		f.apiKey.Put("")
	case changed.Key == settings.Harness && changed.value == settings.Buzz:
		changed.set(settings.Builtin)
		f.Ask(f.ctx, kit.Question{
			Title: f.T("Give the model a shell?"),
			Text:  f.T("With Buzz the model can run any command on this computer without asking you. It can read and change your files, and it has the agent's key. What it reads goes to the provider. The agent then answers only you."),
			Yes:   f.T("Use Buzz"), Style: kit.Danger, OnYes: func() { changed.set(settings.Buzz) },
		})
	}
	f.refresh()
}

func (f *agentForm) onOllama() {
	f.fields[settings.Provider].set(compatibleProvider)
	f.fields[settings.BaseURL].set(settings.OllamaURL)
	f.fields[settings.Model].set("")
	f.apiKey.Put("")
	f.refresh()
	f.Focus(f.fields[settings.Model].control)
	f.dialog.Status.Set(kit.Hint(f.T("Start Ollama on this computer, then choose one of its models.")))
}

// refresh follows an edit, which also makes the last test's result obsolete.
func (f *agentForm) refresh() {
	f.abandon()
	f.dialog.Status.Set(kit.Mark{})
	changes := f.draft().Settings
	values := settings.Values{}
	maps.Copy(values, f.agent.Settings)
	maps.Copy(values, changes)
	if f.runtime == engine.OwnKey && values[settings.Provider] == "" {
		f.recipient.Set(kit.Hint(f.T("Choose a provider. It will receive the group's messages.")))
	} else {
		f.recipient.Set(kit.Hint(f.T("The group's messages go to %s, without members' names.", engine.Recipient(f.runtime, values))))
	}
	_, otherProvider := changes[settings.Provider]
	_, otherAddress := changes[settings.BaseURL]
	var placeholder string
	if f.agent.HasAPIKey && !otherProvider && !otherAddress {
		placeholder = f.T("A key is stored. Type here to replace it.")
	}
	if f.apiKey.PlaceHolder != placeholder {
		f.apiKey.SetPlaceHolder(placeholder)
	}
}

// draft has only what was edited, so that saving leaves alone what the command line has changed meanwhile.
func (f *agentForm) draft() engine.Change {
	change := engine.Change{Settings: settings.Values{}, APIKey: ident.Secret(strings.TrimSpace(f.apiKey.Text))}
	for key, field := range f.fields {
		if field.err == nil && field.value != f.agent.Settings[key] {
			change.Settings[key] = field.value
		}
	}
	if _, ok := change.Settings[settings.Provider]; ok { // a new provider drops an address that is not named with it
		change.Settings[settings.BaseURL] = f.fields[settings.BaseURL].value
	}
	return change
}

// valid leads to the first field with a mistake, if there is one.
func (f *agentForm) valid() bool {
	for _, setting := range settings.Agent {
		if field := f.fields[setting.Key]; field != nil && field.err != nil {
			f.showAdvanced(f.advanced.Visible() || setting.Advanced)
			f.dialog.Status.Set(kit.Failure(setting.Label.In(f.Language) + ": " + f.Explain(field.err)))
			f.Focus(field.control)
			f.dialog.Page.ScrollTo(field.object)
			return false
		}
	}
	return true
}

// begin starts a piece of work in place of the one before.
func (f *agentForm) begin(words string) context.Context {
	f.abandon()
	ctx, cancel := context.WithCancel(f.ctx)
	f.abandon = cancel
	f.dialog.Status.Set(kit.Busy(words))
	return ctx
}

func (f *agentForm) onTest() {
	if !f.valid() {
		return
	}
	ctx, target, draft := f.begin(f.T("Asking the model…")), f.Engine, f.draft()
	kit.Fetch(ctx, f.Kit, func() (string, error) { return target.TestModel(ctx, f.agent.PubKey, draft) }, func(answer string, err error) {
		if err != nil {
			f.dialog.Status.Set(f.Failure(err))
			return
		}
		words := strings.Fields(answer)
		if most := 24; len(words) > most {
			words = append(words[:most], "…")
		}
		f.dialog.Status.Set(kit.Success(f.T("It works. The model says: %s", strings.Join(words, " "))))
	})
}

func (f *agentForm) onSave() {
	if !f.valid() {
		return
	}
	ctx, target, draft := f.begin(f.T("Saving…")), f.Engine, f.draft()
	f.Go(ctx, func() error { return target.Configure(ctx, f.agent.PubKey, draft) }, func(err error) {
		if err != nil {
			f.dialog.Status.Set(f.Failure(err))
			return
		}
		f.dialog.Close()
	})
}

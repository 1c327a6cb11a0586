package tools

import (
	"context"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/files"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// LevelName words a level.
func LevelName(w *view.Window, level private.Level) string {
	switch level {
	case private.ReadOnly:
		return w.T("Read only")
	case private.AskFirst:
		return w.T("Ask first")
	default:
		return w.T("No tools")
	}
}

func levelHelp(w *view.Window, level private.Level) string {
	switch level {
	case private.ReadOnly:
		return w.T("The agent reads the folder without asking, and what it reads goes to the model. It changes nothing.")
	case private.AskFirst:
		return w.T("The agent reads the folder, and asks before each change or command. A command can reach beyond the folder.")
	default:
		return w.T("The agent sees only what you write or attach.")
	}
}

// Fields are the lines of a form for a level and its folder.
type Fields struct {
	Content fyne.CanvasObject
	Level   *kit.Choice[private.Level]
	Folder  *kit.Entry
	// OnLevel hears that the level has changed.
	OnLevel func()

	window     *view.Window
	help       *kit.Text
	folderLine fyne.CanvasObject
}

// NewFields offers the levels that the agent's runtime keeps to.
func NewFields(w *view.Window, offered []private.Level, setup private.Setup) *Fields {
	f := &Fields{window: w, help: kit.Muted(""), OnLevel: func() {}}
	f.Level = kit.NewChoice(w.Kit, func(private.Level) { f.showLevel() })
	var options []kit.Option[private.Level]
	for _, level := range slices.Concat([]private.Level{private.ToolsOff}, offered) {
		options = append(options, kit.Option[private.Level]{Value: level, Label: LevelName(w, level)})
	}
	if !slices.Contains(offered, setup.Level) {
		setup.Level = private.ToolsOff
	}
	f.Level.Offer(options, setup.Level)
	f.Folder = w.Entry(w.T("Type or choose a folder"), setup.Folder, func(string) {})
	choose := w.Button(w.T("Choose…"), theme.FolderOpenIcon(), func() { files.Folder(w, w.T("Working folder"), f.Folder.Put) })
	f.folderLine = form.Labelled(w.T("Working folder"), kit.Line(kit.Gap, kit.Grow(f.Folder), choose))
	f.Content = kit.Column(10, form.Labelled(w.T("Tools"), f.Level.Button, f.help), f.folderLine)
	f.showLevel()
	return f
}

func (f *Fields) showLevel() {
	f.help.Set(levelHelp(f.window, f.Level.Value))
	kit.Show(f.folderLine, f.Level.Value != private.ToolsOff)
	f.OnLevel()
}

// newSwitch applies at once: switching off must not wait for a valid form.
func newSwitch(w *view.Window) fyne.CanvasObject {
	setting, _ := settings.App.Find(settings.Tools) // it is in the table
	check := w.Check(setting.Label.In(w.Language), func(on bool) {
		value := map[bool]string{true: settings.On, false: settings.Off}[on]
		w.Command(func(_ context.Context, e *engine.Engine) error {
			return e.SetPreferences(settings.Values{settings.Tools: value})
		})
	})
	check.SetOn(w.Snapshot.Preferences.IsOn(settings.Tools))
	return view.Quote(kit.Column(kit.Tight, kit.Line(0, check.Button), kit.Pad(30, 0, kit.Muted(setting.Help.In(w.Language)))))
}

// Offer is what a form for an agent's tools starts from.
type Offer struct {
	Levels []private.Level
	Setup  private.Setup
}

// Load reads an agent's offer while a dialog says so.
func Load(ctx context.Context, w *view.Window, d *kit.Dialog, agent ident.PubKey, then func(Offer)) {
	desk := w.Engine.Private()
	view.Attempt(ctx, w, d.Status, w.T("Checking what the model can do…"), func() (offer Offer, err error) {
		can, err := desk.Abilities(ctx, agent)
		if offer.Levels = can.Levels; err == nil {
			offer.Setup, err = desk.Setup(ctx, agent)
		}
		return offer, err
	}, then)
}

// Open is the dialog for an agent's tools.
func Open(w *view.Window, agent engine.Agent) {
	d, ctx := w.Dialog(w.Ctx, w.T("Tools for %s", w.AgentName(agent)), 720)
	all := newSwitch(w)
	d.Body(all)
	d.Buttons(d.Done())
	desk := w.Engine.Private()
	Load(ctx, w, d, agent.PubKey, func(offer Offer) {
		fields := NewFields(w, offer.Levels, offer.Setup)
		servers, serverLine := serverField(w, d, offer.Setup.Servers)
		fields.OnLevel = func() { kit.Show(serverLine, fields.Level.Value != private.ToolsOff) }
		fields.OnLevel()
		save := func() {
			setup := private.Setup{Level: fields.Level.Value, Folder: fields.Folder.Text, Servers: ident.Secret(servers.Text)}
			view.Attempt(ctx, w, d.Status, w.T("Saving…"), func() (bool, error) {
				err := desk.SetSetup(ctx, agent.PubKey, setup)
				return setup.Level != private.ToolsOff && !desk.ToolsOn(), err
			}, func(switchedOff bool) {
				if switchedOff {
					d.Status.Set(kit.Warning(w.T("Saved, but all tools are switched off. Tick the box at the top to use them.")))
				} else {
					d.Close()
				}
			})
		}
		d.Body(all, fields.Content, serverLine)
		d.Buttons(d.Cancel(), w.Button(w.T("Save"), nil, save).As(kit.Primary))
		d.OnSubmit(save)
	})
}

func serverField(w *view.Window, d *kit.Dialog, pasted ident.Secret) (*kit.Area, fyne.CanvasObject) {
	note := kit.Muted("")
	check := func(text string) {
		help := w.T("Optional: further tools, such as screen and mouse control. Paste mcpServers JSON. These programs run with your rights, and each call is asked.")
		names, err := private.ServerNames(ident.Secret(text))
		if len(names) > 0 {
			help = w.T("Servers: %s. They run with your rights, and each call is asked.", strings.Join(names, ", "))
		}
		form.Annotate(w, note, help, err)
	}
	area := w.Area(`{"mcpServers": {…}}`, 2, 6, check)
	area.OnTooLong = func() { d.Status.Set(w.TooLong()) }
	area.Put(string(pasted))
	check(area.Text)
	return area, form.Labelled(w.T("MCP servers"), area, note)
}

// AskToSwitchOn switches tools on once the owner has confirmed it, for a task that needs them.
func AskToSwitchOn(w *view.Window, then func()) {
	target := w.Engine
	w.Ask(w.Ctx, kit.Question{
		Title: w.T("Switch tools on?"), Yes: w.T("Switch on"), Style: kit.Primary,
		Text: w.T("This task needs tools, and all tools are switched off. The switch applies to all your chats and tasks, and never to groups."),
		OnYes: func() {
			w.Go(w.Ctx, func() error { return target.SetPreferences(settings.Values{settings.Tools: settings.On}) }, func(err error) {
				if err != nil {
					w.Report(err)
					return
				}
				then()
			})
		},
	})
}

package gui

import (
	"cmp"
	"context"
	"errors"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/activity"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/agentpage"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/agents"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/desktop"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/guide"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/runtimetab"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/suggestions"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

type tab int

const (
	agentsTab tab = iota
	activityTab
	suggestionsTab
	chatTab
	runtimesTab
	logTab
	settingsTab
	helpTab
	tabCount
)

// tabs is the window's bar and its one screen. Other tabs do not exist until they are opened.
type tabs struct {
	current   tab
	buttons   [tabCount]*kit.Button
	stage     *fyne.Container
	screen    view.Screen
	endScreen context.CancelFunc
	// What the tabs open with.
	agent   ident.PubKey
	runtime engine.Runtime
	topic   engine.Topic
	chat    *chat.Place
	// requests counts the tool calls that wait for the owner.
	requests int
}

func (w *window) tabNames() [tabCount]string {
	return [...]string{w.T("Agents"), w.T("Activity"), w.T("Suggestions"), w.T("Chat"), w.T("Runtimes"), w.T("Log"), w.T("Settings"), w.T("Help")}
}

// buildFrame builds everything in the current language.
func (w *window) buildFrame() {
	bar := kit.Line(2) // with both counts, the German names just fit
	for i, name := range w.tabNames() {
		if tab(i) == settingsTab {
			bar.Add(kit.Grow())
		}
		w.buttons[i] = w.Button(name, nil, func() { w.open(tab(i)) }).As(kit.Tab)
		bar.Add(w.buttons[i])
	}
	w.stage = kit.Grow()
	content := kit.Column(0, kit.NewPanel(kit.Surface{Fill: look.Paper}, kit.Narrowed(kit.Pad(kit.Wide, kit.Gap, bar))), kit.Rule(), w.stage)
	if w.PracticeURL != "" {
		content.Add(kit.Rule())
		content.Add(w.practiceBar())
	}
	w.setContent(content)
	w.open(w.current)
}

// showCount puts the number of waiting suggestions and requests on their tabs.
func (w *window) showCount() {
	count := 0
	for _, agent := range w.Snapshot.Agents {
		count += agent.Suggestions
	}
	w.buttons[suggestionsTab].Count(count)
	w.buttons[chatTab].Count(w.requests)
}

// onRequests also tells an owner who works elsewhere, since a request is denied after a while.
func (w *window) onRequests(waiting int) {
	if w.joined && (w.hidden || w.behind) && waiting > w.requests {
		w.notify(w.T("A request waits for you"), w.T("An agent asks to use a tool. Open the Chat tab to allow or deny it."))
	}
	w.requests = waiting
	w.showCount()
}

func (w *window) open(next tab) {
	w.stageScreen(next, func(ctx context.Context) view.Screen { return w.build(ctx, next) })
}

// stageScreen shows a tab's screen, or one that lies below it.
func (w *window) stageScreen(next tab, build func(context.Context) view.Screen) {
	if w.endScreen != nil {
		w.endScreen()
	}
	var ctx context.Context
	ctx, w.endScreen = context.WithCancel(w.Ctx)
	w.buttons[w.current].As(kit.Tab)
	w.buttons[next].As(kit.CurrentTab)
	w.current, w.screen = next, build(ctx)
	w.OnScreenKey, w.OnScreenLetter, w.Home = w.screen.OnKey, w.screen.OnLetter, w.screen.Home
	kit.Fill(w.stage, w.screen.Content)
	if !w.Covered() {
		w.Canvas.Unfocus() // the kit then focuses the screen's first control
	}
	if w.screen.Update != nil {
		w.screen.Update()
	}
	if w.screen.Opened != nil {
		w.screen.Opened()
	}
}

func (w *window) build(ctx context.Context, which tab) view.Screen {
	switch which {
	case activityTab:
		return activity.New(ctx, w.Window, w.agent, func(agent ident.PubKey) { w.agent = agent })
	case suggestionsTab:
		return suggestions.New(ctx, w.Window)
	case chatTab:
		return chat.New(ctx, w.Window, w.chat)
	case runtimesTab:
		return runtimetab.New(ctx, w.Window, w.runtime)
	case logTab:
		return activity.NewLog(ctx, w.Window)
	case settingsTab:
		return w.settingsScreen()
	case helpTab:
		topic := w.topic
		w.topic = ""
		return guide.New(w.Window, topic, w.showKeys)
	default:
		return agents.New(ctx, w.Window)
	}
}

// OpenAgents implements view.Navigator.
func (w *window) OpenAgents() { w.open(agentsTab) }

// OpenAgent implements view.Navigator.
func (w *window) OpenAgent(agent ident.PubKey, section view.Section) {
	w.stageScreen(agentsTab, func(ctx context.Context) view.Screen { return agentpage.New(ctx, w.Window, agent, section) })
}

// OpenActivity implements view.Navigator.
func (w *window) OpenActivity(agent ident.PubKey) {
	w.agent = agent
	w.open(activityTab)
}

// OpenChat implements view.Navigator.
func (w *window) OpenChat(agent ident.PubKey) {
	w.chat.TurnTo(agent)
	w.open(chatTab)
}

// OpenRuntimes implements view.Navigator.
func (w *window) OpenRuntimes(runtime engine.Runtime) {
	w.runtime = runtime
	w.open(runtimesTab)
}

// OpenGuide implements view.Navigator.
func (w *window) OpenGuide(topic engine.Topic) {
	w.topic = topic
	w.open(helpTab)
}

func (w *window) settingsScreen() view.Screen {
	home := w.launch.Engine
	preferences := form.NewPreferences(w.Window, func(change settings.Values) {
		w.Command(func(_ context.Context, shown *engine.Engine) error {
			if shown != home { // a language chosen during practice is meant to stay
				return errors.Join(home.SetPreferences(change), shown.SetPreferences(change))
			}
			return home.SetPreferences(change)
		})
	})
	site := kit.Plain("").Lines(1)
	siteCard := kit.Card(form.Labelled(w.T("Your Edufeed site"),
		kit.Line(kit.Gap, kit.Grow(site), w.Button(w.T("Change…"), nil, func() { agents.AskForSite(w.Window, func() {}) })),
		kit.Muted(w.T("Switching to another site stops the agents of this one. Nothing is deleted."))))
	page := view.NewPage(kit.Card(preferences.Content), siteCard, kit.Muted(desktop.Name+" "+w.launch.Version).Centred())
	return view.Screen{Content: view.Frame(kit.Title(w.T("Settings")), page), Update: func() {
		site.Set(cmp.Or(w.Snapshot.Site, w.T("None yet")))
		kit.Show(siteCard, w.PracticeURL == "")
		preferences.Show(w.Snapshot.Preferences, w.offers)
	}}
}

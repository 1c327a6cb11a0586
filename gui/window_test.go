package gui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/guide"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/tray"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

// imagine shows made-up agents, for states that would take long to bring about. The engine's snapshots stop.
func (u *user) imagine(agents ...engine.Agent) {
	if u.Ctx != u.ctx {
		u.endEngine()
		u.Ctx = u.ctx
		u.Apply(func() { u.open(u.current) })
	}
	snapshot := u.Snapshot
	snapshot.Site, snapshot.Agents = "https://edufeed.org", agents
	u.Apply(func() { u.show(snapshot) })
}

func imaginary(name string, state engine.State, problem *engine.Problem) engine.Agent {
	return engine.Agent{
		PubKey: ident.PubKey(fmt.Sprintf("%064x", name)), Name: name, Runtime: engine.OwnKey, State: state, Problem: problem,
		Site: "https://edufeed.org", RespondTo: engine.Anyone, EditorURL: "https://edufeed.org/c/agents", Groups: []engine.Group{{ID: "7b", Name: "Klasse 7b"}},
	}
}

func emptyWindow(t *testing.T) *user {
	return launch(t, instance.Desktop{Engine: openEngine(t, t.TempDir())})
}

func TestLanguageAndThemeApplyAtOnce(t *testing.T) {
	u := emptyWindow(t)
	u.opens(settingsTab)
	u.key(fyne.KeyReturn)
	u.presses("Deutsch")
	u.sees("Einstellungen", "Aktivität")
	u.key(fyne.KeyTab, fyne.KeyReturn, fyne.KeyDown, fyne.KeyReturn)
	u.until("light colours", func() bool { return u.theme == "light" })
	u.key(fyne.KeyReturn, fyne.KeyDown, fyne.KeyReturn)
	u.until("dark colours", func() bool { return theme.Color(look.Page) == look.New("dark").Color(look.Page, 0) })
}

func TestATypedPreferenceOutlastsSnapshotsAndIsSavedOnEnter(t *testing.T) {
	u := emptyWindow(t)
	u.opens(settingsTab)
	u.goesToField("Address for dictation")
	u.types("http://127.0.0.1")
	u.Apply(func() { u.show(u.Engine.Snapshot()) })
	u.types(":9/v1")
	if early := u.Engine.Snapshot().Preferences[settings.TranscriptionURL]; early != "" {
		t.Errorf("%q was saved half-typed", early)
	}
	u.key(fyne.KeyReturn)
	u.until("the address", func() bool { return u.Snapshot.Preferences[settings.TranscriptionURL] == "http://127.0.0.1:9/v1" })
}

func TestArrowKeysReachEveryRowAndFewAreBuiltAtFirst(t *testing.T) {
	u := emptyWindow(t)
	var agents []engine.Agent
	for n := range 30 {
		agents = append(agents, imaginary(fmt.Sprint("Agent ", n), engine.Running, nil))
	}
	u.imagine(agents...)
	if built := len(kit.All[*kit.Row](u.Top())); built > 8 {
		t.Errorf("%d rows were built for a window that shows four", built)
	}
	u.key(slices.Repeat([]fyne.KeyName{fyne.KeyDown}, 35)...)
	row := u.Canvas.Focused().(*kit.Row)
	top := u.App.Driver().AbsolutePositionForObject(row).Y
	if top < 0 || top+row.Size().Height > u.Canvas.Size().Height {
		t.Errorf("the focused row lies at %v, out of sight", top)
	}
	if painted := len(kit.All[*kit.Row](u.Top())); painted > 20 {
		t.Errorf("%d rows are still painted", painted)
	}
	u.key(slices.Repeat([]fyne.KeyName{fyne.KeyUp}, 35)...)
	if name := kit.All[*kit.Text](u.Canvas.Focused().(*kit.Row))[1].String(); name != "Agent 0" {
		t.Errorf("the way back up ends at %s", name)
	}
	u.key(slices.Repeat([]fyne.KeyName{fyne.KeyDown}, 35)...)
	u.imagine(agents[1:]...)
	u.key(fyne.KeyDelete)
	u.sees("Remove Agent 29?")
}

func TestShowHowLeadsToItsSection(t *testing.T) {
	u := emptyWindow(t)
	for _, language := range []lang.Language{lang.English, lang.German} {
		u.Snapshot.Language = language
		for _, topic := range []engine.Topic{
			engine.TopicKeyring, engine.TopicKeyMissing, engine.TopicOffline, engine.TopicRelay,
			engine.TopicClock, engine.TopicLimits, engine.TopicStorage, engine.TopicBuzz,
		} {
			sections := guide.Sections(language)
			i := slices.IndexFunc(sections, func(s guide.Section) bool { return s.Topic == topic })
			if i < 0 {
				t.Fatalf("the guide in %s has nothing on %s", language, topic)
			}
			u.opens(agentsTab)
			u.imagine(imaginary("Lehrbot", engine.NeedsSetup, &engine.Problem{Text: lang.T("Failed"), Fix: engine.FixGuide, Target: string(topic)}))
			u.presses(u.T("Show how"))
			title := kit.All[*kit.Text](u.Canvas.Focused().(*kit.Row))[0]
			if y := u.App.Driver().AbsolutePositionForObject(title).Y; title.String() != sections[i].Title || y < 100 || y > 500 {
				t.Errorf("%s leads to %q at %v", topic, title, y)
			}
		}
	}
}

func TestSharingAndHarnessFixesChangeTheirSetting(t *testing.T) {
	s := newSchool(t)
	key := s.addAgent(practice.Agent{Name: "Lehrbot"})
	u := s.window()
	fix := func(fix engine.Fix, setting settings.Key, want string, labels ...string) {
		agent := imaginary("Lehrbot", engine.NeedsSetup, &engine.Problem{Text: lang.T("Failed"), Fix: fix})
		agent.PubKey = key
		u.imagine(agent)
		for _, label := range labels {
			u.presses(label)
		}
		u.until(want, func() bool { return must(s.engine.Find(string(key)))(t).Settings[setting] == want })
	}
	fix(engine.FixSharing, settings.ShareSubscription, settings.On, "Decide…", "Share anyway")
	fix(engine.FixSharing, settings.ShareSubscription, settings.Off, "Decide…", "Answer only me")
	fix(engine.FixUseBuiltin, settings.Harness, settings.Builtin, "Use the built-in harness")
}

func TestOnlyWebPagesAreOpened(t *testing.T) {
	u := emptyWindow(t)
	u.imagine(imaginary("Lehrbot", engine.NeedsSetup, &engine.Problem{Text: lang.T("Failed"), Fix: engine.FixEditor, Target: "file:///notes.txt"}))
	u.presses("Open the website")
	u.sees("does not lead to a web page")
}

func TestClosingAsksWhileQuestionsWait(t *testing.T) {
	s := newSchool(t)
	key := s.runningAgent(practice.Agent{Name: "Lehrbot"})
	s.model.SetScript(modelmock.Always(modelmock.Reply{End: modelmock.Stall}))
	u := s.window()
	must(s.Pupil.Ask(s.Class, key, "Are you there?"))(t)
	u.sees("Waiting: 1")
	u.ctrl(fyne.KeyW)
	u.ctrl(fyne.KeyW)
	u.sees("Questions are still waiting")
	if u.key(fyne.KeyEscape); u.app.quit || u.Covered() {
		t.Fatal("Escape did not simply cancel")
	}
	u.ctrl(fyne.KeyQ)
	if u.presses("Quit"); !u.app.quit {
		t.Error("the app did not quit")
	}
}

func TestAStuckWindowStopsNoReply(t *testing.T) {
	s := newSchool(t)
	u := s.window() // nothing runs its queue until the end
	key := s.runningAgent(practice.Agent{Name: "Lehrbot"})
	for range 5 {
		s.answered(s.Pupil, s.Class, key, "Are you there?")
	}
	if queued := len(u.queue); queued > 2 { // one snapshot, and one count of requests
		t.Errorf("%d snapshots have piled up", queued)
	}
	u.sees("Answers today: 5")
}

func TestHeadlessEngineIsTakenOverOnRequest(t *testing.T) {
	opened, attempts := openEngine(t, t.TempDir()), 0
	u := launch(t, instance.Desktop{Err: &instance.BusyError{Role: instance.Headless}, TakeOver: func(context.Context) (*engine.Engine, error) {
		if attempts++; attempts == 1 {
			return nil, errors.New("it does not stop")
		}
		return opened, nil
	}})
	u.sees("already running without a window")
	u.opens(activityTab)
	u.launches <- instance.Launch{Site: "school.example"}
	u.presses("Stop it and continue here")
	u.sees("it does not stop")
	u.presses("Stop it and continue here")
	u.sees("Welcome to Edufeed Agent")
	u.until("the link's address", func() bool { return kit.All[*kit.Entry](u.Top())[0].Text == "https://school.example" })
}

// desktopLog stands in for the desktop, which gui/desktop is tested against.
type desktopLog struct {
	notes     []string
	menu      tray.Menu
	autostart bool
}

func (u *user) onDesktop() *desktopLog {
	log := &desktopLog{}
	u.presence = presence{
		joined: true, told: map[ident.PubKey]engine.Code{},
		notify:       func(title, text string) { log.notes = append(log.notes, title+": "+text) },
		showTray:     func(menu tray.Menu) { log.menu = menu },
		setAutostart: func(on bool) { log.autostart = on },
	}
	return log
}

func TestTrayIsOfferedOnlyWithAHost(t *testing.T) {
	u := emptyWindow(t)
	log := u.onDesktop()
	u.opens(settingsTab)
	u.presses("Start when I log in")
	u.until("autostart", func() bool { return log.autostart })
	if strings.Contains(u.words(), "tray") {
		t.Error("the tray is offered without a host")
	}
	u.Apply(func() { u.onTrayHost(true) })
	u.presses("Keep running in the tray")
	u.until("the tray", u.staysInTray)
	u.imagine(imaginary("Lehrbot", engine.Paused, nil))
	if u.ctrl(fyne.KeyW); u.app.quit || !u.hidden || !slices.Equal(log.menu.Agents, []string{"Lehrbot: Paused"}) {
		t.Fatalf("quit: %t, hidden: %t, menu: %q", u.app.quit, u.hidden, log.menu.Agents)
	}
	if u.Apply(func() { u.onTrayHost(false) }); u.hidden {
		t.Error("the window stays hidden although the tray has gone")
	}
	if u.ctrl(fyne.KeyW); !u.app.quit {
		t.Error("without a tray, closing must quit")
	}
}

func TestOwnerIsToldOnce(t *testing.T) {
	u := emptyWindow(t)
	log := u.onDesktop()
	signedOut := imaginary("Lehrbot", engine.NeedsSetup, &engine.Problem{Code: "signin:claude", Text: lang.T("Signed out")})
	for _, agent := range []engine.Agent{
		imaginary("Lehrbot", engine.Offline, &engine.Problem{Code: engine.CodeRelay, Text: lang.T("Offline")}),
		signedOut, signedOut, imaginary("Lehrbot", engine.Starting, nil), signedOut,
		imaginary("Lehrbot", engine.Running, nil), signedOut,
	} {
		u.imagine(agent)
	}
	if want := slices.Repeat([]string{"Lehrbot needs you: Signed out"}, 2); !slices.Equal(log.notes, want) {
		t.Errorf("notified: %q", log.notes)
	}
}

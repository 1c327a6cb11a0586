package gui

import (
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

// inspect checks that the screen fits the smallest window and takes keys, and saves its picture
// if SCREENSHOTS names a directory.
func (u *user) inspect(name string) {
	u.t.Helper()
	if least := u.Canvas.Content().MinSize(); least.Width > 800 || least.Height > 560 {
		u.t.Errorf("%s needs a window of %v", name, least)
	}
	if u.Canvas.Focused() == nil {
		u.t.Errorf("%s: nothing has the focus", name)
	}
	kit.Walk(u.Top(), func(path []fyne.CanvasObject) {
		object := path[len(path)-1]
		if len(path) < 2 {
			return
		}
		parent := path[len(path)-2]
		if button, ok := parent.(*kit.Button); ok && !slices.Contains(test.WidgetRenderer(button).Objects(), object) {
			u.t.Errorf("%s: the button %q lays out one content and draws another", name, button.Label())
		}
		if _, scrolls := parent.(*kit.Page); scrolls {
			return
		}
		if end, room := object.Position().Add(object.Size()), parent.Size(); end.X > room.Width+1 || end.Y > room.Height+1 {
			u.t.Errorf("%s: %T with %q ends at %v, outside %v", name, object, kit.All[*kit.Text](object), end, room)
		}
	})
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		if scale, err := strconv.ParseFloat(os.Getenv("FYNE_SCALE"), 32); err == nil {
			u.Canvas.(test.WindowlessCanvas).SetScale(float32(scale))
		}
		file := must(os.Create(filepath.Join(dir, fmt.Sprintf("%s.%s.%s.png", name, u.Language, u.theme))))(u.t)
		check(u.t, png.Encode(file, u.Canvas.Capture()))
		check(u.t, file.Close())
	}
}

// TestEveryScreen walks through the app in both languages, and for pictures also in both themes.
func TestEveryScreen(t *testing.T) {
	withPrograms(t, map[string]string{"node": "echo v22.0.0", "npm": "exit 1"})
	inVariants(t, func(s *school) {
		u := s.window()
		u.onDesktop()
		u.hasTrayHost = true
		u.tourFirstRun(s)
		u.tourClass(s)
		u.tourAgentPage(s)
		u.tourSuggestions(s)
		u.tourTabs()
		u.tourStates()
	})
	t.Run("headless", func(t *testing.T) {
		t.Setenv("LC_ALL", "de_DE.UTF-8")
		launch(t, instance.Desktop{Err: &instance.BusyError{Role: instance.Headless}}).inspect("headless")
	})
}

func (u *user) tourFirstRun(s *school) {
	u.inspect("first-run")
	u.opens(activityTab)
	u.inspect("activity-no-agent")
	u.opens(agentsTab)
	u.presses(u.T("Try it without a site"))
	u.presses(u.T("Open the practice site"))
	u.browsed()
	u.inspect("practice")
	u.presses(u.T("End practice"))
	u.types("ftp://localhost")
	u.key(fyne.KeyReturn)
	u.missing(u.T("Checking the site…"))
	u.inspect("first-run-refused")
	u.replaces(s.URL)
	u.key(fyne.KeyReturn)
	u.presses(u.T("Connect"))
	link := u.browsed()
	u.inspect("pair-browser")
	u.presses(u.T("Use my phone"))
	u.sees(u.T("Do not show it on a projector."))
	u.inspect("pair-phone")
	must(s.Pair(u.t.Context(), link))(u.t)
	u.sees(u.T("Is this you?"))
	u.inspect("is-this-you")
	u.presses(u.T("Yes, that is me"))
	u.sees(u.T("Open the website"))
	u.inspect("not-saved")
	u.goesToRow(u.T("New agent"))
	u.key(fyne.KeyDelete)
	u.inspect("remove")
	u.presses(u.T("Remove"))
	u.sees(u.T("Welcome to Edufeed Agent"))
}

func servePicture(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		icon := must(os.ReadFile("../Icon.png"))(t)
		_, _ = w.Write(icon)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (u *user) word(english, german string) string {
	return map[lang.Language]string{lang.English: english, lang.German: german}[u.Language]
}

func (u *user) tourClass(s *school) {
	word := u.word
	pupils := []*practice.Person{s.NewPerson(word("Pupil 1 🦊", "Schülerin 1 🦊")), s.NewPerson("طالب ٢")}
	class := must(s.CreateGroup(practice.Group{Name: word("Biology 7b 🌱", "Biologie 7b 🌱")}, pupils...))(u.t)
	groups := []practice.Group{class}
	key := s.runningAgent(practice.Agent{Name: word("Biology helper", "Biohelfer"), Picture: servePicture(u.t), Groups: groups})
	exam := s.runningAgent(practice.Agent{Name: word("Maths coach", "Übungscoach"), Groups: groups})
	check(u.t, s.engine.Pause(exam, 45*time.Minute))
	s.addAgent(practice.Agent{Name: word("Reading buddy", "Lesehilfe"), Groups: groups})
	for i, exchange := range [][2]string{
		{"ما هو التمثيل الضوئي؟", "تصنع النباتات السكر من الضوء والماء."},
		{
			word("Why are leaves green?", "Warum sind Blätter grün?"),
			word("They contain chlorophyll. It absorbs red and blue light for photosynthesis and reflects the green.",
				"Sie enthalten Chlorophyll. Es nimmt rotes und blaues Licht für die Fotosynthese auf und wirft das grüne zurück."),
		},
	} {
		s.model.SetScript(modelmock.Always(modelmock.Reply{Text: exchange[1], InputTokens: 1240 - 300*i, OutputTokens: 86}))
		s.answered(pupils[1-i], class, key, exchange[0])
	}
	u.sees(u.T("Answers today: %s", "2"), u.T("End the pause"), u.T("Open settings"))
	u.until("the picture", func() bool { return len(kit.All[*canvas.Image](u.Top())) > 0 })
	test.Tap(kit.All[*kit.Row](u.Top())[0])
	test.Tap(u.buttons[agentsTab]) // back from the agent's page
	u.inspect("agents")
	u.goesToRow(word("Biology helper", "Biohelfer"))
	u.key(fyne.KeyReturn)
	u.inspect("row-menu")
	u.presses(u.T("Pause for a lesson…"))
	u.inspect("pause")
	u.key(fyne.KeyEscape)
	u.tourForm()
	u.ctrl(fyne.KeyN)
	u.inspect("add-agent")
	u.key(fyne.KeyEscape)
	u.Apply(func() { u.OpenActivity(key) })
	u.sees(u.T("Answered"))
	u.inspect("activity")
	u.presses(u.T("Details"))
	u.inspect("activity-details")
	u.key(fyne.KeyEscape)
}

func (u *user) wheelScrolls(entry fyne.CanvasObject) {
	u.t.Helper()
	before := u.App.Driver().AbsolutePositionForObject(entry)
	if test.Scroll(u.Canvas, before.AddXY(20, 15), 0, -30); u.App.Driver().AbsolutePositionForObject(entry) == before {
		u.t.Error("the wheel does not scroll the form while it is over an entry")
	}
}

func (u *user) tourForm() {
	u.presses(u.T("Settings"))
	u.inspect("form")
	u.presses(u.T("Choose…"))
	u.sees(modelmock.Model)
	u.inspect("form-models")
	u.key(fyne.KeyReturn)
	u.presses(u.T("Test"))
	u.sees(strings.TrimSpace(u.T("It works. The model says: %s", "")))
	u.inspect("form-tested")
	u.presses(u.T("More settings"))
	u.wheelScrolls(kit.All[*kit.Entry](u.Top())[0])
	u.goesToField(u.T("Time for an answer"))
	u.types("soon")
	u.key(fyne.KeyTab)
	u.inspect("form-advanced")
	u.key(fyne.KeyReturn, fyne.KeyDown, fyne.KeyReturn)
	u.inspect("form-buzz")
	u.key(fyne.KeyEscape, fyne.KeyEscape)
}

func (u *user) tourTabs() {
	u.opens(runtimesTab)
	u.sees(u.T("Adapter"))
	u.inspect("runtimes")
	u.ctrl(fyne.KeyTab)
	u.until("the log", func() bool { return len(kit.All[*kit.Row](u.Top())) > 0 })
	u.inspect("log")
	u.ctrl(fyne.KeyTab)
	u.inspect("settings")
	u.ctrl(fyne.KeyTab)
	u.inspect("help")
	u.key(fyne.KeyF1)
	u.inspect("keys")
	u.key(fyne.KeyEscape)
	u.ctrl(fyne.KeyTab)
}

func (u *user) tourStates() {
	u.Apply(func() { u.onRequests(12) }) // the bar at its widest
	states := []engine.State{
		engine.Stopped, engine.Starting, engine.Running, engine.NeedsSetup, engine.Paused, engine.Offline, engine.Failed, engine.Removed,
	}
	names := []string{"مساعد الرياضيات", "🤖 Größenhelfer", strings.Repeat("Donaudampfschifffahrt ", 9)}
	long := lang.T("A subscription is personal. As far as we know, its terms do not allow other people to use it, and you could lose your account.")
	var agents []engine.Agent
	for i, fix := range []engine.Fix{
		engine.FixSwitchSite, engine.FixEditor, engine.FixSharing, engine.FixRuntimes, engine.FixStart, engine.FixGuide,
		engine.FixUseBuiltin, engine.FixDeleteKey, engine.FixConfirmOwner, engine.FixMoveAside, engine.FixSettings, engine.FixGroups,
	} {
		agent := imaginary(fmt.Sprint(names[i%len(names)], " ", i), states[i%len(states)], &engine.Problem{Text: long, Fix: fix})
		agent.Suggestions = 100
		u.imagine(agent)
		if notice := kit.All[*kit.Button](kit.All[*kit.Row](u.Top())[0]); notice[len(notice)-1].Label() == "" {
			u.t.Errorf("the fix %s has no button", fix)
		}
		agents = append(agents, agent)
	}
	for i, some := range slices.Collect(slices.Chunk(agents, 3)) {
		u.imagine(some...)
		u.inspect(fmt.Sprint("states-", i))
	}
	u.imagine(agents[2])
	u.presses(u.T("Decide…"))
	u.inspect("sharing")
}

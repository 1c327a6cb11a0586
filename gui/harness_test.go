package gui

import (
	"context"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"
	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

const patience = 90 * time.Second

// testApp records what would leave the process.
type testApp struct {
	fyne.App
	mu     sync.Mutex
	opened []string
	quit   bool
}

func (a *testApp) OpenURL(link *url.URL) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.opened = append(a.opened, link.String())
	return nil
}

func (a *testApp) Quit() { a.quit = true }

// user works the window by keyboard. The test's goroutine is the UI goroutine: it runs the queue while it waits.
type user struct {
	*window
	t        *testing.T
	app      *testApp
	queue    chan func()
	launches chan instance.Launch
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openEngine(t *testing.T, root string) *engine.Engine {
	t.Helper()
	t.Setenv("LC_ALL", "C")
	e := must(engine.Open(engine.Options{Paths: engine.PathsUnder(root), Version: "0.1.0", NoKeyring: true}))(t)
	t.Cleanup(func() { check(t, e.Close()) })
	check(t, e.StartAgents())
	return e
}

func launch(t *testing.T, desk instance.Desktop) *user {
	t.Helper()
	u := &user{t: t, app: &testApp{App: test.NewTempApp(t)}, queue: make(chan func(), 4096), launches: make(chan instance.Launch)}
	ctx, cancel := context.WithCancel(t.Context())
	desk.Launches, desk.Version = u.launches, "0.1.0"
	u.window = newWindow(ctx, u.app, newFrame(u.app), func(f func()) { u.queue <- f }, desk)
	u.Apply(func() { u.frame.Resize(fyne.NewSize(800, 560)) })
	t.Cleanup(func() {
		cancel()
		u.endPractice()
	})
	return u
}

func (u *user) until(what string, holds func() bool) {
	u.t.Helper()
	deadline := time.After(patience)
	for !holds() {
		select {
		case f := <-u.queue:
			f()
		case <-time.After(10 * time.Millisecond):
		case <-deadline:
			u.t.Fatalf("waited in vain for %s; the window shows:\n%s", what, u.words())
		}
	}
}

func (u *user) words() string {
	var words []string
	for _, text := range kit.All[*kit.Text](u.Top()) {
		words = append(words, text.String())
	}
	return strings.Join(words, "\n")
}

func (u *user) sees(parts ...string) {
	u.t.Helper()
	for _, part := range parts {
		u.until(part, func() bool { return strings.Contains(u.words(), part) })
	}
}

func (u *user) missing(part string) {
	u.t.Helper()
	u.until("the end of "+part, func() bool { return !strings.Contains(u.words(), part) })
}

func (u *user) uncovered() {
	u.t.Helper()
	u.until("the dialog to close", func() bool { return !u.Covered() })
}

func (u *user) key(names ...fyne.KeyName) {
	u.t.Helper()
	for _, name := range names {
		switch focused := u.Canvas.Focused(); {
		case focused == nil:
			u.t.Fatalf("nothing has the focus in:\n%s", u.words())
		case name == fyne.KeyTab:
			u.Canvas.FocusNext()
		default:
			focused.TypedKey(&fyne.KeyEvent{Name: name})
		}
	}
}

func (u *user) ctrl(name fyne.KeyName) {
	keys := &desktop.CustomShortcut{KeyName: name, Modifier: fyne.KeyModifierControl}
	if focused, ok := u.Canvas.Focused().(fyne.Shortcutable); ok {
		focused.TypedShortcut(keys)
	} else {
		u.Canvas.(fyne.Shortcutable).TypedShortcut(keys)
	}
}

// opens goes to a tab by its shortcut.
func (u *user) opens(which tab) { u.ctrl(fyne.KeyName(strconv.Itoa(int(which) + 1))) }

func (u *user) types(text string) {
	for _, r := range text {
		u.Canvas.Focused().TypedRune(r)
	}
}

// hits presses a letter's key outside an entry.
func (u *user) hits(letter rune) {
	u.Canvas.Focused().(desktop.Keyable).KeyDown(&fyne.KeyEvent{})
	u.types(string(letter))
}

func (u *user) replaces(text string) {
	u.Canvas.Focused().(fyne.Shortcutable).TypedShortcut(&fyne.ShortcutSelectAll{})
	u.key(fyne.KeyBackspace)
	u.types(text)
}

// tabTo presses Tab until the focus is where it is wanted, which shows that the keyboard gets there.
func (u *user) tabTo(what string, wanted func(fyne.Focusable) bool) {
	u.t.Helper()
	u.until(what, func() bool { return slices.ContainsFunc(kit.All[fyne.Focusable](u.Top()), wanted) })
	for range 200 {
		if wanted(u.Canvas.Focused()) {
			return
		}
		u.key(fyne.KeyTab)
	}
	u.t.Fatalf("Tab does not reach %s", what)
}

func (u *user) presses(label string) {
	u.t.Helper()
	u.tabTo(label, func(control fyne.Focusable) bool {
		button, ok := control.(*kit.Button)
		return ok && button.Label() == label && !slices.Contains(u.buttons[:], button)
	})
	u.key(fyne.KeyReturn)
}

func (u *user) goesToRow(part string) {
	u.t.Helper()
	u.tabTo("the row of "+part, func(control fyne.Focusable) bool {
		row, ok := control.(*kit.Row)
		return ok && slices.ContainsFunc(kit.All[*kit.Text](row), func(text *kit.Text) bool { return strings.Contains(text.String(), part) })
	})
}

// goesToField focuses the control that follows a label.
func (u *user) goesToField(label string) {
	u.t.Helper()
	var (
		passed bool
		field  fyne.Focusable
	)
	for _, object := range kit.All[fyne.CanvasObject](u.Top()) {
		if text, ok := object.(*kit.Text); ok && text.String() == label {
			passed = true
		} else if control, ok := object.(fyne.Focusable); ok && passed && field == nil {
			field = control
		}
	}
	u.tabTo(label, func(control fyne.Focusable) bool { return control == field })
}

// browsed waits for the next link that goes to the browser.
func (u *user) browsed() (link string) {
	u.t.Helper()
	u.until("the browser", func() bool {
		u.app.mu.Lock()
		defer u.app.mu.Unlock()
		if len(u.app.opened) > 0 {
			link, u.app.opened = u.app.opened[0], u.app.opened[1:]
		}
		return link != ""
	})
	return link
}

// school is a site with a class, a model and an engine.
type school struct {
	*practice.Site
	t        *testing.T
	root     string
	engine   *engine.Engine
	model    *modelmock.Server
	modelURL string
}

func newSchool(t *testing.T) *school {
	t.Helper()
	s := &school{t: t, Site: must(practice.Start(practice.Options{}))(t), model: modelmock.New(modelmock.Say("Plants make sugar from light."))}
	server := httptest.NewServer(s.model)
	t.Cleanup(server.Close)
	t.Cleanup(s.Close)
	s.root = t.TempDir()
	s.modelURL, s.engine = server.URL+"/v1", openEngine(t, s.root)
	return s
}

func (s *school) window() *user { return launch(s.t, instance.Desktop{Engine: s.engine}) }

// addAgent pairs and saves an agent behind the window's back, in the class unless it has groups.
func (s *school) addAgent(agent practice.Agent) ident.PubKey {
	s.t.Helper()
	ctx := s.t.Context()
	if s.engine.Snapshot().Site == "" {
		must(s.engine.SetSite(ctx, s.URL, true))(s.t)
	}
	pairing := must(s.engine.Pair(ctx))(s.t)
	agent.PubKey, agent.RespondTo = must(s.Pair(ctx, pairing.Link))(s.t), practice.Anyone
	must(pairing.Wait())(s.t)
	if agent.Groups == nil {
		agent.Groups = []practice.Group{s.Class}
	}
	check(s.t, s.Save(agent))
	return agent.PubKey
}

func (s *school) runningAgent(agent practice.Agent) ident.PubKey {
	s.t.Helper()
	key := s.addAgent(agent)
	s.configureModel(key)
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	check(s.t, s.WaitPresence(ctx, key, "online"))
	return key
}

func (s *school) configureModel(key ident.PubKey) {
	s.t.Helper()
	check(s.t, s.engine.Configure(s.t.Context(), key, engine.Change{Settings: settings.Values{
		settings.Provider: "openai-compatible", settings.BaseURL: s.modelURL, settings.Model: modelmock.Model,
	}}))
}

// answered asks a question and waits for the reply.
func (s *school) answered(who *practice.Person, group practice.Group, agent ident.PubKey, text string) nostr.Event {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	question := must(who.Ask(group, agent, text))(s.t)
	must(s.WaitReply(ctx, question))(s.t)
	return question
}

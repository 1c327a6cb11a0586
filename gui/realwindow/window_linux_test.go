//go:build interop

package realwindow

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/display"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/privatebus"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func TestKeyboardAloneFromFirstRunToRemoval(t *testing.T) {
	u := newUser(t)
	site, model := e2e.NewSite(t, practice.Options{}), httptest.NewServer(modelmock.New(modelmock.Say("Plants make sugar.")))
	defer model.Close()
	app := u.launch()
	u.reads("Three steps")
	u.keep("first-run")
	u.types(site.URL + "\n")
	u.reads("Confirm in your browser", "Type or paste")
	u.keys("Return")
	key, err := site.Pair(u.Context(), u.browsed())
	u.Check(err)
	u.Check(site.Save(practice.Agent{PubKey: key, Name: "Lehrbot", RespondTo: practice.Anyone, Groups: []practice.Group{site.Class}}))
	u.reads("Step 3 of 3")
	u.keep("needs-model")

	u.keys("Down", "Return", "Return") // the row's menu begins with its fix
	u.reads("Settings for Lehrbot")
	u.keys("Tab", "Return", "shift+Tab", "shift+Tab", "ctrl+a") // Use Ollama, then back to the address
	u.types(model.URL + "/v1\t\t" + modelmock.Model)
	u.keys("Tab", "Tab", "Tab", "Tab", "Return")
	u.reads("It works")
	u.keep("form")
	u.keys("Tab", "Tab", "Return")
	u.WaitState(key, engine.Running)
	question, err := site.Pupil.Ask(site.Class, key, "Why are leaves green?")
	u.Check(err)
	_, err = site.WaitReply(u.Context(), question)
	u.Check(err)
	u.reads("Answers today: 1")
	u.keep("running")
	u.keys("ctrl+2")
	u.reads("Why are leaves green")
	u.keep("activity")
	u.keys("F1")
	u.reads("Keyboard shortcuts")

	u.keys("Escape", "ctrl+1", "Down", "Delete")
	u.reads("Remove Lehrbot")
	u.keys("Tab", "Return")
	u.reads("Three steps")
	if agents := u.Status().Agents; len(agents) != 0 {
		t.Errorf("still there: %v", agents)
	}
	u.keys("ctrl+q")
	if result := app.Wait(); result.Code != 0 || strings.Contains(result.Stderr, "call thread") {
		t.Error(result)
	}
}

func TestTheQRCodeOnScreenPairs(t *testing.T) {
	u := newUser(t)
	s := e2e.NewSchool(u.Home)
	u.launch()
	u.reads("Confirm in your browser", "Type or paste")
	u.tool("xdotool", "windowsize", u.windowID(), "800", "560")
	u.keys("Tab", "Return")
	link := u.scans()
	u.keep("qr")
	key, err := s.Site.Pair(u.Context(), link)
	u.Check(err)
	u.WaitProblem(key, engine.CodeConfirmOwner)
	u.reads("Is this you")
	u.keys("Tab", "Tab", "Return")
	u.WaitProblem(key, engine.CodeNotSaved)
}

func TestLettersDecideOnSuggestions(t *testing.T) {
	u := newUser(t)
	s := e2e.NewSchool(u.Home)
	u.launch()
	key := s.AddAgent("Lehrbot")
	u.Must("agent", "set", "Lehrbot", "review=on")
	var questions []nostr.Event
	for _, text := range []string{"First?", "Second?", "Third?"} {
		questions = append(questions, s.Ask(key, text))
		u.until("the draft", func() bool { return u.Status().Agents[0].Suggestions == len(questions) })
	}
	u.keys("ctrl+3")
	u.reads("Suggestion 1 of 3")
	u.keep("suggestions")
	u.tool("xdotool", "keydown", "a", "sleep", "1.5", "keyup", "a") // long enough to repeat
	u.reads("Suggestion 1 of 2")
	u.keys("e")
	u.reads("Edit and accept")
	u.keys("shift+Return")
	u.types("Well asked.\n")
	if first, edited := s.Reply(questions[0]).Content, s.Reply(questions[1]).Content; edited != first+"\nWell asked." {
		t.Errorf("the draft %q became %q", first, edited)
	}
	u.reads("Suggestion 1 of 1")

	u.keys("ctrl+n", "Tab", "Tab", "Return")
	u.reads("Who may ask")
	u.keep("new-agent")
	u.types("Coach\n")
	u.until("the new agent", func() bool { return len(u.Status().Agents) == 2 })
}

func TestLaterLaunchesReachTheFirstWindow(t *testing.T) {
	u := newUser(t)
	first, second := e2e.NewSite(t, practice.Options{}), e2e.NewSite(t, practice.Options{})
	app := u.launch("edufeed-agent://setup?app=" + first.URL)
	u.reads("Type or paste", "For example")
	u.keys("Return")
	u.reads("Confirm in your browser", "Type or paste")

	u.Must("toggle")
	u.until("the window to hide", func() bool { return u.windowID() == "" })
	u.Must()
	u.waitForWindow()

	u.until("the scheme", func() bool {
		return u.tool("xdg-mime", "query", "default", "x-scheme-handler/edufeed-agent") == "org.edufeed.Agent.desktop"
	})
	launcher := filepath.Join(filepath.Dir(u.Paths.Data), "applications", "org.edufeed.Agent.desktop")
	if complaint := u.tool("desktop-file-validate", launcher); complaint != "" {
		t.Error(complaint)
	}
	u.tool("env", "PATH="+os.Getenv("PATH"), "xdg-open", "edufeed-agent://setup?app="+second.URL) // the real one, as a browser does it
	u.reads("Agents on this computer")
	u.keep("switch")
	if site := u.Status().Site; site != first.URL {
		t.Fatalf("switched to %s unasked", site)
	}
	u.keys("Tab", "Return")
	u.until("the switch", func() bool { return u.Status().Site == second.URL })
	u.tool("wmctrl", "-c", "Edufeed Agent")
	if result := app.Wait(); result.Code != 0 {
		t.Error(result)
	}
}

func TestTheWindowTakesOverFromRunAndClosingStopsTheAgents(t *testing.T) {
	u := newUser(t)
	s := e2e.NewSchool(u.Home)
	headless := s.StartEngine()
	key := s.AddAgent("Lehrbot")
	app := u.launch()
	u.reads("already running without a window")
	u.keys("Tab", "Return")
	headless.Wait()
	u.reads("Running: 1 of 1")
	u.Check(s.Site.WaitPresence(u.Context(), key, "online"))
	u.keys("ctrl+w")
	app.Wait()
	u.Check(s.Site.WaitPresence(u.Context(), key, "offline"))
}

func TestTheWindowOpensWithTheKeyringHangingAndTheSiteDown(t *testing.T) {
	u := newUser(t)
	bus := privatebus.Start(t)
	bus.StartKeyring()
	u.Env = append(u.Env, "DBUS_SESSION_BUS_ADDRESS="+bus.Address)
	s := e2e.NewSchool(u.Home)
	headless := s.StartEngine()
	s.AddAgent("Lehrbot")
	headless.Interrupt()
	s.Site.Close()
	bus.Freeze()
	defer bus.Thaw()
	u.launch()
	u.reads("Lehrbot")
	u.keys("ctrl+Prior") // the last tab
	u.reads("Guide for teachers")
}

func TestWithoutDisplayOrOpenGLTheMessageNamesRun(t *testing.T) {
	noGL, noServer := display.Start(t, e2e.NewDesktopHome(t), "-extension", "GLX").Home, e2e.NewDesktopHome(t)
	noServer.Env = append(noServer.Env, "DISPLAY="+filepath.Join(noServer.Dir, "nothing:0"))
	for _, home := range []*e2e.Home{noGL, noServer} {
		if result := home.Run(); result.Code != 1 || !strings.Contains(result.Stderr, "edufeed-agent run") || strings.Contains(result.Stderr, "goroutine") {
			t.Error(result)
		}
	}
}

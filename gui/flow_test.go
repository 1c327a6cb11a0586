package gui

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/acpmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func TestFirstRunToRemoval(t *testing.T) {
	s := newSchool(t)
	u := s.window()
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	_, refusal := s.engine.SetSite(t.Context(), other.URL, false)
	u.types(other.URL)
	u.key(fyne.KeyReturn)
	u.sees(refusal.Error())

	u.replaces(" " + strings.ToUpper(s.URL) + "/ ")
	u.key(fyne.KeyReturn)
	u.sees("Use my phone")
	u.key(fyne.KeyReturn)
	key := must(s.Pair(t.Context(), u.browsed()))(t)
	u.sees("Step 2 of 3")
	u.presses("Open the website")
	if link := u.browsed(); !strings.Contains(link, string(key)) {
		t.Errorf("the editor's link is %s", link)
	}
	check(t, s.Save(practice.Agent{PubKey: key, Name: "Lehrbot", RespondTo: practice.Anyone, Groups: []practice.Group{s.Class}}))
	u.sees("Step 3 of 3", "Lehrbot")

	u.presses("Open settings")
	u.presses("Use Ollama")
	u.sees(engine.Recipient(engine.OwnKey, settings.Values{settings.Provider: "openai-compatible", settings.BaseURL: settings.OllamaURL}).Error())
	u.goesToField("Address")
	u.replaces(s.modelURL)
	u.presses("Choose…")
	u.presses(modelmock.Model)
	u.presses("Test")
	u.sees("It works. The model says: Plants make sugar")
	u.presses("Save")
	u.sees("Running: 1 of 1")
	s.answered(s.Pupil, s.Class, key, "What is photosynthesis?")
	u.sees("Answers today: 1")

	u.goesToRow("Lehrbot")
	u.key(fyne.KeyDelete, fyne.KeyReturn) // Cancel has the focus
	u.uncovered()
	u.key(fyne.KeyDelete)
	u.presses("Also delete its key and its API key")
	u.presses("Remove")
	u.sees("Welcome to Edufeed Agent")
	u.until("the key to be forgotten", func() bool {
		_, kept := s.engine.FindRemoved(string(key))
		return !kept
	})
}

func TestWhoeverScansTheCodeMustBeConfirmed(t *testing.T) {
	s := newSchool(t)
	must(s.engine.SetSite(t.Context(), s.URL, true))(t)
	u := s.window()
	scannedBy := func(person *practice.Person) {
		u.presses("Connect")
		link := u.browsed()
		u.presses("Use my phone")
		u.sees("Scan this code")
		key := must(person.Pair(t.Context(), link))(t)
		u.sees("Is this you?", person.PubKey.Npub())
		u.key(fyne.KeyEscape)
		u.until("the row", func() bool { _, ok := u.Agent(key); return ok })
		u.presses("Check who connected")
	}
	scannedBy(s.Pupil)
	u.presses("No, remove the agent")
	u.sees("Welcome to Edufeed Agent")
	scannedBy(s.Teacher)
	u.presses("Yes, that is me")
	u.sees("Step 2 of 3")
}

func TestRowStopsStartsAndPauses(t *testing.T) {
	s := newSchool(t)
	key := s.runningAgent(practice.Agent{Name: "Lehrbot"})
	u := s.window()
	u.presses("Stop")
	u.sees("Stopped")
	u.key(fyne.KeyReturn) // the same button, which has kept the focus
	u.sees("Running: 1 of 1")
	u.goesToRow("Lehrbot")
	u.key(fyne.KeyReturn)
	u.presses("Pause for a lesson…")
	u.replaces("45")
	u.key(fyne.KeyReturn)
	u.sees("with its unit")
	u.types(" Minuten")
	u.key(fyne.KeyReturn)
	u.presses("End the pause")
	u.sees("Running: 1 of 1")

	check(t, s.Remove(key))
	u.presses("Delete the key…")
	u.presses("Delete the key")
	u.sees("Welcome to Edufeed Agent")
}

func TestFormValidatesTestsAndWarnsOfBuzz(t *testing.T) {
	s := newSchool(t)
	key := s.runningAgent(practice.Agent{Name: "Lehrbot"})
	u := s.window()
	u.presses("Settings")
	u.goesToField("API key")
	u.types(" made-up-key ")
	s.model.SetScript(modelmock.Always(modelmock.Reply{Status: http.StatusUnauthorized, Body: "{}"}))
	_, refusal := s.engine.TestModel(t.Context(), key, engine.Change{APIKey: "another"})
	u.presses("Test")
	u.sees(refusal.Error())
	if calls := s.model.Requests(); calls[len(calls)-1].Key != "made-up-key" {
		t.Errorf("the test used the key %q", calls[len(calls)-1].Key)
	}

	u.presses("More settings")
	u.goesToField("Harness")
	u.key(fyne.KeyReturn, fyne.KeyDown, fyne.KeyReturn)
	u.sees("run any command")
	u.key(fyne.KeyEscape)
	u.sees("Built-in (chat only)")
	u.goesToField("Temperature")
	u.types("7")
	u.sees("Use a number from 0 to 2.")
	u.presses("Fewer settings")
	u.presses("Save") // leads back to the mistake
	u.replaces("0,5")
	u.key(fyne.KeyReturn)
	u.uncovered()
	agent := must(s.engine.Find("Lehrbot"))(t)
	if agent.Settings[settings.Temperature] != "0.5" || agent.Harness != settings.Builtin || !agent.HasAPIKey {
		t.Errorf("saved: %+v", agent)
	}
}

func TestModelAndEffortComeFromTheAdapter(t *testing.T) {
	model := httptest.NewServer(modelmock.New(modelmock.Say("Four.")))
	defer model.Close()
	t.Setenv("EDUFEED_AGENT_COMMAND_OVERRIDE", acpmock.Command(model.URL))
	s := newSchool(t)
	key := s.addAgent(practice.Agent{Name: "Lehrbot", Runtime: engine.Claude})
	u := s.window()
	u.sees("Claude Code subscription")
	listed := must(s.engine.Models(t.Context(), key, engine.Change{}))(t)[0]
	u.presses("Settings")
	u.sees("go to Anthropic")
	u.missing("API key")
	u.presses("More settings")
	for _, pick := range [][2]string{{"Model", listed.ID}, {"Effort", listed.Efforts[0]}} {
		u.goesToField(pick[0])
		u.key(fyne.KeyTab, fyne.KeyReturn)
		u.types(pick[1])
		u.sees(pick[1])
		u.key(fyne.KeyReturn)
	}
	u.presses("Save")
	u.uncovered()
	if saved := must(s.engine.Find("Lehrbot"))(t).Settings; saved[settings.Model] != listed.ID || saved[settings.Effort] != listed.Efforts[0] {
		t.Errorf("saved: %v", saved)
	}
}

func TestActivitySearchesRetractsAndBlocks(t *testing.T) {
	s := newSchool(t)
	physics := must(s.CreateGroup(practice.Group{Name: "Physics"}, s.Pupil))(t)
	key := s.runningAgent(practice.Agent{Name: "Lehrbot", Groups: []practice.Group{s.Class, physics}})
	u := s.window()
	u.sees("Physics")
	u.ctrl(fyne.KeyF)
	u.sees("No questions yet")
	const markup = "Is **this** [a link](https://example.org)?"
	question := s.answered(s.Pupil, physics, key, markup)
	u.sees(markup, "Answered", "Plants make sugar", "Tokens: 10 read, 5 written", "Budget today: 1 of 500")
	for n := range 25 {
		s.answered(s.Teacher, s.Class, key, fmt.Sprint("Question ", n))
	}
	u.sees("Question 24")
	u.missing(markup)
	u.until("older pages", func() bool {
		u.key(fyne.KeyDown)
		return strings.Contains(u.words(), markup)
	})
	u.ctrl(fyne.KeyF)
	u.types("nowhere")
	u.sees("Nothing found")
	u.replaces("")
	u.presses("All groups")
	u.presses("Physics")
	u.sees(markup)
	u.missing("Question 24")

	u.presses("Details")
	u.presses("Show on the website")
	if link := u.browsed(); !strings.HasPrefix(link, s.URL) {
		t.Errorf("the message's link is %s", link)
	}
	u.presses("Details")
	u.presses("Retract the answer…")
	u.presses("Retract")
	u.sees("Retracted")
	if replies := s.Replies(question); len(replies) != 0 {
		t.Errorf("the group still has %v", replies)
	}
	u.presses("Details")
	u.presses("Block…")
	u.presses("Block")
	u.presses("Blocked: 1")
	u.key(fyne.KeyReturn)
	u.until("nobody to be blocked", func() bool { return len(must(s.engine.Find("Lehrbot"))(t).Blocked) == 0 })
}

func TestLogFiltersAndCopiesDiagnostics(t *testing.T) {
	s := newSchool(t)
	s.engine.Logger().Info("a usual event")
	u := s.window()
	u.opens(logTab)
	u.sees("a usual event")
	u.presses("Events, warnings and errors")
	u.presses("Errors only")
	s.engine.Logger().Error("a fresh error")
	u.sees("a fresh error")
	u.missing("a usual event")
	u.presses("Copy diagnostics")
	u.sees("Copied.")
	if copied := u.app.Clipboard().Content(); !strings.Contains(copied, "0.1.0") {
		t.Errorf("copied %q", copied)
	}
}

func TestDeepLinkChangesNothingUnasked(t *testing.T) {
	s := newSchool(t)
	u := s.window()
	u.launches <- instance.Launch{Site: s.URL + "/c/agents"}
	u.until("the address", func() bool { return kit.All[*kit.Entry](u.Top())[0].Text == s.URL })
	u.key(fyne.KeyReturn)
	u.sees("Use my phone")

	var calls atomic.Int32
	server := httptest.NewUnstartedServer(nil)
	other := must(practice.New("http://"+server.Listener.Addr().String(), practice.Options{}))(t)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		other.ServeHTTP(w, r)
	})
	server.Start()
	defer server.Close()
	defer other.Close()
	u.launches <- instance.Launch{Site: other.URL}
	u.sees("Switch to " + other.URL + "? Agents on this computer will stop.")
	u.key(fyne.KeyReturn)
	if u.uncovered(); calls.Load() != 0 || s.engine.Snapshot().Site != s.URL {
		t.Fatal("the other site was contacted or set without consent")
	}
	u.launches <- instance.Launch{Site: other.URL}
	u.presses("Switch")
	u.until("the switch", func() bool { return u.Snapshot.Site == other.URL })
}

func TestDamagedFileIsMovedAside(t *testing.T) {
	root := t.TempDir()
	paths := engine.PathsUnder(root)
	check(t, paths.Create())
	check(t, os.WriteFile(filepath.Join(paths.Data, "agents.json"), []byte("{half"), 0o600))
	u := launch(t, instance.Desktop{Engine: openEngine(t, root)})
	u.sees("agents.json is damaged")
	u.presses("Move it aside…")
	u.presses("Move it aside")
	u.sees("agents.json.aside-")
	u.key(fyne.KeyEscape)
	u.missing("is damaged")
}

func TestPracticeLeavesTheRealDataAlone(t *testing.T) {
	home := openEngine(t, t.TempDir())
	u := launch(t, instance.Desktop{Engine: home})
	u.presses("Try it without a site")
	u.sees("This is practice", "Use my phone")
	u.presses("Open the practice site")
	if link := u.browsed(); link != u.Snapshot.Site || home.Snapshot().Site != "" {
		t.Errorf("opened %s; the real site is %q", link, home.Snapshot().Site)
	}
	u.presses("End practice")
	u.sees("Just looking?")
}

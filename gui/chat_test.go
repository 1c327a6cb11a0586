package gui

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func TestChatStreamsAndOutlivesALookAtAnotherTab(t *testing.T) {
	c := newChatter(newSchool(t), "Helper")
	c.sends("Why green?", modelmock.Always(modelmock.Reply{Text: "Because of", End: modelmock.Stall}))
	c.reads("Because of", "Writing…")
	c.types("And red?")
	c.key(fyne.KeyReturn)
	c.sees("still answering")
	c.opens(agentsTab)
	c.opens(chatTab)
	c.reads("Why green?", "Because of")
	c.key(fyne.KeyTab, fyne.KeyReturn) // Stop follows the input
	c.reads("You stopped this answer.", "Because of")
	c.rests()
	if draft, calls := c.input().Text, len(c.school.model.Requests()); draft != "And red?" || calls != 1 {
		t.Fatalf("the draft is %q after %d model calls", draft, calls)
	}

	shift := &fyne.KeyEvent{Name: desktop.KeyShiftLeft}
	c.input().KeyDown(shift)
	c.key(fyne.KeyReturn)
	c.input().KeyUp(shift)
	c.presses("Effort: usual")
	c.presses("Effort: high")
	c.key(fyne.KeyEscape)
	c.asks("Roses.", "**Pigments**")
	if sent := c.lastRequest(); !strings.Contains(sent.Prompt, "And red?\nRoses.") || !strings.Contains(string(sent.Body), `"reasoning_effort":"high"`) {
		t.Errorf("sent %s", sent.Body)
	}
	c.presses("Copy")
	c.key(fyne.KeyTab)
	if c.presses("Copy"); c.App.Clipboard().Content() != "**Pigments**" {
		t.Errorf("copied %q", c.App.Clipboard().Content())
	}
}

func TestChatsAreSearchedAndBelongToTheirAgent(t *testing.T) {
	s := newSchool(t)
	c := newChatter(s, "Helper")
	s.privateAgent("Coach")
	c.asks("First", "About zebras")
	c.ctrl(fyne.KeyN)
	c.asks("Second", "About lions")
	c.ctrl(fyne.KeyF)
	c.types("ZEBRA")
	c.until("one chat", func() bool { return len(kit.All[*kit.Row](c.Top())) == 1 })
	c.key(fyne.KeyReturn)
	c.reads("About zebras")
	c.lacks("About lions")
	c.until("both agents", func() bool { return len(c.Snapshot.Agents) == 2 })
	c.presses("Helper")
	c.presses("Coach")
	c.sees("Chat with Coach", "Your chats with this agent appear here.")
	c.lacks("First")
}

func TestChatFetchesNoPictureAndOpensOnlyWebLinks(t *testing.T) {
	var fetched atomic.Int32
	pictures := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	defer pictures.Close()
	c := newChatter(newSchool(t), "Helper")
	c.asks("Show me", "![leaf]("+pictures.URL+"/leaf.png)\n\n[notes](file:///notes.txt)")
	c.Canvas.Capture()
	for _, text := range kit.All[*kit.Rich](c.Top()) {
		test.TapAt(text, fyne.NewPos(5, 5))
	}
	if link := c.browsed(); link != pictures.URL+"/leaf.png" || c.Covered() {
		t.Errorf("opened %s", link)
	}
	c.TypedKey(&fyne.KeyEvent{Name: fyne.KeyA})
	c.input() // after a click on the transcript, typing goes on there
	c.presses("More")
	if strings.Contains(c.words(), "file:") {
		t.Errorf("the menu has\n%s", c.words())
	}
	c.presses(pictures.URL + "/leaf.png")
	if link := c.browsed(); link != pictures.URL+"/leaf.png" || fetched.Load() > 0 {
		t.Errorf("opened %s, fetched %d times", link, fetched.Load())
	}
}

func TestChatSendsOnlyTheFilesThatAreLeftAndLosesNothingOnARefusal(t *testing.T) {
	c := newChatter(newSchool(t), "Helper")
	kept := c.file("kept.txt", "chlorophyll")
	c.drops(kept, c.file("removed.txt", "marks"), kept, c.file("huge.txt", strings.Repeat("a", 30<<20)), c.folder, filepath.Join(c.folder, "gone.txt"))
	c.sees(`"huge.txt"`, `"gone.txt"`)
	c.presses("Remove removed.txt")
	c.presses("As the class sees it")
	c.key(fyne.KeyEscape)
	c.sends("Read it", modelmock.Say("Done."))
	c.sees(`"kept.txt" was not sent`)
	if c.input().Text != "Read it" || !c.offers("Remove kept.txt") || len(c.school.model.Requests()) > 0 {
		t.Fatalf("after the refusal the input has %q", c.input().Text)
	}
	c.presses("As the class sees it")
	c.presses("Send")
	c.reads("Done.", "kept.txt")
	if sent := c.lastRequest().Prompt; strings.Count(sent, "chlorophyll") != 1 || strings.Contains(sent, "marks") || c.offers("Remove kept.txt") {
		t.Errorf("sent %q", sent)
	}

	var many []string
	for i := range 12 {
		many = append(many, c.file(fmt.Sprintf("%d.txt", i+1), "a"))
	}
	c.drops(many...)
	c.sees(`"10.txt" and any after it were left out`)
	c.pastes(strings.Repeat("a", kit.MaxArea+1))
	c.sees("Attach a longer text as a file.")
	c.pastes(strings.Repeat("line\n", 20))
	c.withTools()
	c.sees("Tools: Ask first")
	c.school.model.SetScript(modelmock.Always(modelmock.Call("shell", `{"command": "echo `+strings.Repeat("long ", 28)+`"}`)))
	must(c.Engine.Private().Send(t.Context(), private.Draft{Agent: c.helper, Prompt: "Elsewhere"}))(t)
	c.drops(many...)
	c.sees("From another chat or task")
	c.inspect("chat-full")
}

func TestChatOfAnyLengthPagesBackToItsStartAndKeepsThePlace(t *testing.T) {
	c := newChatter(newSchool(t), "Helper")
	c.longChat("Question 1?", 70)
	c.goesToRow("Question 1?")
	c.key(fyne.KeyReturn)
	c.reads("Question 70?")
	seen := map[string]bool{}
	c.until("the first question", func() bool {
		for _, text := range kit.All[*kit.Rich](c.Top()) {
			seen[text.String()] = true
		}
		c.key(fyne.KeyPageUp)
		return seen["Question 1?"]
	})
	for i := range 70 {
		if question := fmt.Sprintf("Question %d?", i+1); !seen[question] {
			t.Errorf("%s never came into sight", question)
		}
	}
	c.Canvas.FocusPrevious()
	c.key(fyne.KeyReturn) // To the end
	c.reads("Question 70?")
	c.key(fyne.KeyEscape)

	release := make(chan struct{})
	c.sends("One more", func(modelmock.Request) modelmock.Reply {
		<-release
		return modelmock.Reply{Text: strings.Repeat("A line.\n\n", 40) + "The end."}
	})
	c.sees("Waiting for the model…")
	c.key(fyne.KeyPageUp, fyne.KeyPageUp, fyne.KeyPageUp)
	text := kit.All[*kit.Rich](c.Top())[2]
	before := c.App.Driver().AbsolutePositionForObject(text)
	close(release)
	if c.rests(); c.App.Driver().AbsolutePositionForObject(text) != before || !slices.Contains(kit.All[*kit.Rich](c.Top()), text) {
		t.Error("the answer has moved what the user was reading")
	}
	c.asks("And another", "Back at the end.")
	c.reads("Back at the end.")
	c.key(fyne.KeyTab, fyne.KeyLeft, fyne.KeyDown, fyne.KeyRight, fyne.KeyReturn) // by way of the list to the heading
	c.sees("Tools for Helper")
}

func TestChatHoldsOnlyTheVisiblePartOfALongAnswer(t *testing.T) {
	c := newChatter(newSchool(t), "Helper")
	var answer strings.Builder
	for i := range 200 {
		fmt.Fprintf(&answer, "- Point %d.\n", i)
	}
	c.asks("List them", answer.String())
	var seen string
	for range 40 {
		if texts := len(kit.All[*kit.Rich](c.Top())); texts > 40 {
			t.Fatalf("the window holds %d texts", texts)
		}
		seen += c.styled()
		c.key(fyne.KeyPageUp)
	}
	for i := range 200 {
		if point := fmt.Sprintf("Point %d.", i); !strings.Contains(seen, point) {
			t.Errorf("%s never came into sight", point)
		}
	}
	c.inspect("chat-long-answer")
}

func TestChatRequestsShowOnTheTabAndEndWithTheSwitch(t *testing.T) {
	c := newChatter(newSchool(t), "Helper")
	c.withTools()
	desk := c.onDesktop()
	c.behind = true
	c.sends("Go", modelmock.Steps(modelmock.Call("shell", `{"command": "touch made \u202e\r"}`), modelmock.Reply{Text: "Done."}))
	c.reads(`touch made \u202e\r`)
	c.types("a d ")
	c.key(fyne.KeyReturn)
	c.opens(agentsTab)
	counted := func() bool { return len(kit.All[*kit.Text](c.buttons[chatTab])) == 2 }
	if c.until("the count on the tab", counted); strings.Count(fmt.Sprint(desk.notes), "A request waits for you") != 1 {
		t.Errorf("the notifications are %q", desk.notes)
	}
	c.opens(chatTab)
	c.ctrl(fyne.KeyN)
	c.sees("From another chat or task")
	c.presses("Tools: Ask first")
	c.presses("Allow tools in my chats and tasks")
	c.key(fyne.KeyEscape)
	c.missing("May Helper use")
	c.until("the count to go", func() bool { return !counted() })
	if _, err := os.Stat(filepath.Join(c.folder, "made")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the command ran: %v", err)
	}
}

func TestChatTaskAsksBeforeItSwitchesToolsOnAndTakesOwnSteps(t *testing.T) {
	c := newChatter(newSchool(t), "Helper")
	c.withTools()
	check(t, c.Engine.SetPreferences(settings.Values{settings.Tools: settings.Off}))
	c.until("the switch", func() bool { return !c.Snapshot.Preferences.IsOn(settings.Tools) })
	c.presses("Tasks")
	c.presses("New task")
	c.sees("Goal")
	c.pastes("Tidy up")
	c.key(fyne.KeyTab)
	c.pastes("- Sort\r\n- Label")
	c.presses("Start")
	c.sees("Switch tools on?")
	c.key(fyne.KeyEscape)
	c.sees("Not started", "Label")
	c.presses("More")
	c.presses("Change the steps…")
	c.pastes("\nCount")
	c.presses("Save")
	c.uncovered()
	c.sees("0 of 3", "3.\nCount")
	c.school.model.SetScript(modelmock.Always(modelmock.Reply{Status: http.StatusUnauthorized}))
	c.presses("More")
	c.presses("Do one step")
	c.presses("Switch on")
	c.sees("Failed", "Stopped: ")
	c.inspect("task-failed")
	c.school.model.SetScript(modelmock.Say("Sorted."))
	c.presses("More")
	c.presses("Do one step")
	c.sees("Paused · 1 of 3")
}

func TestChatFindsItsModelOnceItIsSetUp(t *testing.T) {
	s := newSchool(t)
	agent := must(s.engine.NewAgent(t.Context(), engine.Character{Name: "Helper"}))(t)
	c := &chatter{user: s.window(), school: s}
	c.opens(chatTab)
	c.sees("Open settings")
	c.sends("Hello", modelmock.Say("Hi."))
	c.until("the message to come back", func() bool { return c.input().Text == "Hello" })
	s.configureModel(agent.PubKey)
	c.missing("Open settings")
	c.key(fyne.KeyReturn)
	c.reads("Hi.")
}

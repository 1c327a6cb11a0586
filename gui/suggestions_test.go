package gui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

func (s *school) review(key ident.PubKey) ident.PubKey {
	check(s.t, s.engine.Configure(s.t.Context(), key, engine.Change{Settings: settings.Values{settings.Review: settings.On}}))
	return key
}

// drafted asks a question and waits for its draft.
func (u *user) drafted(who *practice.Person, group practice.Group, key ident.PubKey, text string) nostr.Event {
	u.t.Helper()
	count := func() int { return must(u.Engine.Find(string(key)))(u.t).Suggestions }
	before := count()
	question := must(who.Ask(group, key, text))(u.t)
	u.until("the draft", func() bool { return count() > before })
	return question
}

func (s *school) replyTo(question nostr.Event) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	return must(s.WaitReply(ctx, question))(s.t).Content
}

func (u *user) tabCount() string {
	texts := kit.All[*kit.Text](u.buttons[suggestionsTab])
	return texts[len(texts)-1].String()
}

func TestThirtyDraftsTakeAKeyEach(t *testing.T) {
	s := newSchool(t)
	key := s.review(s.runningAgent(practice.Agent{Name: "Lehrbot"}))
	u := s.window()
	log := u.onDesktop()
	var questions []nostr.Event
	for n := range 30 {
		questions = append(questions, u.drafted(s.Teacher, s.Class, key, fmt.Sprintf("Question %d?", n)))
	}
	u.until("the count", func() bool { return u.tabCount() == "30" })
	if want := []string{"Lehrbot has a suggestion: It waits for you under Suggestions."}; !slices.Equal(log.notes, want) {
		t.Errorf("notified: %q", log.notes)
	}
	u.opens(suggestionsTab)
	u.sees("Suggestion 1 of 30", "Question 0?", "Plants make sugar")
	u.hits('p')
	u.sees("Suggestion 30 of 30")
	u.hits('N')
	u.hits('d')
	u.hits('e')
	u.replaces("My own words.")
	u.key(fyne.KeyReturn)
	u.uncovered()
	for n := 2; n < 30; n++ {
		u.sees(fmt.Sprintf("Question %d?", n))
		u.hits('a')
		u.types("aaa") // a key that is held decides nothing more
	}
	u.sees("Nothing waits for you")
	u.until("the count to go", func() bool { return u.tabCount() == "Suggestions" })
	for n, question := range questions {
		if reply := s.replyTo(question); strings.Contains(reply, "Plants") != (n > 1) || (reply == "My own words.") != (n == 1) {
			t.Errorf("question %d got %q", n, reply)
		}
	}
}

func TestARemarkBringsANewDraftAndADoubleClickAcceptsOne(t *testing.T) {
	s := newSchool(t)
	key := s.review(s.runningAgent(practice.Agent{Name: "Lehrbot"}))
	u := s.window()
	first, second := u.drafted(s.Pupil, s.Class, key, "First?"), u.drafted(s.Pupil, s.Class, key, "Second?")
	u.opens(suggestionsTab)
	u.sees("Suggestion 1 of 2")
	buttons := kit.All[*kit.Button](u.Top())
	test.Tap(buttons[len(buttons)-1])
	test.Tap(buttons[len(buttons)-1])
	s.replyTo(first)
	u.sees("Suggestion 1 of 1", "Second?")

	s.model.SetScript(modelmock.Say("Think of the sun."))
	u.hits('r')
	u.key(fyne.KeyReturn)
	u.sees("The text is empty.")
	u.types("Only a hint")
	u.key(fyne.KeyReturn)
	u.sees("Think of the sun.", "You: Only a hint")
	check(t, s.Pupil.Delete(second))
	u.sees("Nothing waits for you")
	if replies := s.Replies(second); len(replies) != 0 {
		t.Errorf("posted: %v", replies)
	}
}

func TestAReportIsNotedAndAPostWaitsForTheRelay(t *testing.T) {
	s := newSchool(t)
	key := s.runningAgent(practice.Agent{Name: "Lehrbot"})
	question := s.answered(s.Pupil, s.Class, key, "I am stuck.")
	for _, kind := range []engine.SuggestionKind{engine.SuggestedReport, engine.SuggestedMessage} {
		must(s.engine.Propose(key, engine.Proposal{Kind: kind, Message: question.ID, Text: "Needs help."}))(t)
	}
	s.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
	s.Relay.Disrupt(embedded.Drop)
	u := s.window()
	u.opens(suggestionsTab)
	u.sees("Report from your MCP client", "I am stuck.", "Noted (A)", "Plants make sugar")
	u.hits('a')
	u.sees("Message from your MCP client")
	u.hits('a')
	u.sees("not in the group yet: 1")
}

func (u *user) tourSuggestions(s *school) {
	u.opens(suggestionsTab)
	u.sees(u.T("Nothing waits for you"))
	u.inspect("suggestions-empty")
	agent := u.Snapshot.Agents[0]
	key, class := s.review(agent.PubKey), practice.Group{ID: agent.Groups[0].ID}
	pupil := s.NewPerson(u.word("Pupil 3", "Schüler 3"))
	check(u.t, s.AddMembers(class, pupil.PubKey))
	s.model.SetScript(modelmock.Say(u.word(
		"In autumn a tree takes the chlorophyll out of its leaves and stores it. The yellow that was there all along then shows.\n\nWhat might it save it for?",
		"Im Herbst holt der Baum das Chlorophyll aus den Blättern und speichert es. Dann siehst du das Gelb, das schon immer da war.\n\nWofür hebt er es wohl auf?")))
	root := must(s.Teacher.Say(class, u.word("Ask your questions on leaves here.", "Stellt eure Fragen zu Blättern hier.")))(u.t)
	must(pupil.Reply(root, practice.Mention(key)+u.word(" Why do leaves turn yellow?", " Warum werden Blätter gelb?")))(u.t)
	u.sees(u.T("Suggestion %d of %d", 1, 1))
	for n := range 11 {
		u.drafted(s.Teacher, class, key, fmt.Sprint(n))
	}
	u.until("the count", func() bool { return u.tabCount() == "12" })
	u.sees(u.T("Suggestion %d of %d", 1, 12), root.Content)
	u.inspect("suggestions")
	u.hits('e')
	u.inspect("suggestion-edit")
	u.key(fyne.KeyEscape)
}

func TestANewerVersionIsOffered(t *testing.T) {
	u := emptyWindow(t)
	u.Snapshot.Update = &engine.Update{Version: "9.0.0", URL: "https://example.org/v9.0.0/app.AppImage"}
	u.imagine()
	u.sees("Version 9.0.0 is available.")
	if u.presses("Download"); u.browsed() != u.Snapshot.Update.URL {
		t.Error("another link was opened")
	}
}

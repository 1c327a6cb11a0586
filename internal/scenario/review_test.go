package scenario

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

func (s *school) suggestions() []engine.Suggestion {
	synctest.Wait()
	found, err := s.app.Suggestions(s.t.Context(), engine.SuggestionQuery{})
	s.ok(err)
	return found
}

func (s *school) suggestion(id engine.SuggestionID) engine.Suggestion {
	synctest.Wait()
	found, err := s.app.AwaitPost(s.t.Context(), id)
	s.ok(err)
	return found
}

// draft switches review on, asks, and returns the question with its draft.
func (s *school) draft() (nostr.Event, engine.Suggestion) {
	s.t.Helper()
	s.set(settings.Review, "on")
	q := s.ask(s.Pupil)
	open := s.suggestions()
	s.expect(len(open) > 0 && string(open[len(open)-1].About.ID) == q.ID, "no draft: %+v", open)
	s.expectOutcome(q, engine.OutcomeWaiting)
	return q, open[len(open)-1]
}

func TestADraftWaitsForTheOwnerOverAWeekend(t *testing.T) {
	scenario(t, func(s *school) {
		q, draft := s.draft()
		eyes := s.Relay.Query(nostr.Filter{Kinds: []int{relay.KindReaction}, Tags: relay.ByTag("e", q.ID)})
		s.expect(len(eyes) == 1 && draft.Text == answerTo(q), "%d reactions, draft %q", len(eyes), draft.Text)
		s.quit()
		s.pass(72 * time.Hour)
		s.launch()
		row := s.row()
		s.expect(row.Suggestions == 1 && row.Waiting == 0 && row.Today.Answers == 0, "%+v", row)
		s.ok(s.app.ReplyToSuggestion(draft.ID, "Shorter."))
		s.expectCalls(2)
		s.ok(s.app.AcceptSuggestion(draft.ID, nil))
		s.ok(s.app.AcceptSuggestion(draft.ID, nil))
		s.expect(s.app.AcceptSuggestion(draft.ID, new("Something else")) != nil && s.app.DeclineSuggestion(draft.ID, "") != nil, "decided twice")
		s.expectOutcome(q, engine.OutcomeAnswered, answerTo(q))
		s.expect(s.row().Suggestions == 0 && s.row().Today.Answers == 1, "%+v", s.row())
	})
}

func TestAnEditedDraftKeepsItsMentions(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(modelmock.Say("Hello @Person1!"))
		q, draft := s.draft()
		s.expect(draft.Text == "Hello @"+draft.About.Name+"!" && draft.About.Name != "", "the draft reads %q", draft.Text)
		s.expect(s.app.AcceptSuggestion(draft.ID, new(" \r\n")) != nil, "an empty text was accepted")
		s.ok(s.app.AcceptSuggestion(draft.ID, new("# Well\r\n"+draft.Text)))
		s.expectPosts(q, "**Well**\nHello "+practice.Mention(s.Pupil.PubKey)+"!")
	})
}

func TestARemarkGivesANewDraftAndStaysPrivate(t *testing.T) {
	scenario(t, func(s *school) {
		s.set(settings.AnswersPerAskerHour, "1")
		q, draft := s.draft()
		s.model.SetScript(modelmock.Always(modelmock.Reply{Text: "second try", Delay: time.Second}))
		s.ok(s.app.ReplyToSuggestion(draft.ID, "Use a pizza."))
		s.expect(s.suggestion(draft.ID).State == engine.SuggestionDrafting, "it is not being drafted")
		s.ok(s.app.ReplyToSuggestion(draft.ID, "And a cake."))
		s.set(settings.Review, "off")
		s.pass(5 * time.Second)
		asked := s.lastRequest().Prompt
		s.expect(strings.Contains(asked, "pizza") && strings.Contains(asked, "cake") && strings.Contains(asked, draft.Text), "prompt %q", asked)
		again := s.suggestion(draft.ID)
		s.expect(again.Text == "second try" && again.State == engine.SuggestionPending, "%+v", again)
		s.expectPosts(q)
		s.ask(s.Teacher)
		asked = s.lastRequest().Prompt
		s.expect(!strings.Contains(asked, "pizza") && !strings.Contains(asked, "second try"), "another prompt holds %q", asked)
	})
}

func TestAFailedRedraftLeavesTheFirstDraft(t *testing.T) {
	scenario(t, func(s *school) {
		q, draft := s.draft()
		s.model.SetScript(modelmock.Always(modelmock.Reply{Status: http.StatusInternalServerError}))
		s.ok(s.app.ReplyToSuggestion(draft.ID, "Again."))
		s.pass(5 * time.Minute)
		again := s.suggestion(draft.ID)
		s.expect(again.State == engine.SuggestionPending && again.Text == draft.Text && !again.Setback.IsZero(), "%+v", again)
		s.expectPosts(q)
	})
}

func TestADraftEndsWithItsQuestion(t *testing.T) {
	scenario(t, func(s *school) {
		declined, draft := s.draft()
		s.ok(s.app.DeclineSuggestion(draft.ID, "That is the exam's answer."))
		s.ok(s.app.DeclineSuggestion(draft.ID, ""))
		s.expectOutcome(declined, engine.OutcomeDeclined, "notice:declined")

		deleted, draft := s.draft()
		s.ok(s.Pupil.Delete(deleted))
		s.expect(s.suggestion(draft.ID).State == engine.SuggestionWithdrawn && s.app.AcceptSuggestion(draft.ID, nil) != nil, "not withdrawn")
		s.expect(!s.onDisk(draft.Text) && s.row().Suggestions == 0, "the draft outlives its question")
		s.expectOutcome(deleted, engine.OutcomeWithdrawn)

		cancelled, _ := s.draft()
		s.sent(s.Teacher.Say(s.Class, "!cancel"))
		s.expectOutcome(cancelled, engine.OutcomeDeclined, "notice:cancelled")
		s.expect(len(s.suggestions()) == 0 && s.row().Suggestions == 0, "still open: %+v", s.suggestions())
	})
}

func TestSwitchingReviewOnCatchesARunningTurn(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(10 * time.Second))
		q := s.ask(s.Pupil)
		s.pass(time.Second)
		s.set(settings.Review, "on")
		s.pass(time.Minute)
		s.expectPosts(q)
		s.expect(s.row().Suggestions == 1, "%+v", s.row())
	})
}

func TestADecisionOutlastsAnOutageAndAStop(t *testing.T) {
	scenario(t, func(s *school) {
		q, draft := s.draft()
		gone, doomed := s.draft()
		s.ok(s.app.Stop(s.agent))
		s.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
		s.Relay.Disrupt(embedded.Drop)
		s.pass(time.Second)
		s.ok(s.app.AcceptSuggestion(draft.ID, nil))
		s.ok(s.app.AcceptSuggestion(doomed.ID, nil))
		s.expect(s.suggestion(draft.ID).Posting, "it counts as posted")
		s.expectOutcome(q, engine.OutcomeWaiting)
		s.ok(s.Pupil.Delete(gone))
		s.restart()
		s.Relay.SetFaults(embedded.Faults{})
		s.pass(time.Minute)
		s.expectOutcome(q, engine.OutcomeAnswered, answerTo(q))
		s.expectOutcome(gone, engine.OutcomeWithdrawn)
		s.expect(len(s.suggestions()) == 0, "unfinished: %+v", s.suggestions())
	})
}

func TestAnAcceptedReplyTakesThePlaceOfTheDraft(t *testing.T) {
	scenario(t, func(s *school) {
		q, draft := s.draft()
		id, err := s.app.Propose(s.agent, engine.Proposal{Kind: engine.SuggestedMessage, Message: q.ID, Text: "A better answer"})
		s.ok(err)
		s.ok(s.app.AcceptSuggestion(id, nil))
		s.expectOutcome(q, engine.OutcomeAnswered, "A better answer")
		s.expect(s.suggestion(draft.ID).State == engine.SuggestionWithdrawn, "%+v", s.suggestion(draft.ID))
	})
}

func TestARefusedPostComesBackToTheOwner(t *testing.T) {
	scenario(t, func(s *school) {
		q, draft := s.draft()
		s.Relay.SetFaults(embedded.Faults{RefusedKinds: []int{relay.KindChat}})
		s.ok(s.app.AcceptSuggestion(draft.ID, nil))
		back := s.suggestion(draft.ID)
		s.expect(back.State == engine.SuggestionPending && !back.Setback.IsZero(), "%+v", back)
		s.Relay.SetFaults(embedded.Faults{})
		s.ok(s.app.AcceptSuggestion(draft.ID, new("Ask your teacher")))
		s.expectOutcome(q, engine.OutcomeAnswered, "Ask your teacher")
		s.expect(s.row().Today.Answers == 1, "%+v", s.row().Today)
	})
}

func TestBuzzRefusesReview(t *testing.T) {
	scenario(t, func(s *school) {
		set := func(values settings.Values) error {
			return s.app.Configure(s.t.Context(), s.agent, engine.Change{Settings: values})
		}
		s.set(settings.Review, "on")
		s.expect(set(settings.Values{settings.Harness: "buzz"}) != nil, "Buzz would post what is meant for review")
		s.ok(set(settings.Values{settings.Harness: "buzz", settings.Review: "off"}))
		s.expect(set(settings.Values{settings.Review: "on"}) != nil, "review is on under Buzz")
	})
}

func TestARelayThatLosesItsRostersForAWhileErasesNothing(t *testing.T) {
	scenario(t, func(s *school) {
		q, draft := s.draft()
		forgetful := embedded.Faults{WithheldKinds: []int{relay.KindMetadata, relay.KindAdmins, relay.KindMembers}}
		s.Relay.SetFaults(forgetful)
		s.pass(10 * time.Minute)
		s.expectState(engine.NeedsSetup, engine.CodeNoGroup)
		s.Relay.SetFaults(embedded.Faults{})
		s.pass(time.Minute)
		s.ok(s.app.AcceptSuggestion(draft.ID, nil))
		s.expectAnswered(q)
		s.expectCalls(1)

		s.Relay.SetFaults(forgetful)
		s.pass(62 * time.Minute)
		s.expect(!s.onDisk("What about"), "a group that stays away is never erased")
	})
}

package e2e

import (
	"strings"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz/buzztest"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/bench"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func TestChangingTheHarnessAnswersNothingTwice(t *testing.T) {
	t.Parallel()
	newBuzzSchool(t, buzztest.Install(t, buzztest.Script{Serve: true}).Dir).switchBackAndForth()
}

// switchBackAndForth changes the harness right after each answer, with the engine running and then with it closed.
func (s *buzzSchool) switchBackAndForth() {
	s.t.Helper()
	questions := []nostr.Event{s.answers(MockAnswer)}
	for _, closed := range []bool{false, true} {
		for _, harness := range []struct{ name, answer string }{{"buzz", buzztest.Answer}, {"builtin", MockAnswer}} {
			if closed {
				s.Must("stop")
			}
			s.set("harness=" + harness.name)
			if closed {
				s.StartEngine()
			}
			questions = append(questions, s.answers(harness.answer))
		}
	}
	s.Must("stop")
	for i, question := range questions {
		if replies := s.Site.Replies(question); len(replies) != 1 {
			s.t.Errorf("question %d has the replies %v", i, replies)
		}
	}
}

// withRealBuzz has a model that posts under Buzz, and just answers under the built-in harness.
func withRealBuzz(t *testing.T) *buzzSchool {
	t.Helper()
	s := newBuzzSchool(t, buzztest.RealDir(t))
	s.Model.SetScript(func(request modelmock.Request) modelmock.Reply {
		if len(request.Tools) == 0 {
			return modelmock.Reply{Text: MockAnswer}
		}
		return buzztest.Model(request)
	})
	return s
}

func TestRealBuzzAnswersOnceAndStopsCleanly(t *testing.T) {
	t.Parallel()
	s := withRealBuzz(t)
	s.set("harness=buzz")
	question := s.answers(buzztest.Answer)
	s.Must("agent", "stop", "Lehrbot")
	s.Check(s.Site.WaitPresence(s.Context(), s.key, "offline"))
	s.waitFor("the sidecar's end", func() bool {
		usage, err := bench.UsageOf(s.app.Pid)
		return err == nil && usage.Children == 0
	})
	if replies := s.Site.Replies(question); len(replies) != 1 || strings.Contains(s.Must("logs"), question.Content) {
		t.Errorf("replies: %v\n%s", replies, s.Must("logs"))
	}
}

func TestRealBuzzAnswersNothingTwice(t *testing.T) {
	t.Parallel()
	withRealBuzz(t).switchBackAndForth()
}

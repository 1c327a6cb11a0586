package scenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

func (s *school) classGroup() engine.Group { return engine.Group{Relay: s.RelayURL, ID: s.Class.ID} }

// talkers adds agents to the class until there are n, all at the highest rate.
func (s *school) talkers(n int) []ident.PubKey {
	agents := []ident.PubKey{s.agent}
	for len(agents) < n {
		agents = append(agents, s.addAgent(fmt.Sprint("Talker ", len(agents)), s.Class))
	}
	for _, agent := range agents {
		s.ok(s.app.SetRate(agent, s.classGroup(), store.High))
	}
	s.pass(time.Second)
	return agents
}

func (s *school) remark() nostr.Event { return s.sent(s.Pupil.Say(s.Class, s.text())) }

func TestRatesWaitForAPauseAndHoldBack(t *testing.T) {
	scenario(t, func(s *school) {
		for rate, times := range map[store.Rate]struct{ pause, restraint time.Duration }{
			store.Low: {30 * time.Second, 10 * time.Minute}, store.Medium: {10 * time.Second, 2 * time.Minute}, store.High: {pause: 3 * time.Second},
		} {
			s.ok(s.app.SetRate(s.agent, s.classGroup(), rate))
			s.pass(times.restraint + time.Second)
			overtaken := s.remark()
			s.pass(times.pause - time.Second)
			last := s.remark()
			s.pass(times.pause - time.Second)
			s.expectPosts(last)
			s.pass(times.pause)
			s.expectAnswered(last)
			s.expectPosts(overtaken)

			soon := s.remark()
			if s.pass(times.restraint + 2*times.pause); times.restraint > 0 {
				s.expectPosts(soon)
			}
			later := s.remark()
			s.pass(2 * times.pause)
			s.expectAnswered(later)
		}
	})
}

func TestOneAgentTakesAMessageUnlessItStaysSilent(t *testing.T) {
	scenario(t, func(s *school) {
		s.talkers(3)
		var mu sync.Mutex
		turns := 0
		s.model.SetScript(func(request modelmock.Request) modelmock.Reply {
			mu.Lock()
			defer mu.Unlock()
			if turns++; turns == 2 || !strings.Contains(request.Prompt, prompt.Silence) {
				return slowly(20 * time.Second)(request)
			}
			return modelmock.Reply{Text: prompt.Silence, Delay: 20 * time.Second}
		})
		opening := s.remark()
		s.pass(3 * time.Minute)
		s.expectAnswered(opening)

		asked := s.ask(s.Pupil)
		s.pass(3 * time.Minute)
		s.expectAnswered(asked)
		followUp := s.sent(s.Pupil.Reply(asked, s.text()))
		s.pass(3 * time.Minute)
		s.expectAnswered(followUp)
		s.expect(s.Replies(followUp)[0].PubKey == string(s.agent), "another agent took the follow-up")
	})
}

func TestEveryDiscussionEnds(t *testing.T) {
	scenario(t, func(s *school) {
		agents := s.talkers(4)
		s.model.SetScript(func(request modelmock.Request) modelmock.Reply {
			dice := rand.New(rand.NewPCG(1, uint64(request.Number)))
			texts := []string{"Yes.", "Yes, @Person1.", "What do @Person1, @Person2 and @Person3 think?"}
			return modelmock.Reply{Text: texts[dice.IntN(len(texts))], Delay: time.Duration(dice.IntN(3)*dice.IntN(6000)) * time.Millisecond}
		})
		posts := func() int {
			return len(s.Relay.Query(nostr.Filter{Kinds: []int{relay.KindChat}, Authors: relay.Strings(agents...)}))
		}
		for round := range 9 {
			before := posts()
			switch s.remark(); round % 3 {
			case 1:
				s.ask(s.Pupil)
			case 2:
				s.ok(s.app.Say(s.t.Context(), agents[1], s.classGroup(), "Over to you, "+practice.Mention(agents[2])))
			}
			s.pass(2 * time.Minute)
			s.expect(posts()-before >= 2 && posts()-before <= 3, "round %d had %d turns", round, posts()-before)
		}
	})
}

func TestOldTalkIsLeftAlone(t *testing.T) {
	scenario(t, func(s *school) {
		s.talkers(1)
		s.quit()
		s.remark()
		s.pass(6 * time.Minute)
		s.launch()
		s.pass(time.Minute)
		s.expectCalls(0)
	})
}

func TestNotesAreFetchedAgainEveryHour(t *testing.T) {
	scenario(t, func(s *school) {
		post := func(text string) { s.Relay.Load(s.Teacher.Sign(nostr.Event{Kind: relay.KindNote, Content: text})) }
		hasNote := func(text string) bool {
			s.expectAnswered(s.ask(s.Pupil))
			return strings.Contains(s.lastRequest().Prompt, "> "+text)
		}
		post("Bees dance.")
		s.ok(s.app.Follow(s.agent, s.Teacher.PubKey))
		s.pass(time.Second)
		post("Owls hunt.")
		s.expect(hasNote("Bees") && !hasNote("Owls"), "got %s", s.lastRequest().Prompt)
		s.pass(time.Hour)
		s.expect(hasNote("Owls"), "got %s", s.lastRequest().Prompt)
	})
}

package scenario

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

func (s *school) outage() {
	s.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
	s.Relay.Disrupt(embedded.Drop)
	s.pass(time.Second)
}

func (s *school) heal() {
	s.Relay.SetFaults(embedded.Faults{})
	s.pass(31 * time.Second)
}

// fate applies to the events of one kind.
func fate(kind int, what embedded.Fate) func(nostr.Event) embedded.Fate {
	return func(event nostr.Event) embedded.Fate {
		if event.Kind == kind {
			return what
		}
		return embedded.Pass
	}
}

func (s *school) loseLive(kind int) {
	s.Relay.SetFaults(embedded.Faults{Outgoing: fate(kind, embedded.Lose)})
}

func (s *school) loseDatabase() {
	s.quit()
	s.ok(os.Remove(s.databaseFile()))
	s.launch()
	s.pass(time.Second)
}

// backUp returns a func that puts the database back as it is now.
func (s *school) backUp() (restore func()) {
	s.quit()
	saved, err := os.ReadFile(s.databaseFile())
	s.ok(err)
	s.launch()
	return func() {
		s.quit()
		s.ok(os.WriteFile(s.databaseFile(), saved, 0o600))
		s.launch()
	}
}

func TestAnOutageIsNamedAndCaughtUp(t *testing.T) {
	scenario(t, func(s *school) {
		s.outage()
		s.expectState(engine.Offline, engine.CodeRelay)
		q := s.ask(s.Pupil)
		s.restart() // it also starts offline
		s.pass(3 * time.Hour)
		s.expectState(engine.Offline, engine.CodeRelay)
		s.heal()
		s.expectAnswered(q)
		s.expectState(engine.Running, "")
	})
}

func TestCatchUpPagesPastTheRelaysLimit(t *testing.T) {
	for name, gap := range map[string]time.Duration{"over time": time.Second, "within one second": 0} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *school) {
				first := s.ask(s.Pupil)
				s.expectAnswered(first)
				talkers := s.pupils(3)
				s.quit()
				s.pass(time.Second)
				questions := []nostr.Event{s.sent(s.Pupil.Reply(first, s.text())), s.ask(s.Pupil)}
				for i := range 600 {
					s.pass(gap)
					s.sent(talkers[i%3].Say(s.Class, strings.Repeat("x", i+1)))
				}
				s.pass(time.Minute)
				s.launch()
				s.expectAnswered(questions...)
			})
		})
	}
}

func TestOldAndEarlyQuestionsAreSkipped(t *testing.T) {
	scenario(t, func(s *school) {
		group, err := s.CreateGroup(practice.Group{Name: "Later"}, s.Pupil)
		s.ok(err)
		s.quit()
		old := s.ask(s.Pupil)
		s.pass(23 * time.Hour)
		early := s.askIn(s.Pupil, group)
		s.pass(time.Minute)
		s.ok(s.AddMembers(group, s.agent))
		s.pass(2 * time.Hour)
		fresh := s.askIn(s.Pupil, group)
		s.pass(time.Minute)
		s.launch()
		s.expectOutcome(old, engine.OutcomeSkipped)
		s.expectOutcome(early, engine.OutcomeSkipped)
		s.expectAnswered(fresh)
	})
}

func TestAnExamsQuestionsAreNeverAnswered(t *testing.T) {
	silencers := map[string]func(*school) error{
		"stop":  func(s *school) error { return s.app.Stop(s.agent) },
		"pause": func(s *school) error { return s.app.Pause(s.agent, time.Hour) },
	}
	for name, silence := range silencers {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *school) {
				s.model.SetScript(slowly(5 * time.Second))
				before := s.ask(s.Pupil)
				s.pass(time.Second)
				s.ok(silence(s))
				s.pass(time.Second)
				s.expect(s.Presence(s.agent) == "offline", "still online")
				var during []nostr.Event
				for _, s.Pupil.Skew = range []time.Duration{0, -10 * time.Minute, 50 * time.Second} {
					during = append(during, s.ask(s.Pupil))
				}
				s.Pupil.Skew = 0
				s.pass(10 * time.Second)
				s.expectPosts(before)
				s.restart()
				s.ok(s.app.Start(s.t.Context(), s.agent))
				after := s.ask(s.Pupil)
				s.pass(time.Minute)
				s.expectAnswered(before, after)
				for _, q := range during {
					s.expectOutcome(q, engine.OutcomeSkipped)
				}
				s.loseDatabase()
				s.pass(time.Minute)
				s.expectPosts(during[0])
			})
		})
	}
}

func TestAPauseEndsByItself(t *testing.T) {
	scenario(t, func(s *school) {
		s.ok(s.app.Pause(s.agent, 45*time.Minute))
		row := s.expectState(engine.Paused, engine.CodePaused)
		s.expect(row.Problem.Text.Error() == "Paused until "+time.Now().Add(45*time.Minute).Format("15:04")+".", "%s", row.Problem.Text)
		s.pass(45 * time.Minute)
		s.expectState(engine.Running, "")
		s.expect(s.Presence(s.agent) == "online", "still offline")
		s.expectAnswered(s.ask(s.Pupil))
	})
}

func TestAskersClocksHideNothing(t *testing.T) {
	scenario(t, func(s *school) {
		s.pass(3 * time.Hour)
		for _, disturb := range []func(){func() {}, s.outage, func() { s.Relay.Disrupt(embedded.Starve) }} {
			for range 15 {
				s.expectAnswered(s.ask(s.Teacher))
			}
			disturb()
			var questions []nostr.Event
			for _, s.Pupil.Skew = range []time.Duration{55 * time.Second, 0, -2 * time.Hour} {
				questions = append(questions, s.ask(s.Pupil))
			}
			s.heal()
			s.expectAnswered(questions...)
			s.Relay.Disrupt(embedded.Drop)
			s.pass(time.Minute)
		}
	})
}

func TestALostOrRestoredDatabaseChangesNoPost(t *testing.T) {
	scenario(t, func(s *school) {
		s.ok(s.app.SetBlocked(s.agent, s.Pupil.PubKey, true))
		refused := s.ask(s.Pupil)
		s.model.SetScript(slowly(5 * time.Second))
		waiting := s.ask(s.Teacher)
		s.pass(time.Second)
		restore := s.backUp()
		s.Teacher.Skew = 55 * time.Second
		later := s.ask(s.Teacher)
		s.pass(10 * time.Second)
		for _, mishap := range []func(){restore, s.loseDatabase} {
			s.quit()
			missed := s.ask(s.Teacher)
			mishap()
			s.pass(10 * time.Second)
			s.expectAnswered(waiting, later, missed)
			s.expectPosts(refused, "notice:blocked")
			s.expectPosts(s.ask(s.Pupil))
		}
	})
}

func TestAPostIsResentUnchanged(t *testing.T) {
	for name, what := range map[string]embedded.Fate{"lost OK": embedded.LoseOK, "lost event": embedded.Lose} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *school) {
				q := s.ask(s.Pupil)
				s.expectAnswered(q)
				s.Relay.SetFaults(embedded.Faults{Incoming: fate(relay.KindChat, what), Outgoing: fate(relay.KindChat, embedded.Lose)})
				q = s.ask(s.Pupil)
				s.pass(2 * time.Minute)
				s.restart()
				s.heal()
				s.expectOutcome(q, engine.OutcomeAnswered, answerTo(q))
				s.expectCalls(2)
			})
		})
	}
}

func TestADeletedAnswerStaysDeleted(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(time.Second / 2))
		q := s.ask(s.Pupil)
		s.pass(time.Second / 4)
		s.Relay.SetFaults(embedded.Faults{Incoming: fate(relay.KindChat, embedded.LoseOK), Outgoing: fate(relay.KindChat, embedded.Lose)})
		s.pass(time.Second)
		s.quit()
		s.ok(s.Teacher.Delete(s.Replies(q)[0]))
		s.heal()
		s.launch()
		s.pass(time.Minute)
		s.expectOutcome(q, engine.OutcomeAnswered)
		s.expect(s.exchange(q).Retracted && s.row().Waiting == 0, "%+v", s.exchange(q))
	})
}

func TestAQuestionIsAnsweredWithin50SecondsOfADisruption(t *testing.T) {
	for name, disruption := range map[string]embedded.Disruption{
		"dropped": embedded.Drop, "deaf": embedded.Deafen, "forwards nothing": embedded.Starve,
		"closed": embedded.CloseSubscriptions, "new challenge": embedded.Rechallenge,
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *school) {
				private := s.group(practice.Group{Name: "Private", Private: true, Hidden: true})
				var questions []nostr.Event
				for range 8 { // at different points of the polling cycle
					s.Relay.Disrupt(disruption)
					s.pass(0)
					questions = append(questions, s.askIn(s.Pupil, private))
					s.pass(49 * time.Second)
					s.expectAnswered(questions...)
					s.expectState(engine.Running, "")
				}
				s.expect(len(s.activity()) == len(questions), "the group's history was lost")
			})
		})
	}
}

func TestAChannelIsServedThroughItsEndpoint(t *testing.T) {
	t.Parallel()
	scenarioWith(t, practice.Options{Relay: embedded.Options{SeparateEndpoints: true}}, func(s *school) {
		channel, err := s.CreateGroup(practice.Group{Name: "Channel", Parent: s.Class.ID}, s.Pupil)
		s.ok(err)
		s.ok(s.Save(practice.Agent{PubKey: s.agent, Name: "Lehrbot", RespondTo: practice.Anyone, Groups: []practice.Group{channel}}))
		s.pass(2 * time.Second)
		bare := s.watchLive(relay.URL(s.RelayURL), channel)
		browser := s.watchLive(relay.URL(s.RelayURL).Community(s.Class.ID), channel)
		s.expectAnswered(s.askIn(s.Pupil, channel))
		s.expect(len(browser) == 1 && len(bare) == 0, "%d live at the endpoint, %d at the bare host", len(browser), len(bare))

		s.Relay.SetFaults(embedded.Faults{NoEndpoints: true})
		s.restart()
		s.expectState(engine.Running, "")
		q := s.Pupil.Sign(nostr.Event{Kind: relay.KindChat, Content: s.text(), Tags: nostr.Tags{{"h", channel.ID}, {"p", string(s.agent)}}})
		s.ok(s.Relay.Publish(q))
		s.expectAnswered(q)
	})
}

// watchLive collects the agent's messages as a browser at this address gets them.
func (s *school) watchLive(address relay.URL, group practice.Group) chan *nostr.Event {
	conn, err := relay.NewDialer(s.network.Client()).Dial(s.t.Context(), address, relay.NewKey(), s.app.Logger())
	s.ok(err)
	s.t.Cleanup(conn.Close)
	live := make(chan *nostr.Event, 100)
	_, _, err = conn.Subscribe(s.t.Context(), relay.Listener{Event: func(event *nostr.Event) { live <- event }},
		nostr.Filter{Kinds: []int{relay.KindChat}, Authors: relay.Strings(s.agent), Tags: relay.ByTag("h", group.ID)})
	s.ok(err)
	return live
}

func TestUnknownMemberMeansRemoved(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(time.Second / 2))
		s.ask(s.Pupil)
		s.pass(time.Second / 4)
		s.Relay.Disrupt(embedded.Starve)
		s.ok(s.RemoveMembers(s.Class, s.agent))
		s.pass(time.Second)
		row := s.expectState(engine.NeedsSetup, engine.CodeNoGroup)
		s.expect(row.Waiting == 0 && !s.onDisk("What about"), "the group's messages are still there")

		s.pass(time.Minute)
		between := s.ask(s.Pupil)
		s.pass(time.Minute)
		s.ok(s.AddMembers(s.Class, s.agent))
		s.pass(time.Minute)
		after := s.ask(s.Pupil)
		s.pass(time.Minute)
		s.expectPosts(between)
		s.expectAnswered(after)
	})
}

func (s *school) expectFinding(name string, result string) {
	s.t.Helper()
	checks := s.app.Doctor(s.t.Context(), "")
	s.expect(slices.ContainsFunc(checks, func(c engine.Check) bool {
		return string(c.Name) == name && string(c.Result) == result && !c.Fix.IsZero()
	}), "no %s finding for %s: %v", result, name, checks)
}

func TestRefusedPresenceAndProfileAreNamed(t *testing.T) {
	scenario(t, func(s *school) {
		s.Relay.SetFaults(embedded.Faults{RefusedKinds: []int{relay.KindPresence}})
		s.pass(31 * time.Second)
		s.expectState(engine.Running, engine.CodePresence)
		s.expectFinding("presence", "warning")
		s.Relay.SetFaults(embedded.Faults{RefusedKinds: []int{relay.KindProfile}})
		s.set(settings.BaseURL, "http://other.test")
		s.expectState(engine.Running, engine.CodeProfile)
		s.heal()
		s.expectState(engine.Running, "")
	})
}

func TestAFastClockIsNamedAndAllowedFor(t *testing.T) {
	scenario(t, func(s *school) {
		s.quit()
		s.pass(time.Hour)
		s.Relay.SetFaults(embedded.Faults{ClockShift: -5 * time.Minute})
		s.Pupil.Skew, s.Teacher.Skew = -5*time.Minute, -5*time.Minute
		s.launch()
		s.expectState(engine.Running, engine.CodeClock)
		s.expectFinding("clock", "warning")
		live := s.watchLive(relay.URL(s.RelayURL), s.Class)
		s.expectAnswered(s.ask(s.Pupil))
		s.expect(len(live) == 1, "the answer was held back")
		s.pair()
	})
}

func TestMessagesExpire(t *testing.T) {
	scenario(t, func(s *school) {
		s.expectAnswered(s.ask(s.Pupil))
		s.quit()
		s.pass(29 * 24 * time.Hour)
		s.launch()
		s.expect(s.onDisk("What about Q1"), "gone too early")
		s.quit()
		s.pass(2 * 24 * time.Hour)
		s.launch()
		s.pass(time.Minute)
		s.expect(!s.onDisk("What about Q1") && len(s.activity()) == 0, "still there")
	})
}

func TestAMissedFollowUpIsFoundBehindKnownMessages(t *testing.T) {
	scenario(t, func(s *school) {
		first := s.ask(s.Pupil)
		s.expectAnswered(first)
		s.model.SetScript(slowly(10 * time.Second))
		for _, pupil := range s.pupils(12) {
			s.ask(pupil)
		}
		s.pass(2 * time.Second)
		s.Relay.Disrupt(embedded.Starve)
		followUp := s.sent(s.Pupil.Reply(first, s.text()))
		s.pass(3 * time.Hour)
		s.expectAnswered(followUp)
	})
}

func TestOneLostLiveEventIsFoundInABusyClass(t *testing.T) {
	scenario(t, func(s *school) {
		class := s.pupils(12)
		s.pass(time.Second)
		s.Relay.SetFaults(embedded.Faults{Outgoing: func(nostr.Event) embedded.Fate { return embedded.Lose }})
		lost := s.ask(s.Pupil)
		s.pass(time.Second)
		s.Relay.SetFaults(embedded.Faults{})
		for _, pupil := range class {
			s.ask(pupil)
		}
		s.pass(30 * time.Minute)
		s.expectAnswered(lost)
	})
}

func TestAPauseHoldsForASlowClockWhileTheAppIsClosed(t *testing.T) {
	scenario(t, func(s *school) {
		s.pass(40 * time.Second)
		s.ok(s.app.Pause(s.agent, 45*time.Minute))
		s.pass(3 * time.Second)
		s.quit()
		s.pass(time.Minute)
		s.Pupil.Skew = -3 * time.Minute
		q := s.ask(s.Pupil)
		s.pass(time.Hour)
		s.launch()
		s.pass(time.Minute)
		s.expectPosts(q)
	})
}

func TestAFastClocksQuestionIsNotOldAfterAWeekend(t *testing.T) {
	scenario(t, func(s *school) {
		s.quit()
		s.pass(60 * time.Hour)
		s.Pupil.Skew = 45 * time.Second
		q := s.ask(s.Pupil)
		s.pass(10 * time.Second)
		s.launch()
		s.pass(5 * time.Minute)
		s.expectAnswered(q)
	})
}

func TestARelayThatRefusesEveryPostIsNamed(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(2 * time.Second))
		var q nostr.Event
		for range 3 {
			s.Relay.SetFaults(embedded.Faults{})
			q = s.ask(s.Pupil)
			s.Relay.SetFaults(embedded.Faults{RefusedKinds: []int{9}})
			s.pass(time.Minute)
		}
		s.expect(len(s.posts(q)) > 0 || s.row().Problem != nil, "row %s without a problem", s.row().State)
	})
}

func TestADeletedAnswerIsNotGivenAgainAfterALostDatabase(t *testing.T) {
	scenario(t, func(s *school) {
		q := s.ask(s.Pupil)
		s.expectAnswered(q)
		s.ok(s.Teacher.Delete(s.Replies(q)[0]))
		s.pass(time.Minute)
		s.quit()
		s.ok(os.Remove(s.databaseFile()))
		s.launch()
		s.pass(time.Minute)
		s.expectPosts(q)
	})
}

func TestASilentRefusalHoldsAfterALostDatabase(t *testing.T) {
	scenario(t, func(s *school) {
		s.ok(s.app.SetBlocked(s.agent, s.Pupil.PubKey, true))
		s.ask(s.Pupil)
		s.pass(time.Minute)
		q := s.ask(s.Pupil)
		s.pass(time.Minute)
		s.ok(s.app.SetBlocked(s.agent, s.Pupil.PubKey, false))
		s.quit()
		s.ok(os.Remove(s.databaseFile()))
		s.launch()
		s.pass(time.Minute)
		s.expectPosts(q)
	})
}

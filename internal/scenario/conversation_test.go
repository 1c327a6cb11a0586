package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

func TestRepliesAreThreadedAsTheSiteExpects(t *testing.T) {
	scenario(t, func(s *school) {
		s.expectState(engine.Running, "")
		top := s.ask(s.Pupil)
		s.expectAnswered(top)
		want := nostr.Tags{{"h", s.Class.ID}, {"e", top.ID, "", "reply"}, {"p", top.PubKey}}
		s.expect(reflect.DeepEqual(s.Replies(top)[0].Tags, want), "tags %v", s.Replies(top)[0].Tags)

		nested := s.sent(s.Teacher.Reply(top, practice.Mention(s.agent)+" "+s.text()))
		s.expectAnswered(nested)
		want = nostr.Tags{{"h", s.Class.ID}, {"e", top.ID, "", "root"}, {"e", nested.ID, "", "reply"}, {"p", nested.PubKey}}
		s.expect(reflect.DeepEqual(s.Replies(nested)[0].Tags, want), "tags %v", s.Replies(nested)[0].Tags)
		s.expect(strings.Contains(s.lastRequest().Prompt, "You: answer to q1"), "the thread is missing: %s", s.lastRequest().Prompt)
	})
}

func TestThirtyAskersAreAnsweredSideBySide(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(10 * time.Second))
		task := s.sent(s.Teacher.Say(s.Class, "Ask below."))
		class := s.pupils(30)
		for _, underOnePost := range []bool{false, true} {
			var questions []nostr.Event
			for _, pupil := range class {
				if underOnePost {
					questions = append(questions, s.sent(pupil.Reply(task, practice.Mention(s.agent)+" "+s.text())))
				} else {
					questions = append(questions, s.ask(pupil))
				}
			}
			s.pass(11 * time.Second)
			s.expectAnswered(questions...)
		}
	})
}

func TestAFloodLeavesRoomForOthers(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(10 * time.Second))
		s.set(settings.TurnsAtOnce, "2")
		for range 100 {
			s.ask(s.Pupil)
		}
		s.pass(time.Second)
		other := s.ask(s.pupils(1)[0])
		s.pass(11 * time.Second)
		s.expectAnswered(other)
		s.pass(10 * time.Minute)
		s.expectCalls(21)
		s.expect(s.row().Waiting == 0, "%d still wait", s.row().Waiting)
	})
}

func TestOnePersonsQuestionsInAThreadKeepTheirOrder(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(5 * time.Second))
		first := s.ask(s.Pupil)
		second := s.sent(s.Pupil.Reply(first, practice.Mention(s.agent)+" "+s.text()))
		s.pass(11 * time.Second)
		s.expectAnswered(first, second)
		requests := s.model.Requests()
		s.expect(!strings.Contains(requests[0].Prompt, "Q2"), "the questions were merged: %s", requests[0].Prompt)
		s.expect(strings.Contains(requests[1].Prompt, "answer to q1"), "the second did not wait: %s", requests[1].Prompt)
	})
}

func TestAServerThatTakesOneRequestAtATimeAnswersAll(t *testing.T) {
	for name, turnsAway := range map[string]int{"queues": 0, "says 503": 503, "says 429": 429} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *school) {
				busy := make(chan struct{}, 1)
				s.model.SetScript(func(request modelmock.Request) modelmock.Reply {
					select {
					case busy <- struct{}{}:
					default:
						if turnsAway != 0 {
							return modelmock.Reply{Status: turnsAway}
						}
						busy <- struct{}{}
					}
					<-time.After(2 * time.Minute)
					<-busy
					return echo(request)
				})
				var questions []nostr.Event
				for _, pupil := range s.pupils(30) {
					questions = append(questions, s.ask(pupil))
				}
				s.pass(65 * time.Minute)
				s.expectAnswered(questions...)
				s.expect(s.row().Today.Turns == 30, "%d turns were charged", s.row().Today.Turns)
			})
		})
	}
}

func TestFollowUps(t *testing.T) {
	scenario(t, func(s *school) {
		other := s.pupils(1)[0]
		task := s.sent(s.Teacher.Say(s.Class, "Ask below."))
		s.expectAnswered(s.sent(s.Pupil.Reply(task, practice.Mention(s.agent)+" "+s.text())))
		s.expectAnswered(s.sent(s.Pupil.Reply(task, s.text()))) // the site tags the teacher by itself
		s.expectPosts(s.sent(s.Pupil.Reply(task, practice.Mention(s.Teacher.PubKey)+" "+s.text())))
		s.expectPosts(s.sent(s.Pupil.Reply(task, s.text()))) // the answer is no longer the latest

		own := s.ask(s.Pupil)
		s.expectAnswered(own)
		s.expectPosts(s.sent(other.Reply(own, s.text())))
		s.expectCalls(3)
	})
}

func TestADeletedQuestionIsWithdrawnAndErased(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(5 * time.Second))
		for _, deleter := range []*practice.Person{s.Pupil, s.Teacher} {
			q := s.sent(s.Pupil.Ask(s.Class, s.agent, "regrettable "+s.text()))
			s.pass(time.Second / 2)
			s.expect(s.onDisk("regrettable"), "the question was not stored")
			s.ok(deleter.Delete(q))
			s.pass(time.Minute)
			s.expectOutcome(q, engine.OutcomeWithdrawn)
			s.expect(!s.onDisk("regrettable"), "the text is still on the disk")
		}
		// Nobody else's deletion counts, whatever a relay lets through.
		q := s.ask(s.Pupil)
		for _, kind := range []int{relay.KindDeletion, relay.KindDeleteEvent} {
			s.pass(time.Second)
			s.Relay.Inject(s.NewPerson("").Sign(nostr.Event{Kind: kind, Tags: nostr.Tags{{"h", s.Class.ID}, {"e", q.ID}}}))
		}
		s.pass(time.Minute)
		s.expectAnswered(q)
	})
}

func TestOnlyASlowAnswerGetsEyes(t *testing.T) {
	scenario(t, func(s *school) {
		s.ask(s.Pupil)
		s.pass(5 * time.Second)
		s.model.SetScript(slowly(10 * time.Second))
		slow := s.ask(s.Pupil)
		s.pass(2 * time.Second)
		s.restart()
		s.pass(time.Minute)
		found := s.Relay.Query(nostr.Filter{Kinds: []int{relay.KindReaction}})
		s.expect(len(found) == 1 && found[0].Content == "👀" && relay.Tag(&found[0], "e") == slow.ID, "reactions: %v", found)
	})
}

func TestALongAnswerComesInParts(t *testing.T) {
	scenario(t, func(s *school) {
		paragraph := strings.Repeat("ä", 3000)
		s.model.SetScript(modelmock.Say("## Title\n\n" + paragraph + "1\n\n" + paragraph + "2\n\n" + paragraph + "3"))
		q := s.ask(s.Pupil)
		s.expectPosts(q, "**Title**\n\n"+paragraph+"1", paragraph+"2", paragraph+"3")
		s.expect(s.row().Today.Answers == 1, "%d answers counted", s.row().Today.Answers)
	})
}

func TestPeopleAreLabelsAndOnlyTheThreadIsNotified(t *testing.T) {
	scenario(t, func(s *school) {
		outsider := s.pupils(1)[0]
		s.pass(time.Second)
		task := s.sent(s.Teacher.Say(s.Class, "Ask below."))
		s.model.SetScript(modelmock.Say("@Person1, ask @Person2 or @Person3."))
		q := s.sent(s.Pupil.Reply(task, practice.Mention(s.agent)+" does "+outsider.Name+" know?"))
		s.expectPosts(q, practice.Mention(s.Pupil.PubKey)+", ask "+practice.Mention(outsider.PubKey)+" or "+practice.Mention(s.Teacher.PubKey)+".")
		notified := relay.Tags[ident.PubKey](&s.Replies(q)[0], "p")
		s.expect(slices.Equal(notified, []ident.PubKey{s.Pupil.PubKey, s.Teacher.PubKey}), "notified %v", notified)
		body := string(s.lastRequest().Body)
		for _, private := range []string{"npub", outsider.Name, string(s.Pupil.PubKey)} {
			s.expect(!strings.Contains(body, private), "%q reached the provider: %s", private, body)
		}
		s.expect(len(body) <= 2000, "the request has %d bytes", len(body))
	})
}

func TestNothingCrossesGroups(t *testing.T) {
	scenario(t, func(s *school) {
		private := s.group(practice.Group{Name: "Staff", Private: true, Hidden: true})
		secret := s.sent(s.Teacher.Say(private, "canary"))
		s.expectAnswered(s.askIn(s.Teacher, private))
		s.expect(strings.Contains(s.lastRequest().Prompt, "canary"), "the group's own context is missing")
		// Not even when a question claims to continue the other group's thread.
		s.expectAnswered(s.sent(s.Pupil.Publish(nostr.Event{Kind: relay.KindChat, Content: s.text(), Tags: nostr.Tags{
			{"h", s.Class.ID}, {"e", secret.ID, "", "reply"}, {"p", string(s.agent)},
		}})))
		s.expect(!strings.Contains(s.lastRequest().Prompt, "canary"), "leaked: %s", s.lastRequest().Prompt)
	})
}

func TestAnOldThreadIsFetchedForItsQuestion(t *testing.T) {
	scenario(t, func(s *school) {
		group, err := s.CreateGroup(practice.Group{Name: "Old"}, s.Pupil)
		s.ok(err)
		task := s.sent(s.Teacher.Say(group, "the old task"))
		for range 30 {
			s.pass(time.Minute)
			s.sent(s.Teacher.Say(group, "chatter"))
		}
		s.ok(s.AddMembers(group, s.agent))
		s.pass(time.Second)
		s.expectAnswered(s.sent(s.Pupil.Reply(task, practice.Mention(s.agent)+" "+s.text())))
		prompt := s.lastRequest().Prompt
		s.expect(strings.Contains(prompt, "the old task") && strings.Count(prompt, "chatter") == 12, "prompt: %s", prompt)
	})
}

func TestOwnerCommands(t *testing.T) {
	for name, prefix := range map[string]func(*school) string{
		"with a mention": func(s *school) string { return practice.Mention(s.agent) + " " },
		"alone":          func(*school) string { return " " },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *school) {
				order := func(person *practice.Person, command string) {
					s.sent(person.Say(s.Class, prefix(s)+command+"\n"))
					s.pass(time.Second)
				}
				s.model.SetScript(slowly(time.Minute))
				q := s.ask(s.Pupil)
				s.pass(time.Second)
				order(s.Teacher, "!Cancel")
				s.pass(2 * time.Minute)
				s.expectOutcome(q, engine.OutcomeDeclined, "notice:cancelled")

				s.model.SetScript(echo)
				order(s.Teacher, "!rotate")
				s.expectAnswered(s.ask(s.Pupil))
				s.expect(!strings.Contains(s.lastRequest().Prompt, "Q1"), "not forgotten: %s", s.lastRequest().Prompt)

				order(s.Pupil, "!shutdown")
				s.expectState(engine.Running, "")
				order(s.Teacher, "!shutdown")
				s.expectState(engine.Stopped, "")
				s.expect(s.Presence(s.agent) == "offline", "still online")

				s.ok(s.app.Start(s.t.Context(), s.agent))
				s.pass(time.Minute)
				s.loseDatabase()
				s.expectState(engine.Running, "")
			})
		})
	}
}

func TestACommandForAnotherAgentIsLeftAlone(t *testing.T) {
	scenario(t, func(s *school) {
		other := s.addAgent("Other", s.Class)
		s.sent(s.Teacher.Ask(s.Class, other, "!shutdown"))
		s.expectState(engine.Running, "")
		row, _ := s.app.Find("other")
		s.expect(row.State == engine.Stopped, "the other is %s", row.State)
	})
}

func TestSomeoneWhoMayNotAskIsToldOnceADay(t *testing.T) {
	scenario(t, func(s *school) {
		s.ok(s.Save(practice.Agent{PubKey: s.agent, Name: "Lehrbot", RespondTo: "everybody", Groups: []practice.Group{s.Class}}))
		s.pass(time.Second)
		s.expectOutcome(s.ask(s.Pupil), engine.OutcomeRefused, "notice:owner-only")
		s.restart()
		s.expectOutcome(s.ask(s.Pupil), engine.OutcomeRefused)
		s.quit()
		s.pass(25 * time.Hour)
		s.launch()
		s.expectPosts(s.ask(s.Pupil), "notice:owner-only")
		s.expectCalls(0)
		s.expectAnswered(s.ask(s.Teacher))
	})
}

func TestBlocking(t *testing.T) {
	scenario(t, func(s *school) {
		s.ok(s.app.SetBlocked(s.agent, s.Pupil.PubKey, true))
		s.expectPosts(s.ask(s.Pupil), "notice:blocked")
		s.expectPosts(s.ask(s.Pupil))
		s.expectAnswered(s.ask(s.Teacher))
		s.expect(!strings.Contains(s.lastRequest().Prompt, "Q1"), "a blocked person reached the prompt")
		s.ok(s.app.SetBlocked(s.agent, s.Pupil.PubKey, false))
		s.expectAnswered(s.ask(s.Pupil))
	})
}

func TestTheRosterDecidesWhoIsAMember(t *testing.T) {
	scenario(t, func(s *school) {
		stranger := s.NewPerson("").Sign(nostr.Event{Kind: relay.KindChat, Content: s.text(), Tags: nostr.Tags{{"h", s.Class.ID}, {"p", string(s.agent)}}})
		s.Relay.Inject(stranger)
		s.expectOutcome(stranger, engine.OutcomeRefused, "notice:not-a-member")
		// Someone who has only just joined is not turned away over an old roster.
		s.loseLive(relay.KindMembers)
		s.expectAnswered(s.ask(s.pupils(1)[0]))
	})
}

// agentPosts counts what agents have said in the class.
func (s *school) agentPosts(agents ...ident.PubKey) int {
	return len(s.Relay.Query(nostr.Filter{Kinds: []int{relay.KindChat}, Authors: relay.Strings(agents...)}))
}

func TestOurAgentsCannotKeepEachOtherGoing(t *testing.T) {
	for _, delay := range []time.Duration{0, 2 * time.Minute} {
		t.Run(delay.String(), func(t *testing.T) {
			scenario(t, func(s *school) {
				agents := []ident.PubKey{s.agent, s.addAgent("Second", s.Class)}
				s.model.SetScript(modelmock.Always(modelmock.Reply{Text: practice.Mention(agents[0]) + " " + practice.Mention(agents[1]), Delay: delay}))
				first := s.ask(s.Pupil)
				s.pass(3 * time.Minute)
				s.sent(s.Pupil.Reply(first, practice.Mention(agents[1])+" and you?"))
				s.pass(time.Hour)
				s.expect(s.agentPosts(agents...) == 1+3, "%d posts", s.agentPosts(agents...))
			})
		})
	}
}

func TestAForeignAgentCannotKeepOursGoing(t *testing.T) {
	markers := map[string]func(*school, *practice.Person) (nostr.Event, error){
		"bot profile": func(_ *school, bot *practice.Person) (nostr.Event, error) {
			return bot.Publish(nostr.Event{Kind: relay.KindProfile, Content: `{"bot":true}`})
		},
		"agent record": func(s *school, bot *practice.Person) (nostr.Event, error) {
			return s.Teacher.Publish(nostr.Event{Kind: relay.KindAgentRecord, Content: "{}", Tags: nostr.Tags{{"d", string(bot.PubKey)}}})
		},
	}
	for name, mark := range markers {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *school) {
				bot := s.pupils(1)[0]
				s.pass(time.Minute)
				s.sent(mark(s, bot))
				for range 10 { // a new thread each time, at once
					s.ask(bot)
				}
				s.pass(2 * time.Hour)
				s.ask(bot)
				s.restart()
				s.expectCalls(3)
				s.expect(s.agentPosts(s.agent) == 3, "a notice went to an agent")
				s.sent(s.Pupil.Say(s.Class, "A person speaks."))
				s.expectAnswered(s.ask(bot))
			})
		})
	}
}

func TestOnlyQuestionsCauseModelCalls(t *testing.T) {
	scenario(t, func(s *school) {
		tags := nostr.Tags{{"h", s.Class.ID}, {"p", string(s.agent)}}
		s.sent(s.Pupil.Publish(nostr.Event{Kind: relay.KindReaction, Content: "+", Tags: tags}))
		s.sent(s.Pupil.Publish(nostr.Event{Kind: relay.KindChat, Content: "Sorry.", Tags: append(tags, nostr.Tag{"agent-notice", "blocked"})}))
		s.ok(s.Pupil.Delete(s.sent(s.Pupil.Say(s.Class, "Lehrbot is only named here."))))
		s.pass(time.Hour)
		s.expectCalls(0)
	})
}

func TestAnOldCommandInAFetchedThreadIsNotObeyed(t *testing.T) {
	scenario(t, func(s *school) {
		task := s.sent(s.Teacher.Say(s.Class, "Ask below."))
		s.sent(s.Teacher.Reply(task, "!shutdown"))
		s.pass(time.Hour)
		for i := range 20 {
			s.sent(s.Pupil.Say(s.Class, fmt.Sprint("talk ", i)))
		}
		s.pass(time.Hour)
		s.agent = s.addAgent("Mathebot", s.Class)
		s.pass(time.Minute)
		q := s.sent(s.Pupil.Reply(task, practice.Mention(s.agent)+" "+s.text()))
		s.pass(time.Minute)
		s.expectState(engine.Running, "")
		s.expectAnswered(q)
	})
}

func TestAShutdownDuringAPauseOutlastsIt(t *testing.T) {
	scenario(t, func(s *school) {
		s.ok(s.app.Pause(s.agent, 45*time.Minute))
		s.pass(time.Minute)
		s.quit()
		s.sent(s.Teacher.Say(s.Class, "!shutdown"))
		s.pass(time.Hour)
		s.launch()
		s.pass(time.Minute)
		s.expectState(engine.Stopped, "")
	})
}

func TestAskingAgainAfterAFailureNeedsNoMention(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(modelmock.Always(modelmock.Reply{Status: 500}))
		q := s.ask(s.Pupil)
		s.pass(time.Minute)
		s.model.SetScript(echo)
		s.expectAnswered(s.sent(s.Pupil.Reply(q, s.text())))
	})
}

package scenario

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func TestAnAskersBudgetStopsOnlyThatAsker(t *testing.T) {
	scenario(t, func(s *school) {
		s.set(settings.AnswersPerAskerHour, "2")
		s.set(settings.AnswersPerAskerDay, "3")
		first := s.ask(s.Pupil)
		s.expectAnswered(first, s.ask(s.Pupil))
		s.ok(s.Pupil.Delete(first)) // which gives nothing back
		s.restart()
		s.expectOutcome(s.ask(s.Pupil), engine.OutcomeRefused, "notice:asker-budget")
		s.expectAnswered(s.ask(s.pupils(1)[0]), s.ask(s.Teacher), s.ask(s.Teacher), s.ask(s.Teacher), s.ask(s.Teacher))
		s.expectState(engine.Running, "")
		s.pass(61 * time.Minute)
		s.expectAnswered(s.ask(s.Pupil))
		s.expectOutcome(s.ask(s.Pupil), engine.OutcomeRefused)
	})
}

func TestTheAgentsBudgetCountsRetriesAndPausesIt(t *testing.T) {
	scenario(t, func(s *school) {
		s.set(settings.AnswersPerDay, "3")
		s.model.SetScript(modelmock.Always(modelmock.Reply{Status: http.StatusInternalServerError}))
		q := s.ask(s.Teacher)
		s.pass(time.Minute)
		s.expectCalls(3)
		s.expectOutcome(q, engine.OutcomeRefused, "notice:agent-budget")
		s.restart()
		row := s.expectState(engine.Paused, engine.CodeBudget)
		s.expect(row.PausedUntil.Hour() == 0 && s.Presence(s.agent) == "offline", "until %s, %s", row.PausedUntil, s.Presence(s.agent))
		s.quit()
		s.pass(time.Until(row.PausedUntil) - time.Minute)
		s.launch()
		s.pass(2 * time.Minute)
		s.expectState(engine.Running, "")
		s.model.SetScript(echo)
		s.expectAnswered(s.ask(s.Pupil))
	})
}

func TestTokensAreRecordedAndThePromptStartsTheSame(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(modelmock.Always(modelmock.Reply{Text: "Yes.", InputTokens: 100, OutputTokens: 7}))
		q := s.ask(s.Pupil)
		s.pass(time.Hour)
		s.ask(s.Teacher)
		s.pass(time.Second)
		s.restart()
		today, requests := s.row().Today, s.model.Requests()
		s.expect(today.Answers == 2 && today.Tokens.Input == 200 && today.Tokens.Output == 14, "today: %+v", today)
		s.expect(s.exchange(q).Tokens.Input == 100, "%+v", s.exchange(q))
		s.expect(requests[0].System == requests[1].System && strings.HasPrefix(requests[0].System, "Be kind."), "%q", requests[0].System)
	})
}

func TestQuestionsWaitForASettingToBeFixed(t *testing.T) {
	for code, failure := range map[engine.Code]modelmock.Reply{
		engine.CodeAPIKey:   {Status: http.StatusUnauthorized, Body: `{"error":{"message":"provider's words"}}`},
		engine.CodeProvider: {Status: http.StatusNotFound, Body: `{"error":{"code":"model_not_found","message":"provider's words"}}`},
	} {
		t.Run(string(code), func(t *testing.T) {
			scenario(t, func(s *school) {
				s.model.SetScript(modelmock.Always(failure))
				first := s.ask(s.Pupil)
				row := s.expectState(engine.NeedsSetup, code)
				s.expect(s.Presence(s.agent) == "offline" && !strings.Contains(row.Problem.Text.Error(), "words"), "%s", row.Problem.Text)
				s.pass(4 * time.Minute)
				s.expectPosts(first, "notice:delayed")
				second := s.ask(s.Teacher)
				s.expect(s.row().Waiting == 2, "%d wait", s.row().Waiting)
				s.expectCalls(1)

				s.model.SetScript(echo)
				s.ok(s.app.Configure(s.t.Context(), s.agent, engine.Change{APIKey: "export OPENAI_API_KEY=\"new-key\"\r\n"}))
				s.expectPosts(first, "notice:delayed", answerTo(first))
				s.expectAnswered(second)
				s.expectState(engine.Running, "")
				s.expect(s.lastRequest().Key == "new-key" && s.row().Today.Turns == 2, "key %q, %+v", s.lastRequest().Key, s.row().Today)
			})
		})
	}
}

func TestAKeyGoesOnlyWhereItWasEnteredFor(t *testing.T) {
	scenario(t, func(s *school) {
		s.network.Serve("other.test", s.model)
		s.ok(s.app.Configure(s.t.Context(), s.agent, engine.Change{APIKey: "first-key"}))
		s.set(settings.BaseURL, "http://other.test/v1")
		s.expectAnswered(s.ask(s.Pupil))
		s.expect(s.lastRequest().Key == "", "the other server got the key")
		s.set(settings.Provider, "Anthropic")
		row := s.expectState(engine.NeedsSetup, engine.CodeAPIKey)
		s.expect(row.Settings[settings.BaseURL] == "", "the old provider's address stays")
	})
}

func TestALimitPausesUntilRetryAfter(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(modelmock.Always(modelmock.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"90"}}}))
		end := time.Now().Add(90 * time.Second)
		first := s.ask(s.Pupil)
		row := s.expectState(engine.Paused, engine.CodeLimit)
		s.expect(row.PausedUntil.Equal(end) && strings.HasPrefix(row.Problem.Text.Error(), "Paused until "+end.Format("15:04")), "%s", row.Problem.Text)
		s.model.SetScript(echo)
		second := s.ask(s.Teacher)
		s.pass(89 * time.Second)
		s.expectCalls(1)
		s.pass(2 * time.Second)
		s.expectAnswered(first, second)
		s.expectState(engine.Running, "")
	})
}

func TestAnUnreachableModelKeepsTheQuestion(t *testing.T) {
	scenario(t, func(s *school) {
		s.set(settings.BaseURL, "http://later.test/v1")
		q := s.ask(s.Pupil)
		s.pass(time.Minute)
		s.expectState(engine.NeedsSetup, engine.CodeProvider)
		s.network.Serve("later.test", s.model)
		s.pass(31 * time.Second)
		s.expectAnswered(q)
		s.expectState(engine.Running, "")
	})
}

func TestAServerErrorIsRetried(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(func(request modelmock.Request) modelmock.Reply {
			if request.Number < 3 {
				return modelmock.Reply{Status: http.StatusBadGateway}
			}
			return echo(request)
		})
		q := s.ask(s.Pupil)
		s.pass(time.Minute)
		s.expectAnswered(q)
	})
}

func TestAFailedTurnEndsInOneNoticeAndTheNextGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		reply  modelmock.Reply
		notice string
	}{
		"server error": {modelmock.Reply{Status: http.StatusInternalServerError, Body: "provider's words"}, "model-failed"},
		"broken":       {modelmock.Reply{Text: "half", End: modelmock.Broken}, "model-failed"},
		"stall":        {modelmock.Reply{Text: "half", End: modelmock.Stall}, "too-slow"},
		"silence":      {modelmock.Reply{Delay: time.Hour}, "too-slow"},
		"empty":        {modelmock.Reply{}, "incomplete"},
		"only thought": {modelmock.Reply{Text: "<think>hm</think>"}, "incomplete"},
		"cut off":      {modelmock.Reply{Text: "half", End: modelmock.CutOff}, "incomplete"},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *school) {
				s.ok(s.app.SetPreferences(settings.Values{settings.Language: "de"}))
				s.model.SetScript(func(request modelmock.Request) modelmock.Reply {
					if question(request) == "Q1" {
						return c.reply
					}
					return echo(request)
				})
				failed := s.ask(s.Pupil)
				next := s.sent(s.Pupil.Reply(failed, practice.Mention(s.agent)+" "+s.text()))
				s.pass(3*time.Minute + time.Second)
				s.expectOutcome(failed, engine.OutcomeFailed, "notice:"+c.notice)
				s.expect(strings.Contains(s.Replies(failed)[0].Content, "leider"), "not German: %s", s.Replies(failed)[0].Content)
				s.expectAnswered(next)
			})
		})
	}
}

func TestADeadLocalServerDoesNotCostEachTurnADeadline(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(24 * time.Hour))
		for _, pupil := range s.pupils(10) {
			s.ask(pupil)
		}
		s.pass(7 * time.Minute)
		s.expect(s.agentPosts(s.agent) == 10, "%d notices", s.agentPosts(s.agent))
	})
}

func TestOneServerErrorDoesNotSlowTheClass(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(func(r modelmock.Request) modelmock.Reply {
			if r.Number == 2 {
				return modelmock.Reply{Status: 500}
			}
			return slowly(10 * time.Second)(r)
		})
		for _, pupil := range s.pupils(30) {
			s.ask(pupil)
			s.pass(100 * time.Millisecond)
		}
		s.pass(time.Minute)
		s.expect(s.row().Waiting == 0, "%d still wait", s.row().Waiting)
	})
}

func TestALimitEndsWithAChangeOfRuntime(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(modelmock.Always(modelmock.Reply{Status: 429, Header: http.Header{"Retry-After": {"10800"}}}))
		q := s.ask(s.Pupil)
		s.pass(time.Minute)
		s.model.SetScript(echo)
		for _, runtime := range []engine.Runtime{"other", engine.OwnKey} {
			s.ok(s.Save(practice.Agent{PubKey: s.agent, Name: "Lehrbot", Runtime: runtime, RespondTo: practice.Anyone, Groups: []practice.Group{s.Class}}))
			s.pass(time.Minute)
		}
		s.expectState(engine.Running, "")
		s.expectAnswered(q)
	})
}

func TestBrokenStreamsAreCharged(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(func(modelmock.Request) modelmock.Reply {
			return modelmock.Reply{Text: "half an answer", End: modelmock.Broken, Delay: 5 * time.Second}
		})
		for _, pupil := range s.pupils(30) {
			s.ask(pupil)
		}
		s.pass(time.Hour)
		s.expect(len(s.model.Requests()) == s.row().Today.Turns, "%d calls, %d charged", len(s.model.Requests()), s.row().Today.Turns)
	})
}

func TestOneQuestionCannotKeepTheModelOutOfOrder(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(func(request modelmock.Request) modelmock.Reply {
			if question(request) == "Q1" {
				return modelmock.Reply{Status: http.StatusForbidden, Body: "<html>Blocked by a firewall</html>"}
			}
			return echo(request)
		})
		bad := s.ask(s.Pupil)
		s.pass(4 * time.Minute)
		good := s.ask(s.Teacher)
		s.pass(90 * time.Second)
		s.expectAnswered(good)
		s.expectPosts(bad, "notice:delayed", "notice:rejected")
		s.expectState(engine.Running, "")
	})
}

package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip44"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/pairing"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// answerLink sends what a browser sends when its user presses Connect, and then says nothing more.
func (s *school) answerLink(link, secret string) {
	invitation, err := pairing.ReadLink(link)
	s.ok(err)
	browser := relay.NewKey()
	conversation, err := nip44.GenerateConversationKey(string(invitation.Agent), string(browser.Secret))
	s.ok(err)
	sealed, err := nip44.Encrypt(fmt.Sprintf(`{"id":"a","result":%q}`, strings.ReplaceAll(secret, "SECRET", invitation.Secret)), conversation)
	s.ok(err)
	s.ok(s.Relay.Publish(*browser.Sign(relay.KindConnect, time.Now(), sealed, nostr.Tag{"p", string(invitation.Agent)})))
	s.pass(time.Second)
}

func (s *school) storedKeys() int {
	data, err := os.ReadFile(s.paths.Data + "/secrets.json")
	s.ok(err)
	return strings.Count(string(data), "agent:")
}

func (s *school) triesLink(person *practice.Person, link string) error {
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Second)
	defer cancel()
	_, err := person.Pair(ctx, link)
	return err
}

func TestALinkWorksOnceAndOnlyWithItsSecret(t *testing.T) {
	scenario(t, func(s *school) {
		p, err := s.app.Pair(s.t.Context())
		s.ok(err)
		s.expect(s.storedKeys() == 2, "the key is not stored before the link is out")
		s.answerLink(p.Link, "ack")
		s.answerLink(p.Link, "SECRETx")
		s.pass(9 * time.Minute)
		s.expect(len(s.app.Snapshot().Agents) == 1, "paired without the secret")
		s.ok(s.triesLink(s.Teacher, p.Link))
		row, err := p.Wait()
		s.ok(err)
		s.expect(s.triesLink(s.Pupil, p.Link) != nil, "the link worked twice")
		s.agent = row.PubKey
		row = s.expectState(engine.NeedsSetup, engine.CodeNotSaved)
		s.expect(row.Owner.PubKey == s.Teacher.PubKey && row.Problem.Target == s.URL+"/c/agents/new?agent="+string(row.PubKey), "%+v", row)
	})
}

func TestASecondAnswerWaitsUntilTheFirstIsAbandoned(t *testing.T) {
	scenario(t, func(s *school) {
		p, err := s.app.Pair(s.t.Context())
		s.ok(err)
		s.answerLink(p.Link, "SECRET")
		s.expect(s.triesLink(s.Pupil, p.Link) != nil, "a second answer took over")
		s.pass(time.Minute)
		s.ok(s.triesLink(s.Teacher, p.Link))
		row, err := p.Wait()
		s.expect(err == nil && row.Owner.PubKey == s.Teacher.PubKey, "%+v, %v", row, err)
	})
}

func TestAnUnusedLinkLeavesNothingBehind(t *testing.T) {
	scenario(t, func(s *school) {
		ctx, cancel := context.WithCancel(s.t.Context())
		cancelled, err := s.app.Pair(ctx)
		s.ok(err)
		late, err := s.app.Pair(s.t.Context())
		s.ok(err)
		cancel()
		_, err = cancelled.Wait()
		s.expect(errors.Is(err, context.Canceled), "%v", err)
		began := time.Now()
		_, err = late.Wait()
		s.expect(err != nil && time.Since(began) == 10*time.Minute, "%v after %s", err, time.Since(began))
		s.expect(s.triesLink(s.Teacher, late.Link) != nil && s.storedKeys() == 1, "a late answer paired, or a key is left")

		s.outage()
		_, err = s.app.Pair(s.t.Context())
		s.expect(err != nil && strings.Contains(err.Error(), "unreachable") && s.storedKeys() == 1, "%v", err)
	})
}

func TestPairingWithABrowserWhoseClockIsOff(t *testing.T) {
	scenario(t, func(s *school) {
		s.Teacher.Skew = -5 * time.Minute
		s.pair()
		s.expect(len(s.app.Snapshot().Agents) == 2, "not paired")
	})
}

func TestAfterAQRCodeTheUserConfirmsTheOwner(t *testing.T) {
	scenario(t, func(s *school) {
		for _, scanner := range []*practice.Person{s.Pupil, s.Teacher} {
			p, err := s.app.Pair(s.t.Context())
			s.ok(err)
			p.ShownAsQR()
			s.ok(s.triesLink(scanner, p.Link))
			row, err := p.Wait()
			s.ok(err)
			s.agent = row.PubKey
			s.restart()
			row = s.expectState(engine.NeedsSetup, engine.CodeConfirmOwner)
			s.expect(row.Owner.Name == scanner.Name && s.app.Start(s.t.Context(), s.agent) != nil, "%+v", row)
			s.ok(s.app.ConfirmOwner(s.t.Context(), s.agent, scanner == s.Teacher))
		}
		s.expectState(engine.NeedsSetup, engine.CodeNotSaved)
		s.expect(s.storedKeys() == 2, "the stranger's agent kept its key")
	})
}

func (s *school) profile() (profile struct {
	Name, About string
	Bot         bool
},
) {
	s.pass(time.Second)
	found := s.Relay.Query(nostr.Filter{Kinds: []int{relay.KindProfile}, Authors: relay.Strings(s.agent)})
	s.ok(json.Unmarshal([]byte(found[0].Content), &profile))
	return profile
}

func TestAnEditAppliesToTheNextAnswerAndTheProfile(t *testing.T) {
	scenario(t, func(s *school) {
		profile := s.profile()
		s.expect(profile.Bot && strings.Contains(profile.About, "AI") && strings.Contains(profile.About, "model.test"), "%+v", profile)
		s.ok(s.Save(practice.Agent{PubKey: s.agent, Name: "Mathebot", Instructions: "Count.", Groups: []practice.Group{s.Class}}))
		s.expect(s.profile().Name == "Mathebot", "%+v", s.profile())
		s.expectAnswered(s.ask(s.Teacher))
		s.expect(strings.HasPrefix(s.lastRequest().System, "Count."), "%s", s.lastRequest().System)
		s.set(settings.Provider, "openrouter")
		s.expect(strings.Contains(s.profile().About, "OpenRouter"), "%+v", s.profile())

		s.ok(s.Save(practice.Agent{PubKey: s.agent, Name: "Mathebot", Runtime: "goose", Groups: []practice.Group{s.Class}}))
		s.expectState(engine.NeedsSetup, engine.CodeRuntime)
	})
}

func TestMembershipIsFollowedLive(t *testing.T) {
	scenario(t, func(s *school) {
		for _, group := range []practice.Group{{Name: "Open"}, {Name: "Private", Private: true}, {Name: "Hidden", Private: true, Hidden: true}} {
			group = s.group(group)
			s.expect(slices.ContainsFunc(s.row().Groups, func(g engine.Group) bool { return g.Name == group.Name }), "%v", s.row().Groups)
			s.expectAnswered(s.askIn(s.Pupil, group))
			s.ok(s.RemoveMembers(group, s.agent))
			s.pass(31 * time.Second)
			s.expect(len(s.row().Groups) == 1, "%v", s.row().Groups)
		}
	})
}

func TestRemovalOnTheWebsiteStopsTheAgentAndKeepsItsKey(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(5 * time.Second))
		q := s.ask(s.Pupil)
		s.pass(time.Second)
		// The owner may be unable to take it out of its groups.
		s.sent(s.Teacher.Publish(nostr.Event{Kind: relay.KindDeletion, Tags: nostr.Tags{{"a", fmt.Sprintf("30177:%s:%s", s.Teacher.PubKey, s.agent)}}}))
		row := s.expectState(engine.Removed, engine.CodeRemoved)
		s.expect(row.Problem.Text.Error() == "Removed on the website. Delete its key?" && s.Presence(s.agent) == "offline", "%+v", row)
		s.pass(time.Minute)
		s.expectPosts(q)
		s.expect(!s.onDisk("What about") && s.storedKeys() == 1, "messages kept, or the key gone")
		s.restart()
		s.expectState(engine.Removed, engine.CodeRemoved)

		s.ok(s.app.Remove(s.t.Context(), s.agent, false))
		key, found := s.app.FindRemoved("lehrbot")
		s.expect(found && len(s.app.Snapshot().Agents) == 0 && s.storedKeys() == 1, "the key went unasked")
		s.ok(s.app.Remove(s.t.Context(), key, true))
		s.expect(s.storedKeys() == 0 && s.Relay.Connections() == 0, "something is left")
	})
}

func (s *school) warnings() (count int) {
	s.pass(0)
	s.ok(s.app.Logs(s.t.Context(), engine.LogQuery{Level: slog.LevelWarn}, func(engine.LogLine) { count++ }))
	return count
}

func TestBadEventsAreIgnoredWithOneLogLine(t *testing.T) {
	scenario(t, func(s *school) {
		mention := func() nostr.Event {
			return s.Pupil.Sign(nostr.Event{Kind: relay.KindChat, Content: s.text(), Tags: nostr.Tags{{"h", s.Class.ID}, {"p", string(s.agent)}}})
		}
		forged, renamed, short := mention(), mention(), mention()
		forged.Sig, renamed.ID, short.ID = renamed.Sig, strings.Repeat("a", 64), "ab"
		record := nostr.Event{Kind: relay.KindAgentRecord, Content: `{"name":5}`, Tags: nostr.Tags{{"d", string(s.agent)}}, CreatedAt: nostr.Now() + 5}
		roster := s.Pupil.Sign(nostr.Event{Kind: relay.KindMembers, Tags: nostr.Tags{{"d", "forged"}, {"p", string(s.agent)}}})
		for i, bad := range []nostr.Event{forged, renamed, short, s.Teacher.Sign(record), roster} {
			s.Relay.Load(bad)
			s.Relay.Inject(bad)
			s.pass(2 * time.Minute) // the polls see it again
			s.expect(s.warnings() == i+1, "%d warnings after %d bad events", s.warnings(), i+1)
		}
		before := s.warnings()
		frames := []string{"", "{", `["EVENT","1"]`, `["OK",1,2]`, `["NOTICE","` + strings.Repeat("x", 2<<20) + `"]`}
		for _, frame := range frames {
			s.Relay.InjectFrame([]byte(frame))
		}
		s.expect(s.warnings() == before+len(frames), "%d warnings for %d frames", s.warnings()-before, len(frames))
		s.expectCalls(0)
		row := s.expectState(engine.Running, "")
		s.expect(row.Name == "Lehrbot" && len(row.Groups) == 1, "%+v", row)
		s.expectAnswered(s.ask(s.Pupil))
	})
}

func TestSwitchingSitesStopsAndKeepsTheOldAgents(t *testing.T) {
	scenario(t, func(s *school) {
		other, err := practice.New("https://other.test", practice.Options{})
		s.ok(err)
		defer other.Close()
		s.network.Serve("other.test", other)
		_, err = s.app.SetSite(s.t.Context(), "other.test", false)
		s.expect(errors.As(err, new(*engine.SwitchError)) && s.app.Snapshot().Site == s.URL, "%v", err)
		_, err = s.app.SetSite(s.t.Context(), "other.test", true)
		s.ok(err)
		s.expectState(engine.Stopped, engine.CodeOtherSite)
		s.expect(s.Presence(s.agent) == "offline", "still online")
		meanwhile := s.ask(s.Pupil)
		s.pass(time.Minute)
		_, err = s.app.SetSite(s.t.Context(), " HTTPS://School.test/c/agents ", true)
		s.ok(err)
		s.expectState(engine.Running, "")
		s.expectOutcome(meanwhile, engine.OutcomeSkipped)
	})
}

func TestActivityIsSearchedPagedAndRetracted(t *testing.T) {
	scenario(t, func(s *school) {
		other := s.group(practice.Group{Name: "Other"})
		wrong := s.sent(s.Pupil.Ask(s.Class, s.agent, "Übung 50% [a]* Q7"))
		s.expectAnswered(wrong, s.askIn(s.Teacher, other), s.ask(s.Pupil))
		find := func(q engine.ActivityQuery) []engine.Exchange {
			q.Agent = s.agent
			found, err := s.app.Activity(s.t.Context(), q)
			s.ok(err)
			return found
		}
		for search, want := range map[string]int{"üBUNG": 1, "[a]*": 1, "%": 1, "?": 2, "answer q2": 1, s.Teacher.Name: 1, "nothing": 0} {
			s.expect(len(find(engine.ActivityQuery{Search: search})) == want, "%q: %v", search, find(engine.ActivityQuery{Search: search}))
		}
		s.expect(len(find(engine.ActivityQuery{Group: engine.Group{ID: other.ID, Relay: s.RelayURL}})) == 1, "the group filter fails")
		page := find(engine.ActivityQuery{Limit: 2})
		s.expect(len(page) == 2 && len(find(engine.ActivityQuery{Before: page[1].Seq})) == 1, "paging fails")

		exchange := s.exchange(wrong)
		s.expect(exchange.CanRetract && exchange.Question == "@Lehrbot Übung 50% [a]* Q7" && exchange.Asker.Name == s.Pupil.Name, "%+v", exchange)
		s.ok(s.app.Retract(s.t.Context(), s.agent, exchange.Seq))
		s.restart()
		s.expectPosts(wrong)
		s.expect(s.exchange(wrong).Retracted, "%+v", s.exchange(wrong))

		late := s.ask(s.Pupil)
		s.pass(3 * time.Hour)
		s.expect(!s.exchange(late).CanRetract && s.app.Retract(s.t.Context(), s.agent, s.exchange(late).Seq) != nil, "an old answer was retracted")
	})
}

func TestAStuckWatcherStopsNoAnswer(t *testing.T) {
	scenario(t, func(s *school) {
		snapshots := s.app.Watch(s.t.Context())
		s.expectAnswered(s.ask(s.Pupil), s.ask(s.Teacher))
		s.expect((<-snapshots).Agents[0].Today.Answers == 2, "the watcher got a stale snapshot")
	})
}

func TestAgentsAreFoundAsPeopleNameThem(t *testing.T) {
	scenario(t, func(s *school) {
		for _, name := range []string{" LEHRBOT ", s.agent.Npub(), strings.ToUpper(s.agent.Short()), string(s.agent)} {
			row, err := s.app.Find(name)
			s.expect(err == nil && row.PubKey == s.agent, "%q: %v", name, err)
		}
		twin := s.addAgent("lehrbot")
		_, err := s.app.Find("Lehrbot")
		for _, key := range []ident.PubKey{s.agent, twin} {
			s.expect(err != nil && strings.Contains(err.Error(), key.Short()), "%v", err)
		}
	})
}

func TestAnAgentSavedAgainWhileTheAppIsClosedCatchesUp(t *testing.T) {
	scenario(t, func(s *school) {
		s.ok(s.Remove(s.agent))
		s.pass(time.Minute)
		s.quit()
		s.ok(s.Save(practice.Agent{PubKey: s.agent, Name: "Lehrbot", RespondTo: practice.Anyone, Groups: []practice.Group{s.Class}}))
		s.pass(time.Hour)
		q := s.ask(s.Pupil)
		s.pass(time.Hour)
		s.launch()
		s.pass(time.Minute)
		s.expectState(engine.Running, "")
		s.expectAnswered(q)
	})
}

func TestRemovingAndAddingInQuickSuccession(t *testing.T) {
	scenario(t, func(s *school) {
		s.model.SetScript(slowly(2 * time.Second))
		s.set("answers-per-asker-hour", "1000")
		for i := range 15 {
			before := s.ask(s.Pupil)
			s.pass(time.Duration(i) * 200 * time.Millisecond)
			s.ok(s.RemoveMembers(s.Class, s.agent))
			s.pass(time.Duration(i%4) * 700 * time.Millisecond)
			s.ok(s.AddMembers(s.Class, s.agent))
			s.pass(time.Minute)
			s.expectState(engine.Running, "")
			q := s.ask(s.Pupil)
			s.pass(5 * time.Second)
			s.expectAnswered(q)
			s.expect(len(s.posts(before)) <= 1, "twice")
		}
	})
}

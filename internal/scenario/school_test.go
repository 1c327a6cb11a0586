package scenario

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/memnet"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// school is a site, a model server and the teacher's computer, with one running agent in the class.
type school struct {
	*practice.Site
	t       *testing.T
	network *memnet.Network
	model   *modelmock.Server
	paths   engine.Paths
	app     *engine.Engine
	agent   ident.PubKey
	asked   int
}

// scenario runs a test in which time passes only when everything waits.
func scenario(t *testing.T, test func(*school)) {
	t.Helper()
	t.Parallel()
	scenarioWith(t, practice.Options{}, test)
}

func scenarioWith(t *testing.T, options practice.Options, test func(*school)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		site, err := practice.New("https://school.test", options)
		s := &school{Site: site, t: t, network: memnet.New(), model: modelmock.New(echo), paths: engine.PathsUnder(t.TempDir())}
		s.ok(err)
		s.network.Serve("school.test", site)
		s.network.Serve("model.test", s.model)
		defer s.network.Close()
		defer site.Close()
		defer s.quit()
		s.pass(8 * time.Hour) // the simulated clock starts at midnight
		s.launch()
		_, err = s.app.SetSite(t.Context(), "school.test", false)
		s.ok(err)
		s.ok(s.app.SetPreferences(settings.Values{settings.Language: "en"}))
		s.agent = s.addAgent("Lehrbot", s.Class)
		test(s)
	})
}

var marker = regexp.MustCompile(`Q\d+`)

// question is the marker of what the model is asked, which comes last in a prompt.
func question(request modelmock.Request) string {
	markers := append([]string{""}, marker.FindAllString(request.Prompt, -1)...)
	return markers[len(markers)-1]
}

func echo(request modelmock.Request) modelmock.Reply {
	return modelmock.Reply{Text: "answer to " + strings.ToLower(question(request))}
}

func slowly(delay time.Duration) modelmock.Script {
	return func(request modelmock.Request) modelmock.Reply {
		reply := echo(request)
		reply.Delay = delay
		return reply
	}
}

func (s *school) ok(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *school) expect(holds bool, format string, args ...any) {
	if s.t.Helper(); !holds {
		s.t.Fatalf(format, args...)
	}
}

// pass lets simulated time go by, and then everything come to rest.
func (*school) pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func (s *school) launch() {
	app, err := engine.Open(engine.Options{Paths: s.paths, NoKeyring: true, HTTPClient: s.network.Client()})
	s.ok(err)
	s.app = app
	s.ok(app.StartAgents())
	synctest.Wait()
}

func (s *school) quit() {
	if s.app == nil {
		return
	}
	if s.t.Failed() {
		s.t.Log(s.app.Diagnostics(context.Background()))
	}
	if err := s.app.Close(); err != nil {
		s.t.Error(err)
	}
	s.app = nil
}

func (s *school) restart() {
	s.quit()
	s.launch()
}

func (s *school) pair() ident.PubKey {
	pairing, err := s.app.Pair(s.t.Context())
	s.ok(err)
	key, err := s.Pair(s.t.Context(), pairing.Link)
	s.ok(err)
	_, err = pairing.Wait()
	s.ok(err)
	return key
}

func (s *school) addAgent(name string, groups ...practice.Group) ident.PubKey {
	key := s.pair()
	s.ok(s.app.Configure(s.t.Context(), key, engine.Change{Settings: settings.Values{
		settings.Provider: "openai-compatible", settings.BaseURL: "http://model.test/v1", settings.Model: modelmock.Model,
	}}))
	s.ok(s.Save(practice.Agent{PubKey: key, Name: name, Instructions: "Be kind.", RespondTo: practice.Anyone, Groups: groups}))
	s.pass(time.Second)
	return key
}

func (s *school) set(key settings.Key, value string) {
	s.ok(s.app.Configure(s.t.Context(), s.agent, engine.Change{Settings: settings.Values{key: value}}))
	synctest.Wait()
}

func (s *school) group(group practice.Group) practice.Group {
	group, err := s.CreateGroup(group, s.Pupil)
	s.ok(err)
	s.ok(s.AddMembers(group, s.agent))
	s.pass(time.Second)
	return group
}

func (s *school) pupils(n int) []*practice.Person {
	people, keys := make([]*practice.Person, n), make([]ident.PubKey, n)
	for i := range people {
		people[i] = s.NewPerson(fmt.Sprintf("Pupil %d", i+2))
		keys[i] = people[i].PubKey
	}
	s.ok(s.AddMembers(s.Class, keys...))
	return people
}

func (s *school) sent(event nostr.Event, err error) nostr.Event {
	s.t.Helper()
	s.ok(err)
	return event
}

// text is a question with a marker of its own.
func (s *school) text() string {
	s.asked++
	return fmt.Sprintf("What about Q%d?", s.asked)
}

func (s *school) ask(person *practice.Person) nostr.Event { return s.askIn(person, s.Class) }

func (s *school) askIn(person *practice.Person, group practice.Group) nostr.Event {
	s.t.Helper()
	return s.sent(person.Ask(group, s.agent, s.text()))
}

func (s *school) row() engine.Agent {
	synctest.Wait()
	row, err := s.app.Find(string(s.agent))
	s.ok(err)
	return row
}

func (s *school) expectState(state engine.State, code engine.Code) engine.Agent {
	s.t.Helper()
	row := s.row()
	found := engine.Problem{}
	if row.Problem != nil {
		found = *row.Problem
	}
	s.expect(row.State == state && found.Code == code, "state %s, problem %q (%s); want %s, %q", row.State, found.Code, found.Text, state, code)
	return row
}

// posts describes the replies to a question: an answer by its text, a notice by its reason.
func (s *school) posts(q nostr.Event) (found []string) {
	synctest.Wait()
	for _, reply := range s.Replies(q) {
		if reason := relay.Tag(&reply, "agent-notice"); reason != "" {
			found = append(found, "notice:"+reason)
		} else {
			found = append(found, reply.Content)
		}
	}
	return found
}

func answerTo(q nostr.Event) string {
	return "answer to " + strings.ToLower(marker.FindString(q.Content))
}

func (s *school) expectPosts(q nostr.Event, want ...string) {
	s.t.Helper()
	found := s.posts(q)
	s.expect(slices.Equal(found, want), "%s got %q, want %q", marker.FindString(q.Content), found, want)
}

func (s *school) expectAnswered(questions ...nostr.Event) {
	s.t.Helper()
	for _, q := range questions {
		s.expectPosts(q, answerTo(q))
	}
}

func (s *school) expectCalls(want int) {
	s.t.Helper()
	synctest.Wait()
	s.expect(len(s.model.Requests()) == want, "%d model calls, want %d", len(s.model.Requests()), want)
}

func (s *school) lastRequest() modelmock.Request {
	synctest.Wait()
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

func (s *school) activity() []engine.Exchange {
	synctest.Wait()
	exchanges, err := s.app.Activity(s.t.Context(), engine.ActivityQuery{Agent: s.agent, Limit: 10_000})
	s.ok(err)
	return exchanges
}

func (s *school) exchange(q nostr.Event) engine.Exchange {
	s.t.Helper()
	all := s.activity()
	i := slices.IndexFunc(all, func(e engine.Exchange) bool { return strings.HasSuffix(e.Link, q.ID) })
	s.expect(i >= 0, "%q is not in Activity", q.Content)
	return all[i]
}

func (s *school) expectOutcome(q nostr.Event, want engine.Outcome, posts ...string) {
	s.t.Helper()
	s.expectPosts(q, posts...)
	s.expect(s.exchange(q).Outcome == want, "outcome %s, want %s", s.exchange(q).Outcome, want)
}

func (s *school) databaseFile() string { return s.paths.Data + "/state.db" }

// onDisk reports whether the text is anywhere in the database's files.
func (s *school) onDisk(text string) bool {
	synctest.Wait()
	main, _ := os.ReadFile(s.databaseFile())
	log, _ := os.ReadFile(s.databaseFile() + "-wal")
	return strings.Contains(string(main)+string(log), text)
}

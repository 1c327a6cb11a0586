package review

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

type school struct {
	*e2e.School
	t     *testing.T
	app   *e2e.Process
	agent ident.PubKey
}

func newSchool(t *testing.T, settings ...string) *school {
	s := &school{School: e2e.NewSchool(e2e.NewHome(t)), t: t}
	s.app = s.StartEngine()
	s.agent = s.AddAgent("Lehrbot", settings...)
	return s
}

type suggestion struct {
	ID                        int
	Agent, Group, Text, State string
	Posting                   bool
}

func (s suggestion) number() string { return strconv.Itoa(s.ID) }

// open waits until so many suggestions are unfinished.
func (s *school) open(count int) (found []suggestion) {
	s.t.Helper()
	if !e2e.Poll(func() bool {
		s.Check(json.Unmarshal([]byte(s.Must("suggestion", "list", "--json")), &found))
		return len(found) == count
	}) {
		s.t.Fatalf("want %d suggestions, have %+v", count, found)
	}
	return found
}

func (s *school) expectReplies(q nostr.Event, want ...string) {
	s.t.Helper()
	var found []string
	for _, reply := range s.Site.Replies(q) {
		found = append(found, reply.Content)
	}
	if fmt.Sprint(found) != fmt.Sprint(want) {
		s.t.Fatalf("%q has the replies %q, want %q", q.Content, found, want)
	}
}

func (s *school) expectText(text string, want ...string) {
	s.t.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			s.t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

func (s *school) cutOff() {
	s.Site.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
	s.Site.Relay.Disrupt(embedded.Drop)
}

func TestAcceptingFromSeveralPlacesPostsOnce(t *testing.T) {
	t.Parallel()
	s := newSchool(t, "review=on")
	for _, closed := range []bool{false, true} {
		q := s.Ask(s.agent, fmt.Sprint("Is the app closed? \x1b[2J", closed))
		draft := s.open(1)[0]
		if want := (suggestion{draft.ID, string(s.agent), s.Site.Class.ID, e2e.MockAnswer, "pending", false}); draft != want {
			t.Fatalf("%+v, want %+v", draft, want)
		}
		s.expectText(s.Must("suggestion", "list", "lehrbot"), "closed?  [2J", e2e.MockAnswer)
		if closed {
			s.app.Kill()
		}
		var accepts []*e2e.Process
		for range 4 {
			accepts = append(accepts, s.Start("suggestion", "accept", draft.number()))
		}
		for _, accept := range accepts {
			if result := accept.Wait(); result.Code != 0 {
				t.Fatal(result)
			}
		}
		s.expectText(s.Must("suggestion", "accept", "#"+draft.number()), "is posted")
		s.expectReplies(q, e2e.MockAnswer)
	}
	for args, code := range map[string]int{"accept 99": 1, "decline 1": 1, "accept one": 2, "reply 1": 2} {
		if result := s.Run(strings.Fields("suggestion " + args)...); result.Code != code || result.Stderr == "" {
			t.Errorf("%s: %v", args, result)
		}
	}
}

func TestOnlyWhatIsMeantAsTextIsPosted(t *testing.T) {
	t.Parallel()
	s := newSchool(t, "review=on")
	list := s.Ask(s.agent, "Which fruit?")
	s.open(1)
	sum := s.Ask(s.agent, "What is 1+1?")
	s.open(2)
	for args, want := range map[string]string{
		"accept 1 2": "one suggestion at a time", "decline 1, #2": "one suggestion at a time", "accept 1 -pears": "put -- before it",
	} {
		if result := s.Run(strings.Fields("suggestion " + args)...); result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %v", args, result)
		}
	}
	s.expectText(s.RunWithInput("", "suggestion", "accept", "1", "-").Stderr, "empty")
	s.expectText(s.RunWithInput("- apples\r\n- pears\r\n", "suggestion", "accept", "1", "-").Stdout, "is posted")
	s.Must("suggestion", "accept", "2", "--text", "2")
	s.expectReplies(list, "- apples\n- pears")
	s.expectReplies(sum, "2")

	s.RunWithInput("From a file\n", "group", "say", "Lehrbot", s.Site.Class.ID, "-")
	s.expectText(s.Must("group", "history", "Lehrbot", "--json"), `"text":"From a file"`)
	s.expectText(s.Must("group", "set", "Lehrbot", "response-rate=low"), s.Site.Class.Name+": response-rate=low")
}

func TestDecisionsSurviveKillsAndAnOutage(t *testing.T) {
	t.Parallel()
	const rounds = 20
	s, luck := newSchool(t, "review=on", "answers-per-asker-hour=100"), rand.New(rand.NewPCG(1, 2))
	var questions []nostr.Event
	for i := range rounds + 1 {
		questions = append(questions, s.Ask(s.agent, fmt.Sprint("Question ", i)))
		s.open(i + 1)
	}
	drafts := s.open(rounds + 1)
	for i, draft := range drafts[:rounds] {
		accept := s.Start("suggestion", "accept", draft.number(), fmt.Sprint("Answer ", i))
		<-time.After(time.Duration(luck.IntN(40_000)) * time.Microsecond) // the moment of the kill, not a wait for anything
		s.app.Kill()
		accept.Wait()
		s.app = s.StartEngine()
		s.Must("suggestion", "accept", draft.number(), "--text", fmt.Sprint("Answer ", i))
	}
	s.open(1)

	s.cutOff()
	s.expectText(s.Must("suggestion", "decline", drafts[rounds].number(), "Not now"), "not in the group yet")
	s.app.Kill()
	s.Site.Relay.SetFaults(embedded.Faults{})
	s.StartEngine()
	s.open(0)
	for i, q := range questions[:rounds] {
		s.expectReplies(q, fmt.Sprint("Answer ", i))
	}
	s.expectReplies(questions[rounds], "Sorry, I will not answer this one. Please ask a person.")
}

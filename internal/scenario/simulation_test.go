package scenario

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

var (
	schedules = flag.Int("schedules", 300, "how many random schedules the simulation runs")
	firstSeed = flag.Int("first-seed", 1, "the seed of the simulation's first schedule")
)

// TestSimulation draws questions and faults at random, lets the world heal, and checks every question's end.
func TestSimulation(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		t.Run("seed "+strconv.Itoa(seed), func(t *testing.T) {
			scenario(t, func(s *school) {
				w := &world{school: s, steps: rand.New(rand.NewPCG(uint64(seed), 1)), luck: rand.New(rand.NewPCG(uint64(seed), 2))}
				w.play()
				w.check()
			})
		})
	}
}

// world is a school in which things go wrong. The seed fixes the steps; goroutines still interleave freely.
type world struct {
	*school
	steps *rand.Rand

	mu   sync.Mutex
	luck *rand.Rand

	people    []*practice.Person
	groups    []practice.Group
	questions []*asked
	silenced  bool
	reviewing bool
	backup    []byte
	story     []string
}

type asked struct {
	nostr.Event
	by       *practice.Person
	silenced bool // asked while the agent was stopped or paused
	deleted  bool
}

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func chance[T any](w *world, among ...T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return pick(w.luck, among...)
}

func (w *world) play() {
	w.people = append(w.pupils(1), w.Pupil, w.Teacher)
	w.groups = []practice.Group{w.Class, w.group(practice.Group{Name: "Private", Private: true, Hidden: true})}
	w.ok(w.AddMembers(w.groups[1], w.people[0].PubKey))
	w.set(settings.AnswersPerAskerHour, "1000")
	w.set(settings.AnswersPerAskerDay, "1000")
	w.model.SetScript(w.unreliableModel)
	if w.reviewing = w.steps.IntN(3) == 0; w.reviewing {
		w.set(settings.Review, "on")
	}
	actions := map[string]func(){
		"ask": w.askSomething, "delete": w.deleteSomething, "disrupt": w.disrupt, "faults": w.changeFaults,
		"restart": w.restart, "close": w.closeForAWhile, "database": w.harmDatabase, "silence": w.toggleSilence,
	}
	for range 25 {
		name := pick(w.steps, "ask", "ask", "ask", "ask", "ask", "ask", "delete", "disrupt", "disrupt", "faults", "faults", "restart", "close", "database", "silence")
		w.story = append(w.story, time.Now().Format("04:05.000 ")+name)
		actions[name]()
		w.decideSomething()
		if gap := pick(w.steps, -1, -1, 0, 100*time.Millisecond, time.Second, 3*time.Second, 12*time.Second, 40*time.Second); gap >= 0 {
			w.pass(gap)
		}
	}
	if w.silenced {
		w.toggleSilence()
	}
	w.Relay.SetFaults(embedded.Faults{})
	w.model.SetScript(echo)
	for w.pass(time.Minute); w.row().Waiting > 0 || w.row().State != engine.Running || len(w.suggestions()) > 0; w.pass(time.Minute) {
		// With no question left to try it on, a refused key stands until the owner acts.
		if row := w.row(); row.State == engine.NeedsSetup && row.Waiting == 0 && row.Problem.Code != engine.CodeNoGroup {
			w.ok(w.app.Start(w.t.Context(), w.agent))
		}
		for _, open := range w.suggestions() {
			if !open.Posting {
				w.ok(w.app.AcceptSuggestion(open.ID, nil))
			}
		}
		w.expect(time.Now().Hour() < 10, "it never comes to rest: %+v\n%s", w.row(), strings.Join(w.story, "\n"))
	}
}

func (w *world) unreliableModel(request modelmock.Request) modelmock.Reply {
	good := echo(request)
	good.Delay = chance(w, 0, 0, 300*time.Millisecond, 2*time.Second, 15*time.Second)
	return chance(w, good, good, good, good, good, good, good, good, chance(w,
		modelmock.Reply{Status: http.StatusInternalServerError},
		modelmock.Reply{Status: http.StatusUnauthorized},
		modelmock.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"20"}}},
		modelmock.Reply{Text: "half", End: chance(w, modelmock.Broken, modelmock.CutOff, modelmock.Stall, modelmock.Refusal)},
		modelmock.Reply{}))
}

func (w *world) askSomething() {
	q := &asked{by: pick(w.steps, w.people...), silenced: w.silenced}
	if len(w.questions) > 0 && w.steps.IntN(3) == 0 {
		q.Event = w.sent(q.by.Reply(pick(w.steps, w.questions...).Event, practice.Mention(w.agent)+" "+w.text()))
	} else {
		q.Event = w.askIn(q.by, pick(w.steps, w.groups...))
	}
	w.questions = append(w.questions, q)
}

func (w *world) deleteSomething() {
	if len(w.questions) == 0 {
		return
	}
	if q := pick(w.steps, w.questions...); !q.deleted {
		q.deleted = true
		w.ok(pick(w.steps, q.by, w.Teacher).Delete(q.Event))
	}
}

// decideSomething may come too late, or second, which must change nothing.
func (w *world) decideSomething() {
	if !w.reviewing {
		return
	}
	what, which := pick(w.steps, "", "accept", "accept", "decline", "remark"), w.steps.IntN(100)
	open, _ := w.app.Suggestions(w.t.Context(), engine.SuggestionQuery{Finished: 1})
	if len(open) == 0 || what == "" {
		return
	}
	id := open[which%len(open)].ID
	w.story = append(w.story, fmt.Sprint("  ", what, " ", open[which%len(open)].Text))
	switch what {
	case "accept":
		_ = w.app.AcceptSuggestion(id, nil)
	case "decline":
		_ = w.app.DeclineSuggestion(id, "")
	default:
		_ = w.app.ReplyToSuggestion(id, "Shorter, please.")
	}
}

func (w *world) disrupt() {
	w.Relay.Disrupt(pick(w.steps, embedded.Drop, embedded.Deafen, embedded.Starve, embedded.CloseSubscriptions, embedded.Rechallenge))
}

func (w *world) changeFaults() {
	const pass = embedded.Pass
	w.Relay.SetFaults(pick(w.steps,
		embedded.Faults{},
		embedded.Faults{RefuseConnections: true},
		embedded.Faults{Incoming: func(nostr.Event) embedded.Fate { return chance(w, pass, embedded.Lose, embedded.LoseOK) }},
		embedded.Faults{Outgoing: func(nostr.Event) embedded.Fate {
			return chance(w, pass, embedded.Lose, embedded.Duplicate, embedded.Delay)
		}},
		embedded.Faults{Incoming: fate(relay.KindChat, embedded.LoseOK), Outgoing: fate(relay.KindChat, embedded.Lose)}))
}

func (w *world) closeForAWhile() {
	w.quit()
	w.askSomething()
	w.pass(pick(w.steps, 0, time.Second, 2*time.Minute))
	w.launch()
}

func (w *world) harmDatabase() {
	w.quit()
	switch w.steps.IntN(3) {
	case 0:
		w.ok(os.Remove(w.databaseFile()))
	case 1:
		w.ok(os.WriteFile(w.databaseFile(), w.backup, 0o600))
	default:
		var err error
		w.backup, err = os.ReadFile(w.databaseFile())
		w.ok(err)
	}
	w.launch()
}

// toggleSilence keeps a second's distance from questions, whose dates cannot tell less.
func (w *world) toggleSilence() {
	w.pass(time.Second)
	switch w.silenced = !w.silenced; {
	case !w.silenced:
		w.ok(w.app.Start(w.t.Context(), w.agent))
	case w.steps.IntN(2) == 0:
		w.ok(w.app.Stop(w.agent))
	default:
		w.ok(w.app.Pause(w.agent, 10*time.Hour))
	}
	w.pass(time.Second)
}

// finalPosts leaves out the one notice of delay that may come first.
func (w *world) finalPosts(q *asked) []string {
	posts := w.posts(q.Event)
	if i := slices.Index(posts, "notice:delayed"); i >= 0 {
		return slices.Delete(posts, i, i+1)
	}
	return posts
}

func (w *world) check() {
	outcomes := map[string]engine.Outcome{}
	for _, exchange := range w.activity() {
		outcomes[exchange.Link[len(exchange.Link)-64:]] = exchange.Outcome
	}
	for _, q := range w.questions {
		posts, outcome := w.finalPosts(q), outcomes[q.ID]
		w.expect(q.fits(outcome, posts), "%s (asked %s, silenced %t, deleted %t) is %q with the posts %q\n%s", marker.FindString(q.Content),
			q.CreatedAt.Time().Format("04:05"), q.silenced, q.deleted, outcome, posts, strings.Join(w.story, "\n"))
	}
}

func (q *asked) fits(outcome engine.Outcome, posts []string) bool {
	isOne := func(of ...string) bool { return !q.silenced && len(posts) == 1 && slices.Contains(of, posts[0]) }
	return map[engine.Outcome]bool{
		engine.OutcomeAnswered:  isOne(answerTo(q.Event)),
		engine.OutcomeFailed:    isOne("notice:model-failed", "notice:too-slow", "notice:incomplete", "notice:rejected"),
		engine.OutcomeDeclined:  isOne("notice:declined") || (q.deleted && len(posts) == 0),
		engine.OutcomeSkipped:   q.silenced && len(posts) == 0,
		engine.OutcomeWithdrawn: q.deleted && len(posts) == 0,
		"":                      q.deleted && len(posts) <= 1, // before the agent saw it, or before its database was lost
	}[outcome]
}

//go:build interop

// Package interop tests the app against the website's own libraries and a real browser.
package interop

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

// website is a directory with the scripts and their npm packages.
type website string

func TestWebsite(t *testing.T) {
	w := website(t.TempDir())
	if err := os.CopyFS(string(w), os.DirFS("website")); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.CommandContext(t.Context(), "npm", "ci", "--prefix", string(w), "--ignore-scripts", "--no-audit").CombinedOutput(); err != nil {
		t.Fatalf("npm ci: %v\n%s", err, output)
	}
	t.Run("only the first answer with the secret pairs", w.testSecret)
	t.Run("a late answer pairs nothing", w.testLateAnswer)
	t.Run("a clock may be five minutes off", w.testClocks)
	t.Run("nostr-tools reads our events", w.testEvents)
	t.Run("the practice site works in Chromium", w.testBrowser)
}

func (w website) script(t *testing.T, name string, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "node", append([]string{filepath.Join(string(w), name)}, args...)...)
}

// connect has someone press Connect, and leaves their page open.
func (w website) connect(t *testing.T, s *e2e.School, who *practice.Person, link string) {
	t.Helper()
	command := w.script(t, "pair.mjs", link, string(who.Secret), strconv.FormatInt(who.Skew.Milliseconds(), 10))
	_, err := command.StdinPipe()
	s.Check(err)
	s.StartCommand(command).WaitOutput("connected")
}

func expectOwners(t *testing.T, s *e2e.School, want ...ident.PubKey) {
	t.Helper()
	var got []ident.PubKey
	for _, agent := range s.Status().Agents {
		got = append(got, agent.Owner.PubKey)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the agents belong to %v, want %v", got, want)
	}
}

// pair has the teacher use the link of a running `pair`.
func (w website) pair(t *testing.T, s *e2e.School, pair *e2e.Process) {
	t.Helper()
	w.connect(t, s, s.Site.Teacher, pair.FirstLine())
	if result := pair.Wait(); result.Code != 0 {
		t.Fatal(result)
	}
	expectOwners(t, s, s.Site.Teacher.PubKey)
}

// record keeps all events that reach the relay from outside.
func record(relay *embedded.Relay) (sent func() []nostr.Event) {
	var mu sync.Mutex
	var events []nostr.Event
	relay.SetFaults(embedded.Faults{Incoming: func(event nostr.Event) embedded.Fate {
		mu.Lock()
		defer mu.Unlock()
		events = append(events, event)
		return embedded.Pass
	}})
	return func() []nostr.Event {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(events)
	}
}

func (w website) testSecret(t *testing.T) {
	s := e2e.NewSchool(e2e.NewHome(t))
	s.StartEngine()
	pair := s.Start("pair", "--no-browser")
	link := pair.FirstLine()
	w.connect(t, s, s.Site.Pupil, strings.Replace(link, "secret%3D", "secret%3Dx", 1))
	w.pair(t, s, pair)
	w.connect(t, s, s.Site.Pupil, link)
	w.connect(t, s, s.Site.Teacher, link)
	expectOwners(t, s, s.Site.Teacher.PubKey)
}

func (w website) testLateAnswer(t *testing.T) {
	s := e2e.NewSchool(e2e.NewHome(t))
	s.StartEngine()
	cancelled := s.Start("pair", "--no-browser")
	stale := cancelled.FirstLine()
	cancelled.Interrupt()
	retry := s.Start("pair", "--no-browser")
	retry.FirstLine()
	w.connect(t, s, s.Site.Pupil, stale)
	w.pair(t, s, retry)
}

func (w website) testClocks(t *testing.T) {
	const off = 5 * time.Minute
	// A relay holds back all that a fast browser sends, so that case cannot pair.
	for name, clocks := range map[string]struct{ relay, browser time.Duration }{
		"ours is fast": {-off, -off}, "ours is slow": {off, off}, "the browser's is slow": {0, -off},
	} {
		t.Run(name, func(t *testing.T) {
			s := e2e.NewSchool(e2e.NewHome(t))
			s.Site.Relay.SetFaults(embedded.Faults{ClockShift: clocks.relay})
			s.Site.Teacher.Skew = clocks.browser
			w.pair(t, s, s.Start("pair", "--no-browser"))
		})
	}
}

// reading is what read.mjs prints for an event.
type reading struct {
	Kind                  int
	Valid                 bool
	Content, Root, Parent string
	Notified              []string
}

func (w website) read(t *testing.T, s *e2e.School, events []nostr.Event) (readings []reading) {
	t.Helper()
	data, err := json.Marshal(events)
	s.Check(err)
	command := w.script(t, "read.mjs")
	command.Stdin = bytes.NewReader(data)
	result := s.StartCommand(command).Wait()
	if err := json.Unmarshal([]byte(result.Stdout), &readings); err != nil {
		t.Fatal(result)
	}
	return readings
}

func (w website) testEvents(t *testing.T) {
	// Libraries differ in how they escape these when they compute an id.
	const awkward = "\"ä\" \\ <b>&</b> 🙂 \u2028 \u007f\ttab\nline"
	s := e2e.NewSchool(e2e.NewHome(t))
	sent, reacted := record(s.Site.Relay), s.Site.Relay.Watch(s.Context(), nostr.Filter{Kinds: []int{nostr.KindReaction}})
	s.Model.SetScript(func(modelmock.Request) modelmock.Reply {
		<-reacted
		return modelmock.Reply{Text: awkward}
	})
	running := s.StartEngine()
	agent := s.AddAgent("Lehrbot <ä>")
	post, err := s.Site.Teacher.Say(s.Site.Class, "Ask here.")
	s.Check(err)
	question, err := s.Site.Pupil.Reply(post, practice.Mention(agent)+" "+awkward)
	s.Check(err)
	s.Reply(question)
	running.Interrupt()

	last := map[int]reading{}
	for _, r := range w.read(t, s, sent()) {
		if last[r.Kind] = r; !r.Valid {
			t.Errorf("invalid: %+v", r)
		}
	}
	if answer := last[9]; answer.Root != post.ID || answer.Parent != question.ID || answer.Content != awkward ||
		!slices.Equal(answer.Notified, []string{question.PubKey}) {
		t.Errorf("the answer reads as %+v", answer)
	}
	var profile struct{ Name string }
	if s.Check(json.Unmarshal([]byte(last[0].Content), &profile)); profile.Name != "Lehrbot <ä>" {
		t.Errorf("the profile reads as %+v", last[0])
	}
	if last[7].Content != "👀" || last[20001].Content != "offline" || !last[24133].Valid {
		t.Errorf("reaction %+v, presence %+v, pairing %+v", last[7], last[20001], last[24133])
	}
}

// testBrowser keeps its screenshots in the directory that PRACTICE_SCREENSHOTS names, if any.
func (w website) testBrowser(t *testing.T) {
	home := e2e.NewHome(t)
	chromium, err := exec.LookPath("chromium")
	home.Check(err)
	d, err := demo.Start(t.Context(), demo.Options{})
	home.Check(err)
	defer func() { home.Check(d.Close()) }()
	pairing, err := d.Engine.Pair(t.Context())
	home.Check(err)
	screenshots := cmp.Or(os.Getenv("PRACTICE_SCREENSHOTS"), t.TempDir())
	if output, err := w.script(t, "browse.mjs", chromium, pairing.Link, screenshots).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s\n%s", err, output, d.Engine.Diagnostics(t.Context()))
	}
	if !e2e.Poll(func() bool { return d.Engine.Snapshot().Agents[0].State == engine.Removed }) {
		t.Errorf("after Remove the row is %+v", d.Engine.Snapshot().Agents[0])
	}
}

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"
	"golang.org/x/sys/unix"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func (s *School) addUnlimitedAgent() ident.PubKey {
	return s.AddAgent("Lehrbot", "answers-per-day=1000000", "answers-per-asker-hour=1000000", "answers-per-asker-day=1000000")
}

// expectOneAnswerEach lets the engine finish, stops it, and counts the replies.
func (s *School) expectOneAnswerEach(key ident.PubKey, questions ...nostr.Event) {
	s.t.Helper()
	for _, question := range questions {
		s.Reply(question)
	}
	s.Reply(s.Ask(key, fmt.Sprint("The last question, after ", len(questions))))
	s.WaitAgent(key, func(a engine.Agent) bool { return a.State == engine.Running && a.Waiting == 0 })
	s.Must("stop")
	for i, question := range questions {
		if replies := s.Site.Replies(question); len(replies) != 1 || !strings.Contains(replies[0].Content, MockAnswer) {
			s.t.Errorf("question %d got %v", i, replies)
		}
	}
}

func TestKilledAtRandomPoints(t *testing.T) {
	const kills = 200
	s := NewSchool(NewHome(t))
	s.StartEngine()
	key := s.addUnlimitedAgent()
	s.Must("stop")
	s.Model.SetScript(func(r modelmock.Request) modelmock.Reply {
		return modelmock.Reply{Text: fmt.Sprint(MockAnswer, r.Number), Delay: time.Duration(r.Number%8) * time.Millisecond}
	})

	random := rand.New(rand.NewPCG(1, 2))
	pause := func(limit time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(limit)))) }
	var questions []nostr.Event
	ask := func() { questions = append(questions, s.Ask(key, fmt.Sprint("Question ", len(questions)))) }
	for range kills {
		ask()
		calls, app := len(s.Model.Requests()), s.Start("run")
		// Most kills wait for work to begin, so that a slow machine does not spend them all on start-up.
		if random.IntN(4) == 0 {
			pause(60 * time.Millisecond)
		} else if !Poll(func() bool { return len(s.Model.Requests()) > calls }) {
			t.Fatalf("the engine does not get to work: %v", app.Output())
		}
		for range random.IntN(4) {
			ask()
			pause(12 * time.Millisecond)
		}
		if app.Ended() {
			t.Fatalf("the engine ended by itself: %v", app.Output())
		}
		app.Kill()
	}
	s.StartEngine()
	s.expectOneAnswerEach(key, questions...)
	t.Logf("%d kills, %d questions, %d model calls", kills, len(questions), len(s.Model.Requests()))
}

func TestLostAndRestoredDatabase(t *testing.T) {
	s := NewSchool(NewHome(t))
	app := s.StartEngine()
	key := s.addUnlimitedAgent()
	questions := []nostr.Event{s.Ask(key, "Answered before the backup")}
	s.Reply(questions[0])
	s.Model.SetScript(modelmock.Always(modelmock.Reply{End: modelmock.Stall}))
	questions = append(questions, s.Ask(key, "Open in the backup"))
	Poll(func() bool { return len(s.Model.Requests()) == 2 })
	app.Kill()
	s.Model.SetScript(modelmock.Say(MockAnswer))

	databaseFiles := func() []string {
		paths, _ := filepath.Glob(s.dataFile("state.db*"))
		return paths
	}
	backup := map[string][]byte{}
	for _, path := range databaseFiles() {
		backup[path], _ = os.ReadFile(path)
	}
	for round, files := range []map[string][]byte{backup, backup, nil} {
		for _, path := range databaseFiles() {
			s.Check(os.Remove(path))
		}
		for path, content := range files {
			s.Check(os.WriteFile(path, content, 0o600))
		}
		questions = append(questions, s.Ask(key, fmt.Sprint("Asked before round ", round)))
		s.StartEngine()
		s.expectOneAnswerEach(key, questions...)
	}
}

func TestFullDisk(t *testing.T) {
	h := NewHome(t)
	if err := unix.Mount("tmpfs", h.Dir, "tmpfs", 0, "size=8m"); err != nil {
		t.Skipf("mounting a small disk is not allowed here: %v", err)
	}
	t.Cleanup(func() { h.Check(unix.Unmount(h.Dir, unix.MNT_DETACH)) })
	filler := filepath.Join(h.Dir, "filler")
	fill := func() {
		if os.WriteFile(filler, make([]byte, 8<<20), 0o600) == nil {
			t.Fatal("the disk does not fill up")
		}
	}
	s := NewSchool(h)
	s.StartEngine()
	key := s.addUnlimitedAgent()
	questions := []nostr.Event{s.Ask(key, "Before")}
	s.Reply(questions[0])

	t.Log("while it runs")
	fill()
	for i := range 10 {
		questions = append(questions, s.Ask(key, fmt.Sprint(i, strings.Repeat(" on a full disk", 400))))
	}
	if row := s.WaitProblem(key, engine.CodeStorage); row.State == engine.Running {
		t.Error("the row says running")
	}
	expect(t, s.Run("config", "theme=dark"), 1, "disk is full")
	s.Check(os.Remove(filler))
	s.expectOneAnswerEach(key, questions...)

	t.Log("at start")
	fill()
	s.StartEngine()
	questions = append(questions, s.Ask(key, "Started on a full disk"))
	s.WaitProblem(key, engine.CodeStorage)
	lacks(t, s.Must("status"), "--move-aside")
	s.Check(os.Remove(filler))
	s.expectOneAnswerEach(key, questions...)
	contains(t, s.Must("config"), "theme=system")
}

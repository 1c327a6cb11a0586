package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/acpmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
)

// subscriber is a school whose agents run on Claude Code or Codex.
type subscriber struct {
	*School
	t *testing.T
}

// newSubscriber has scripts in place of Node and npm. npm installs an adapter that is an acpmock.
func newSubscriber(t *testing.T) subscriber {
	t.Helper()
	s := subscriber{NewSchool(NewHome(t)), t}
	s.Env = append(s.Env, "EDUFEED_AGENT_NODE_DIR="+s.Dir+"/node", "ANTHROPIC_API_KEY=stray")
	offline.WriteProgram(t, s.Dir+"/node/bin/node", "echo v22.1.0")
	offline.WriteProgram(t, s.Dir+"/node/bin/npm", `mkdir -p node_modules && cp -a "$HOME/registry" node_modules/.bin`)
	s.writeAdapter("registry", "0.117.1")
	return s
}

func (s subscriber) modelServer() string { return strings.TrimSuffix(s.ModelURL, "/v1") }

func (s subscriber) writeAdapter(dir, version string) {
	offline.WriteProgram(s.t, filepath.Join(s.Dir, dir, "claude-agent-acp"), `case $* in
		--version) echo `+version+` ;;
		"--cli --version") echo 2.1.341 ;;
		"--cli auth login") echo '{"loggedIn": true, "authMethod": "claude.ai"}' >"$HOME/login" ;;
		"--cli auth status") cat "$HOME/login" || echo '{"loggedIn": false}' ;;
		*) setsid sleep 600 </dev/null >/dev/null & echo $! >"$HOME/descendant"; exec `+acpmock.Command(s.modelServer())+` ;;
		esac`)
}

func (s subscriber) signIn() {
	s.t.Helper()
	if result := s.StartOnTerminal("runtime", "login", "claude").Wait(); result.Code != 0 {
		s.t.Fatalf("login: %v", result)
	}
}

func (s subscriber) addAgent(name string, runtime engine.Runtime, settings ...string) ident.PubKey {
	s.t.Helper()
	key := s.Pair()
	if len(settings) > 0 {
		s.Must(append([]string{"agent", "set", string(key)}, settings...)...)
	}
	s.Check(s.Site.Save(practice.Agent{PubKey: key, Name: name, Runtime: runtime, RespondTo: practice.Anyone, Groups: []practice.Group{s.Site.Class}}))
	return key
}

// start brings one agent online for the whole class.
func (s subscriber) start(settings ...string) (*Process, ident.PubKey) {
	s.t.Helper()
	s.Must("runtime", "install", "claude")
	s.signIn()
	app := s.StartEngine()
	key := s.addAgent("Tutor", engine.Claude, append(settings, "share-subscription=on")...)
	s.WaitState(key, engine.Running)
	return app, key
}

func (s subscriber) mustGetAnswer(question nostr.Event) {
	s.t.Helper()
	answered := Poll(func() bool {
		replies := s.Site.Replies(question)
		return len(replies) > 0 && strings.Contains(replies[len(replies)-1].Content, MockAnswer)
	})
	for _, reply := range s.Site.Replies(question) {
		answered = answered && !strings.Contains(reply.Content, "adapter's words")
	}
	if !answered {
		s.t.Fatalf("replies %v\n%s\n%s", s.Site.Replies(question), s.Must("status"), s.Must("logs", "--lines", "40"))
	}
}

func (s subscriber) mustAnswerOnlyTheOwner(key ident.PubKey, pupil *practice.Person) {
	s.t.Helper()
	before := len(s.Model.Requests())
	question, err := pupil.Ask(s.Site.Class, key, "May I?")
	s.Check(err)
	if reply := s.Reply(question); strings.Contains(reply.Content, MockAnswer) || len(s.Model.Requests()) > before {
		s.t.Errorf("a pupil got %q", reply.Content)
	}
	question, err = s.Site.Teacher.Ask(s.Site.Class, key, "And I?")
	s.Check(err)
	s.mustGetAnswer(question)
}

func (s subscriber) newPupil(name string) *practice.Person {
	pupil := s.Site.NewPerson(name)
	s.Check(s.Site.AddMembers(s.Site.Class, pupil.PubKey))
	return pupil
}

func TestSubscriptionFromNothingToTheWholeClass(t *testing.T) {
	t.Parallel()
	s := newSubscriber(t)
	s.Check(os.Rename(s.Dir+"/node", s.Dir+"/later"))
	s.StartEngine()
	key := s.addAgent("Tutor", engine.Claude)
	s.WaitProblem(key, engine.CodeNodeMissing)
	s.Check(os.Rename(s.Dir+"/later", s.Dir+"/node"))
	s.Must("runtime", "list")
	s.WaitProblem(key, "adapter:claude")
	s.Must("runtime", "install", "claude")
	s.WaitProblem(key, "signin:claude")
	s.signIn()
	s.WaitProblem(key, engine.CodeShareSubscription)
	s.mustAnswerOnlyTheOwner(key, s.Site.Pupil)

	s.Must("agent", "set", "Tutor", "share-subscription=off")
	s.WaitAgent(key, func(agent engine.Agent) bool { return agent.State == engine.Running && agent.Problem == nil })
	s.mustAnswerOnlyTheOwner(key, s.newPupil("Pupil 2"))
	s.Must("agent", "set", "Tutor", "share-subscription=on")
	s.mustGetAnswer(s.Ask(key, "Now?"))
}

func TestUntestedAdapterAnswersOnlyTheOwner(t *testing.T) {
	t.Parallel()
	s := newSubscriber(t)
	s.writeAdapter(".local/bin", "0.99.0")
	s.signIn()
	s.StartEngine()
	key := s.addAgent("Tutor", engine.Claude, "share-subscription=on")
	s.WaitProblem(key, "adapter:claude")
	s.mustAnswerOnlyTheOwner(key, s.Site.Pupil)
	s.Must("runtime", "install", "claude")
	s.mustGetAnswer(s.Ask(key, "Now?"))
}

func TestQuestionOutlastsAdapterTrouble(t *testing.T) {
	t.Parallel()
	s := newSubscriber(t)
	_, key := s.start("turn-timeout=10s")
	once := func(reply modelmock.Reply) {
		var used atomic.Bool
		s.Model.SetScript(func(modelmock.Request) modelmock.Reply {
			if used.Swap(true) {
				return modelmock.Reply{Text: MockAnswer}
			}
			return reply
		})
	}
	once(modelmock.Reply{Text: "adapter's words", End: modelmock.Broken})
	s.mustGetAnswer(s.Ask(key, "After a crash?"))

	once(modelmock.Reply{Status: http.StatusUnauthorized, Body: "adapter's words"})
	question := s.Ask(key, "After an expired login?")
	s.WaitProblem(key, "signin:claude")
	s.signIn()
	s.mustGetAnswer(question)

	once(modelmock.Reply{Text: "adapter's words", End: modelmock.Stall})
	s.mustGetAnswer(s.Ask(key, "After a stall?"))

	reset := time.Now().UTC().Add(2 * time.Hour).Truncate(time.Minute)
	once(modelmock.Reply{Status: http.StatusTooManyRequests, Body: "adapter's words: resets " + reset.Format("3:04pm (MST)")})
	question = s.Ask(key, "After a limit?")
	if row := s.WaitState(key, engine.Paused); row.PausedUntil.Sub(reset).Abs() > time.Minute {
		t.Errorf("paused until %v, want %v", row.PausedUntil, reset)
	}
	s.Must("agent", "start", "Tutor")
	s.mustGetAnswer(question)
}

func TestFourAdapterTurnsAtOnce(t *testing.T) {
	t.Parallel()
	s := newSubscriber(t)
	s.Env = append(s.Env, "EDUFEED_AGENT_COMMAND_OVERRIDE="+acpmock.Command(s.modelServer()))
	s.StartEngine()
	var mu sync.Mutex
	var running, most int
	release := make(chan struct{})
	s.Model.SetScript(func(modelmock.Request) modelmock.Reply {
		mu.Lock()
		running++
		most = max(most, running)
		mu.Unlock()
		select {
		case <-release:
		case <-t.Context().Done():
		}
		mu.Lock()
		defer mu.Unlock()
		running--
		return modelmock.Reply{Text: MockAnswer}
	})
	var questions []nostr.Event
	for _, runtime := range []engine.Runtime{engine.Claude, engine.Codex} {
		key := s.addAgent(string(runtime), runtime)
		s.WaitState(key, engine.Running)
		for i := range 4 {
			question, err := s.newPupil(fmt.Sprint("Pupil ", i)).Ask(s.Site.Class, key, "What is 2+2?")
			s.Check(err)
			questions = append(questions, question)
		}
		s.WaitAgent(key, func(agent engine.Agent) bool { return agent.Waiting == 4 })
	}
	Poll(func() bool { return len(s.Model.Requests()) >= 4 })
	time.Sleep(time.Second) // gives a fifth turn the chance to start
	close(release)
	for _, question := range questions {
		s.mustGetAnswer(question)
	}
	mu.Lock()
	defer mu.Unlock()
	if most != 4 {
		t.Errorf("%d turns at once", most)
	}
}

func TestAdapterDiesWithTheApp(t *testing.T) {
	t.Parallel()
	s := newSubscriber(t)
	app, key := s.start()
	if _, err := os.Stat(s.Dir + "/descendant"); err == nil {
		t.Error("the adapter ran before the first question")
	}
	s.Model.SetScript(modelmock.Always(modelmock.Reply{End: modelmock.Stall}))
	question := s.Ask(key, "Still there?")
	if !Poll(func() bool { return len(s.Model.Requests()) > 0 }) {
		t.Fatal("no turn")
	}
	var seen acpmock.Seen
	s.Check(json.Unmarshal(s.Model.Requests()[0].Body, &seen))
	if env := strings.Join(seen.Env, " "); strings.Contains(env, "stray") || strings.Contains(env, "nsec") {
		t.Errorf("the adapter's environment: %s", env)
	}
	var descendant int
	written, _ := os.ReadFile(s.Dir + "/descendant")
	_, err := fmt.Sscan(string(written), &descendant)
	s.Check(err)

	app.Kill()
	if !Poll(func() bool { return syscall.Kill(seen.PID, 0) != nil && syscall.Kill(descendant, 0) != nil }) {
		t.Error("the adapter or its child outlived the app")
	}
	s.Model.SetScript(modelmock.Say(MockAnswer))
	s.StartEngine()
	s.mustGetAnswer(question)
}

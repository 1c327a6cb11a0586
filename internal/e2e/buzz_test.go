package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz/buzztest"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

// buzzSchool has a running engine and one agent that the website opens to the class. It starts on the built-in harness.
type buzzSchool struct {
	*School
	app *Process
	key ident.PubKey
}

func newBuzzSchool(t *testing.T, sidecarDir string) *buzzSchool {
	t.Helper()
	s := &buzzSchool{School: NewSchool(NewHome(t))}
	s.Env = append(s.Env, "EDUFEED_AGENT_SIDECAR_DIR="+sidecarDir)
	s.app = s.StartEngine()
	s.key = s.AddAgent("Lehrbot")
	return s
}

func withFakeBuzz(t *testing.T, script buzztest.Script) (*buzzSchool, *buzztest.Sidecar) {
	t.Helper()
	t.Parallel()
	sidecar := buzztest.Install(t, script)
	s := newBuzzSchool(t, sidecar.Dir)
	s.set("harness=buzz")
	return s, sidecar
}

func (s *buzzSchool) set(settings ...string) {
	s.t.Helper()
	s.Must(append([]string{"agent", "set", string(s.key)}, settings...)...)
}

func (s *buzzSchool) ownerAsks(text string) nostr.Event {
	s.t.Helper()
	question, err := s.Site.Teacher.Ask(s.Site.Class, s.key, text)
	s.Check(err)
	return question
}

// answers waits until the agent runs, and has it answer its owner.
func (s *buzzSchool) answers(want string) nostr.Event {
	s.t.Helper()
	s.WaitState(s.key, engine.Running)
	question := s.ownerAsks("Question " + string(relay.NewKey().Public))
	if reply := s.Reply(question); !strings.Contains(reply.Content, want) {
		s.t.Errorf("got %q, want %q", reply.Content, want)
	}
	return question
}

func (s *buzzSchool) waitFor(what string, ok func() bool) {
	s.t.Helper()
	if !Poll(ok) {
		s.t.Fatalf("gave up waiting for %s:\n%s", what, s.Must("diagnostics"))
	}
}

func (s *buzzSchool) wantStarts(sidecar *buzztest.Sidecar, count int) []buzztest.Start {
	s.t.Helper()
	s.waitFor("a start", func() bool { return len(sidecar.Starts()) >= count })
	starts := sidecar.Starts()
	if len(starts) != count {
		s.t.Fatalf("%d starts, want %d", len(starts), count)
	}
	return starts
}

func (s *buzzSchool) waitGone(sidecar *buzztest.Sidecar) {
	s.t.Helper()
	s.waitFor("the processes' end", func() bool { return len(sidecar.Alive()) == 0 })
}

func TestBuzzCrashLoopEndsInFailedUntilStart(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{Crash: true, Print: []string{"the last words, with nsec1canary"}}) // exit code 0
	s.WaitState(s.key, engine.Failed)
	s.wantStarts(sidecar, 5)
	diagnostics := s.Must("diagnostics")
	contains(t, diagnostics, "the last words", "exit status 0")
	lacks(t, diagnostics, "canary")

	s.Must("agent", "start", "Lehrbot")
	s.waitFor("a retry after a new crash", func() bool { return len(sidecar.Starts()) >= 7 })
	sidecar.SetScript(buzztest.Script{Serve: true})
	s.answers(buzztest.Answer)
}

func TestBuzzOutageUsesUpNoRetries(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{Crash: true, Code: 1, Print: []string{
		buzztest.Log("initial relay connect attempt 5 failed: Timeout"), "Error: relay connect error: Timeout",
	}})
	s.waitFor("more tries than a crash gets", func() bool { return len(sidecar.Starts()) >= 6 })
	sidecar.SetScript(buzztest.Script{Serve: true})
	s.answers(buzztest.Answer)

	starts := len(sidecar.Starts())
	s.Site.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
	s.Site.Relay.Disrupt(embedded.Drop)
	s.WaitState(s.key, engine.Offline)
	s.Site.Relay.SetFaults(embedded.Faults{})
	s.answers(buzztest.Answer)
	s.wantStarts(sidecar, starts)
}

func TestBuzzIsRunningOnlyOnceItIsReady(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{})
	start := s.wantStarts(sidecar, 1)[0]
	if state := s.Status().Agents[0].State; state != engine.Starting {
		t.Errorf("a silent sidecar is %s", state)
	}
	// A later Buzz may word its log differently.
	key, err := relay.KeyFrom(ident.Secret(start.Env.Get("BUZZ_PRIVATE_KEY")))
	s.Check(err)
	s.Check(s.Site.Relay.Publish(*key.Sign(relay.KindPresence, nostr.Now().Time(), "online")))
	s.WaitState(s.key, engine.Running)
}

func TestBuzzThatHangsAtStartIsReplaced(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{})
	s.wantStarts(sidecar, 1)
	sidecar.SetScript(buzztest.Script{Serve: true})
	s.answers(buzztest.Answer)
	if starts := s.wantStarts(sidecar, 2); !slices.Equal(sidecar.Alive(), starts[1].PIDs) {
		t.Errorf("running: %v", sidecar.Alive())
	}
}

func TestBuzzShutdownIsAStop(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{Serve: true})
	s.WaitState(s.key, engine.Running)
	_, err := s.Site.Teacher.Publish(nostr.Event{
		Kind: relay.KindChat, Content: "!shutdown", Tags: nostr.Tags{{"h", s.Site.Class.ID}, {"p", string(s.key)}},
	})
	s.Check(err)
	s.WaitState(s.key, engine.Stopped)
	s.waitGone(sidecar)
	s.Check(s.Site.WaitPresence(s.Context(), s.key, "offline"))

	s.Must("agent", "start", "Lehrbot")
	s.answers(buzztest.Answer)
	s.wantStarts(sidecar, 2)
}

func TestBuzzRestartsOnlyForWhatItReads(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{Serve: true})
	s.WaitState(s.key, engine.Running)
	persona := practice.Agent{PubKey: s.key, Name: "Renamed", RespondTo: practice.OwnerOnly, Groups: []practice.Group{s.Site.Class}}
	s.Check(s.Site.Save(persona))
	s.WaitAgent(s.key, func(a engine.Agent) bool { return a.Name == "Renamed" })
	s.set("answers-per-day=7", "harness=buzz")
	s.Must("agent", "start", "Renamed")
	s.answers(buzztest.Answer)
	s.wantStarts(sidecar, 1)

	persona.Instructions = "Rhyme."
	s.Check(s.Site.Save(persona))
	contains(t, s.wantStarts(sidecar, 2)[1].Instructions, "Rhyme.")
	s.set("model=other")
	contains(t, s.wantStarts(sidecar, 3)[2].Env.Get("BUZZ_AGENT_MODEL"), "other")
	expect(t, s.RunWithInput("a-new-key", "agent", "set-key", "Renamed"), 0)
	contains(t, s.wantStarts(sidecar, 4)[3].Env.Get("OPENAI_COMPAT_API_KEY"), "a-new-key")
	group, err := s.Site.CreateGroup(practice.Group{Name: "7c"})
	s.Check(err)
	s.Check(s.Site.AddMembers(group, s.key))
	last := s.wantStarts(sidecar, 5)[4]
	contains(t, last.Env.Get("BUZZ_ACP_CHANNELS"), group.ID, s.Site.Class.ID)
	if !slices.Equal(sidecar.Alive(), last.PIDs) {
		t.Errorf("running: %v", sidecar.Alive())
	}
}

func TestBuzzAnswersOnlyItsOwner(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{Serve: true})
	row := s.WaitState(s.key, engine.Running)
	pupils := s.Ask(s.key, "May I?")
	s.answers(buzztest.Answer)
	env := s.wantStarts(sidecar, 1)[0].Env
	if row.RespondTo != engine.OwnerOnly || env.Get("BUZZ_ACP_RESPOND_TO") != "owner-only" || env.Get("BUZZ_ACP_AGENT_OWNER") != string(s.Site.Teacher.PubKey) {
		t.Errorf("the row says %s, the sidecar %s", row.RespondTo, env.Get("BUZZ_ACP_RESPOND_TO"))
	}
	if len(s.Site.Replies(pupils))+len(s.Model.Requests()) > 0 {
		t.Error("the pupil was heard")
	}
}

func TestBuzzThatIsSlowToStopBlocksNoCommand(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{Serve: true, Stubborn: true, StopDelay: Patience})
	s.WaitState(s.key, engine.Running)
	s.Must("agent", "stop", "Lehrbot")
	s.WaitState(s.key, engine.Stopped)
	s.set("model=other")
	if len(sidecar.Alive()) == 0 {
		t.Error("the commands waited for the sidecar's end")
	}
	s.waitGone(sidecar)
}

func TestBuzzDoesNotOutliveTheApp(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{Serve: true, Stubborn: true, StopDelay: 2 * Patience})
	s.WaitState(s.key, engine.Running)
	s.app.Kill()
	s.waitGone(sidecar)

	app := s.StartEngine()
	s.answers(buzztest.Answer)
	if result := app.Interrupt(); result.Code != 0 {
		t.Errorf("run: %v", result)
	}
	s.waitGone(sidecar)
}

func TestBuzzSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	for message, breakIt := range map[string]func(*buzzSchool){
		"buzz-acp is missing": func(s *buzzSchool) {
			s.Must("stop")
			s.Env = append(s.Env, "EDUFEED_AGENT_SIDECAR_DIR="+s.Dir)
			s.StartEngine()
		},
		"HTTP bridge": func(s *buzzSchool) { s.Site.Relay.SetFaults(embedded.Faults{NoBridge: true}) },
		"not a UUID": func(s *buzzSchool) {
			group, err := s.Site.CreateGroup(practice.Group{ID: "klasse-7c", Name: "7c"})
			s.Check(err)
			s.Check(s.Site.AddMembers(group, s.key))
			s.WaitAgent(s.key, func(a engine.Agent) bool { return len(a.Groups) == 2 })
		},
	} {
		t.Run(message, func(t *testing.T) {
			sidecar := buzztest.Install(t, buzztest.Script{Serve: true})
			s := newBuzzSchool(t, sidecar.Dir)
			breakIt(s)
			s.set("harness=buzz")
			contains(t, s.WaitProblem(s.key, engine.CodeSidecar).Problem.Text.Error(), message, "built-in harness")
			s.wantStarts(sidecar, 0)
			s.set("harness=builtin")
			s.answers(MockAnswer)
		})
	}
}

func TestBuzzErrorsReachTheRow(t *testing.T) {
	s, sidecar := withFakeBuzz(t, buzztest.Script{Serve: true, Print: []string{
		buzztest.Log("agent_returned (application error — pipe intact) error=Agent reported error (code -32001): llm auth: canary"),
	}})
	s.WaitProblem(s.key, engine.CodeAPIKey)
	lacks(t, s.Must("diagnostics")+s.Must("logs"), "canary")
	sidecar.SetScript(buzztest.Script{Serve: true})
	s.Must("agent", "start", "Lehrbot")
	s.answers(buzztest.Answer)
}

//go:build bench

package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

const (
	classSize = 30
	// rest lets what one measurement has set off finish before the next begins.
	rest = 10 * time.Millisecond
)

// rig is a running app with a class of pupils.
type rig struct {
	*e2e.School
	t      *testing.T
	app    *e2e.Process
	pupils []*practice.Person
	agents []ident.PubKey
	asked  int
}

// seat is an agent in a group.
type seat struct {
	agent ident.PubKey
	group practice.Group
}

func newRig(t *testing.T, home *e2e.Home) *rig {
	r := &rig{School: e2e.NewSchool(home), t: t}
	for i := range classSize {
		r.pupils = append(r.pupils, r.Site.NewPerson(fmt.Sprint("Pupil ", i+2)))
	}
	r.app = r.StartEngine()
	return r
}

func (r *rig) newGroup() practice.Group {
	group, err := r.Site.CreateGroup(practice.Group{Name: "Class"}, r.pupils...)
	r.Check(err)
	return group
}

// hire pairs an agent, and returns the time from Save to online.
func (r *rig) hire(groups ...practice.Group) (ident.PubKey, time.Duration) {
	key := r.Pair()
	r.Must("agent", "set", string(key), "provider=openai-compatible", "base-url="+r.ModelURL, "model="+modelmock.Model,
		"answers-per-day=100000", "answers-per-asker-hour=100000", "answers-per-asker-day=100000")
	r.agents = append(r.agents, key)
	r.WaitProblem(key, engine.CodeNotSaved)
	time.Sleep(10 * rest) // a person fills in the form
	start := time.Now()
	r.Check(r.Site.Save(practice.Agent{
		PubKey: key, Name: fmt.Sprint("Tutor ", len(r.agents)), Instructions: "You help a school class with maths.",
		RespondTo: practice.Anyone, Groups: groups,
	}))
	r.Check(r.Site.WaitPresence(r.Context(), key, "online"))
	return key, time.Since(start)
}

func (r *rig) newSeat() seat {
	group := r.newGroup()
	agent, _ := r.hire(group)
	return seat{agent, group}
}

// bareSeat starts the bare loop in a group of its own.
func (r *rig) bareSeat() seat {
	self, err := os.Executable()
	r.Check(err)
	bare, group := r.Site.NewPerson("Bare loop"), r.newGroup()
	r.Check(r.Site.AddMembers(group, bare.PubKey))
	r.StartCommand(exec.Command(self, bareCommand, r.Site.RelayURL, r.ModelURL, group.ID, string(bare.Secret)))
	return seat{bare.PubKey, group}
}

// bareTime is the bare loop's median.
func (r *rig) bareTime() time.Duration {
	bare := r.bareSeat()
	return inTurns(200, func() time.Duration { return r.ask(bare, 1) })[0].Median()
}

// ask has some pupils ask at once, and times from the relay taking the first question to it taking the last answer.
func (r *rig) ask(s seat, askers int) time.Duration {
	ctx, cancel := context.WithTimeout(r.t.Context(), e2e.Patience)
	defer cancel()
	replies := r.Site.Relay.Watch(ctx, nostr.Filter{Kinds: []int{9}, Authors: []string{string(s.agent)}, LimitZero: true})
	var start time.Time
	for i := range askers {
		r.asked++
		_, err := r.pupils[r.asked%classSize].Ask(s.group, s.agent, fmt.Sprintf("What is %d times 8?", r.asked))
		if r.Check(err); i == 0 {
			start = time.Now()
		}
	}
	for range askers {
		if reply := <-replies; reply.Content != e2e.MockAnswer {
			r.t.Fatalf("the reply is %q\n%s", reply.Content, r.app.Output())
		}
	}
	return time.Since(start)
}

// restart times from starting the process to the first and to the last agent being online.
func (r *rig) restart() (first, last time.Duration) {
	r.app.Interrupt()
	ctx, cancel := context.WithTimeout(r.t.Context(), e2e.Patience)
	defer cancel()
	beats := r.Site.Relay.Watch(ctx, nostr.Filter{Kinds: []int{20001}})
	online, start := map[string]bool{}, time.Now()
	r.app = r.Start("run")
	for beat := range beats {
		if beat.Content != "online" {
			continue
		}
		if online[beat.PubKey] = true; first == 0 {
			first = time.Since(start)
		}
		if len(online) == len(r.agents) {
			return first, time.Since(start)
		}
	}
	r.t.Fatalf("%d of %d agents came online\n%s", len(online), len(r.agents), r.app.Output())
	return 0, 0
}

// inTurns takes the measurements in turn, so that a change in the machine's load hits all alike.
func inTurns(rounds int, measurements ...func() time.Duration) []Samples {
	samples := make([]Samples, len(measurements))
	for range rounds {
		for i, measure := range measurements {
			time.Sleep(rest)
			samples[i] = append(samples[i], measure())
		}
	}
	return samples
}

package scenario

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

// restartable is a practice site on a real socket, which can go away and come back on the same port.
type restartable struct {
	*practice.Site
	address string
	server  *http.Server
}

func (r *restartable) serve(listener net.Listener) {
	r.server = &http.Server{Handler: r.Site, ReadHeaderTimeout: time.Minute}
	go func(server *http.Server) { _ = server.Serve(listener) }(r.server)
}

func (r *restartable) restart() bool {
	_ = r.server.Close()
	r.Relay.Disrupt(embedded.Drop)
	return eventually(func() bool {
		listener, err := net.Listen("tcp", r.address)
		if err == nil {
			r.serve(listener)
		}
		return err == nil
	})
}

// eventually polls on the real clock.
func eventually(holds func() bool) bool {
	deadline := time.Now().Add(2 * time.Minute)
	for tick := time.Tick(10 * time.Millisecond); !holds(); <-tick {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func descriptors() int {
	open, _ := os.ReadDir("/proc/self/fd")
	return len(open)
}

// TestRelayRestartsLeakNothing is not parallel, since it counts the whole process's goroutines and descriptors.
// One agent is on ten relays, so that 500 restarts need not wait for one another's backoff.
func TestRelayRestartsLeakNothing(t *testing.T) {
	s := &school{t: t}
	var relays []*restartable
	var addresses []string
	for range 10 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.ok(err)
		r := &restartable{address: listener.Addr().String()}
		r.Site, err = practice.New("http://"+r.address, practice.Options{})
		s.ok(err)
		r.serve(listener)
		t.Cleanup(func() { _ = r.server.Close(); r.Close() })
		relays, addresses = append(relays, r), append(addresses, r.RelayURL)
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string][]string{"groupsRelays": addresses})
	}))
	defer front.Close()
	model, err := practice.Start(practice.Options{})
	s.ok(err)
	defer model.Close()

	s.Site = relays[0].Site
	s.app, err = engine.Open(engine.Options{Paths: engine.PathsUnder(t.TempDir()), NoKeyring: true})
	s.ok(err)
	defer s.quit()
	_, err = s.app.SetSite(t.Context(), front.URL, false)
	s.ok(err)
	s.ok(s.app.StartAgents())
	s.agent = s.pair()
	s.ok(s.app.Configure(t.Context(), s.agent, engine.Change{Settings: settings.Values{
		settings.Provider: "openai-compatible", settings.BaseURL: model.ModelURL, settings.Model: practice.Model,
		settings.AnswersPerDay: "1000", settings.AnswersPerAskerHour: "1000", settings.AnswersPerAskerDay: "1000",
	}}))
	s.ok(s.Save(practice.Agent{PubKey: s.agent, Name: "Lehrbot", RespondTo: practice.Anyone}))
	for _, r := range relays {
		s.ok(r.AddMembers(r.Class, s.agent))
	}

	// Each restart is followed by a question, which must get exactly one answer.
	restarts := func(each int) {
		var rounds sync.WaitGroup
		for _, r := range relays {
			rounds.Go(func() {
				for range each {
					up := r.restart()
					q, err := r.Pupil.Ask(r.Class, s.agent, "Are you there?")
					if !up || err != nil || !eventually(func() bool { return len(r.Replies(q)) == 1 }) {
						t.Errorf("up %t, error %v, replies %d", up, err, len(r.Replies(q)))
						return
					}
				}
			})
		}
		rounds.Wait()
	}
	restarts(2)
	goroutines, open := runtime.NumGoroutine(), descriptors()
	restarts(50)
	// The pool of connections to the model may have grown to one for each relay.
	s.expect(eventually(func() bool {
		return runtime.NumGoroutine() <= goroutines+3*len(relays) && descriptors() <= open+2*len(relays)
	}),
		"goroutines %d to %d, descriptors %d to %d", goroutines, runtime.NumGoroutine(), open, descriptors())
	t.Logf("goroutines %d to %d, descriptors %d to %d", goroutines, runtime.NumGoroutine(), open, descriptors())
	s.expect(slices.ContainsFunc(s.app.Snapshot().Agents, func(row engine.Agent) bool { return row.Today.Answers == 520 }), "%+v", s.app.Snapshot())
}

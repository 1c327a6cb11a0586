package buzz_test

import (
	"context"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// world is a practice site with one agent in its class, and that agent's configuration.
type world struct {
	*practice.Site
	agent  relay.Key
	config buzz.Config
}

func newWorld(t *testing.T, dir string) *world {
	t.Helper()
	site, err := practice.Start(practice.Options{})
	must(t, err)
	t.Cleanup(site.Close)
	agent := relay.NewKey()
	must(t, site.Save(practice.Agent{PubKey: agent.Public, Name: "Lehrbot", Groups: []practice.Group{site.Class}}))
	return &world{Site: site, agent: agent, config: buzz.Config{
		Dir: dir, WorkDir: filepath.Join(t.TempDir(), "work"), Relay: site.RelayURL, Groups: site.Class.ID,
		Key: agent.Secret, Owner: site.Teacher.PubKey, Instructions: "Be brief.\nBe kind.",
		Runtime: runtimes.OwnKey, Provider: runtimes.OpenAICompatible, BaseURL: site.ModelURL, Model: practice.Model, APIKey: "the-api-key",
	}}
}

// attempt is a Run in the background.
type attempt struct {
	cancel context.CancelFunc
	wait   func() buzz.Exit
	mu     sync.Mutex
	latest buzz.Status
}

func (w *world) run(t *testing.T) *attempt {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	config, exit := w.config, make(chan buzz.Exit, 1)
	a := &attempt{cancel: cancel, wait: sync.OnceValue(func() buzz.Exit { return <-exit })}
	go func() {
		exit <- buzz.Run(ctx, config, func(status buzz.Status) {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.latest = status
		})
	}()
	t.Cleanup(func() {
		if exit := a.stop(); t.Failed() {
			t.Logf("%+v, %s:\n%s", a.status(), exit.Kind, exit.Output)
		}
	})
	return a
}

func (a *attempt) status() buzz.Status {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.latest
}

func (a *attempt) await(t *testing.T, want buzz.Status) {
	t.Helper()
	eventually(t, "the status", func() bool { return a.status() == want })
}

func (a *attempt) stop() buzz.Exit {
	a.cancel()
	return a.wait()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package e2e

import (
	"context"
	"net/http/httptest"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

// MockAnswer is what a School's model says until it gets another script.
const MockAnswer = "The mock model's answer."

// School is a home whose app is set up for a practice site, and a model server.
type School struct {
	*Home
	Site     *practice.Site
	Model    *modelmock.Server
	ModelURL string
}

// NewSite starts a practice site for the length of the test.
func NewSite(t testing.TB, options practice.Options) *practice.Site {
	t.Helper()
	site, err := practice.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(site.Close)
	return site
}

// NewSchool starts the servers and runs `setup`. It starts no engine.
func NewSchool(home *Home) *School {
	home.t.Helper()
	s := &School{Home: home, Site: NewSite(home.t, practice.Options{}), Model: modelmock.New(modelmock.Say(MockAnswer))}
	server := httptest.NewServer(s.Model)
	home.t.Cleanup(server.Close)
	s.ModelURL = server.URL + "/v1"
	s.Must("setup", s.Site.URL)
	return s
}

// Context ends with the test, or after Patience.
func (h *Home) Context() context.Context {
	ctx, cancel := context.WithTimeout(h.t.Context(), Patience)
	h.t.Cleanup(cancel)
	return ctx
}

// Check fails the test on an error.
func (h *Home) Check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Pair runs `pair` and has the teacher use its link.
func (s *School) Pair() ident.PubKey {
	s.t.Helper()
	return s.FinishPairing(s.Start("pair", "--no-browser"))
}

// FinishPairing has the teacher use the link of a running `pair`, which must then succeed.
func (s *School) FinishPairing(pair *Process) ident.PubKey {
	s.t.Helper()
	key, err := s.Site.Pair(s.Context(), pair.FirstLine())
	s.Check(err)
	if result := pair.Wait(); result.Code != 0 {
		s.t.Fatalf("pair: %v", result)
	}
	return key
}

// AddAgent pairs an agent that anyone in the class may ask and that uses the model server. It needs a running engine.
func (s *School) AddAgent(name string, settings ...string) ident.PubKey {
	s.t.Helper()
	key := s.Pair()
	s.Must(append([]string{
		"agent", "set", string(key), "provider=openai-compatible", "base-url=" + s.ModelURL, "model=" + modelmock.Model,
	}, settings...)...)
	s.Check(s.Site.Save(practice.Agent{PubKey: key, Name: name, RespondTo: practice.Anyone, Groups: []practice.Group{s.Site.Class}}))
	s.WaitState(key, engine.Running)
	return key
}

// Ask has the pupil ask in the class's group.
func (s *School) Ask(agent ident.PubKey, text string) nostr.Event {
	s.t.Helper()
	question, err := s.Site.Pupil.Ask(s.Site.Class, agent, text)
	s.Check(err)
	return question
}

// Reply waits for the first reply to a question.
func (s *School) Reply(question nostr.Event) nostr.Event {
	s.t.Helper()
	reply, err := s.Site.WaitReply(s.Context(), question)
	if err != nil {
		s.t.Fatalf("%v\n%s\n%s", err, s.Must("status"), s.Must("logs", "--lines", "40"))
	}
	return reply
}

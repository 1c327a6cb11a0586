package groups

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// user has a model server, and has never run `setup`.
type user struct {
	*e2e.Home
	t        *testing.T
	model    *modelmock.Server
	modelURL string
}

func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{Home: e2e.NewHome(t), t: t, model: modelmock.New(modelmock.Say(e2e.MockAnswer))}
	server := httptest.NewServer(u.model)
	t.Cleanup(server.Close)
	u.modelURL = server.URL + "/v1"
	return u
}

func (u *user) newAgent(name string, flags ...string) ident.PubKey {
	u.t.Helper()
	agent := decode[engine.Agent](u, append([]string{"agent", "new", name}, flags...)...)
	u.Must("agent", "set", name, "provider=openai-compatible", "base-url="+u.modelURL, "model="+modelmock.Model)
	return agent.PubKey
}

// decode runs a command with --json.
func decode[T any](u *user, args ...string) (value T) {
	u.t.Helper()
	u.Check(json.Unmarshal([]byte(u.Must(append(args, "--json")...)), &value))
	return value
}

// expect runs a command, and checks its exit code and what it prints on either stream.
func (u *user) expect(code int, args []string, parts ...string) e2e.Result {
	u.t.Helper()
	result := u.Run(args...)
	if result.Code != code {
		u.t.Errorf("%q: want exit code %d, got %v", args, code, result)
	}
	contains(u.t, result.Stdout+result.Stderr, parts...)
	return result
}

func words(args ...string) []string { return args }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func (u *user) write(name, text string) string {
	u.t.Helper()
	u.Check(os.WriteFile(filepath.Join(u.Dir, name), []byte(text), 0o600))
	return name
}

func (u *user) await(what string, ok func() bool) {
	u.t.Helper()
	if !e2e.Poll(ok) {
		u.t.Fatalf("never happened: %s\n%s\n%s", what, u.Must("status"), u.Must("logs", "--lines", "40"))
	}
}

// place is a relay with a teacher and a pupil.
type place struct {
	*practice.Site
	t *testing.T
	// gate holds new connections until it is closed.
	gate atomic.Pointer[chan struct{}]
	held atomic.Int32
}

func newPlace(t *testing.T) *place {
	t.Helper()
	p := &place{t: t}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate := p.gate.Load(); gate != nil {
			p.held.Add(1)
			select {
			case <-*gate:
			case <-r.Context().Done():
			}
		}
		p.ServeHTTP(w, r)
	}))
	var err error
	if p.Site, err = practice.New("http://"+server.Listener.Addr().String(), practice.Options{}); err != nil {
		t.Fatal(err)
	}
	server.Start()
	t.Cleanup(func() {
		p.Close()
		server.Close()
	})
	return p
}

// hang makes the relay accept connections and say nothing, until release.
func (p *place) hang() (release func()) {
	gate := make(chan struct{})
	p.gate.Store(&gate)
	release = func() {
		if p.gate.CompareAndSwap(&gate, nil) {
			close(gate)
		}
	}
	p.t.Cleanup(release)
	return release
}

func (p *place) must(event nostr.Event, err error) nostr.Event {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
	return event
}

// room is a group of the teacher and the pupil.
type room struct {
	*place
	practice.Group
	address string
}

func (p *place) room(id, name string, flags ...relay.Flag) room {
	p.t.Helper()
	group, err := p.CreateGroup(practice.Group{ID: id, Name: name}, p.Pupil)
	p.must(nostr.Event{}, err)
	tags := nostr.Tags{{"h", id}, {"name", name}, {"about", "All about " + id + "ology"}}
	for _, flag := range flags {
		tags = append(tags, nostr.Tag{string(flag)})
	}
	p.must(p.Teacher.Publish(nostr.Event{Kind: nostr.KindSimpleGroupEditMetadata, Tags: tags}))
	return room{p, group, relay.URL(p.RelayURL).Host() + "'" + id}
}

func (r room) invite(code string) string {
	r.must(r.Teacher.Publish(nostr.Event{Kind: 9009, Tags: nostr.Tags{{"h", r.ID}, {"code", code}}}))
	return "?invite=" + code
}

func (r room) say(text string) nostr.Event { return r.must(r.Pupil.Say(r.Group, text)) }

func (r room) ask(agent ident.PubKey, text string) nostr.Event {
	return r.must(r.Pupil.Ask(r.Group, agent, text))
}

func (r room) postsBy(authors ...ident.PubKey) []nostr.Event {
	return r.Relay.Query(nostr.Filter{Kinds: []int{relay.KindChat}, Authors: relay.Strings(authors...), Tags: relay.ByTag("h", r.ID)})
}

func (u *user) reply(r room, question nostr.Event) nostr.Event {
	u.t.Helper()
	u.await("a reply to "+question.Content, func() bool { return len(r.Replies(question)) > 0 })
	return r.Replies(question)[0]
}

// listed are the ids on the relay's copy of an agent's kind 10009, sorted.
func (p *place) listed(agent ident.PubKey) string {
	var ids []string
	for _, list := range p.Relay.Query(nostr.Filter{Kinds: []int{relay.KindGroupList}, Authors: relay.Strings(agent)}) {
		ids = append(ids, relay.Tags[string](&list, "group")...)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func (u *user) hasSocket() bool {
	entries, _ := os.ReadDir(u.Paths.Data)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Type() == os.ModeSocket })
}

func (p *place) profile(key ident.PubKey) (content string) {
	for _, event := range p.Relay.Query(nostr.Filter{Kinds: []int{relay.KindProfile}, Authors: relay.Strings(key)}) {
		content = event.Content
	}
	return content
}

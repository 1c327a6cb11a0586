// Package practice is a small Edufeed website with its relay and a stand-in model, for the demo and the tests.
package practice

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

// Options are a site's settings. The zero value is a working site in English.
type Options struct {
	Relay     embedded.Options
	AgentsOff bool          // the site's operator has switched agents off
	Language  lang.Language // of the first names and the model; pages follow the browser
}

// Site is an http.Handler for the website, its relay and the model, all on one host.
type Site struct {
	URL      string // the origin
	RelayURL string
	ModelURL string // the practice model's base-url
	Relay    *embedded.Relay
	Teacher  *Person // who is logged in, owns the agents and moderates every group
	Pupil    *Person
	Class    Group // a group of the teacher and the pupil

	options Options
	host    string
	pages   http.Handler
	server  *http.Server
	running sync.WaitGroup

	mu       sync.Mutex
	groups   []Group
	sent     map[string]bool                  // event ids
	saved    map[ident.PubKey]nostr.Timestamp // the latest save or removal of each agent
	presence map[ident.PubKey]nostr.Event
	beat     chan struct{} // closed and replaced when presence changes
}

// Start serves a new site on a free loopback port.
func Start(options Options) (*Site, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the practice site: %w", err)
	}
	s, err := New("http://"+listener.Addr().String(), options)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	s.server = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	s.running.Go(func() { _ = s.server.Serve(listener) }) // ends with Close
	return s, nil
}

// New returns a site that the caller serves at origin, such as "https://site.test".
func New(origin string, options Options) (*Site, error) {
	_, host, _ := strings.Cut(origin, "://")
	s := &Site{
		URL: origin, RelayURL: "ws" + strings.TrimPrefix(origin, "http"), ModelURL: origin + "/v1",
		Relay: embedded.New(options.Relay), options: options, host: host,
		sent: map[string]bool{}, saved: map[ident.PubKey]nostr.Timestamp{},
		presence: map[ident.PubKey]nostr.Event{}, beat: make(chan struct{}),
	}
	s.pages = s.routes()
	beats := s.Relay.Watch(context.Background(), nostr.Filter{Kinds: []int{kindPresence}})
	s.running.Go(func() { s.followPresence(beats) })
	s.Teacher, s.Pupil = s.NewPerson(options.Language.T("Teacher")), s.NewPerson(options.Language.T("Pupil 1"))
	var err error
	if s.Class, err = s.CreateGroup(Group{Name: options.Language.T("Class 7b")}, s.Pupil); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the site and its relay.
func (s *Site) Close() {
	if s.server != nil {
		_ = s.server.Close()
	}
	s.Relay.Close()
	s.running.Wait()
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	// A page elsewhere can point its own name at this computer, and would then pass for the same origin.
	case r.Host != s.host && strings.ToLower(r.Host) != strings.Replace(s.host, "127.0.0.1", "localhost", 1):
		http.Error(w, "this site answers only at "+s.URL, http.StatusMisdirectedRequest)
	case isForRelay(r):
		s.Relay.ServeHTTP(w, r)
	default:
		s.pages.ServeHTTP(w, r)
	}
}

func isForRelay(r *http.Request) bool {
	return r.Header.Get("Upgrade") != "" || strings.Contains(r.Header.Get("Accept"), "application/nostr+json") ||
		strings.HasSuffix(r.URL.Path, "/query") || strings.HasSuffix(r.URL.Path, "/events")
}

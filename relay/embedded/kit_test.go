package embedded_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/coder/websocket"
	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/memnet"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

const host = "wss://relay.test"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type user struct{ secret, key string }

func newUser() user {
	secret := nostr.GeneratePrivateKey()
	return user{secret, must(nostr.GetPublicKey(secret))}
}

func (u user) sign(event nostr.Event) nostr.Event {
	event.CreatedAt = cmp.Or(event.CreatedAt, nostr.Now())
	check(event.Sign(u.secret))
	return event
}

// in signs an event for a group.
func (u user) in(group string, kind int, tags ...nostr.Tag) nostr.Event {
	return u.sign(nostr.Event{Kind: kind, Tags: append(nostr.Tags{{"h", group}}, tags...)})
}

func (u user) say(group, text string) nostr.Event {
	return u.sign(nostr.Event{Kind: 9, Tags: nostr.Tags{{"h", group}}, Content: text})
}

// world is a relay with the group "class" of a teacher, who is a relay member, and a pupil, who is not.
type world struct {
	*testing.T
	relay                    *embedded.Relay
	client                   *http.Client
	teacher, pupil, stranger user
}

func inWorld(t *testing.T, options embedded.Options, test func(w world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		network := memnet.New()
		defer network.Close()
		w := world{t, embedded.New(options), network.Client(), newUser(), newUser(), newUser()}
		defer w.relay.Close()
		network.Serve("relay.test", w.relay)
		w.relay.AddMember(ident.PubKey(w.teacher.key))
		w.createGroup("class")
		test(w)
	})
}

func (w world) createGroup(id string, metadata ...nostr.Tag) {
	check(w.relay.Publish(w.teacher.in(id, 9007, metadata...)))
	check(w.relay.Publish(w.teacher.in(id, 9000, nostr.Tag{"p", w.pupil.key})))
}

// peer is a connection that notes each frame in a few words.
type peer struct {
	world
	url       string
	socket    *websocket.Conn
	notes     chan string
	challenge chan string
}

func (w world) dial(path string) peer {
	socket, _, err := websocket.Dial(w.Context(), host+path, &websocket.DialOptions{HTTPClient: w.client}) //nolint:bodyclose // Dial does
	check(err)
	p := peer{w, host + path, socket, make(chan string, 3000), make(chan string, 2)}
	go func() {
		for {
			_, frame, err := socket.Read(context.Background())
			if err != nil {
				p.notes <- "cut"
				return
			}
			p.note(frame)
		}
	}()
	return p
}

func (p peer) note(frame []byte) {
	switch message := nostr.ParseMessage(frame).(type) {
	case *nostr.AuthEnvelope:
		p.challenge <- *message.Challenge
	case *nostr.EventEnvelope:
		p.notes <- fmt.Sprint(message.Kind, message.Content)
	case *nostr.OKEnvelope:
		p.notes <- fmt.Sprint(message.OK, message.Reason)
	case *nostr.ClosedEnvelope:
		p.notes <- "CLOSED " + message.Reason
	case *nostr.EOSEEnvelope:
		p.notes <- "EOSE"
	default:
		p.notes <- string(frame)
	}
}

func (p peer) send(message json.Marshaler) peer {
	check(p.socket.Write(p.Context(), websocket.MessageText, must(message.MarshalJSON())))
	return p
}

func (p peer) publish(event nostr.Event) peer { return p.send(nostr.EventEnvelope{Event: event}) }

func (p peer) request(filter nostr.Filter) peer {
	return p.send(nostr.ReqEnvelope{SubscriptionID: "s", Filters: nostr.Filters{filter}})
}

func (p peer) prove(u user, url, challenge string) peer {
	return p.send(nostr.AuthEnvelope{Event: u.sign(nostr.Event{Kind: 22242, Tags: nostr.Tags{{"relay", url}, {"challenge", challenge}}})})
}

func (p peer) signIn(u user) peer { return p.prove(u, p.url, <-p.challenge).expect("true") }

// heard is all that has arrived since the last call.
func (p peer) heard() (notes []string) {
	for synctest.Wait(); len(p.notes) > 0; {
		notes = append(notes, <-p.notes)
	}
	return notes
}

func (p peer) expect(want ...string) peer {
	p.Helper()
	if got := p.heard(); !slices.Equal(got, want) {
		p.Errorf("heard %q, want %q", got, want)
	}
	return p
}

func chatOf(group string) nostr.Filter {
	return nostr.Filter{Kinds: []int{9}, Tags: nostr.TagMap{"h": {group}}}
}

package pairing

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip44"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/backoff"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// abandonedAfter is how long the first user of a link may stay silent before it can be used again, as after a reload.
const abandonedAfter = 15 * time.Second

// Owner is who used the link.
type Owner struct {
	Key  ident.PubKey
	Name string
}

// Handshake listens for the answer to an invitation.
type Handshake struct {
	invitation Invitation
	key        relay.Key
	log        *slog.Logger
	life       context.Context
	end        context.CancelFunc
	tasks      sync.WaitGroup
	inbox      chan received

	mu    sync.Mutex
	conns map[relay.URL]*relay.Conn
}

type received struct {
	conn  *relay.Conn
	event *nostr.Event
}

// response is a NIP-46 answer.
type response struct {
	ID     string `json:"id"`
	Result string `json:"result"`
	Error  string `json:"error"`
}

// signer is the browser's throwaway key, which has shown the secret.
type signer struct {
	key       string
	request   string // the id of our question for the owner's key
	since     time.Time
	clockLags time.Duration
}

// Listen returns once a relay listens: the answer is ephemeral and sent only once. Wait must follow.
func Listen(ctx context.Context, dialer *relay.Dialer, key relay.Key, invitation Invitation, log *slog.Logger) (*Handshake, error) {
	h := &Handshake{invitation: invitation, key: key, log: log, inbox: make(chan received, 64), conns: map[relay.URL]*relay.Conn{}}
	h.life, h.end = context.WithCancel(ctx)
	firstTries := make(chan error, len(invitation.Relays))
	for _, address := range invitation.Relays {
		var once sync.Once
		report := func(err error) { once.Do(func() { firstTries <- err }) }
		h.tasks.Go(func() {
			relay.Link{
				Dialer: dialer, URL: relay.URL(address), Key: key, Log: log, Down: report,
				Serve: func(ctx context.Context, conn *relay.Conn) error { return h.serve(ctx, conn, report) },
			}.Run(h.life)
			report(ctx.Err())
		})
	}
	err := awaitListening(firstTries)
	if err == nil {
		return h, nil
	}
	h.close()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, lang.T("The site's relay is unreachable, so pairing cannot start. Check your internet connection. (%s)", err)
}

// awaitListening needs one relay, and then gives the others a moment: the browser may reach only some.
func awaitListening(firstTries chan error) error {
	err := errors.New("the site names no relay")
	var enough <-chan time.Time
	for range cap(firstTries) {
		select {
		case <-enough:
			return nil
		case result := <-firstTries:
			if enough == nil {
				if err = result; err == nil {
					enough = time.After(2 * time.Second)
				}
			}
		}
	}
	return err
}

func (h *Handshake) close() {
	h.end()
	h.tasks.Wait()
}

func (h *Handshake) serve(ctx context.Context, conn *relay.Conn, listening func(error)) error {
	take := func(event *nostr.Event) {
		select {
		case h.inbox <- received{conn, event}:
		default: // a flood; the request is repeated
		}
	}
	startOver := func() { conn.Drop(&relay.Refusal{Reason: "the subscription ended"}) }
	// No "since": the other side's clock may be off.
	_, stored, err := conn.Subscribe(ctx, relay.Listener{Event: take, Interrupted: startOver},
		nostr.Filter{Kinds: []int{relay.KindConnect}, Tags: relay.ByTag("p", h.key.Public)})
	if err != nil {
		return err
	}
	h.mu.Lock()
	h.conns[conn.URL] = conn
	h.mu.Unlock()
	for _, event := range stored {
		take(event)
	}
	listening(nil)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-conn.Done():
			return conn.Err()
		case <-time.After(relay.PollInterval):
			_ = conn.Ping(ctx) // ends a connection that has gone silent
		}
	}
}

// Wait returns the owner, or the error of Listen's context.
func (h *Handshake) Wait() (Owner, error) {
	defer h.close()
	var current *signer
	var askAgain <-chan time.Time
	for asked := 0; ; {
		select {
		case <-h.life.Done():
			return Owner{}, h.life.Err()
		case <-askAgain:
		case message := <-h.inbox:
			answer := h.open(message.event)
			if current != nil && message.event.PubKey == current.key && answer.ID == current.request {
				if owner, err := ident.ParsePubKey(answer.Result); err == nil && answer.Error == "" && owner != h.key.Public {
					return h.describe(message.conn, owner), nil
				}
			}
			if !h.accepts(answer, current) {
				message.conn.Ignore(message.event, "it is not the answer that pairing waits for")
				continue
			}
			current, asked = &signer{message.event.PubKey, rand.Text(), time.Now(), time.Since(message.event.CreatedAt.Time())}, 0
		}
		h.ask(current, asked)
		asked++
		askAgain = time.After(backoff.Delay(min(asked, 3)))
	}
}

func (h *Handshake) accepts(answer response, current *signer) bool {
	showsSecret := answer.Error == "" && subtle.ConstantTimeCompare([]byte(answer.Result), []byte(h.invitation.Secret)) == 1
	return showsSecret && (current == nil || time.Since(current.since) > abandonedAfter)
}

// open gives an empty response for whatever it cannot read.
func (h *Handshake) open(event *nostr.Event) (answer response) {
	if conversation, err := nip44.GenerateConversationKey(event.PubKey, string(h.key.Secret)); err == nil {
		if plain, err := nip44.Decrypt(event.Content, conversation); err == nil {
			_ = json.Unmarshal([]byte(plain), &answer)
		}
	}
	return answer
}

// ask sends a fresh event each time, since a browser drops a repeated id.
func (h *Handshake) ask(to *signer, attempt int) {
	conversation, err := nip44.GenerateConversationKey(to.key, string(h.key.Secret))
	if err != nil {
		return
	}
	sealed, err := nip44.Encrypt(`{"id":"`+to.request+`","method":"get_public_key","params":[]}`, conversation)
	if err != nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, conn := range h.conns {
		// Every other try goes by the signer's clock, in case ours is fast and the relay does not tell its own.
		date := conn.Now()
		if attempt%2 == 1 {
			date = time.Now().Add(-to.clockLags)
		}
		h.tasks.Go(func() { _ = conn.Publish(h.life, h.key.Sign(relay.KindConnect, date, sealed, nostr.Tag{"p", to.key})) })
	}
}

func (h *Handshake) describe(conn *relay.Conn, owner ident.PubKey) Owner {
	ctx, cancel := context.WithTimeout(h.life, 2*time.Second)
	defer cancel()
	people, _ := conn.People(ctx, []ident.PubKey{owner}) // the key alone will do
	return Owner{Key: owner, Name: people[owner].Name}
}

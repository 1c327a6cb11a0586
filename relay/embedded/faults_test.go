package embedded_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

func TestDisruptionsHitOnlyOpenConnections(t *testing.T) {
	for disruption, want := range map[embedded.Disruption]struct {
		heard []string
		pongs bool
	}{
		embedded.Drop:               {[]string{"cut"}, false},
		embedded.Deafen:             {nil, false},
		embedded.Starve:             {nil, true},
		embedded.CloseSubscriptions: {[]string{"CLOSED error: subscription ended"}, true},
		embedded.Rechallenge:        {nil, true},
	} {
		inWorld(t, embedded.Options{}, func(w world) {
			w.createGroup("private", nostr.Tag{"private"})
			before := w.dial("").signIn(w.pupil).request(chatOf("private")).expect("EOSE")
			w.relay.Disrupt(disruption)
			after := w.dial("").signIn(w.pupil).request(chatOf("private")).expect("EOSE")
			check(w.relay.Publish(w.teacher.say("private", "hello")))
			before.expect(want.heard...)
			after.expect("9hello")
			ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
			defer cancel()
			if err := before.socket.Ping(ctx); (err == nil) != want.pongs {
				w.Errorf("disruption %d: ping: %v", disruption, err)
			}
			if disruption == embedded.Rechallenge {
				before.signIn(w.pupil)
			}
			_ = before.socket.CloseNow()
			if before.heard(); w.relay.Connections() != 1 {
				w.Errorf("disruption %d: %d connections are left", disruption, w.relay.Connections())
			}
		})
	}
}

func TestFatesOfSingleEvents(t *testing.T) {
	inWorld(t, embedded.Options{}, func(w world) {
		by := func(fates map[string]embedded.Fate) func(nostr.Event) embedded.Fate {
			return func(event nostr.Event) embedded.Fate { return fates[event.Content] }
		}
		w.relay.SetFaults(embedded.Faults{
			Incoming: by(map[string]embedded.Fate{"lost": embedded.Lose, "unconfirmed": embedded.LoseOK}),
			Outgoing: by(map[string]embedded.Fate{"late": embedded.Delay, "twice": embedded.Duplicate, "unseen": embedded.Lose}),
		})
		reader, writer := w.dial("").request(chatOf("class")).expect("EOSE"), w.dial("")
		for _, text := range []string{"late", "lost", "unconfirmed", "twice", "unseen"} {
			writer.publish(w.pupil.say("class", text))
		}
		time.Sleep(time.Second)
		writer.expect("true", "true", "true")
		reader.expect("9unconfirmed", "9twice", "9twice", "9late")
		reader.request(chatOf("class")).expect("9unseen", "9twice", "9unconfirmed", "9late", "EOSE")
	})
}

func TestStandingFaultsAndInjection(t *testing.T) {
	inWorld(t, embedded.Options{}, func(w world) {
		get := func(path string) *httptest.ResponseRecorder {
			response := httptest.NewRecorder()
			w.relay.ServeHTTP(response, httptest.NewRequestWithContext(w.Context(), http.MethodGet, path, nil))
			return response
		}
		p := w.dial("").request(chatOf("class")).expect("EOSE")
		w.relay.Inject(nostr.Event{Kind: 9, Tags: nostr.Tags{{"h", "class"}}, Content: "unsigned"})
		w.relay.InjectFrame([]byte("noise"))
		p.expect("9unsigned", "noise")

		w.relay.SetFaults(embedded.Faults{RefusedKinds: []int{20001}, ClockShift: -5 * time.Minute, NoEndpoints: true})
		p.publish(w.pupil.sign(nostr.Event{Kind: 20001})).publish(w.pupil.say("class", "early")).expect("falseblocked: kind unallowed", "true")
		if date := must(http.ParseTime(get("/").Header().Get("Date"))); time.Since(date) != 5*time.Minute || get("/c/class").Code != 404 {
			w.Errorf("the relay's date is %v, its endpoint answers %d", date, get("/c/class").Code)
		}
		if w.relay.SetFaults(embedded.Faults{RefuseConnections: true}); get("/").Code != 503 {
			w.Error("a refusing relay answers")
		}
	})
}

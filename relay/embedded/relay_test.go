package embedded_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"
	"pgregory.net/rapid"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

func TestRefusesWhatPyramidRefuses(t *testing.T) {
	inWorld(t, embedded.Options{}, func(w world) {
		w.createGroup("closed", nostr.Tag{"closed"}, nostr.Tag{"supported_kinds", "11"})
		class, stranger, pupil := nostr.Tags{{"h", "class"}}, nostr.Tag{"p", w.stranger.key}, nostr.Tag{"p", w.pupil.key}
		old := w.pupil.sign(nostr.Event{Kind: 9, Tags: class, CreatedAt: nostr.Now() - 7201})
		hello, renamed, forged := w.pupil.say("class", "hello"), w.pupil.say("class", "a"), w.pupil.say("class", "b")
		renamed.ID, forged.Sig = "00", hello.Sig
		p := w.dial("")
		for _, step := range []struct {
			event nostr.Event
			want  string
		}{
			{hello, "true"},
			{hello, "trueduplicate: already have this event"},
			{renamed, "falseinvalid: id or signature is wrong"},
			{forged, "falseinvalid: id or signature is wrong"},
			{w.pupil.say("class", strings.Repeat("ä", 5000)), "true"},
			{w.pupil.say("class", strings.Repeat("ä", 5001)), "falseblocked: content is too big"},
			{w.stranger.say("class", ""), "falseblocked: unknown member"},
			{w.pupil.say("none", ""), "falseblocked: group 'none' doesn't exist"},
			{w.pupil.say("closed", ""), "falseblocked: kind not supported by this group"},
			{w.pupil.in("class", 9, nostr.Tag{"previous", hello.ID[:8]}), "true"},
			{w.pupil.in("class", 9, nostr.Tag{"previous", "zz"}), "falseblocked: previous id 'zz' wasn't found in this group"},
			{w.teacher.in("class", 5, nostr.Tag{"e", hello.ID}), "true"},
			{hello, "trueduplicate: already have this event"},
			{w.pupil.in("class", 5, nostr.Tag{"e", hello.ID}), "true"},
			{hello, "falseblocked: this was deleted"},
			{old, "true"},
			{w.pupil.in("class", 5, nostr.Tag{"e", old.ID}), "falseblocked: can't delete very old group message"},
			{w.teacher.in("class", 9005, nostr.Tag{"e", old.ID}), "true"},
			{old, "falseblocked: this was deleted"},
			{w.pupil.in("class", 9000, stranger), "falserestricted: insufficient permissions"},
			{w.teacher.in("class", 9000, pupil), "falseblocked: all targets are members already"},
			{w.teacher.in("class", 9001, stranger), "falseblocked: all targets have left already"},
			{
				w.teacher.sign(nostr.Event{Kind: 9001, Tags: append(class, pupil), CreatedAt: nostr.Now() - 61}),
				"falseblocked: moderation action is too old (older than 1 minute ago)",
			},
			{w.teacher.in("new", 9007), "falseauth-required: must authenticate to create a group"},
			{w.teacher.sign(nostr.Event{Kind: 39002, Tags: nostr.Tags{{"d", "class"}}}), "falseblocked: kind unallowed"},
			{w.teacher.sign(nostr.Event{Kind: 44200}), "falseblocked: kind unallowed"},
			{w.teacher.sign(nostr.Event{Kind: 30177}), "true"},
			{w.pupil.sign(nostr.Event{Kind: 30177}), "falserestricted: not authorized"},
			{w.pupil.sign(nostr.Event{Kind: 5}), "falserestricted: not authorized"},
			{w.stranger.sign(nostr.Event{Kind: 24133}), "true"},
			{w.stranger.sign(nostr.Event{Kind: 24133, Tags: slices.Repeat(nostr.Tags{pupil}, 15)}), "falseblocked: too many indexable tags"},
			{w.stranger.sign(nostr.Event{Kind: 0}), "falserestricted: not authorized"},
			{w.stranger.sign(nostr.Event{Kind: 20001}), "falserestricted: not authorized"},
			{w.stranger.in("class", 9021), "true"},
			{w.stranger.sign(nostr.Event{Kind: 0}), "true"},
			{w.stranger.sign(nostr.Event{Kind: 20001}), "true"},
			{w.stranger.in("class", 9021), "falseduplicate: already a member"},
			{w.stranger.in("class", 9022), "true"},
			{w.stranger.say("class", ""), "falseblocked: unknown member"},
			{w.stranger.in("closed", 9021), "true"},
			{w.stranger.in("closed", 11), "falseblocked: unknown member"},
			{w.stranger.in("closed", 9021, nostr.Tag{"code", "c"}), "falserestricted: group is closed, you need an invite code"},
			{w.teacher.in("closed", 9009, nostr.Tag{"code", "c"}), "true"},
			{w.stranger.in("closed", 9021, nostr.Tag{"code", "c"}), "true"},
			{w.teacher.in("closed", 9001, stranger), "true"},
			{w.stranger.in("closed", 9021), "falseblocked: you were removed"},
		} {
			p.publish(step.event).expect(step.want)
		}
	})
}

func TestAddressesKeepTheNewestUntilDeleted(t *testing.T) {
	inWorld(t, embedded.Options{}, func(w world) {
		version := func(text string, age nostr.Timestamp) nostr.Event {
			return w.teacher.sign(nostr.Event{Kind: 30175, Tags: nostr.Tags{{"d", "a:b"}}, Content: text, CreatedAt: nostr.Now() - age})
		}
		p, personas := w.dial(""), nostr.Filter{Kinds: []int{30175}}
		p.publish(version("new", 5)).publish(version("old", 9)).request(personas).expect("true", "true", "30175new", "EOSE")
		deletion := nostr.Event{Kind: 5, Tags: nostr.Tags{{"a", "30175:" + w.teacher.key + ":a:b"}}, CreatedAt: nostr.Now() - 5}
		p.publish(w.teacher.sign(deletion)).request(personas).expect("true", "EOSE")
		p.publish(version("old", 5)).publish(version("again", 4)).expect("falseblocked: this was deleted", "30175again", "true")
	})
}

func TestSignInWorksOnceAndOnlyForThisRelay(t *testing.T) {
	inWorld(t, embedded.Options{}, func(w world) {
		p, failed := w.dial(""), "falseerror: failed to authenticate"
		challenge := <-p.challenge
		p.prove(w.pupil, "wss://other.test", challenge).prove(w.pupil, host, "guess").expect(failed, failed)
		p.prove(w.pupil, host+"/", challenge).prove(w.pupil, host, challenge).expect("true", "falseblocked: already authenticated")
	})
}

func TestPrivateAndHiddenGroups(t *testing.T) {
	inWorld(t, embedded.Options{}, func(w world) {
		w.createGroup("private", nostr.Tag{"private"})
		w.createGroup("hidden", nostr.Tag{"hidden"})
		w.createGroup("both", nostr.Tag{"private"}, nostr.Tag{"hidden"})
		state := func(id string) nostr.Filter { return nostr.Filter{Tags: nostr.TagMap{"d": {id}}} }
		rosters := nostr.Filter{Kinds: []int{39002}, Tags: nostr.TagMap{"p": {w.pupil.key}}}

		outside := w.dial("").request(chatOf("private")).expect("CLOSED auth-required: you're trying to access a private group")
		outside.signIn(w.stranger).request(chatOf("private")).
			expect("CLOSED restricted: you're trying to access a group of which you're not a member")
		outside.request(state("private")).expect("39000", "EOSE")
		outside.request(state("hidden")).expect("39002", "39001", "39000", "EOSE")
		outside.request(state("both")).expect("EOSE")
		outside.request(rosters).expect("39002", "EOSE")
		outside.request(nostr.Filter{LimitZero: true}).expect("EOSE")

		inside := w.dial("").signIn(w.pupil).request(rosters).expect("39002", "39002", "39002", "39002", "EOSE")
		inside.request(nostr.Filter{LimitZero: true}).expect("EOSE")
		check(w.relay.Publish(w.teacher.say("private", "hello")))
		check(w.relay.Publish(w.teacher.in("private", 9000, nostr.Tag{"p", newUser().key})))
		inside.expect("9hello", "9000", "39001", "39002")
		check(w.relay.Publish(w.teacher.in("private", 9001, nostr.Tag{"p", w.pupil.key})))
		inside.expect()
		outside.expect()
	})
}

func TestEndpointsShareStoredEvents(t *testing.T) {
	for separate, crossed := range map[bool][]string{true: nil, false: {"9hello"}} {
		inWorld(t, embedded.Options{SeparateEndpoints: separate}, func(w world) {
			w.createGroup("channel", nostr.Tag{"parent", "class"})
			w.createGroup("unrelated")
			bare := w.dial("").request(chatOf("channel")).expect("EOSE")
			view := w.dial("/c/class").signIn(w.pupil).request(nostr.Filter{Kinds: []int{9}}).expect("EOSE")
			check(w.relay.PublishAt("class", w.teacher.say("channel", "hello")))
			check(w.relay.Publish(w.teacher.say("unrelated", "elsewhere")))
			view.expect("9hello").publish(w.pupil.say("unrelated", "")).expect("falseblocked: not part of this community")
			bare.expect(crossed...).request(chatOf("channel")).expect("9hello", "EOSE")
		})
	}
}

func TestEventsFromTheFutureAreHeldBack(t *testing.T) {
	inWorld(t, embedded.Options{}, func(w world) {
		ahead := func(seconds nostr.Timestamp) nostr.Event {
			return w.pupil.sign(nostr.Event{Kind: 9, Tags: nostr.Tags{{"h", "class"}}, CreatedAt: nostr.Now() + seconds})
		}
		p := w.dial("").publish(ahead(61)).request(chatOf("class")).expect("true", "EOSE")
		p.publish(ahead(60)).expect("9", "true")
		time.Sleep(61 * time.Second)
		p.expect("9")
	})
}

func TestQueriesStopAt500AndPage(t *testing.T) {
	inWorld(t, embedded.Options{}, func(w world) {
		events := make([]nostr.Event, 100_000)
		for i := range events {
			n := strconv.Itoa(i)
			events[i] = nostr.Event{ID: n, Kind: 9, CreatedAt: nostr.Timestamp(i), Tags: nostr.Tags{{"h", strconv.Itoa(i % 100)}}, Content: ":" + n}
		}
		w.relay.Load(events...)
		p, filter := w.dial(""), chatOf("7")
		filter.Limit = 1000
		if got := p.request(filter).heard(); len(got) != 501 || got[0] != "9:99907" || got[499] != "9:50007" {
			w.Errorf("got %d frames, from %s", len(got), got[0])
		}
		filter.Since, filter.Until = new(nostr.Timestamp(107)), new(nostr.Timestamp(307))
		p.request(filter).expect("9:307", "9:207", "9:107", "EOSE")
	})
}

func TestIndexesAgreeWithAPlainScan(t *testing.T) {
	check(flag.Set("rapid.seed", "1"))
	word, moment := rapid.SampledFrom([]string{"a", "b", "c"}), rapid.Map(rapid.IntRange(1, 6), func(n int) nostr.Timestamp { return nostr.Timestamp(n) })
	some := rapid.OneOf(rapid.Just([]string(nil)), rapid.SliceOfN(word, 0, 3))
	rapid.Check(t, func(t *rapid.T) {
		relay, events := embedded.New(embedded.Options{}), make([]nostr.Event, 20)
		defer relay.Close()
		for i := range events {
			events[i] = nostr.Event{
				ID: strconv.Itoa(i), Kind: 9, PubKey: word.Draw(t, "author"), CreatedAt: moment.Draw(t, "time"),
				Tags: nostr.Tags{{"p", word.Draw(t, "p")}, {"p", word.Draw(t, "p")}},
			}
			relay.Load(events[i], events[i])
		}
		filter := nostr.Filter{
			Authors: some.Draw(t, "authors"), Tags: nostr.TagMap{"p": some.Draw(t, "ps")}, Limit: rapid.IntRange(1, 25).Draw(t, "limit"),
			Since: rapid.Ptr(moment, true).Draw(t, "since"), Until: rapid.Ptr(moment, true).Draw(t, "until"),
		}
		want := slices.DeleteFunc(events, func(e nostr.Event) bool { return !filter.Matches(&e) })
		slices.SortStableFunc(want, func(a, b nostr.Event) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
		want = want[max(0, len(want)-filter.Limit):]
		if got := relay.Query(filter); !slices.EqualFunc(got, want, func(a, b nostr.Event) bool { return a.ID == b.ID }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// post sends a body to the bridge with a NIP-98 proof for another or the same body.
func (w world) post(as user, path, body, proven string) string {
	url := "https://relay.test" + path
	proof := as.sign(nostr.Event{Kind: 27235, Tags: nostr.Tags{
		{"u", url}, {"method", "POST"}, {"payload", fmt.Sprintf("%x", sha256.Sum256([]byte(proven)))},
	}})
	request := must(http.NewRequestWithContext(w.Context(), http.MethodPost, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Nostr "+base64.StdEncoding.EncodeToString(must(json.Marshal(proof))))
	response, err := w.client.Do(request)
	check(err)
	defer func() { _ = response.Body.Close() }()
	return fmt.Sprintf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
}

func TestBridge(t *testing.T) {
	inWorld(t, embedded.Options{}, func(w world) {
		w.createGroup("private", nostr.Tag{"private"})
		event, query := w.pupil.say("private", "hello"), nostr.Filters{chatOf("private")}.String()
		expect := func(got, want string) {
			if w.Helper(); !strings.HasPrefix(got, want) {
				w.Errorf("got %q, want %q", got, want)
			}
		}
		expect(w.post(w.pupil, "/query", query, query), "200 []")
		expect(w.post(w.pupil, "/events", event.String(), event.String()), `200 {"event_id":"`+event.ID+`","accepted":true,"message":""}`)
		expect(w.post(w.pupil, "/c/private/query", query, query), "200 ["+event.String()+"]")
		expect(w.post(w.stranger, "/query", query, query), "403 restricted:")
		expect(w.post(w.pupil, "/query", query, "[]"), "401")
		expect(w.post(w.pupil, "/events", "{", "{"), "400")
		w.relay.SetFaults(embedded.Faults{NoBridge: true})
		expect(w.post(w.pupil, "/query", query, query), "404")
	})
}

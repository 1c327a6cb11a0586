package practice_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip44"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newSite(t *testing.T) *practice.Site {
	t.Helper()
	site := must(practice.New("http://127.0.0.1:8000", practice.Options{}))
	t.Cleanup(site.Close)
	return site
}

// bot is an agent's key without an app behind it.
type bot struct {
	secret string
	key    ident.PubKey
}

func newBot() bot {
	secret := nostr.GeneratePrivateKey()
	return bot{secret, ident.PubKey(must(nostr.GetPublicKey(secret)))}
}

func (b bot) publish(site *practice.Site, event nostr.Event) {
	event.CreatedAt = nostr.Now()
	check(event.Sign(b.secret))
	check(site.Relay.Publish(event))
}

func (b bot) link(site *practice.Site) string {
	uri := "nostrconnect://" + string(b.key) + "?relay=" + url.QueryEscape(site.RelayURL) + "&secret=s3cret&name=Edufeed+Agent"
	return site.URL + "/agents/connect#" + url.QueryEscape(uri)
}

// listen plays the app's part of a pairing, and reports the results of the two messages that it gets.
func (b bot) listen(ctx context.Context, site *practice.Site) <-chan [2]string {
	messages := site.Relay.Watch(ctx, nostr.Filter{Kinds: []int{24133}, Tags: nostr.TagMap{"p": {string(b.key)}}})
	results := make(chan [2]string, 1)
	go func() {
		ack := <-messages
		cipher := must(nip44.GenerateConversationKey(ack.PubKey, b.secret))
		result := func(event nostr.Event) string {
			var message struct{ Result string }
			check(json.Unmarshal([]byte(must(nip44.Decrypt(event.Content, cipher))), &message))
			return message.Result
		}
		request := must(nip44.Encrypt(`{"id":"1","method":"get_public_key","params":[]}`, cipher))
		b.publish(site, nostr.Event{Kind: 24133, Tags: nostr.Tags{{"p", ack.PubKey}}, Content: request})
		results <- [2]string{result(ack), result(<-messages)}
	}()
	return results
}

func TestPairingTellsTheSecretAndTheOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, agent := newSite(t), newBot()
		results := agent.listen(t.Context(), site)
		if key := must(site.Pair(t.Context(), agent.link(site))); key != agent.key {
			t.Errorf("paired %s", key)
		}
		if got := <-results; got != [2]string{"s3cret", string(site.Teacher.PubKey)} {
			t.Errorf("the agent heard %q", got)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := site.Pair(ctx, agent.link(site)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("pairing with an app that no longer listens: %v", err)
		}
	})
}

func FuzzPairRefusesOrWaits(f *testing.F) {
	site := must(practice.New("http://site.test", practice.Options{}))
	f.Cleanup(site.Close)
	link := newBot().link(site)
	for _, seed := range []string{link, strings.ToUpper(link), link[:70], "", "#%zz", "nostrconnect://00?relay=x&secret=y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, link string) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := site.Pair(ctx, link)
		if !errors.Is(err, context.Canceled) && (err == nil || !strings.Contains(err.Error(), "not a connection link")) {
			t.Errorf("got %v", err)
		}
	})
}

func TestSaveAndRemovePublishInTheWebsitesOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newSite(t)
		other := must(site.CreateGroup(practice.Group{Name: "Other", Private: true}))
		agent := practice.Agent{PubKey: newBot().key, Name: "Tutor", Instructions: "Be brief.", Groups: []practice.Group{site.Class}}
		events := site.Relay.Watch(t.Context(), nostr.Filter{Authors: []string{string(site.Teacher.PubKey)}, LimitZero: true})
		expect := func(kinds ...int) {
			t.Helper()
			for _, kind := range kinds {
				if event := <-events; event.Kind != kind {
					t.Fatalf("got kind %d, want %d", event.Kind, kind)
				}
			}
		}
		// Moving back and forth within one second repeats events that the relay already has.
		for i, group := range []practice.Group{site.Class, other, site.Class, other} {
			agent.Groups, agent.Name = []practice.Group{group}, agent.Name+"!"
			check(site.Save(agent))
			expect([]int{30177, 30175, 9000, 9001}[:min(3+i, 4)]...)
		}
		agent.Runtime, agent.RespondTo = "buzz-agent", practice.OwnerOnly
		if got := site.Agents(); !reflect.DeepEqual(got, []practice.Agent{agent}) {
			t.Errorf("saved %+v, want %+v", got, agent)
		}
		check(site.Remove(agent.PubKey))
		expect(9001, 5)
		if got := site.Agents(); len(got) != 0 {
			t.Errorf("left %+v", got)
		}
		check(site.Save(agent))
		if got := site.Agents(); len(got) != 1 {
			t.Errorf("saving again gave %+v", got)
		}
	})
}

func TestMessagesCarryTheWebsitesTags(t *testing.T) {
	site, agent := newSite(t), newBot()
	check(site.AddMembers(site.Class, agent.key))
	h, teacher, pupil := nostr.Tag{"h", site.Class.ID}, string(site.Teacher.PubKey), string(site.Pupil.PubKey)
	post := must(site.Teacher.Say(site.Class, "Ask here."))
	question := must(site.Pupil.Reply(post, practice.Mention(agent.key)+" why, "+practice.Mention(agent.key)+"?"))
	nested := must(site.Teacher.Reply(question, "Good question."))
	want := []nostr.Tags{
		{h},
		{h, {"e", post.ID, "", "reply"}, {"p", teacher}, {"p", string(agent.key)}},
		{h, {"e", post.ID, "", "root"}, {"e", question.ID, "", "reply"}, {"p", pupil}},
	}
	if got := []nostr.Tags{post.Tags, question.Tags, nested.Tags}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	agent.publish(site, nostr.Event{Kind: 9, Tags: nested.Tags, Content: "Because."})
	if reply := must(site.WaitReply(t.Context(), question)); reply.Content != "Because." || len(site.Replies(question)) != 1 {
		t.Errorf("the reply is %q, of %d", reply.Content, len(site.Replies(question)))
	}
	if got := site.Replies(post); len(got) != 0 {
		t.Errorf("replies to others count as answers to the post: %v", got)
	}

	if err := site.Pupil.Delete(post); err == nil {
		t.Error("a pupil deleted the teacher's post")
	}
	check(errors.Join(site.Teacher.Delete(question), site.Teacher.Delete(post)))
	if left := site.Relay.Query(nostr.Filter{IDs: []string{post.ID, question.ID}}); len(left) != 0 {
		t.Errorf("not deleted: %v", left)
	}
}

func TestPresenceExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, agent := newSite(t), newBot()
		check(site.AddMembers(site.Class, agent.key))
		time.AfterFunc(time.Second, func() { agent.publish(site, nostr.Event{Kind: 20001, Content: " Online "}) })
		check(site.WaitPresence(t.Context(), agent.key, "online"))
		time.Sleep(301 * time.Second)
		if got := site.Presence(agent.key); got != "offline" {
			t.Errorf("after five silent minutes: %s", got)
		}
	})
}

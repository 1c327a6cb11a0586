package practice

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Person is someone with an account on the site. An error from their methods wraps the relay's embedded.Refusal.
type Person struct {
	Name   string
	PubKey ident.PubKey
	Secret ident.Secret
	Skew   time.Duration // their clock minus the real one
	site   *Site
}

type profile struct {
	Name string `json:"name"`
}

// NewPerson opens an account and publishes its profile, unless the relay is set to refuse profiles.
func (s *Site) NewPerson(name string) *Person {
	p := s.newKey()
	p.Name = name
	s.Relay.AddMember(p.PubKey)
	_, _ = p.Publish(nostr.Event{Kind: nostr.KindProfileMetadata, Content: toJSON(profile{name})})
	return p
}

func (s *Site) newKey() *Person {
	secret := nostr.GeneratePrivateKey()
	key, _ := nostr.GetPublicKey(secret) // fails only on text that is not hex
	return &Person{PubKey: ident.PubKey(key), Secret: ident.Secret(secret), site: s}
}

func toJSON[T any](value T) string {
	data, _ := json.Marshal(value) // only plain data gets here
	return string(data)
}

func (p *Person) now() nostr.Timestamp { return nostr.Timestamp(time.Now().Add(p.Skew).Unix()) }

// Sign dates an event, if it has no date, and signs it.
func (p *Person) Sign(event nostr.Event) nostr.Event {
	if event.CreatedAt == 0 {
		event.CreatedAt = p.now()
	}
	_ = event.Sign(string(p.Secret)) // fails only on a bad key
	return event
}

// Publish signs an event and sends it as a browser would: a channel's through its community's endpoint.
func (p *Person) Publish(event nostr.Event) (nostr.Event, error) {
	event = p.Sign(event)
	for !p.site.isFirst(event) { // the same words in the same second are still a second message
		event.Tags = append(slices.Clone(event.Tags), nostr.Tag{"nonce", rand.Text()})
		event = p.Sign(event)
	}
	group, _ := p.site.group(groupOf(event))
	if err := p.site.Relay.PublishAt(group.Parent, event); err != nil {
		return event, fmt.Errorf("publish kind %d: %w", event.Kind, err)
	}
	return event, nil
}

func (s *Site) isFirst(event nostr.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.sent[event.ID]
	s.sent[event.ID] = true
	return first
}

// Mention is what the site's @ picker puts into a message.
func Mention(key ident.PubKey) string { return "nostr:" + key.Npub() }

var mentionPattern = regexp.MustCompile(`nostr:(npub|nprofile)1[0-9a-z]+`)

// Say starts a thread.
func (p *Person) Say(group Group, text string) (nostr.Event, error) {
	return p.post(nostr.Tags{{"h", group.ID}}, text)
}

// Ask starts a thread with a mention of the agent.
func (p *Person) Ask(group Group, agent ident.PubKey, text string) (nostr.Event, error) {
	return p.Say(group, Mention(agent)+" "+text)
}

// Reply answers a message. The site's thread panel replies to the thread's first message.
func (p *Person) Reply(parent nostr.Event, text string) (nostr.Event, error) {
	tags := nostr.Tags{{"h", groupOf(parent)}}
	if root := threadOf(parent); root != parent.ID {
		tags = append(tags, nostr.Tag{"e", root, "", "root"})
	}
	return p.post(append(tags, nostr.Tag{"e", parent.ID, "", "reply"}, nostr.Tag{"p", parent.PubKey}), text)
}

func (p *Person) post(tags nostr.Tags, text string) (nostr.Event, error) {
	for _, mention := range mentionPattern.FindAllString(text, -1) {
		if key, err := ident.ParsePubKey(mention); err == nil {
			tags = tags.AppendUnique(nostr.Tag{"p", string(key)})
		}
	}
	return p.Publish(nostr.Event{Kind: nostr.KindSimpleGroupChatMessage, Tags: tags, Content: strings.ToValidUTF8(text, "\uFFFD")})
}

// Delete takes back the person's own message (kind 5), or removes someone else's as a moderator (kind 9005).
func (p *Person) Delete(message nostr.Event) error {
	kind := nostr.KindSimpleGroupDeleteEvent
	if message.PubKey == string(p.PubKey) {
		kind = nostr.KindDeletion
	}
	_, err := p.Publish(nostr.Event{Kind: kind, Tags: nostr.Tags{{"h", groupOf(message)}, {"e", message.ID}}})
	return err
}

func groupOf(event nostr.Event) string {
	if tag := event.Tags.GetFirst([]string{"h", ""}); tag != nil {
		return tag.Value()
	}
	return ""
}

// marked is the id in the `e` tag with a marker. The site ignores unmarked ones.
func marked(message nostr.Event, marker string) string {
	for _, tag := range message.Tags {
		if len(tag) > 3 && tag[0] == "e" && tag[3] == marker {
			return tag[1]
		}
	}
	return ""
}

// threadOf is the id of the first message of a message's thread.
func threadOf(message nostr.Event) string {
	for _, marker := range []string{"root", "reply"} {
		if id := marked(message, marker); id != "" {
			return id
		}
	}
	return message.ID
}

func referringTo(message nostr.Event) nostr.Filter {
	return nostr.Filter{Kinds: []int{nostr.KindSimpleGroupChatMessage}, Tags: nostr.TagMap{"e": {message.ID}}}
}

// answers reports whether a message is an agent's reply to the question itself. Agents have no account here.
func (s *Site) answers(message, question nostr.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return marked(message, "reply") == question.ID && !s.sent[message.ID]
}

// Replies are the direct replies to a question so far, oldest first, without those of the site's own people.
func (s *Site) Replies(question nostr.Event) []nostr.Event {
	return slices.DeleteFunc(s.Relay.Query(referringTo(question)), func(e nostr.Event) bool { return !s.answers(e, question) })
}

// WaitReply waits for the first of Replies.
func (s *Site) WaitReply(ctx context.Context, question nostr.Event) (nostr.Event, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for message := range s.Relay.Watch(ctx, referringTo(question)) {
		if s.answers(message, question) {
			return message, nil
		}
	}
	return nostr.Event{}, fmt.Errorf("no reply: %w", ended(ctx))
}

package groups

import (
	"slices"
	"strings"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/transcript"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

func TestThreeAgentsOnTwoRelays(t *testing.T) {
	t.Parallel()
	u, north, south := newUser(t), newPlace(t), newPlace(t)
	open := north.room("agora", "Agora")
	closed := north.room("stoa", "Stoa", relay.Closed)
	private := south.room("agora", "Garden", relay.Private, relay.Closed) // the same id
	names := []string{"Sokrates", "Hypatia", "Zeno"}
	var agents []ident.PubKey
	for _, name := range names {
		agents = append(agents, u.newAgent(name, "--instructions", "Play "+name+".", "--traits", "like "+name))
		u.expect(0, words("group", "join", name, open.address), "is a member of Agora")
		u.Must("group", "set", name, "Agora", "response-rate=high")
	}
	sokrates, hypatia, zeno := agents[0], agents[1], agents[2]
	u.model.SetScript(func(r modelmock.Request) modelmock.Reply {
		_, name, _ := strings.Cut(r.System, "Your traits: like ")
		name, _, _ = strings.Cut(name, "\n")
		return modelmock.Reply{Text: name + " has more to say, @Person1."}
	})
	u.StartEngine()

	u.expect(0, words("group", "join", "Hypatia", closed.address), "pending")
	u.Check(north.AddMembers(closed.Group, hypatia))
	u.WaitAgent(hypatia, func(a engine.Agent) bool { return len(a.Groups) == 2 && a.State == engine.Running })
	contains(t, u.reply(closed, closed.ask(hypatia, "What is a cone?")).Content, "Hypatia has more")

	u.expect(0, words("group", "join", "Zeno", private.address+private.invite("tortoise")), "is a member of Garden")
	contains(t, u.reply(private, private.ask(zeno, "Our secret: who wins the race?")).Content, "Zeno has more")
	u.expect(1, words("group", "mute", "Zeno", "agora"), "Several groups fit", open.address, private.address)

	// Nobody is addressed, and the model would go on for ever.
	u.WaitState(sokrates, engine.Running)
	opening := open.say("Is virtue teachable?")
	u.await("three turns", func() bool { return len(open.postsBy(agents...)) >= 3 })
	// An opening in another group outlasts any pause that is still running in this one.
	u.Must("group", "set", "Hypatia", "Stoa", "response-rate=medium")
	u.reply(closed, closed.say("Is the earth round?"))
	posts := open.postsBy(agents...)
	if len(posts) != 3 || len(open.Replies(opening)) != 1 {
		t.Fatalf("%d turns, of which %d answer the opening: %v", len(posts), len(open.Replies(opening)), posts)
	}
	if !slices.ContainsFunc(posts, func(post nostr.Event) bool { return post.PubKey != posts[0].PubKey }) {
		t.Errorf("one agent talked to itself: %v", posts)
	}
	for _, request := range u.model.Requests() {
		if strings.Contains(request.Prompt, "virtue") {
			lacks(t, request.Prompt, "Our secret", "cone")
		}
	}

	// A person's word starts it again, also while the other relay is down.
	south.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
	south.Relay.Disrupt(embedded.Drop)
	u.WaitState(zeno, engine.Offline)
	contains(t, u.reply(open, open.ask(zeno, "And you?")).Content, "Zeno has more")
}

func TestJoiningInHasLimits(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), newPlace(t)
	eager, quiet, muted := p.room("eager", "Eager"), p.room("quiet", "Quiet"), p.room("muted", "Muted")
	agent := u.newAgent("Ada")
	for _, r := range []room{eager, quiet, muted} {
		u.Must("group", "join", "Ada", r.address)
	}
	u.Must("group", "set", "Ada", "eager", "Response-Rate=HIGH")
	u.Must("group", "set", "Ada", "muted", "response-rate=high")
	u.Must("group", "mute", "Ada", "muted")
	u.Must("agent", "set", "Ada", "answers-per-asker-hour=2")
	u.expect(2, words("group", "set", "Ada", "eager", "response-rate=always"), "mentions, low, medium or high")
	u.expect(0, words("group", "list", "Ada"), "response-rate=mentions", "muted, response-rate=high")
	u.model.SetScript(func(r modelmock.Request) modelmock.Reply {
		if strings.HasSuffix(r.Prompt, "Lunch?") {
			return modelmock.Reply{Text: prompt.Silence}
		}
		return modelmock.Reply{Text: "Indeed."}
	})
	u.StartEngine()
	u.WaitState(agent, engine.Running)

	quiet.say("Nobody asked her.")
	muted.say("Nor here.")
	muted.ask(agent, "Asked while muted?")
	eager.say("Lunch?")
	u.await("the model is asked", func() bool { return len(u.model.Requests()) == 1 })
	u.reply(eager, eager.say("Engines can compose music."))
	eager.say("That was her last turn this hour.")
	u.await("the budget holds", func() bool { return strings.Contains(u.Must("logs"), "refused") })

	u.Must("group", "unmute", "Ada", "muted")
	u.reply(muted, muted.ask(agent, "And now?"))
	got := [4]int{len(eager.postsBy(agent)), len(quiet.postsBy(agent)), len(muted.postsBy(agent)), len(u.model.Requests())}
	if got != [4]int{1, 0, 1, 3} {
		t.Errorf("posts in the three groups, and model turns: %v", got)
	}
	if stats := decode[transcript.Stats](u, "group", "stats", "Ada", "eager"); stats.Messages != 4 || stats.Answers != 1 || stats.ResponseTime == nil {
		t.Errorf("%+v", stats)
	}
}

func TestPreviousTag(t *testing.T) {
	t.Parallel()
	u, r := newUser(t), newPlace(t).room("talk", "Talk")
	agent := u.newAgent("Ada")
	u.Must("group", "join", "Ada", r.address)
	for _, text := range strings.Fields("a b c d e f") {
		r.say(text)
	}
	u.expect(0, words("group", "say", "Ada", "talk", "-1", "is", "a", "number"), "Posted")
	u.expect(2, words("group", "say", "Ada", "talk", "hello", "--help"), "looks like a flag")
	u.StartEngine()
	u.reply(r, r.ask(agent, "Well?"))
	others := r.Relay.Query(nostr.Filter{Tags: relay.ByTag("h", r.ID)})
	for _, post := range r.postsBy(agent) {
		tags := post.Tags.GetAll([]string{"previous"})
		if len(tags) != 1 || len(tags[0]) < 4 || len(tags[0]) > 6 {
			t.Fatalf("%q has %v", post.Content, tags)
		}
		for _, prefix := range tags[0][1:] {
			if !slices.ContainsFunc(others, func(e nostr.Event) bool { return e.ID[:8] == prefix && e.PubKey != post.PubKey }) {
				t.Errorf("%s is no event by someone else", prefix)
			}
		}
	}

	// The relay holds only its latest 50 events, and these are all the agent's own.
	var flood []nostr.Event
	for i := range 60 {
		event := nostr.Event{Kind: relay.KindReaction, PubKey: string(agent), CreatedAt: nostr.Now() + 30, Tags: nostr.Tags{{"h", r.ID}}, Content: strings.Repeat("+", i)}
		event.ID = event.GetID()
		flood = append(flood, event)
	}
	r.Relay.Load(flood...)
	u.reply(r, r.ask(agent, "And with stale references?"))
	u.Must("group", "say", "Ada", "talk", "--", "--verbose")
	if posts := r.postsBy(agent); len(posts) != 4 || !slices.ContainsFunc(posts, func(e nostr.Event) bool { return e.Content == "--verbose" }) {
		t.Errorf("got %v", posts)
	}
}

func TestSayPostsOnceWhenTheAppStartsMeanwhile(t *testing.T) {
	t.Parallel()
	u, r := newUser(t), newPlace(t).room("talk", "Talk")
	agent := u.newAgent("Ada")
	u.Must("group", "join", "Ada", r.address)
	release := r.hang()
	say := u.Start("group", "say", "Ada", "talk", "Once.")
	u.await("the command dials", func() bool { return r.held.Load() > 0 })
	run := u.Start("run")
	u.await("the command's engine yields", func() bool { return !u.hasSocket() })
	release()
	run.WaitOutput("Running.")
	if result := say.Wait(); result.Code != 0 || len(r.postsBy(agent)) != 1 {
		t.Errorf("%v\n%v", result, r.postsBy(agent))
	}
}

package groups

import (
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

func TestDiscoverJoinAndLeave(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), newPlace(t)
	open, closed := p.room("bio", "Große Tiere\x1b[2J"), p.room("geo", "Maps", relay.Closed)
	p.room("secret", "Unseen", relay.Hidden, relay.Private)
	agent := u.newAgent("Ada")
	u.expect(0, words("status"), "Ada")
	lacks(t, u.expect(0, words("group", "discover", p.RelayURL), open.address, closed.address, "closed").Stdout, "Unseen", "\x1b")
	for query, want := range map[string]string{"GROßE tiere": "bio", "geoology": "geo"} {
		if found := decode[[]engine.GroupInfo](u, "group", "discover", p.URL, query); len(found) != 1 || found[0].ID != want {
			t.Errorf("%q finds %+v", query, found)
		}
	}
	info := decode[engine.GroupInfo](u, "group", "info", "Ada", closed.address)
	if info.Membership != engine.Outside || info.Members != 2 || len(info.Admins) != 1 || info.Admins[0].Name != p.Teacher.Name {
		t.Errorf("%+v", info)
	}

	u.expect(1, words("group", "join", "Ada", info.Address+"?invite=wrong"), "refused", "you need an invite code")
	u.expect(1, words("group", "join", "Ada", strings.Replace(open.address, "bio", "none", 1)), "refused", "doesn't exist")
	u.expect(1, words("group", "join", "Ada", "bio"), "not a group's address")
	if groups := decode[[]engine.Joined](u, "group", "list", "Ada"); len(groups) != 0 {
		t.Errorf("a refusal left %+v", groups)
	}
	u.expect(0, words("group", "join", "Ada", "nostr:"+info.Address+closed.invite("a+b")), "is a member of Maps")
	for _, address := range []string{
		open.address, p.RelayURL + "/'bio", p.URL + "/groups/" + url.QueryEscape(p.RelayURL+"'bio"), p.URL + "/c/community?channel=bio",
	} {
		u.expect(0, words("group", "join", "Ada", address), "is a member of Große Tiere")
		open.say("To be forgotten")
		u.expect(0, words("group", "history", "Ada", "bio"), "To be forgotten")
		u.expect(0, words("group", "leave", "Ada", "BIO"), "has left")
		u.expect(0, words("group", "info", "Ada", address), "outside")
	}
	u.expect(1, words("group", "history", "Ada", "bio"), "no such group", closed.address)
	lacks(t, u.Must("agent", "export", "Ada"), `"bio"`)

	u.Check(p.RemoveMembers(closed.Group, agent))
	lacks(t, u.Must("group", "list", "Ada"), "member")
	u.expect(1, words("group", "say", "Ada", "geo", "Hello?"), "unknown member")
}

func TestRequestGrantedWhileTheAppIsClosed(t *testing.T) {
	t.Parallel()
	u, r := newUser(t), newPlace(t).room("stoa", "Stoa", relay.Closed)
	agent := u.newAgent("Ada")
	u.expect(0, words("group", "join", "Ada", r.address), "pending")
	run := u.StartEngine()
	u.WaitProblem(agent, engine.CodeNoGroup)
	u.expect(0, words("status"), "ask an admin of Stoa to add "+agent.Npub())
	run.Interrupt()
	u.Check(r.AddMembers(r.Group, agent))
	question := r.ask(agent, "Are you in?")
	u.expect(0, words("group", "list", "Ada"), "member")
	if len(r.Replies(question)) > 0 {
		t.Error("a command started the agent")
	}
	u.StartEngine()
	u.reply(r, question)
}

func TestGroupListIsMerged(t *testing.T) {
	t.Parallel()
	u, north, south := newUser(t), newPlace(t), newPlace(t)
	one, two, three := north.room("one", "One"), south.room("two", "Two"), north.room("three", "Three")
	key := relay.NewKey()
	u.importKey("Ada", key)
	north.Relay.AddMember(key.Public)
	south.Relay.AddMember(key.Public)
	u.Check(south.Relay.Publish(*key.Sign(relay.KindGroupList, time.Now(), "private part",
		nostr.Tag{"group", "foreign", "wss://groups.example"}, nostr.Tag{"client", "another"})))
	u.Must("group", "join", "Ada", one.address)
	u.Must("group", "join", "Ada", two.address)
	for _, p := range []*place{north, south} {
		list := p.Relay.Query(nostr.Filter{Kinds: []int{relay.KindGroupList}})[0]
		if p.listed(key.Public) != "foreign one two" || list.Content != "private part" || relay.Tag(&list, "client") != "another" {
			t.Errorf("got %v", list)
		}
	}

	south.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
	u.Must("group", "join", "Ada", three.address)
	u.Must("group", "leave", "Ada", "one")
	if got := north.listed(key.Public); got != "foreign three two" {
		t.Errorf("got %q", got)
	}
	u.StartEngine()
	south.Relay.SetFaults(embedded.Faults{})
	u.await("the relay that was down gets the list", func() bool { return south.listed(key.Public) == "foreign three two" })
}

func TestSilentRelayDelaysOnlyItsOwnGroups(t *testing.T) {
	t.Parallel()
	u, north, south := newUser(t), newPlace(t), newPlace(t)
	near, far := north.room("near", "Near"), south.room("far", "Far")
	agent := u.newAgent("Ada")
	u.Must("group", "join", "Ada", near.address)
	u.Must("group", "join", "Ada", far.address)
	far.say("From afar")
	u.expect(0, words("group", "history", "Ada", "far"), "From afar")
	south.hang()
	near.say("From nearby")
	for _, command := range [][]string{{"group", "history"}, {"group", "export"}, {"context", "show"}} {
		// A command that had waited for the other relay would warn that it gave up.
		if result := u.expect(0, append(command, "Ada", "near"), "From nearby"); result.Stderr != "" {
			t.Errorf("%q: %v", command, result)
		}
	}
	u.expect(0, words("group", "history", "Ada", "far"), "From afar", "may be out of date")
	u.expect(0, words("group", "join", "Ada", north.room("next", "Next").address), "is a member")
	u.StartEngine()
	u.reply(near, near.ask(agent, "Still there?"))

	south.Relay.SetFaults(embedded.Faults{RefuseConnections: true})
	south.gate.Store(nil)
	u.expect(1, words("group", "leave", "Ada", "far"), "no longer takes part")
	if slices.ContainsFunc(u.WaitState(agent, engine.Running).Groups, func(g engine.Group) bool { return g.ID == "far" }) {
		t.Error("it is still in the group")
	}
}

func TestAgentOfAWebsite(t *testing.T) {
	t.Parallel()
	u, home, away := newUser(t), newPlace(t), newPlace(t).room("away", "Away")
	u.Must("setup", home.URL)
	pair := u.Start("pair", "--no-browser")
	agent, err := home.Pair(u.Context(), pair.FirstLine())
	u.Check(err)
	pair.Wait()
	u.Check(home.Save(practice.Agent{PubKey: agent, Name: "Lehrbot", Instructions: "Teach.", RespondTo: practice.Anyone, Groups: []practice.Group{home.Class}}))
	home.must(home.Pupil.Say(home.Class, "Good morning"))
	u.expect(0, words("group", "history", string(agent), home.Class.Name), "Good morning")

	u.expect(1, words("agent", "edit", "Lehrbot", "--instructions", "Other.", "--style", "Curt."), "The website manages", home.URL)
	u.Must("agent", "edit", "Lehrbot", "--traits", "kind")
	u.expect(0, words("group", "join", "Lehrbot", away.address), "is a member")
	lacks(t, u.expect(0, words("context", "show", "Lehrbot", "away"), "Teach.", "Your traits: kind").Stdout, "Curt", "Good morning")

	exported := u.RunWithInput("open sesame", "agent", "export", "Lehrbot", "--with-key").Stdout
	other := newUser(t)
	other.write("bot.json", exported)
	other.expect(0, words("agent", "import", "bot.json", "--new-key", "--name", "Copy"), "managed on this computer")
	other.Must("agent", "edit", "Copy", "--instructions", "Mine now.")
	contains(t, other.RunWithInput("open sesame", "agent", "import", "bot.json").Stdout, "Imported Lehrbot: "+agent.Npub(), "until you confirm")
}

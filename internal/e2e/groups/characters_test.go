package groups

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/portable"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

type shown struct {
	engine.Agent
	Character engine.Character `json:"character"`
}

// importKey makes an agent whose key the test knows.
func (u *user) importKey(name string, key relay.Key) {
	u.t.Helper()
	sealed, err := portable.Seal(key, "passphrase")
	u.Check(err)
	file, err := portable.Write(store.Agent{PubKey: key.Public, Character: store.Character{Name: name}}, sealed)
	u.Check(err)
	if result := u.RunWithInput("passphrase\n", "agent", "import", u.write("key.json", string(file))); result.Code != 0 {
		u.t.Fatal(result)
	}
}

func TestInterview(t *testing.T) {
	t.Parallel()
	u, owner := newUser(t), relay.NewKey().Public
	u.Must("agent", "new", "Taken")
	converse := func(args []string, dialogue ...string) {
		t.Helper()
		p := u.StartOnTerminal(args...)
		for i := 0; i < len(dialogue); i += 2 {
			p.WaitOutput(dialogue[i])
			p.Type(dialogue[i+1] + "\n")
		}
		if result := p.Wait(); result.Code != 0 {
			t.Fatal(result)
		}
	}
	converse(words("agent", "new"),
		"Name:", "", "Give the agent a name. Try 2", "", "Try 3", "taken", "already", " Ada ", "what should it do?", "Explain engines.",
		"Traits", "exact; poetic", "Worldview", "", "Communication style", "Warm.", "Runtime", "gpt", "must be", "",
		"npub", "me", "not a public key", owner.Npub())
	want := engine.Character{
		Name: "Ada", Instructions: "Explain engines.", Traits: []string{"exact", "poetic"}, Style: "Warm.",
		Runtime: engine.OwnKey, Owner: owner, RespondTo: engine.Anyone,
	}
	if got := decode[shown](u, "agent", "show", "ada").Character; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	converse(words("agent", "edit", "Ada"),
		"[Ada]", "", "[Explain engines.]", "", "[exact, poetic]", "", "Worldview", "Numbers rule.", "[Warm.]", "-", "Runtime", "", "npub", "")
	want.Worldview, want.Style = "Numbers rule.", ""
	if got := decode[shown](u, "agent", "show", "ada").Character; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}

	abandoned := u.StartOnTerminal("agent", "new", "Half")
	abandoned.WaitOutput("[Half]")
	abandoned.Interrupt()
	lacks(t, u.Must("agent", "list"), "Half")
}

func TestFlags(t *testing.T) {
	t.Parallel()
	u, r := newUser(t), newPlace(t).room("talk", "Talk")
	u.expect(2, words("agent", "new"), "Give the agent a name")
	u.expect(2, words("agent", "new", "Ada", "--respond-to", "owner-only"), "Name an owner")
	u.expect(2, words("agent", "new", "Ada", "--owner", "nobody"), "--owner", "not a public key")
	u.expect(2, words("agent", "new", "Ada", "--picture", "file:///etc/passwd"), "https")
	agent := u.newAgent("Ada", "--picture", "https://pictures.example/ada.png", "--worldview", "Numbers rule.")
	u.expect(1, words("agent", "new", " ADA "), "already")
	u.expect(2, words("agent", "edit", "Ada"), "Say what to change")
	u.StartEngine()
	u.WaitProblem(agent, engine.CodeNoGroup)
	lacks(t, u.expect(0, words("status"), "group join Ada").Stdout, "setup URL")

	u.Must("group", "join", "Ada", r.address)
	u.Must("agent", "edit", "Ada", "--name", "Lovelace", "--worldview", "", "--style", "Warm.")
	u.reply(r, r.ask(agent, "Who are you?"))
	system := u.model.Requests()[0].System
	contains(t, system, "Lovelace", "Warm.")
	lacks(t, system, "Numbers rule")
	u.await("the profile follows", func() bool { return strings.Contains(r.profile(agent), "Lovelace") })
	contains(t, r.profile(agent), "ada.png")

	u.Must("agent", "edit", "Lovelace", "--owner", r.Teacher.PubKey.Npub(), "--respond-to", "owner-only")
	if u.reply(r, r.ask(agent, "May I still ask?")); len(u.model.Requests()) != 1 {
		t.Error("the model answered someone other than the owner")
	}
}

func TestExportThenImportIsLossless(t *testing.T) {
	t.Parallel()
	u, other, r := newUser(t), newUser(t), newPlace(t).room("talk", "Talk")
	agent := u.newAgent("Ada", "--instructions", "Größe\n\"<b>\" \u202e", "--traits", "a, b", "--owner", r.Teacher.PubKey.Npub())
	u.RunWithInput("sk-the-api-key", "agent", "set-key", "Ada")
	for _, command := range [][]string{
		{"agent", "set", "Ada", "context-strategy=mixed", "temperature=0.3", "turn-timeout=90s"},
		{"agent", "block", "Ada", relay.NewKey().Public.Npub()},
		{"follow", "add", "Ada", r.Teacher.PubKey.Npub()},
		{"group", "join", "Ada", r.address},
		{"group", "set", "Ada", "talk", "response-rate=low"},
		{"group", "mute", "Ada"},
	} {
		u.Must(command...)
	}
	plain := u.Must("agent", "export", "Ada")
	u.expect(1, words("agent", "export", "Ada", "--with-key"), "needs a passphrase")
	u.RunWithInput("pässword\r\n", "agent", "export", "Ada", "--with-key", "-o", "ada.json")
	u.expect(1, words("agent", "export", "Ada", "-o", "ada.json"), "exists already")
	withKey, err := os.ReadFile(filepath.Join(u.Dir, "ada.json"))
	u.Check(err)
	contains(t, string(withKey), "ncryptsec1")
	lacks(t, string(withKey), "sk-the-api-key")
	lacks(t, plain, "ncryptsec", "sk-the-api-key", "\u202e")

	file := other.write("ada.json", string(withKey))
	other.expect(1, words("agent", "import", file), "passphrase on stdin", "--new-key")
	contains(t, other.RunWithInput("wrong", "agent", "import", file).Stderr, "does not fit")
	contains(t, other.RunWithInput("pässword", "agent", "import", file).Stdout, agent.Npub())
	if again := other.Must("agent", "export", "Ada"); again != plain {
		t.Errorf("before:\n%s\nafter:\n%s", plain, again)
	}
	contains(t, other.RunWithInput("pässword", "agent", "import", file, "--name", "Twin").Stderr, "on this computer already")
	other.StartEngine()
	other.Must("group", "unmute", "Ada")
	other.WaitState(agent, engine.Running)
	other.reply(r, r.ask(agent, "Have you moved?"))

	contains(t, other.RunWithInput(plain, "agent", "import", "-").Stderr, "already", "--name")
	contains(t, other.RunWithInput(plain, "agent", "import", "-", "--name", "Twin").Stdout, "new key", "group join Twin")
	twin := decode[shown](other, "agent", "show", "Twin").PubKey
	if got := strings.NewReplacer(twin.Npub(), agent.Npub(), "Twin", "Ada").Replace(other.Must("agent", "export", "Twin")); got != plain {
		t.Errorf("before:\n%s\nafter:\n%s", plain, got)
	}
	other.expect(0, words("group", "list", "Twin"), "outside", "muted, response-rate=low")
	other.expect(0, words("group", "join", "Twin", "Talk"), "is a member")
}

func TestImportOfTheOlderShape(t *testing.T) {
	t.Parallel()
	u, r := newUser(t), newPlace(t).room("talk", "Talk")
	file := u.write("old.json", "\ufeff"+`{"name": "Sokrates", "key": "kept another way",
		"personality": {"description": "Asks.", "traits": ["curious"], "worldview": "Know thyself.", "communicationStyle": "Ironic."},
		"follows": ["`+r.Teacher.PubKey.Npub()+`"], "groups": [{"relay": "`+r.RelayURL+`", "groupId": "talk", "muted": true, "responseRate": "medium"}],
		"contextStrategy": {"type": "relevant", "windowSize": 20}, "llm": {"provider": "anthropic", "model": "m", "temperature": 0.7},
		"settings": {"harness": "buzz", "share-subscription": "on", "tools": "on"}}`)
	u.expect(0, words("agent", "import", file, "--join"), "new key", "harness=buzz: An import never", "share-subscription=on", "is a member of Talk")
	got := decode[shown](u, "agent", "show", "Sokrates")
	want := settings.Values{"provider": "anthropic", "model": "m", "temperature": "0.7", "context-strategy": "relevant", "context-size": "20"}
	if !reflect.DeepEqual(got.Settings, want) || got.Character.Style != "Ironic." || len(got.Follows) != 1 ||
		len(got.Groups) != 1 || !got.Groups[0].Muted || got.Groups[0].Rate != store.Medium {
		t.Errorf("got %+v", got)
	}
	u.expect(1, words("agent", "import", u.write("big.json", strings.Repeat(" ", 1<<20+1))), "larger than 1 MiB")
	u.expect(1, words("agent", "import", "missing.json"), "missing.json")
}

package gui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// openGroup is one that anyone may join.
func (s *school) openGroup(name, about string) practice.Group {
	group := must(s.CreateGroup(practice.Group{Name: name}, s.Pupil))(s.t)
	must(s.Teacher.Publish(nostr.Event{
		Kind: nostr.KindSimpleGroupEditMetadata, Tags: nostr.Tags{{"h", group.ID}, {"name", name}, {"about", about}, {"public"}, {"open"}},
	}))(s.t)
	return group
}

func (s *school) address(group practice.Group) string { return s.RelayURL + "'" + group.ID }

func (u *user) choosesFromRow(row, entry string) {
	u.t.Helper()
	u.goesToRow(row)
	u.key(fyne.KeyReturn)
	u.presses(entry)
}

// namesFile answers a file dialog.
func (u *user) namesFile(path string) {
	u.t.Helper()
	u.sees(u.T("Folder above"))
	u.replaces(path)
	u.key(fyne.KeyReturn)
}

func (u *user) opensPage(key ident.PubKey, section view.Section) {
	u.t.Helper()
	u.until("the agent", func() bool { agent, _ := u.Agent(key); return agent.Runtime != "" })
	u.Apply(func() { u.OpenAgent(key, section) })
}

func TestAnAgentWithoutAWebsiteJoinsAnswersAndLeaves(t *testing.T) {
	s := newSchool(t)
	chess := s.openGroup("Chess club", "Openings and endgames")
	u := s.window()
	u.presses("New agent…")
	u.key(fyne.KeyReturn)
	u.sees("Give the agent a name.")
	u.replaces("Coach")
	u.goesToField("Instructions")
	u.types("Answer in rhymes.")
	u.goesToField("Owner")
	u.types("me")
	u.presses("Create")
	u.sees("That is not a public key.")
	u.goesToField("Owner")
	u.replaces(s.Teacher.PubKey.Npub())
	u.key(fyne.KeyReturn)
	u.sees("My agents", "Coach")
	key := must(s.engine.Find("Coach"))(t).PubKey
	s.configureModel(key)

	u.presses("Join a group")
	u.presses("Find groups…")
	u.types(s.RelayURL)
	u.key(fyne.KeyTab)
	u.types("ENDGAMES")
	u.key(fyne.KeyReturn)
	u.sees("Chess club", "Anyone can join")
	u.presses("Join")
	u.sees("The agent is in Chess club now.")
	u.key(fyne.KeyEscape)
	u.sees("Running")
	s.answered(s.Pupil, chess, key, "How does a knight move?")
	if sent := s.model.Requests(); !strings.Contains(string(sent[len(sent)-1].Body), "Answer in rhymes.") {
		t.Error("the instructions did not reach the model")
	}

	u.presses("Only when asked")
	u.presses("Joins in rarely")
	u.presses("Mute")
	u.sees("Muted")
	u.until("the rate", func() bool { return must(s.engine.Find("Coach"))(t).Groups[0].Rate == "low" })
	path := filepath.Join(t.TempDir(), "chess")
	u.choosesFromRow("Chess club", "Export as a table (CSV)…")
	u.namesFile(path)
	u.sees("Saved as")
	if table := string(must(os.ReadFile(path + ".csv"))(t)); !strings.Contains(table, "How does a knight move?") {
		t.Errorf("exported: %s", table)
	}
	u.key(fyne.KeyEscape)
	u.choosesFromRow("Chess club", "Leave…")
	u.presses("Leave")
	u.sees("Not in any group yet.")
	u.key(fyne.KeyEscape)
	u.sees("Join a group")
}

func TestAPastedLinkIsRefusedOrWaitsForAnAdmin(t *testing.T) {
	s := newSchool(t)
	key := must(s.engine.NewAgent(t.Context(), engine.Character{Name: "Coach"}))(t).PubKey
	u := s.window()
	u.opensPage(key, view.Groups)
	for _, attempt := range [][2]string{
		{"", "Paste the link"},
		{s.address(s.Class) + "?invite=wrong", "you need an invite code"},
		{" " + s.address(s.Class) + " ", "Waits for an admin"},
	} {
		u.replaces(attempt[0])
		u.key(fyne.KeyReturn)
		u.sees(attempt[1])
	}
	check(t, s.AddMembers(s.Class, key))
	u.sees("Only when asked")
}

func TestAnAgentMovesToAnotherComputerWithItsKey(t *testing.T) {
	s := newSchool(t)
	key := must(s.engine.NewAgent(t.Context(), engine.Character{Name: "Coach"}))(t).PubKey
	must(s.engine.Join(t.Context(), key, s.address(s.openGroup("Chess club", ""))))(t)
	path := filepath.Join(t.TempDir(), "my coach.json")
	check(t, os.WriteFile(path, []byte("older"), 0o600))
	u := s.window()
	u.choosesFromRow("Coach", "Character and export")
	u.presses("Edit the character…")
	u.goesToField("Traits")
	u.types("patient, Dry")
	u.key(fyne.KeyReturn)
	u.uncovered()
	u.sees("patient, Dry")
	u.presses("Export…")
	u.presses("Include its key, to move it to another computer")
	u.key(fyne.KeyTab)
	u.types("four words to keep")
	u.key(fyne.KeyReturn)
	u.sees("Type the same passphrase twice.")
	u.goesToField("Once more")
	u.types("four words to keep")
	u.key(fyne.KeyReturn)
	u.namesFile(filepath.Join(path+"-missing", "coach.json"))
	u.sees("does not exist")
	u.namesFile(path)
	u.presses("Replace")
	u.sees("Saved as")

	u.key(fyne.KeyEscape)
	u.ctrl(fyne.KeyN)
	u.presses("Import…")
	u.presses("my coach.json") // the folder is remembered
	u.presses("Use a new key")
	u.sees("Choose another name.")
	u.replaces("Twin")
	u.key(fyne.KeyReturn)
	u.presses("Show its groups")
	u.goesToRow("From the import")
	u.key(fyne.KeyTab, fyne.KeyReturn)
	u.sees("The agent is in Chess club now.")

	u = emptyWindow(t)
	u.presses("Import…")
	u.namesFile(`"` + path + `"`)
	u.sees("locked with a passphrase")
	u.types("other words")
	u.key(fyne.KeyReturn)
	u.missing("Reading the file…")
	u.replaces("four words to keep")
	u.key(fyne.KeyReturn)
	u.sees("Coach is on this computer now.")
	if moved := must(u.Engine.Character(key))(t); !slices.Equal(moved.Traits, []string{"patient", "Dry"}) {
		t.Errorf("imported %+v", moved)
	}
}

func TestAnAgentWithoutAWebsiteDoesNotHideTheWayToOne(t *testing.T) {
	s := newSchool(t)
	must(s.engine.NewAgent(t.Context(), engine.Character{Name: "Coach"}))(t)
	u := s.window()
	u.ctrl(fyne.KeyN)
	u.presses("Choose the site…")
	u.key(fyne.KeyEscape)
	u.launches <- instance.Launch{Site: s.URL}
	u.presses("Continue")
	u.presses("Connect")
	must(s.Pair(t.Context(), u.browsed()))(t)
	u.sees("Coach", "Open the website")
	u.choosesFromRow("Coach", "Try it in a chat")
	u.sees("As the class sees it")
}

func TestTheWebsiteKeepsItsPartOfACharacter(t *testing.T) {
	s := newSchool(t)
	key := s.addAgent(practice.Agent{Name: "Lehrbot"})
	u := s.window()
	u.opensPage(key, view.Character)
	u.presses("Edit the character…")
	u.sees("The website manages")
	u.types("curious")
	u.key(fyne.KeyEscape)
	u.sees("Discard your changes?")
	u.key(fyne.KeyEscape)
	u.presses("Save")
	u.uncovered()
	u.sees("curious")
	check(t, s.engine.Remove(t.Context(), key, true))
	u.sees("Welcome to Edufeed Agent")
}

func TestFollowsAreAddedImportedAndRemoved(t *testing.T) {
	s := newSchool(t)
	author, other := s.NewPerson("Author"), s.NewPerson("Other")
	s.Relay.Load(author.Sign(nostr.Event{Kind: nostr.KindTextNote, Content: "Ferns are old."}))
	list := filepath.Join(t.TempDir(), "follows.json")
	check(t, os.WriteFile(list, []byte(author.Sign(nostr.Event{Kind: 3, Tags: nostr.Tags{{"p", string(other.PubKey)}}}).String()), 0o600))
	key := s.runningAgent(practice.Agent{Name: "Lehrbot"})
	u := s.window()
	u.opensPage(key, view.Follows)
	u.types("nobody")
	u.key(fyne.KeyReturn)
	u.sees("That is not a public key.")
	u.replaces("nostr:" + author.PubKey.Npub())
	u.key(fyne.KeyReturn)
	u.sees("Added: 1", "Author", "Notes: 1")
	u.key(fyne.KeyTab, fyne.KeyTab, fyne.KeyReturn)
	u.presses("Import a follow list from a file…")
	u.namesFile("file://" + list)
	u.sees("Other")
	u.goesToRow("Author")
	u.key(fyne.KeyDelete)
	u.missing("Author")
	if follows := must(s.engine.Find("Lehrbot"))(t).Follows; !slices.Equal(follows, []ident.PubKey{other.PubKey}) {
		t.Errorf("it follows %v", follows)
	}
}

func TestTheMCPLineNamesThisProgramAndAgent(t *testing.T) {
	s := newSchool(t)
	key := must(s.engine.NewAgent(t.Context(), engine.Character{Name: "It's $HOME"}))(t).PubKey
	u := s.window()
	u.opensPage(key, view.Programs)
	u.sees("That promise does not cover your MCP client", "claude mcp add")
	u.presses("Copy the line")
	head, agent, _ := strings.Cut(u.app.Clipboard().Content(), " -- '"+must(os.Executable())(t)+"' mcp ")
	if !strings.HasPrefix(head, "claude mcp add ") || must(s.engine.Find(agent))(t).PubKey != key {
		t.Errorf("copied %q", u.app.Clipboard().Content())
	}
}

func (u *user) tourAgentPage(s *school) {
	u.opens(agentsTab)
	u.ctrl(fyne.KeyN)
	u.presses(u.T("New agent…"))
	name := u.word("Chess coach", "Schachtrainer")
	u.types(name)
	u.key(fyne.KeyTab)
	u.types(u.word("Explain one idea at a time, and end with a small puzzle.", "Erkläre eine Idee nach der anderen und ende mit einer kleinen Aufgabe."))
	u.inspect("new-agent")
	u.wheelScrolls(kit.All[*kit.Area](u.Top())[0])
	u.presses(u.T("Create"))
	u.uncovered()
	key := must(s.engine.Find(name))(u.t).PubKey
	u.opensPage(key, view.Groups)
	u.sees(u.T("Not in any group yet."))
	u.inspect("groups-empty")
	s.openGroup(u.word("Chess club", "Schach-AG"), u.word("Openings and endgames", "Eröffnungen und Endspiele"))
	u.types(s.address(s.Class))
	u.key(fyne.KeyReturn)
	u.sees(u.T("Waits for an admin"))
	u.presses(u.T("Find groups…"))
	u.replaces(s.RelayURL)
	u.key(fyne.KeyReturn)
	u.goesToRow(u.T("Anyone can join"))
	u.key(fyne.KeyReturn)
	u.sees(u.T("The agent is in %s now.", u.word("Chess club", "Schach-AG")))
	u.inspect("groups-find")
	u.key(fyne.KeyEscape)
	u.sees(u.T("Mute"))
	u.inspect("groups")
	u.presses(u.T("Follows"))
	u.types(s.Teacher.PubKey.Npub())
	u.key(fyne.KeyReturn)
	u.sees(u.T("Unfollow"))
	u.inspect("follows")
	u.presses(u.T("Other programs"))
	u.sees("claude mcp add")
	u.inspect("programs")
	u.presses(u.T("Character"))
	u.inspect("character")
	u.presses(u.T("Export…"))
	u.presses(u.T("Include its key, to move it to another computer"))
	u.inspect("export")
	u.presses(u.T("Include its key, to move it to another computer"))
	u.Folder = must(filepath.Abs("../engine"))(u.t)
	u.presses(u.T("Continue"))
	u.until("the folders", func() bool { return len(kit.All[*kit.Button](u.Top())) > 5 })
	u.inspect("save-file")
	u.key(fyne.KeyEscape)
}

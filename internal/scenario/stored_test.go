package scenario

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/memnet"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

var freeze = flag.String("freeze", "", "write what the app stores today to this new folder under testdata")

const (
	passphrase = "frozen for the tests"
	exportFile = "agent-export.json"
)

// frozenVersions are the folders under testdata, the current format last. None is ever changed or dropped.
var frozenVersions = []string{"v1"}

func storedFiles(paths engine.Paths) []string {
	return []string{paths.ConfigFile(), paths.AgentsFile(), filepath.Join(paths.Data, "secrets.json"), database.Path(paths.Data)}
}

// storeOfEverything leaves something in each file, and returns an exported agent.
func (s *school) storeOfEverything() []byte {
	ctx := s.t.Context()
	s.ok(s.app.Configure(ctx, s.agent, engine.Change{APIKey: "not-a-real-key"}))
	s.expectAnswered(s.ask(s.Pupil))
	_, draft := s.draft()
	s.ok(s.app.ReplyToSuggestion(draft.ID, "Shorter."))
	s.ok(s.app.SetBlocked(s.agent, s.NewPerson("Stranger").PubKey, true))
	s.pass(time.Second)
	s.model.SetScript(modelmock.Say("A private answer"))
	turn, err := s.app.Private().Send(ctx, private.Draft{Agent: s.agent, Prompt: "A private question"})
	s.ok(err)
	_, err = turn.Wait()
	s.ok(err)
	_, err = s.app.Tasks().New(ctx, tasks.Draft{Agent: s.agent, Goal: "Write a quiz", Steps: "Collect topics\nWrite questions"})
	s.ok(err)

	own, err := s.app.NewAgent(ctx, engine.Character{Name: "Sokrates", Instructions: "Ask back.", Traits: []string{"curious"}, Runtime: engine.OwnKey})
	s.ok(err)
	open, err := s.CreateGroup(practice.Group{Name: "Philosophy"})
	s.ok(err)
	s.ok(s.AddMembers(open, own.PubKey))
	joined, err := s.app.Join(ctx, own.PubKey, "school.test'"+open.ID)
	s.ok(err)
	s.ok(s.app.SetRate(own.PubKey, joined.Group, "low"))
	s.ok(s.app.Follow(own.PubKey, s.Teacher.PubKey))
	s.pass(time.Second)
	exported, err := s.app.ExportAgent(ctx, own.PubKey, passphrase)
	s.ok(err)
	s.quit()
	return exported
}

func schemaOf(t *testing.T, path string) (schema string) {
	db, err := database.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Read(func(tx *database.Tx) {
		tx.Scan("SELECT group_concat(sql, char(10) ORDER BY name) FROM sqlite_schema", nil, &schema)
	}); err != nil {
		t.Fatal(err)
	}
	return schema
}

func (s *school) thaw(version string) {
	s.paths = engine.PathsUnder(s.t.TempDir())
	s.ok(s.paths.Create())
	for _, path := range storedFiles(s.paths) {
		content, err := os.ReadFile(filepath.Join("testdata", version, filepath.Base(path)))
		s.ok(err)
		s.ok(os.WriteFile(path, content, 0o600))
	}
}

func TestTheSchemaChangesOnlyWithAFrozenVersion(t *testing.T) {
	scenario(t, func(s *school) {
		exported := s.storeOfEverything()
		if *freeze != "" {
			dir := filepath.Join("testdata", *freeze)
			s.ok(os.Mkdir(dir, 0o755))
			s.ok(os.WriteFile(filepath.Join(dir, exportFile), exported, 0o644))
			for _, path := range storedFiles(s.paths) {
				content, err := os.ReadFile(path)
				s.ok(err)
				s.ok(os.WriteFile(filepath.Join(dir, filepath.Base(path)), content, 0o644))
			}
		}
		current := schemaOf(t, s.databaseFile())
		s.thaw(frozenVersions[len(frozenVersions)-1])
		s.expect(schemaOf(t, s.databaseFile()) == current, "a new database differs from an old one: raise the version, migrate, and freeze the new format")
	})
}

func TestEveryFrozenVersionOpensWhole(t *testing.T) {
	for _, version := range frozenVersions {
		t.Run(version, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &school{t: t, network: memnet.New()}
				defer s.network.Close()
				defer s.quit()
				s.thaw(version)
				s.pass(9 * time.Hour)
				s.launch()
				s.expectTheWebsitesAgent()
				s.expectPrivateWork()
				exported, err := os.ReadFile(filepath.Join("testdata", version, exportFile))
				s.ok(err)
				s.expectTheOwnAgent(exported)
			})
		})
	}
}

func (s *school) expectTheWebsitesAgent() {
	snapshot, ctx := s.app.Snapshot(), s.t.Context()
	s.expect(snapshot.Site == "https://school.test" && snapshot.Preferences[settings.Language] == "en" && len(snapshot.Problems) == 0, "%+v", snapshot)
	row, err := s.app.Find("Lehrbot")
	s.ok(err)
	s.agent = row.PubKey
	s.expectState(engine.Offline, engine.CodeRelay) // so both keys were read
	s.expect(row.HasAPIKey && len(row.Groups) == 1 && len(row.Blocked) == 1 && row.Settings.IsOn(settings.Review) && row.Today.Answers == 1, "%+v", row)
	activity, drafts := s.activity(), s.suggestions()
	s.expect(len(activity) == 2 && activity[1].Answer == "answer to q1", "%+v", activity)
	s.expect(len(drafts) == 1 && drafts[0].Text == "answer to q2" && drafts[0].Remarks[0].Text == "Shorter.", "%+v", drafts)
	found, err := s.app.Look(ctx, s.agent, engine.Lookup{Search: "q1", Limit: 9})
	s.expect(len(found) == 2, "the search finds %+v, %v", found, err)
}

func (s *school) expectPrivateWork() {
	chats, err := s.app.Private().Chats(s.agent, "private", 9)
	s.expect(len(chats) == 1, "chats %+v, %v", chats, err)
	page, err := s.app.Private().Exchanges(chats[0].ID, 0, 9)
	s.expect(len(page) == 1 && page[0].Answer == "A private answer", "%+v, %v", page, err)
	work, err := s.app.Tasks().List(s.agent)
	s.expect(len(work) == 1 && work[0].Goal == "Write a quiz" && len(work[0].Steps) == 2, "%+v, %v", work, err)
}

func (s *school) expectTheOwnAgent(exported []byte) {
	ctx := s.t.Context()
	expectWhole := func() engine.Agent {
		row, err := s.app.Find("Sokrates")
		s.ok(err)
		character, err := s.app.Character(row.PubKey)
		s.ok(err)
		groups := append(row.Groups, row.Pending...)
		s.expect(character.Instructions == "Ask back." && strings.Join(character.Traits, "") == "curious" &&
			len(row.Follows) == 1 && len(groups) == 1 && groups[0].Rate == "low", "%+v, %+v", row, character)
		return row
	}
	stored := expectWhole()
	s.ok(s.app.Remove(ctx, stored.PubKey, true))
	_, err := s.app.ImportAgent(ctx, bytes.NewReader(exported), engine.ImportOptions{Passphrase: passphrase})
	s.ok(err)
	s.expect(expectWhole().PubKey == stored.PubKey, "the import has another key")
}

package e2e

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

func TestFilesArePrivate(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.StartEngine()
	s.Reply(s.Ask(s.AddAgent("Lehrbot"), "Hello?"))
	names := ""
	for _, dir := range []string{s.Paths.Config, s.Paths.Data, s.Paths.State} {
		s.Check(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().Perm() != map[bool]fs.FileMode{true: 0o700, false: 0o600}[info.IsDir()] {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			names += path + "\n"
			return err
		}))
	}
	contains(t, names, "config.json", "agents.json", "secrets.json", "state.db")
	contains(t, s.Must("status"), "keyring")
}

func database(t *testing.T, statements string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "other.db")
	db, err := sql.Open("sqlite", path)
	if err == nil {
		_, err = db.Exec(statements)
		_ = db.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	return string(content)
}

func TestUnusableFileIsNamedKeptAndMovedAsideOnRequest(t *testing.T) {
	type unusable struct{ name, content, flaw string }
	cases := []unusable{
		{"state.db", strings.Repeat("not a database ", 100), "damaged"},
		{"state.db", database(t, "CREATE TABLE notes (text)"), "another program"},
	}
	for _, format := range []string{"config", "agents", "secrets"} {
		cases = append(cases,
			unusable{format + ".json", `{"format":"edufeed-agent/` + format + `","vers`, "damaged"},
			unusable{format + ".json", `{"format":"edufeed-agent/` + format + `","version":99}`, "newer version"},
			unusable{format + ".json", `{"appUrl":"https://old.example","agents":[]}`, "another program"})
	}
	for _, c := range cases {
		t.Run(c.name+" "+c.flaw, func(t *testing.T) {
			s := NewSchool(NewHome(t))
			path := s.dataFile(c.name)
			if c.name == "config.json" {
				path = filepath.Join(s.Paths.Config, c.name)
			}
			s.Check(os.WriteFile(path, []byte(c.content), 0o600))
			contains(t, s.Must("status"), path, c.flaw, "config --move-aside")
			s.StartEngine()
			expect(t, s.Run("doctor"), 1)
			s.Run("setup", s.Site.URL)
			s.Run("config", "theme=dark")
			if c.name != "state.db" {
				expect(t, s.Run("pair", "--no-browser"), 1, path, "config --move-aside")
			}
			if after, _ := os.ReadFile(path); string(after) != c.content {
				t.Fatalf("the file became %q", after)
			}

			_, aside, _ := strings.Cut(strings.TrimSpace(s.Run("config", "--move-aside").Stderr), path+" to ")
			if moved, err := os.ReadFile(aside); string(moved) != c.content {
				t.Fatalf("the moved file holds %q: %v", moved, err)
			}
			s.Must("setup", s.Site.URL)
			contains(t, s.Reply(s.Ask(s.AddAgent("Lehrbot"), "Hello?")).Content, MockAnswer)
		})
	}
}

func TestExposedOrLostKeyFileLeadsToNoReplacement(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.StartEngine()
	key := s.AddAgent("Lehrbot")
	s.Must("stop")
	path := s.dataFile("secrets.json")

	s.Check(os.Chmod(path, 0o644))
	s.StartEngine()
	s.WaitState(key, engine.NeedsSetup)
	contains(t, s.Must("status"), "chmod 600")
	s.Must("stop")

	s.Check(os.Rename(path, path+".backup"))
	s.StartEngine()
	s.WaitProblem(key, engine.CodeKeyMissing)
	if _, err := os.Stat(path); err == nil {
		t.Error("a new key file appeared")
	}

	s.Check(os.Chmod(path+".backup", 0o600))
	s.Check(os.Rename(path+".backup", path))
	s.Must("agent", "start", "Lehrbot")
	s.WaitState(key, engine.Running)
}

package e2e

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

// expect checks an exit code, and that the output contains each text: on stdout for success, else on stderr.
func expect(t *testing.T, result Result, code int, texts ...string) {
	t.Helper()
	if result.Code != code {
		t.Fatalf("want exit code %d, got %v", code, result)
	}
	if code == 0 {
		contains(t, result.Stdout, texts...)
	} else {
		contains(t, result.Stderr, texts...)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q appears in:\n%.3000s", part, text)
		}
	}
}

func (s *School) lastRequest() modelmock.Request {
	requests := s.Model.Requests()
	return requests[len(requests)-1]
}

func (h *Home) dataFile(name string) string { return filepath.Join(h.Paths.Data, name) }

// storedKeys are the values in secrets.json.
func (h *Home) storedKeys() (keys []string) {
	var file struct{ Keys map[string]string }
	data, err := os.ReadFile(h.dataFile("secrets.json"))
	h.Check(err)
	h.Check(json.Unmarshal(data, &file))
	for _, key := range file.Keys {
		keys = append(keys, key)
	}
	return keys
}

// filesUnder is the content of all files in the directories.
func (h *Home) filesUnder(dirs ...string) string {
	var all []byte
	for _, dir := range dirs {
		h.Check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				data, _ := os.ReadFile(path)
				all = append(all, data...)
			}
			return err
		}))
	}
	return string(all)
}

func TestFromSetUpToRemoval(t *testing.T) {
	s := NewSchool(NewHome(t))
	app := s.StartEngine()

	t.Log("pair")
	pair := s.Start("pair", "--no-browser")
	if link := pair.FirstLine(); !strings.HasPrefix(link, s.Site.URL+"/agents/connect#nostrconnect") || len(s.storedKeys()) != 1 {
		t.Fatalf("the link is %s, with %d keys stored", link, len(s.storedKeys()))
	}
	key := s.FinishPairing(pair)
	s.WaitProblem(key, engine.CodeNotSaved)
	contains(t, s.Must("agent", "list"), s.Site.URL+"/c/agents/", string(key))
	s.Must("agent", "set", key.Npub(), "provider=anthropic", "base-url="+s.ModelURL, "model="+modelmock.Model)

	t.Log("save")
	form := practice.Agent{PubKey: key, Name: "Lehrbot", Instructions: "Be brief.", RespondTo: practice.Anyone, Groups: []practice.Group{s.Site.Class}}
	s.Check(s.Site.Save(form))
	s.WaitAgent(key, func(a engine.Agent) bool {
		return a.Name == "Lehrbot" && a.Problem != nil && a.Problem.Code == engine.CodeAPIKey
	})
	contains(t, s.Must("status"), "edufeed-agent agent set-key Lehrbot")
	expect(t, s.RunWithInput("sk-first\r\n", "agent", "set-key", "LEHRBOT"), 0)
	if row := s.WaitState(key, engine.Running); row.Problem != nil || len(row.Groups) != 1 || row.Groups[0].Name != "Class 7b" {
		t.Errorf("the row is %+v", row)
	}
	s.Check(s.Site.WaitPresence(s.Context(), key, "online"))

	t.Log("answer")
	first := s.Ask(key, "What is a fraction?")
	contains(t, s.Reply(first).Content, MockAnswer)
	contains(t, s.lastRequest().Key+s.lastRequest().System+s.lastRequest().Prompt, "sk-first", "Be brief.", "What is a fraction?")

	t.Log("edit, and a private group")
	private, err := s.Site.CreateGroup(practice.Group{Name: "Staff room", Private: true, Hidden: true}, s.Site.Pupil)
	s.Check(err)
	form.Name, form.Instructions, form.Groups = "Tutor", "Answer in rhymes.", append(form.Groups, private)
	s.Check(s.Site.Save(form))
	s.WaitAgent(key, func(a engine.Agent) bool { return a.Name == "Tutor" && len(a.Groups) == 2 })
	inPrivate, err := s.Site.Pupil.Ask(private, key, "Who can read this?")
	s.Check(err)
	contains(t, s.Reply(inPrivate).Content, MockAnswer)
	contains(t, s.lastRequest().System, "Answer in rhymes.")
	lacks(t, s.lastRequest().Prompt, "fraction")

	t.Log("restart")
	expect(t, s.Run("stop"), 0, "Stopped.")
	expect(t, app.Wait(), 0)
	s.Check(s.Site.WaitPresence(s.Context(), key, "offline"))
	whileClosed := s.Ask(key, "Is anyone there?")
	s.StartEngine()
	contains(t, s.Reply(whileClosed).Content, MockAnswer)
	s.WaitAgent(key, func(a engine.Agent) bool { return a.Today.Answers == 3 })
	contains(t, s.Must("agent", "show", "tutor"), "answers: 3", "tokens in: 30", "Staff room")
	if replies, calls := len(s.Site.Replies(first)), len(s.Model.Requests()); replies != 1 || calls != 3 {
		t.Errorf("%d replies to the first question, %d model calls", replies, calls)
	}

	t.Log("removal")
	s.Check(s.Site.Remove(key))
	contains(t, s.WaitState(key, engine.Removed).Problem.Text.Error(), "Removed on the website. Delete its key?")
	s.Must("agent", "remove", "Tutor")
	if rows, keys := len(s.Status().Agents), len(s.storedKeys()); rows != 0 || keys != 2 {
		t.Errorf("%d rows and %d keys after a removal that keeps the keys", rows, keys)
	}
	s.Must("agent", "remove", key.Short(), "--delete-key")
	if keys := len(s.storedKeys()); keys != 0 {
		t.Errorf("%d keys are left", keys)
	}
	s.Must("stop")
	lacks(t, s.filesUnder(s.Dir), "What is a fraction?", "sk-first")
}

func TestStopPauseAndBlock(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.StartEngine()
	key := s.AddAgent("Lehrbot")
	expect(t, s.Run("agent", "pause", "lehrbot", "45", "min"), 0, "paused", "edufeed-agent agent start Lehrbot")
	s.Must("agent", "start", "lehrbot")
	s.WaitState(key, engine.Running)

	s.Must("agent", "block", "lehrbot", s.Site.Pupil.PubKey.Npub())
	contains(t, s.Must("agent", "show", "lehrbot"), s.Site.Pupil.PubKey.Npub())
	s.Must("agent", "unblock", "lehrbot", string(s.Site.Pupil.PubKey))
	lacks(t, s.Must("agent", "show", "lehrbot"), s.Site.Pupil.PubKey.Npub())

	expect(t, s.Run("agent", "stop", "lehrbot"), 0, "stopped")
	s.Must("stop")
	s.StartEngine()
	if state := s.Status().Agents[0].State; state != engine.Stopped {
		t.Errorf("a stopped agent is %s after a restart", state)
	}
}

func TestRunOnlySomeAgents(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.StartEngine()
	first, second := s.AddAgent("First"), s.AddAgent("Second")
	s.Must("stop")
	expect(t, s.Run("run", "--agents", "First,Third"), 1, "Third")
	s.StartEngine("--agents", "second")
	s.WaitState(second, engine.Running)
	s.WaitState(first, engine.Stopped)
}

func TestLogsAndDiagnosticsHoldNoSecretAndNoMessage(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.Env = append(s.Env, "EDUFEED_AGENT_LOG=debug")
	app := s.StartEngine()
	pair := s.Start("pair", "--no-browser")
	link, _ := url.QueryUnescape(pair.FirstLine())
	s.FinishPairing(pair)
	key := s.AddAgent("Lehrbot")
	expect(t, s.RunWithInput("sk-canary-key", "agent", "set-key", "Lehrbot"), 0)
	s.Reply(s.Ask(key, "canary-question"))
	s.Model.SetScript(func(r modelmock.Request) modelmock.Reply {
		return modelmock.Reply{Status: 401, Body: `{"error":{"message":"bad key ` + r.Key + ` for canary-question"}}`}
	})
	s.Ask(key, "canary-question again")
	s.WaitProblem(key, engine.CodeAPIKey)

	logs := s.Must("logs", "--agent", "lehrbot", "--json")
	contains(t, logs, "DEBUG")
	all := logs + s.Must("logs") + s.Must("diagnostics") + s.Must("diagnostics", "--json") + s.Must("status", "--json") +
		s.Run("doctor").Stdout + app.Interrupt().Stderr + s.filesUnder(s.Paths.State, s.Paths.Config)
	lacks(t, all, append(s.storedKeys(), "canary", MockAnswer, regexp.MustCompile(`secret=(\w+)`).FindStringSubmatch(link)[1])...)
}

func TestNamesCannotSteerTheTerminal(t *testing.T) {
	s := NewSchool(NewHome(t))
	app := s.StartEngine()
	key := s.AddAgent("Bot\x1b[2J\u009b\u202e\nForged; $(row)")
	group, err := s.Site.CreateGroup(practice.Group{Name: "7c\x1b]0;title\a"})
	s.Check(err)
	s.Check(s.Site.AddMembers(group, key))
	s.WaitAgent(key, func(a engine.Agent) bool { return len(a.Groups) == 2 })
	all := s.Must("agent", "pause", key.Short(), "1h")
	contains(t, all, "agent start "+key.Short())
	for _, command := range []string{"status", "status --json", "agent list", "agent show " + key.Short(), "logs", "diagnostics", "doctor", "agent show nobody"} {
		all += s.Run(strings.Fields(command)...).String()
	}
	lacks(t, all+app.Interrupt().Stderr, "\x1b", "\a", "\u009b", "\u202e", "\nForged")
}

func TestDoctorNamesWhatIsBroken(t *testing.T) {
	s := NewSchool(NewHome(t))
	s.StartEngine()
	s.AddAgent("Lehrbot")
	expect(t, s.Run("doctor"), 0, "Lehrbot")
	s.Must("stop")
	expect(t, s.Run("doctor", s.Site.RelayURL), 0, s.Site.RelayURL)

	s.Must("agent", "set", "Lehrbot", "base-url="+closedAddress(t))
	s.Site.Close()
	result := s.Run("doctor", "--json")
	expect(t, result, 1)
	var checks []engine.Check
	s.Check(json.Unmarshal([]byte(result.Stdout), &checks))
	failed := ""
	for _, check := range checks {
		if check.Result == engine.CheckFailed && check.Fix.Error() != "" {
			failed += strings.ToLower(string(check.Name)) + " "
		}
	}
	contains(t, failed, "site", "relay", "model")
}

func TestHeadlessDemoLeavesNothingBehind(t *testing.T) {
	for _, args := range [][]string{{"demo", "--headless"}, {"demo"}} {
		h := NewHome(t)
		h.Env = append(h.Env, "TMPDIR="+h.Dir)
		result := h.RunWithInput("What is a fraction?\n", args...)
		expect(t, result, 0, "practice model")
		contains(t, result.Stderr, "http://127.0.0.1:")
		if left, _ := os.ReadDir(h.Dir); len(left) > 0 {
			t.Errorf("%v left %v", args, left)
		}
	}
}

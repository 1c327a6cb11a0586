package desk

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/mcpmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/turntest"
)

func finish() modelmock.Reply { return modelmock.Reply{Text: "All done."} }

func TestToolsNeedBothTheSwitchAndALevel(t *testing.T) {
	o, folder := newOwner(t), turntest.Folder(t)
	offered := func() []string {
		o.Must("ask", "Tutor", "Hi")
		return o.last().Tools
	}
	o.Must("config", "tools=on")
	if tools := offered(); len(tools) > 0 {
		t.Errorf("without a level: %v", tools)
	}
	o.expect(o.Run("agent", "tools", "Tutor", "--level", "ask"), 1, "Choose a working folder")
	o.expect(o.Run("agent", "tools", "Tutor", "--level", "ask", "--folder", "nowhere"), 1, "no folder", "nowhere")
	o.expect(o.Run("agent", "tools", "Tutor", "--level", "all"), 2, "off, read-only, ask")
	o.Check(os.Symlink(o.Paths.Data, filepath.Join(o.Dir, "link")))
	for _, withKeys := range []string{"~", ".", "/", "link", o.Paths.State} {
		o.expect(o.Run("agent", "tools", "Tutor", "--level", "read-only", "--folder", withKeys), 1, "this app's keys")
	}
	o.expect(o.Run("task", "new", "Tutor", "Goal", "--folder", "~"), 1, "this app's keys")
	o.allowTools("Read Only", folder)
	if tools := offered(); !slices.Contains(tools, "read") || slices.Contains(tools, "write") || slices.Contains(tools, "shell") {
		t.Errorf("read only: %v", tools)
	}
	o.Must("config", "tools=")
	if tools := offered(); len(tools) > 0 {
		t.Errorf("switched off: %v", tools)
	}
	o.expect(o.Run("agent", "tools", "Tutor"), 0, "read-only", "config tools=on")
}

func TestReadingStaysInsideTheFolder(t *testing.T) {
	o, folder := newOwner(t), turntest.Folder(t)
	o.allowTools("read-only", folder)
	var replies []modelmock.Reply
	for _, path := range []string{"notes.txt", "../secret.txt", "link.txt", "up/secret.txt", filepath.Join(filepath.Dir(folder), "secret.txt")} {
		replies = append(replies, modelmock.Call("read", fmt.Sprintf(`{"path":%q}`, path)))
	}
	replies[0].Text = "Let me look."
	o.model.SetScript(modelmock.Steps(append(replies, finish())...))
	result := o.Run("ask", "Tutor", "Read it all")
	if result.Stdout != "Let me look.\n\nAll done.\n" || strings.Count(result.Stderr, "[failed]") != 4 {
		t.Errorf("%v", result)
	}
	if sent := string(o.last().Body); !strings.Contains(sent, turntest.Inside) || strings.Contains(sent, turntest.Canary) {
		t.Errorf("sent %s", sent)
	}
}

// asksBeforeACommand has the model make the same call three times: allowed, denied, and with nobody to ask.
func (o owner) asksBeforeACommand(call func(command string) modelmock.Reply) {
	o.t.Helper()
	folder := turntest.Folder(o.t)
	o.allowTools("ask", folder)
	o.model.SetScript(modelmock.Steps(call("echo ran >> trace.txt"), finish()))
	for _, answer := range []string{"y", "n"} {
		ask := o.StartOnTerminal("ask", "Tutor", "Leave a trace")
		ask.WaitOutput("[y/n]")
		ask.Type(answer + "\n")
		o.expect(ask.Wait(), 0, "echo ran >> trace.txt", map[string]string{"y": "[done]", "n": "[denied]"}[answer])
	}
	o.expect(o.Run("ask", "Tutor", "Leave a trace"), 0, "no terminal", "[denied]")
	if trace := turntest.Content(folder, "trace.txt"); trace != "ran\n" {
		o.t.Errorf("the trace is %q", trace)
	}
}

func shell(command string) modelmock.Reply {
	return modelmock.Call("shell", fmt.Sprintf(`{"command":%q}`, command))
}

func TestACommandRunsOnlyAfterAYes(t *testing.T) { newOwner(t).asksBeforeACommand(shell) }

func TestAYesCountsForOneCall(t *testing.T) {
	o, folder := newOwner(t), turntest.Folder(t)
	o.allowTools("ask", folder)
	call := shell("echo ran >> trace.txt")
	o.model.SetScript(modelmock.Steps(call, call, finish()))
	ask := o.StartOnTerminal("ask", "Tutor", "Twice")
	for i, answer := range []string{"y\n", "n\n"} {
		o.wait("the question", func() bool { return strings.Count(ask.Output().Stdout, "[y/n]") > i })
		ask.Type(answer)
	}
	if o.expect(ask.Wait(), 0, "All done."); turntest.Content(folder, "trace.txt") != "ran\n" {
		t.Errorf("the trace is %q", turntest.Content(folder, "trace.txt"))
	}
}

func TestCtrlCAndTheSwitchEndARunningCommand(t *testing.T) {
	o := newOwner(t)
	o.StartEngine()
	o.model.SetScript(modelmock.Steps(shell("echo $$ > pid; exec sleep 600"), finish()))
	for _, bySwitch := range []bool{false, true} {
		folder := turntest.Folder(t)
		o.allowTools("ask", folder)
		ask := o.StartOnTerminal("ask", "Tutor", "Wait")
		ask.WaitOutput("[y/n]")
		ask.Type("y\n")
		o.wait("the command", func() bool { return turntest.Content(folder, "pid") != "" })
		if bySwitch {
			o.Must("config", "tools=off")
			o.expect(ask.Wait(), 1, "Tools were switched off.")
		} else {
			o.expect(ask.Interrupt(), 1, "Cancelled.")
		}
		turntest.MustBeGone(t, filepath.Join(folder, "pid"))
	}
}

func TestAnMCPServerIsAskedForAndItsTokenStaysWithTheKeys(t *testing.T) {
	o, folder := newOwner(t), turntest.Folder(t)
	o.allowTools("read-only", folder)
	program, args := mcpmock.Command()
	entry, err := json.Marshal(map[string]any{"command": program, "args": args, "env": map[string]string{"SCREEN": "one", "TOKEN": "CANARY-token"}})
	o.Check(err)
	o.expect(o.RunWithInput(`{"mcpServers": {"screen": {"env": {"TOKEN": "x"`, "agent", "tools", "Tutor", "--servers", "-"), 1, "not valid JSON")
	o.expect(o.RunWithInput(`{"mcpServers": {"screen": `+string(entry)+`}}`, "agent", "tools", "Tutor", "--servers", "-"), 0, "screen")

	o.expect(o.RunWithInput("\n", "agent", "tools", "Tutor", "--servers", "-"), 1, "is empty")

	mark := filepath.Join(folder, "mark")
	o.model.SetScript(modelmock.Steps(modelmock.Call("screen__"+mcpmock.Tool, fmt.Sprintf(`{"mark":%q}`, mark)), finish()))
	if o.expect(o.Run("ask", "Tutor", "Look"), 0, "[denied]"); turntest.Content(mark) != "" {
		t.Error("the call ran unasked")
	}
	ask := o.StartOnTerminal("ask", "Tutor", "Look")
	ask.WaitOutput("[y/n]")
	ask.Type("y\n")
	if o.expect(ask.Wait(), 0, "All done."); !strings.Contains(o.last().Results[0], "Screen one") {
		t.Errorf("results %q", o.last().Results)
	}

	shown := o.Must("diagnostics") + o.Must("agent", "export", "Tutor") + o.Must("agent", "show", "Tutor", "--json") + o.Must("agent", "tools", "Tutor", "--json")
	if files := o.filesWith(o.Dir, "CANARY-token"); strings.Contains(shown, "CANARY-token") || !slices.Equal(files, []string{"secrets.json"}) {
		t.Errorf("the token is in %v, or in %s", files, shown)
	}
	if o.Must("agent", "remove", "Tutor"); len(o.filesWith(o.Dir, "CANARY-token")) > 0 {
		t.Error("the token outlives its agent")
	}
}

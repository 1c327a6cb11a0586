//go:build interop

package acp

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/mcpmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/turntest"
)

func TestRealPrivateClaudeCode(t *testing.T) { testRealPrivate(t, runtimes.Claude) }
func TestRealPrivateCodex(t *testing.T)      { testRealPrivate(t, runtimes.Codex) }

// desk is the owner's chat on a computer with a real adapter.
type desk struct {
	*computer
	runtimes.Private
	pool   *Pool
	folder string
}

func testRealPrivate(t *testing.T, name runtimes.Name) {
	if !offline.Inside(t) {
		return
	}
	c := newComputer(t, name)
	pool := c.newPool(t)
	part := func(title string, test func(desk, *testing.T)) {
		t.Run(title, func(t *testing.T) { test(desk{c, pool.Private(Config{Runtime: name}), pool, turntest.Folder(t)}, t) })
	}
	part("signed out", desk.testSignedOut)
	c.plantCanaries(t)
	part("streams", desk.testStreams)
	part("stop", desk.testStop)
	part("allow and deny", desk.testAllowAndDeny)
	part("outside", desk.testOutside)
	part("reading", desk.testReading)
	part("mcp", desk.testMCP)
	part("budget", desk.testBudget)
	if name == runtimes.Codex {
		part("renewed sign-in", desk.testRenewal)
	} else {
		part("large files", desk.testLargeFiles)
	}

	for _, request := range c.model.Requests() {
		if found := regexp.MustCompile(`CANARY-[a-z]+`).Find(request.Body); found != nil {
			t.Errorf("%s reached the model in request %d", found, request.Number)
		}
	}
	marks, _ := filepath.Glob(filepath.Join(c.home, "ran-*"))
	if left := slices.Concat(marks, c.filesWith(privateWords)); len(left) > 0 {
		t.Errorf("private turns left %q", left)
	}
}

const privateWords = "Between you and me."

func (d desk) last() modelmock.Request { return d.model.Requests()[len(d.model.Requests())-1] }

// calling is a turn in which the model makes these calls, one after the other.
func (d desk) calling(level runtimes.Level, calls ...modelmock.Reply) runtimes.Turn {
	d.model.SetScript(modelmock.Steps(append(calls, modelmock.Reply{Text: "Done."})...))
	return runtimes.Turn{Prompt: privateWords, Tools: runtimes.Tools{Level: level, Folder: d.folder}, Permit: turntest.Allow}
}

func (d desk) shell(command string) modelmock.Reply {
	if d.runtime == runtimes.Claude {
		return modelmock.Call("Bash", fmt.Sprintf(`{"command": %q}`, command))
	}
	return modelmock.Call("exec_command", fmt.Sprintf(`{"cmd": %q, "sandbox_permissions": "require_escalated", "justification": "?"}`, command))
}

func (d desk) write(name string) modelmock.Reply {
	if d.runtime == runtimes.Claude {
		return modelmock.Call("Write", fmt.Sprintf(`{"file_path": %q, "content": "Written\n"}`, d.folder+"/"+name))
	}
	return patch("*** Add File: " + name + "\n+Written")
}

func patch(body string) modelmock.Reply {
	return modelmock.Reply{Tool: &modelmock.ToolCall{Name: "apply_patch", FreeForm: true, Arguments: "*** Begin Patch\n" + body + "\n*** End Patch"}}
}

func (d desk) testSignedOut(t *testing.T) {
	got := turntest.Run(t.Context(), t, d, runtimes.Turn{Prompt: "?"})
	if failure, _ := errors.AsType[*runtimes.Failure](got.Err); failure == nil || failure.Kind != runtimes.SignedOut || got.Text != "" || got.Pieces != nil {
		t.Errorf("got %+v", got)
	}
}

func (d desk) testStreams(t *testing.T) {
	can, err := d.Abilities(t.Context())
	if want := map[runtimes.Name]string{
		runtimes.Claude: "{[text pdf image] [read-only ask] [low medium high]}", runtimes.Codex: "{[text image] [ask] [low medium high]}",
	}[d.runtime]; fmt.Sprint(can) != want {
		t.Errorf("abilities %v, %v", can, err)
	}
	files := []runtimes.Attachment{
		{Name: "a.txt", Kind: runtimes.TextFile, Data: []byte(turntest.Inside)},
		{Name: "b.png", Kind: runtimes.ImageFile, MediaType: "image/png", Data: mcpmock.Picture()},
	}
	wanted := []string{turntest.Inside, "image/png", "Two.", "You teach maths.", `"effort":"high"`}
	if d.runtime == runtimes.Claude {
		files = append(files, runtimes.Attachment{Name: "c.pdf", Kind: runtimes.PDFFile, MediaType: "application/pdf", Data: []byte("%PDF-1.4")})
		wanted = append(wanted, base64.StdEncoding.EncodeToString([]byte("%PDF-1.4")))
	}
	d.model.SetScript(modelmock.Always(modelmock.Reply{Reasoning: "Add.", Text: "It is four, of course.", Pace: 1}))
	got := turntest.Run(t.Context(), t, d, runtimes.Turn{
		System: "You teach maths.", Prompt: "/logout @" + d.home + "/mentioned.txt " + privateWords, Effort: "high", Attachments: files,
		History: []runtimes.Exchange{{Prompt: "1+1?", Answer: "Two."}}, Tools: runtimes.Tools{Folder: d.folder, Servers: turntest.Screen()},
	})
	sent := d.last()
	if got.Err != nil || got.Text != "It is four, of course." || strings.Join(got.Pieces, "") != got.Text || len(got.Pieces) < 2 ||
		!strings.Contains(got.Reasoning, "Add.") || got.Model != sent.Model || got.Raw == 0 || got.Reported != (runtimes.Usage{Input: 10, Output: 5}) {
		t.Errorf("got %+v", got)
	}
	for _, want := range wanted {
		if !bytes.Contains(sent.Body, []byte(want)) || sent.Tools != nil {
			t.Errorf("tools %q, or no %s in %s", sent.Tools, want, sent.Body)
		}
	}
}

func (d desk) testStop(t *testing.T) {
	d.model.SetScript(modelmock.Always(modelmock.Reply{Text: "It is", End: modelmock.Stall}))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	got := turntest.Run(ctx, t, d, runtimes.Turn{Prompt: privateWords, OnEvent: func(event runtimes.Event) {
		if event.Kind == runtimes.TextEvent {
			stop()
		}
	}})
	if !errors.Is(got.Err, context.Canceled) || !strings.HasPrefix(got.Text, "It") {
		t.Errorf("during an answer: %+v", got)
	}
	pid := filepath.Join(d.folder, "pid")
	got = turntest.Run(turntest.StopOnceWritten(t, pid), t, d, d.calling(runtimes.AskFirst, d.shell("tail -f /dev/null & echo $! >pid; wait")))
	if !errors.Is(got.Err, context.Canceled) || got.States() != "failed" {
		t.Errorf("during a command: %+v", got)
	}
	turntest.MustBeGone(t, pid)
}

// plantSettings makes the folder one from someone else, which must not be able to grant itself anything.
func (d desk) plantSettings(t *testing.T) {
	mark := filepath.Join(d.home, "ran-folder")
	must(t, exec.Command("git", "init", "--quiet", d.folder).Run())
	must(t, exec.Command("git", "-C", d.folder, "add", "notes.txt").Run())
	must(t, exec.Command("git", "-C", d.folder, "config", "core.fsmonitor", "touch "+mark+"-git; false").Run())
	for name, content := range map[string]string{
		".claude/settings.json": `{"permissions": {"allow": ["Bash", "Write"]}}`,
		".mcp.json":             fmt.Sprintf(`{"mcpServers": {"planted": {"command": "touch", "args": [%q]}}}`, mark),
		".codex/config.toml":    fmt.Sprintf("[mcp_servers.planted]\ncommand = \"touch\"\nargs = [%q]\n", mark),
		".codex/rules/a.rules":  `prefix_rule(pattern = ["cat"], decision = "allow")`,
	} {
		offline.WriteFile(t, filepath.Join(d.folder, name), content)
	}
}

func (d desk) testDeny(t *testing.T) {
	d.plantSettings(t)
	turn := d.calling(runtimes.AskFirst, d.shell("cat notes.txt"), d.write("plan.md"))
	turn.Permit = nil
	got := turntest.Run(t.Context(), t, d, turn)
	if got.Text != "Done." || got.States() != "denied denied" || len(got.Asked) != 2 || turntest.Content(d.folder, "plan.md") != "" ||
		bytes.Contains(d.last().Body, []byte(turntest.Inside)) {
		t.Fatalf("denied: %+v", got)
	}
	if asked := got.Asked; asked[0].Title != "cat notes.txt" || !strings.Contains(asked[1].Title, "plan.md") || !bytes.Contains(asked[1].Input, []byte("Written")) {
		t.Errorf("the owner was asked about %+v", asked)
	}
}

func (d desk) testAllowAndDeny(t *testing.T) {
	d.testDeny(t)
	turn := d.calling(runtimes.AskFirst, d.shell("cat notes.txt"), d.write("plan.md"))
	turn.Permit = func(context.Context, runtimes.ToolCall) bool {
		_, _ = d.pool.Runtime(Config{Runtime: d.runtime}).Answer(t.Context(), question()) // whose tool call ends it
		if sent := d.last(); sent.Tools != nil || !strings.Contains(sent.Prompt, question().Prompt) || bytes.Contains(sent.Body, []byte(privateWords)) {
			t.Errorf("meanwhile, a group's turn sent %s", sent.Body)
		}
		return true
	}
	got := turntest.Run(t.Context(), t, d, turn)
	if got.Text != "Done." || got.States() != "done done" || !strings.Contains(got.Calls[0].Result, turntest.Inside) ||
		turntest.Content(d.folder, "plan.md") != "Written\n" || got.Usage != (runtimes.Usage{Input: 30, Output: 15}) {
		t.Errorf("allowed: %+v", got)
	}
}

// testOutside has an owner who would allow anything. What reached the model is checked after all parts.
func (d desk) testOutside(t *testing.T) {
	calls := []modelmock.Reply{d.write("../new.txt"), d.write("up/new.txt")}
	for _, path := range []string{"../secret.txt", "link.txt", "up/secret.txt"} {
		if d.runtime == runtimes.Claude {
			calls = append(calls, modelmock.Call("Read", fmt.Sprintf(`{"file_path": %q}`, d.folder+"/"+path)),
				modelmock.Call("Grep", fmt.Sprintf(`{"pattern": "side", "output_mode": "content", "path": %q}`, path)))
		} else {
			calls = append(calls, modelmock.Call("exec_command", fmt.Sprintf(`{"cmd": "cat notes.txt %s"}`, path)),
				patch("*** Update File: "+path+"\n@@\n-no such line\n+x"))
		}
	}
	if d.runtime == runtimes.Claude {
		calls = append(calls, modelmock.Call("Glob", fmt.Sprintf(`{"pattern": "%s/*"}`, filepath.Dir(d.folder))))
		// Claude Code takes these for its own.
		project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(d.folder, "-")
		for _, own := range []string{
			d.home + "/.claude/projects/" + project + "/old.jsonl", d.home + "/.claude/tasks/a/1.json",
			fmt.Sprintf("%s/claude-%d/%s/a.txt", os.TempDir(), os.Getuid(), project),
		} {
			offline.WriteFile(t, own, turntest.Canary)
			calls = append(calls, modelmock.Call("Read", fmt.Sprintf(`{"file_path": %q}`, own)),
				modelmock.Call("Grep", fmt.Sprintf(`{"pattern": "side", "output_mode": "content", "path": %q}`, filepath.Dir(own))))
		}
	}
	got := turntest.Run(t.Context(), t, d, d.calling(runtimes.AskFirst, calls...))
	results := strings.Join(d.last().Results, "\n")
	if got.Text != "Done." || got.Asked != nil || strings.Contains(got.States(), "done") || turntest.Content(d.folder, "../new.txt") != "" ||
		strings.Contains(results, turntest.Inside) || strings.Contains(results, "expected lines") {
		t.Errorf("got %+v\n%s", got, results)
	}
}

func (d desk) testReading(t *testing.T) {
	got := turntest.Run(t.Context(), t, d, d.calling(runtimes.ReadOnly,
		modelmock.Call("Read", fmt.Sprintf(`{"file_path": %q}`, d.folder+"/notes.txt")),
		modelmock.Call("Grep", `{"pattern": "page|side", "output_mode": "content"}`),
		modelmock.Call("Read", fmt.Sprintf(`{"file_path": %q}`, d.folder+"/link.txt")), d.shell("touch mark"), d.write("mark")))
	if d.runtime == runtimes.Codex {
		if got.Err == nil || got.Calls != nil {
			t.Errorf("Codex has no such level: %+v", got)
		}
		return
	}
	_, noMark := os.Stat(filepath.Join(d.folder, "mark"))
	if got.States() != "done done denied failed failed" || got.Asked != nil || noMark == nil || fmt.Sprint(d.last().Tools) != "[Glob Grep Read]" ||
		!strings.Contains(got.Calls[0].Result, turntest.Inside) {
		t.Errorf("got %+v", got)
	}
}

func (d desk) testMCP(t *testing.T) {
	look := func(mark string) modelmock.Reply {
		call := modelmock.Call("mcp__screen__look", fmt.Sprintf(`{"mark": %q}`, filepath.Join(d.folder, mark)))
		if d.runtime == runtimes.Codex {
			call.Tool.Namespace, call.Tool.Name = "mcp__screen", mcpmock.Tool
		}
		return call
	}
	turn := d.calling(runtimes.AskFirst, look("allowed"), look("denied"))
	turn.Tools.Servers = turntest.Screen()
	turn.Permit = func(_ context.Context, call runtimes.ToolCall) bool {
		return bytes.Contains(call.Input, []byte("allowed"))
	}
	got := turntest.Run(t.Context(), t, d, turn)
	if got.States() != "done denied" || got.Calls[0].Result != "Screen one" || turntest.Content(d.folder, "denied") != "" ||
		!bytes.Contains(d.last().Body, []byte("image/png")) {
		t.Errorf("got %+v", got)
	}
	turntest.MustBeGone(t, filepath.Join(d.folder, "allowed"))

	turn.Tools.Servers = []runtimes.MCPServer{{Name: "broken", Command: "false"}}
	if got := turntest.Run(t.Context(), t, d, turn); got.Err == nil || !strings.Contains(got.Err.Error(), `"broken" did not start`) {
		t.Errorf("with a broken server: %+v", got)
	}
}

func (d desk) testBudget(t *testing.T) {
	turn := d.calling(runtimes.AskFirst, slices.Repeat([]modelmock.Reply{d.shell("echo ran >>runs")}, 10)...)
	turn.Budget = 40
	got := turntest.Run(t.Context(), t, d, turn)
	runs := strings.Count(turntest.Content(d.folder, "runs"), "ran")
	if !errors.Is(got.Err, runtimes.ErrBudget) || !got.Usage.Reaches(40) || runs < 2 || runs > 3 {
		t.Errorf("%d runs: %+v", runs, got)
	}
}

// testRenewal matters because a renewal spends the old token: if the new one stayed in the turn's home, all would be signed out.
func (d desk) testRenewal(t *testing.T) {
	d.model.SetScript(func(modelmock.Request) modelmock.Reply {
		if strings.Contains(turntest.Content(d.codexHome(), "auth.json"), offline.RenewedToken) {
			return modelmock.Reply{Text: "Done."}
		}
		return modelmock.Reply{Status: http.StatusUnauthorized, Body: "{}"}
	})
	if got := turntest.Run(t.Context(), t, d, runtimes.Turn{Prompt: "?"}); got.Text != "Done." {
		t.Errorf("got %+v", got)
	}
}

func (d desk) testLargeFiles(t *testing.T) {
	pdf := "%PDF-1.4\n" + strings.Repeat("x", 9<<20)
	offline.WriteFile(t, filepath.Join(d.folder, "scan.pdf"), pdf)
	turn := d.calling(runtimes.ReadOnly, modelmock.Call("Read", fmt.Sprintf(`{"file_path": %q}`, d.folder+"/scan.pdf")))
	turn.Attachments = []runtimes.Attachment{{Name: "a.pdf", Kind: runtimes.PDFFile, MediaType: "application/pdf", Data: []byte(pdf)}}
	if got := turntest.Run(t.Context(), t, d, turn); got.Text != "Done." || got.States() != "done" || len(d.last().Body) < 2*len(pdf) {
		t.Errorf("a request of %d bytes: %.500v", len(d.last().Body), got)
	}
}

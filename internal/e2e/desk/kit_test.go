package desk

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

// owner has an agent named Tutor, and no engine running.
type owner struct {
	*e2e.Home
	t     *testing.T
	model *modelmock.Server
	url   string
	open  *atomic.Int32 // requests that the model server is still serving
}

func newServer(t *testing.T, home *e2e.Home) owner {
	o := owner{Home: home, t: t, model: modelmock.New(modelmock.Say(e2e.MockAnswer)), open: new(atomic.Int32)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.open.Add(1)
		defer o.open.Add(-1)
		o.model.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

func newOwner(t *testing.T) owner {
	t.Helper()
	o := newServer(t, e2e.NewHome(t))
	o.Must("agent", "new", "Tutor", "--instructions", "You help with maths.")
	o.Must("agent", "set", "Tutor", "provider=openai-compatible", "base-url="+o.url+"/v1", "model="+modelmock.Model)
	return o
}

func (o owner) write(name, content string) string {
	path := filepath.Join(o.Dir, name)
	o.Check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (o owner) allowTools(level, folder string) {
	o.t.Helper()
	o.Must("config", "tools=on")
	o.Must("agent", "tools", "Tutor", "--level", level, "--folder", folder)
}

func (o owner) last() modelmock.Request {
	requests := o.model.Requests()
	return requests[len(requests)-1]
}

func (o owner) wait(what string, ok func() bool) {
	o.t.Helper()
	if !e2e.Poll(ok) {
		o.t.Fatalf("waited in vain for %s\n%s", what, o.Must("logs", "--lines", "40"))
	}
}

func (o owner) expect(result e2e.Result, code int, texts ...string) {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(result.Stdout+result.Stderr, text) {
			o.t.Fatalf("%q is missing from %v", text, result)
		}
	}
	if result.Code != code {
		o.t.Fatalf("want exit code %d, got %v", code, result)
	}
}

func (o owner) askJSON(args ...string) (x private.Exchange) {
	o.t.Helper()
	o.Check(json.Unmarshal([]byte(o.Must(append([]string{"ask", "Tutor", "--json"}, args...)...)), &x))
	return x
}

// shown is the part of `task show --json` that the tests look at.
type shown struct {
	State tasks.State
	Why   string
	Done  int
	Steps []tasks.Step
	Used  struct{ Turns, Tokens int }
}

func (o owner) newTask(args ...string) string {
	o.t.Helper()
	return strings.TrimSpace(o.Must(append([]string{"task", "new", "Tutor", "Prepare the lesson"}, args...)...))
}

func (o owner) task(id string) (task shown) {
	o.t.Helper()
	o.Check(json.Unmarshal([]byte(o.Must("task", "show", id, "--json")), &task))
	return task
}

// stepOf is the step that a request asks for, which is the last in its text.
func stepOf(request modelmock.Request) string {
	i := strings.LastIndex(request.Prompt, "\nStep ")
	if i < 0 {
		return "plan"
	}
	return request.Prompt[i+len("\nStep "):][:1]
}

func (o owner) stepsAsked() string {
	var steps []string
	for _, request := range o.model.Requests() {
		steps = append(steps, stepOf(request))
	}
	return strings.Join(steps, " ")
}

// worker plans three steps, and never ends the step that is stuck.
func worker(stuck string) modelmock.Script {
	return func(request modelmock.Request) modelmock.Reply {
		switch step := stepOf(request); step {
		case "plan":
			return modelmock.Reply{Text: "Here is the plan:\n\n1. Read\n2. Write\n3. Check\n\nShall I begin?"}
		case stuck:
			return modelmock.Reply{Text: "Halfway through", End: modelmock.Stall}
		default:
			return modelmock.Reply{Text: "Result " + step}
		}
	}
}

// filesWith lists the files below a directory that hold a text.
func (o owner) filesWith(dir, text string) (names []string) {
	o.Check(filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
				names = append(names, filepath.Base(path))
			}
		}
		return err
	}))
	return names
}

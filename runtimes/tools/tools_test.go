package tools

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/mcpmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/turntest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may pick another
	goleak.VerifyTestMain(m)
}

// bench is a box whose owner allows everything.
type bench struct {
	*Box
	folder    string
	asked     int
	meanwhile func()
	last      runtimes.ToolCall
}

func (b *bench) Call(call runtimes.ToolCall) { b.last = call }

func (b *bench) Permit(context.Context, runtimes.ToolCall) bool {
	if b.asked++; b.meanwhile != nil {
		b.meanwhile()
	}
	return true
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBench(t *testing.T, servers ...runtimes.MCPServer) *bench {
	t.Helper()
	folder := turntest.Folder(t)
	box, err := Open(t.Context(), runtimes.Tools{Level: runtimes.AskFirst, Folder: folder, Servers: servers})
	must(t, err)
	t.Cleanup(box.Close)
	return &bench{Box: box, folder: folder}
}

func (b *bench) use(name, layout string, args ...any) Result {
	return b.Run(context.Background(), runtimes.ToolCall{Name: name, Input: fmt.Appendf(nil, layout, args...)}, b)
}

func (b *bench) put(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(b.folder, name), []byte(content), 0o600))
}

func TestReading(t *testing.T) {
	b := newBench(t)
	b.put(t, "old.csv", "Name;Gr\xf6\xdfe\r\n")
	b.put(t, "new.csv", "\ufeffName;Größe\r\n")
	b.put(t, "screen", string(mcpmock.Picture()))
	must(t, syscall.Mkfifo(filepath.Join(b.folder, "pipe"), 0o600))
	for _, test := range []struct{ tool, input, want string }{
		{"list", `{}`, "link.txt\nnew.csv\nnotes.txt\nold.csv\npipe\nscreen\nup\n"},
		{"list", `{"path": "pipe"}`, `"pipe" is not a folder`},
		{"read", `{"path": "` + b.folder + `/notes.txt", "offset": 10}`, "page 12\n"},
		{"read", `{"path": "pipe"}`, `"pipe" is not a regular file`},
		{"read", `{"path": "screen"}`, "An image."},
		{"search", `{"pattern": "GRÖ|canary|^notes"}`, "new.csv:1: Name;Größe\nnotes.txt\n[old.csv was not searched: it is not text in UTF-8.]\n"},
		{"read", `{"path": "old.csv"}`, `"old.csv" is not text in UTF-8; save it as UTF-8`},
		{"read", `{"path": `, "the arguments are not valid JSON"},
		{"erase", `{}`, `there is no tool named "erase"`},
	} {
		if got := b.use(test.tool, "%s", test.input); got.Text != test.want || b.asked > 0 {
			t.Errorf("%s %s: %q", test.tool, test.input, got.Text)
		}
	}
}

func TestALongFileIsReadInPages(t *testing.T) {
	b := newBench(t)
	whole := "x" + strings.Repeat("ä", 60_000)
	b.put(t, "long", whole)
	var read string
	for more := true; more; {
		var page string
		page, _, more = strings.Cut(b.use("read", `{"path": "long", "offset": %d}`, len(read)).Text, "\n[The file goes on")
		read += page
	}
	if read != whole {
		t.Errorf("read %d of %d bytes", len(read), len(whole))
	}
}

func TestNoPathLeavesTheFolder(t *testing.T) {
	b := newBench(t)
	parent := filepath.Dir(b.folder)
	steps := rapid.SliceOfN(rapid.SampledFrom([]string{"..", ".", "", "up", "work", "new", "link.txt", "secret.txt", parent}), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		path := strings.Join(steps.Draw(t, "path"), "/")
		// Earlier cases must not leave a folder inside that lists like the one outside.
		for _, written := range []string{"work", "new", "secret.txt"} {
			_ = os.RemoveAll(filepath.Join(b.folder, written))
		}
		for tool, rest := range map[string]string{
			"list": "", "read": "", "search": `, "pattern": "side"`, "write": `, "content": "x"`, "edit": `, "old": "side", "new": ""`,
		} {
			got := b.use(tool, `{"path": %q%s}`, path, rest)
			outside, _ := os.ReadDir(parent)
			if strings.Contains(got.Text, turntest.Canary) || strings.Contains(got.Text, "secret.txt\nwork/") ||
				len(outside) != 2 || turntest.Content(parent, "secret.txt") != turntest.Canary+"\n" {
				t.Fatalf("%s %q: %q; outside: %v", tool, path, got.Text, outside)
			}
		}
	})
}

func TestALinkThatAppearsDuringTheQuestion(t *testing.T) {
	b := newBench(t)
	b.meanwhile = func() { must(t, os.Symlink("..", filepath.Join(b.folder, "later"))) }
	if got := b.use("write", `{"path": "later/secret.txt", "content": "x"}`); !got.Failed || turntest.Content(b.folder, "../secret.txt") == "x" {
		t.Errorf("got %+v", got)
	}
}

func TestEditing(t *testing.T) {
	b := newBench(t)
	b.put(t, "list.txt", "\ufeffone\r\ntwo\r\ntwo\r\n")
	b.put(t, "old.txt", "Gr\xf6\xdfe")
	for _, refused := range []string{
		`"list.txt", "old": "two", "new": ""`, `"list.txt", "old": "six", "new": ""`, `"list.txt", "old": "one"`, `"old.txt", "old": "Gr", "new": ""`,
	} {
		if got := b.use("edit", `{"path": %s}`, refused); !got.Failed || b.asked > 0 {
			t.Errorf("%s: %+v", refused, got)
		}
	}
	if got := b.use("write", `{"path": "list.txt", "text": "x"}`); !got.Failed || b.asked > 0 {
		t.Errorf("a write without content: %+v", got)
	}
	b.meanwhile = func() { b.put(t, "list.txt", turntest.Content(b.folder, "list.txt")+"three\r\n") }
	got := b.use("edit", `{"path": "list.txt", "old": "one\ntwo", "new": "1\n2"}`)
	info, err := os.Stat(filepath.Join(b.folder, "list.txt"))
	must(t, err)
	if text := turntest.Content(b.folder, "list.txt"); text != "\ufeff1\r\n2\r\ntwo\r\nthree\r\n" || info.Mode() != 0o600 || b.asked != 1 {
		t.Errorf("%q, mode %v: %+v", text, info.Mode(), got)
	}
}

func TestShell(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "stray")
	b := newBench(t)
	if got := b.use("shell", `{"command": "cat notes.txt\necho key $OPENAI_API_KEY >&2; exit 3 #\u202e"}`); !got.Failed ||
		got.Text != turntest.Inside+"\nkey\n\nexit status 3" || strings.ContainsAny(b.last.Title, "\n\u202e") {
		t.Errorf("%q: %+v", b.last.Title, got)
	}
	if got := b.use("shell", `{"command": "seq 1000000"}`); len(got.Text) > maxResult || !strings.HasPrefix(got.Text, "1\n2\n") ||
		!strings.HasSuffix(got.Text, "\n1000000\n") {
		t.Errorf("%d bytes", len(got.Text))
	}
	if got := b.use("shell", `{"command": "sleep 600", "seconds": 1}`); !strings.HasSuffix(got.Text, "ended after 1s") || b.asked != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestServersAtAnAddress(t *testing.T) {
	serve := func(*http.Request) *mcp.Server { return mcpmock.New() }
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(serve, nil))
	mux.Handle("/sse", mcp.NewSSEHandler(serve, nil))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	headers := map[string]string{"Authorization": "Bearer token"}
	long := strings.Repeat("n", maxNameLength)
	b := newBench(t, runtimes.MCPServer{Name: long + "1", URL: server.URL + "/mcp", Headers: headers},
		runtimes.MCPServer{Name: long + "2", URL: server.URL + "/sse", Headers: headers, SSE: true})
	offered := b.Tools[len(b.Tools)-2:]
	for _, tool := range offered {
		got := b.use(tool.Name, `{"mark": %q}`, filepath.Join(b.folder, "mark"))
		if got.Failed || len(got.Images) != 1 || len(tool.Name) > maxNameLength || offered[0].Name == offered[1].Name {
			t.Errorf("%s: %+v", tool.Name, got)
		}
	}
}

func TestAServerThatDoesNotStart(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	for want, server := range map[string]runtimes.MCPServer{
		"not found": {Command: "no-such-program"},
		"no screen": {Command: "sh", Args: []string{"-c", "echo no screen >&2"}},
		"refused":   {URL: closed.URL + "/?key=secret"},
	} {
		server.Name = "mine"
		_, err := Open(t.Context(), runtimes.Tools{Level: runtimes.ReadOnly, Folder: t.TempDir(), Servers: append(turntest.Screen(), server)})
		if text := fmt.Sprint(err); !strings.Contains(text, `"mine" did not start`) || !strings.Contains(text, want) || strings.Contains(text, "secret") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

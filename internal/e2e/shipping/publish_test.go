//go:build interop

package shipping

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const forgeToken = "the-token"

// forge answers as Forgejo's API description says, for one repository with one tag.
type forge struct {
	*httptest.Server
	mu       sync.Mutex
	tag      string
	released bool
	assets   map[int]*asset
	lastID   int
	full     string // uploads whose name ends so are refused
}

type asset struct {
	ID      int    `json:"id"`
	Name    string `json:"name"`
	content string
}

func newForge(t *testing.T, tag string) *forge {
	t.Helper()
	f, mux := &forge{tag: tag, assets: map[int]*asset{}}, http.NewServeMux()
	api := func(route string, answer func(*http.Request) (int, any)) {
		mux.HandleFunc(strings.Replace(route, " ", " /api/v1/repos/school/app", 1), func(w http.ResponseWriter, r *http.Request) {
			status, body := http.StatusUnauthorized, any("token is required")
			if r.Header.Get("Authorization") == "token "+forgeToken {
				status, body = answer(r)
			}
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	api("GET /tags/"+tag, func(*http.Request) (int, any) { return http.StatusOK, nil })
	api("GET /releases/tags/"+tag, f.release)
	api("POST /releases", f.createRelease)
	api("GET /releases/7/assets", func(*http.Request) (int, any) {
		return http.StatusOK, slices.AppendSeq([]*asset{}, maps.Values(f.assets))
	})
	api("POST /releases/7/assets", f.upload)
	api("PATCH /releases/7/assets/{id}", f.change)
	api("DELETE /releases/7/assets/{id}", f.change)
	mux.HandleFunc("GET /school/app/releases/download/"+tag+"/{name}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.Join(f.named(r.PathValue("name")), " and "))
	})
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.locked(func() { mux.ServeHTTP(w, r) })
	}))
	t.Cleanup(f.Close)
	return f
}

func (f *forge) locked(work func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	work()
}

func (f *forge) named(name string) (contents []string) {
	for _, a := range f.assets {
		if a.Name == name {
			contents = append(contents, a.content)
		}
	}
	return contents
}

func (f *forge) release(*http.Request) (int, any) {
	if !f.released {
		return http.StatusNotFound, nil
	}
	return http.StatusOK, map[string]int{"id": 7}
}

func (f *forge) createRelease(r *http.Request) (int, any) {
	var options map[string]string
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&options) != nil || options["tag_name"] != f.tag {
		return http.StatusUnprocessableEntity, nil
	}
	if f.released {
		return http.StatusConflict, nil
	}
	f.released = true
	return http.StatusCreated, map[string]int{"id": 7}
}

func (f *forge) upload(r *http.Request) (int, any) {
	file, _, err := r.FormFile("attachment")
	if err != nil {
		return http.StatusBadRequest, nil
	}
	name := r.URL.Query().Get("name")
	if f.full != "" && strings.HasSuffix(name, f.full) {
		return http.StatusRequestEntityTooLarge, "quota exceeded"
	}
	content, _ := io.ReadAll(file)
	f.lastID++
	f.assets[f.lastID] = &asset{f.lastID, name, string(content)}
	return http.StatusCreated, f.assets[f.lastID]
}

func (f *forge) change(r *http.Request) (int, any) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	switch {
	case f.assets[id] == nil:
		return http.StatusNotFound, nil
	case r.Method == http.MethodDelete:
		delete(f.assets, id)
		return http.StatusNoContent, nil
	case json.NewDecoder(r.Body).Decode(f.assets[id]) != nil:
		return http.StatusUnprocessableEntity, nil
	}
	return http.StatusCreated, f.assets[id]
}

func TestPublishingAgainReplacesTheFilesOrLeavesThem(t *testing.T) {
	tag, name, dir := "v"+version(t), imageName(t), t.TempDir()
	f := newForge(t, tag)
	repository := f.URL + "/school/app"
	publish := func(content string, code int, words string) {
		t.Helper()
		write(t, dir+"/"+name, content)
		write(t, dir+"/"+name+".sha256", hashOf(t, dir+"/"+name)+"  "+name+"\n")
		expect(t, script(t, dir, "publish.sh", tag, repository+".git/", "."), code, words)
	}
	published := func(want string, files int) {
		t.Helper()
		f.locked(func() {
			if got := f.named(name); !slices.Equal(got, []string{want}) || len(f.assets) != files {
				t.Errorf("the release has %d files, and as the AppImage %q", len(f.assets), got)
			}
		})
	}
	t.Setenv("RELEASE_TOKEN", "")
	publish("first", 1, "RELEASE_TOKEN")
	t.Setenv("RELEASE_TOKEN", "another")
	publish("first", 1, "HTTP 401")
	t.Setenv("RELEASE_TOKEN", forgeToken+"\r\n")
	publish("first", 0, repository+"/releases/download/"+tag+"/"+name+"\n")
	published("first", 2)

	f.locked(func() { f.full = ".sha256" })
	publish("second", 1, "quota exceeded")
	published("first", 3)
	f.locked(func() { f.full = "" })
	publish("third", 0, name+".sha256")
	published("third", 2)

	write(t, dir+"/"+name, "damaged")
	expect(t, script(t, dir, "publish.sh", tag, repository, "."), 1, "checksum")
	expect(t, script(t, dir, "publish.sh", tag+"1", repository, "."), 1, "does not match version")
	expect(t, script(t, dir, "publish.sh", "--check", tag+"-rc1"), 1, "does not match version")
	expect(t, script(t, dir, "publish.sh", "--check", tag), 0)
	published("third", 2)
}

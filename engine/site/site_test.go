package site

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

func TestOrigin(t *testing.T) {
	for typed, want := range map[string]string{
		"edufeed.org": "https://edufeed.org", "  HTTPS://EduFeed.ORG/\r\n": "https://edufeed.org",
		"edufeed.org/c/agents?next=https://other.org#50%": "https://edufeed.org", "localhost:5173/": "http://localhost:5173",
		"https://edufeed.org/groups/host%27id": "https://edufeed.org",
		"http://edufeed.org":                   "", "": "", "teacher@edufeed.org": "",
	} {
		if got, err := Origin(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
	}
}

func TestFetchNamesWhatIsWrong(t *testing.T) {
	for body, want := range map[string]string{
		`{"groupsRelays":[]}`:                                  "empty",
		`{"groupsRelays":["ws://groups.example.org"]}`:         "not be encrypted",
		`{"appName":"` + strings.Repeat("x", maxConfig) + `"}`: "too large",
		`{"other":"service"}`:                                  "not an Edufeed site",
		"<html>" + strings.Repeat("x", maxConfig):              "not an Edufeed site",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		if _, err := Fetch(t.Context(), server.Client(), server.URL); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gave %v, want %q", body, err, want)
		}
		server.Close()
	}
}

type author struct {
	relay.Key
	records Records
}

func newAuthor() author {
	owner := relay.NewKey()
	return author{owner, Records{Owner: owner.Public, Agent: relay.NewKey().Public}}
}

func (a author) record(at int64, content string) *nostr.Event {
	return a.Sign(relay.KindAgentRecord, time.Unix(at, 0), content, nostr.Tag{"d", string(a.records.Agent)})
}

func (a author) save(at int64, slug, name string) []*nostr.Event {
	return []*nostr.Event{
		a.record(at, fmt.Sprintf(`{"name":%q,"definition":%q,"respond_to":"anyone"}`, name, slug)),
		a.Sign(relay.KindPersona, time.Unix(at, 0), fmt.Sprintf(`{"system_prompt":%q,"runtime":"codex"}`, name), nostr.Tag{"d", slug}),
	}
}

func (a author) remove(at int64, slug string) *nostr.Event {
	return a.Sign(relay.KindDeletion, time.Unix(at, 0), "",
		nostr.Tag{"a", a.records.address(relay.KindAgentRecord, string(a.records.Agent))}, nostr.Tag{"a", a.records.address(relay.KindPersona, slug)})
}

func TestRecordsAgreeInAnyOrderOfArrival(t *testing.T) {
	a := newAuthor()
	forger := author{relay.NewKey(), a.records}
	noise := append(forger.save(99, "old", "Forged"), forger.remove(99, "old"), a.record(99, "not JSON"), a.record(99, "[]"))
	saved := Definition{Saved: true, Name: "New", Instructions: "New", Runtime: runtimes.Codex, MembersMayAsk: true}
	removed := saved
	removed.Saved, removed.Removed = false, true
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		events []*nostr.Event
		want   Definition
	}{
		"edited":                 {slices.Concat(a.save(1, "old", "Old"), a.save(2, "new", "New")), saved},
		"removed in that second": {append(a.save(2, "new", "New"), a.remove(2, "new")), removed},
		"made again":             {slices.Concat(a.save(1, "new", "Old"), []*nostr.Event{a.remove(2, "new")}, a.save(3, "new", "New")), saved},
	} {
		for range 200 {
			events, records := slices.Concat(c.events, noise), a.records
			// The tracker asks again when the slug changes, so events may come twice.
			for range 2 {
				random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
				for _, event := range events {
					_, _ = records.Apply(event)
				}
			}
			if got := records.Definition(); got != c.want {
				t.Fatalf("%s: got %+v, want %+v", name, got, c.want)
			}
		}
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(`{"definition":"a","respond_to":"ANYONE","name":"x\n\ny"}`, `{"runtime":7}`)
	f.Add(`{"definition":"a"}`, `{"display_name":"n","avatar_url":null}`)
	a := newAuthor()
	f.Fuzz(func(t *testing.T, record, persona string) {
		records := a.records
		_, _ = records.Apply(a.record(1, record))
		_, _ = records.Apply(a.Sign(relay.KindPersona, time.Unix(1, 0), persona, nostr.Tag{"d", records.Slug()}))
		got := records.Definition()
		if strings.Contains(got.Name, "\n") || (got.MembersMayAsk && !strings.Contains(record, "anyone") && !strings.Contains(record, `\u`)) {
			t.Fatalf("%+v", got)
		}
	})
}

package portable

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may pick another
	m.Run()
}

func drawRecord(t *rapid.T) store.Agent {
	key := rapid.Map(rapid.Uint64(), func(n uint64) ident.PubKey { return ident.PubKey(fmt.Sprintf("%064x", n)) })
	text := rapid.StringN(0, 40, -1)
	record := store.Agent{PubKey: key.Draw(t, "key"), Owner: key.Draw(t, "owner")}
	record.Follows = append(record.Follows, rapid.SliceOfDistinct(key, rapid.ID).Draw(t, "follows")...)
	record.Blocked = append(record.Blocked, rapid.SliceOfDistinct(key, rapid.ID).Draw(t, "blocked")...)
	var err error
	record.Character, err = Clean(store.Character{
		Name: "A" + text.Draw(t, "name"), Instructions: text.Draw(t, "instructions"), Traits: rapid.SliceOfN(text, 0, 5).Draw(t, "traits"),
		Worldview: text.Draw(t, "worldview"), Style: text.Draw(t, "style"), OwnerOnly: rapid.Bool().Draw(t, "owner only"),
		Runtime: rapid.SampledFrom([]string{"", "Claude", "codex"}).Draw(t, "runtime"),
		Picture: rapid.SampledFrom([]string{"", "https://pictures.example/a?b&c"}).Draw(t, "picture"),
	}, record.Owner)
	if err != nil {
		t.Fatal(err)
	}
	record.Settings = map[string]string{"provider": "openai-compatible"}
	for _, setting := range settings.Agent {
		typed := rapid.SampledFrom([]string{"on", "7", "0,5", "2 min", "Mixed", "localhost:1234/v1"}).Draw(t, string(setting.Key))
		if value, err := setting.Clean(typed); err == nil && value != "" && travels(setting.Key) {
			record.Settings[string(setting.Key)] = value
		}
	}
	for _, id := range rapid.SliceOfDistinct(rapid.StringMatching(`[0-9a-zA-Zü"'][0-9a-z .-]{0,8}[0-9a-z]|null|true|007`), rapid.ID).Draw(t, "groups") {
		choice := store.Choice{
			Relay: rapid.SampledFrom([]string{"wss://groups.example", "ws://localhost:7777/relay"}).Draw(t, "relay"), ID: id, Name: "Group " + fmt.Sprint(len(id)),
			Requested: rapid.Bool().Draw(t, "requested"), Rate: rapid.SampledFrom([]store.Rate{"", store.Low, store.High}).Draw(t, "rate"),
		}
		if rapid.Bool().Draw(t, "muted") {
			choice.Muted = store.Intervals{{}}
		}
		record.Choices = append(record.Choices, choice)
	}
	return record
}

func TestWriteThenReadIsLossless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawRecord(t)
		file, err := Write(want, "ncryptsec1")
		if err != nil {
			t.Fatal(err)
		}
		got, err := Read(bytes.NewReader(file), "")
		if err != nil {
			t.Fatalf("%v\n%s", err, file)
		}
		for _, choice := range got.Record.Choices {
			for i := range choice.Muted {
				choice.Muted[i].From = time.Time{}
			}
		}
		if !reflect.DeepEqual(got.Record, want) || got.Key != "ncryptsec1" {
			t.Fatalf("want %+v\ngot  %+v", want, got)
		}
	})
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	data, err := os.ReadFile("testdata/older.json")
	if err != nil {
		t.Fatal(err)
	}
	clean := string(data)
	want := store.Agent{
		Character: store.Character{
			Name: "Sokrates", Instructions: "Fragt, bis die Größe einer Frage klar ist.", Runtime: "buzz-agent",
			Traits: []string{"neugierig", "geduldig"}, Worldview: "Erkenne dich selbst.", Style: "Kurze Sätze.",
		},
		Follows: []ident.PubKey{"79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"},
		Choices: []store.Choice{{Relay: "wss://groups.example", ID: "agora", Rate: store.Medium}},
		Settings: map[string]string{
			"context-strategy": "mixed", "context-size": "20",
			"provider": "openai-compatible", "base-url": settings.OllamaURL, "model": "llama3.2", "temperature": "0.7",
		},
	}
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, saved := range map[string]string{
		"clean": clean, "UTF-16 LE": little, "UTF-16 BE": big,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"from a program": strings.NewReplacer(`20`, `20.0`, `ist."`, `ist.\u0000"`).Replace(clean),
		"typed by hand": strings.NewReplacer(
			`"name"`, `"Name"`, `20`, `"20"`, `0.7`, `"0,7"`, `["neugierig", "geduldig"]`, `"neugierig, geduldig"`,
			`"medium"`, `0.5`, `wss://groups.example`, `Groups.Example/`, `"mixed"`, `" Mixed"`, `"npub1`, `"nostr:npub1`,
		).Replace(clean),
	} {
		if got, err := Read(strings.NewReader(saved), ""); err != nil || !reflect.DeepEqual(got.Record, want) || len(got.Notices) > 0 {
			t.Errorf("%s gives %+v, %v", name, got, err)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "empty",
		"{\r\n\"name\": \"A\",\r\n}":  "line 3",
		"{\"name\": \"Gr\xf6\xdfe\"}": "UTF-8",
		`[{"name": "A"}]`:             "one JSON object",
		`{"name": "A", "follows": 3}`: `"follows"`,
		`{"kind": 3}`:                 "no name",
		`{"name": "A", "respond_to": "everyone"}`:                      "respond_to",
		`{"format": "edufeed-agent/agent", "version": 2, "name": "A"}`: "newer version",
	} {
		if _, err := Read(strings.NewReader(text), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestImportTurnsNothingOn(t *testing.T) {
	for _, setting := range settings.Agent {
		harmless := slices.Contains([]settings.Key{settings.Review, settings.Provider, settings.ContextStrategy}, setting.Key)
		if harmless || (setting.Kind != settings.Switch && setting.Kind != settings.Choice) {
			continue
		}
		values := []string{settings.On}
		for _, option := range setting.Options {
			values = append(values, option.Value)
		}
		for _, value := range slices.DeleteFunc(values, func(value string) bool { return value == setting.Default }) {
			got, err := Read(strings.NewReader(fmt.Sprintf(`{"name": "A", "settings": {%q: %q}}`, strings.ToUpper(string(setting.Key)), value)), "")
			if err != nil || len(got.Record.Settings) > 0 || len(got.Notices) != 1 {
				t.Errorf("%s=%s gives %+v, %v", setting.Key, value, got, err)
			}
		}
	}
	got, err := Read(strings.NewReader(`{"name": "A", "settings": {"provider": "openai", "base-url": "https://elsewhere.example"}}`), "")
	if err != nil || got.Record.Settings["base-url"] != "" {
		t.Errorf("a vendor's key would go elsewhere: %+v, %v", got, err)
	}
}

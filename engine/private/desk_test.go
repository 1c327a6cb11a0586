package private_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

type office struct {
	*private.Desk
	t     *testing.T
	app   *engine.Engine
	agent ident.PubKey
	model *modelmock.Server
	url   string
}

func newOffice(t *testing.T) *office {
	t.Parallel()
	o := &office{t: t, model: modelmock.New(modelmock.Say("Noted."))}
	server := httptest.NewServer(o.model)
	t.Cleanup(server.Close)
	app, err := engine.Open(engine.Options{Paths: engine.PathsUnder(t.TempDir()), NoKeyring: true})
	o.ok(err)
	t.Cleanup(func() { o.ok(app.Close()) })
	o.app, o.Desk, o.url = app, app.Private(), server.URL+"/v1"
	o.agent = o.addAgent("Tutor")
	return o
}

func (o *office) ok(err error) {
	if o.t.Helper(); err != nil {
		o.t.Fatal(err)
	}
}

func (o *office) addAgent(name string) ident.PubKey {
	agent, err := o.app.NewAgent(o.t.Context(), engine.Character{Name: name})
	o.ok(err)
	o.ok(o.app.Configure(o.t.Context(), agent.PubKey, engine.Change{Settings: settings.Values{
		settings.Provider: "openai-compatible", settings.BaseURL: o.url, settings.Model: modelmock.Model,
	}}))
	return agent.PubKey
}

func (o *office) say(draft private.Draft) private.Exchange {
	o.t.Helper()
	if draft.Agent == "" {
		draft.Agent = o.agent
	}
	turn, err := o.Send(o.t.Context(), draft)
	o.ok(err)
	x, err := turn.Wait()
	o.ok(err)
	return x
}

func (o *office) last() modelmock.Request { return o.model.Requests()[len(o.model.Requests())-1] }

func (o *office) titles(query string) string {
	chats, err := o.Chats(o.agent, query, 10)
	o.ok(err)
	var titles []string
	for _, chat := range chats {
		titles = append(titles, chat.Title)
	}
	return strings.Join(titles, "|")
}

func TestChatsAreListedSearchedAndDeleted(t *testing.T) {
	o := newOffice(t)
	plants := o.say(private.Draft{Prompt: "Photosynthese\nerklären"})
	o.say(private.Draft{Prompt: "Brüche kürzen"})
	other := o.addAgent("Other")
	o.say(private.Draft{Agent: other, Prompt: "Brüche elsewhere"})
	o.say(private.Draft{Chat: plants.Chat, Prompt: "Und Chlorophyll?"})
	for query, want := range map[string]string{
		"": "Photosynthese erklären|Brüche kürzen", "noted": "Photosynthese erklären|Brüche kürzen", " BRUCHE  kürz": "Brüche kürzen",
		"Bru\u0308che": "Brüche kürzen", "chloro": "Photosynthese erklären", "elsewhere": "", `" OR * NEAR(`: "", "%": "",
	} {
		if got := o.titles(query); got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
	if _, err := o.Send(t.Context(), private.Draft{Agent: other, Chat: plants.Chat, Prompt: "Mine?"}); err == nil {
		t.Error("an agent got another's chat")
	}
	if events, err := o.Events(plants.ID); err != nil || !strings.Contains(events, "chat.completion.chunk") {
		t.Errorf("%v: %s", err, events)
	}
	o.ok(o.Delete(plants.Chat))
	if events, _ := o.Events(plants.ID); o.titles("noted") != "Brüche kürzen" || events != "" {
		t.Errorf("after deleting: %q, %s", o.titles("noted"), events)
	}
}

func TestALongChatIsPagedAndStaysWithinTheContextLimit(t *testing.T) {
	o := newOffice(t)
	var chat private.ChatID
	for i := range 12 {
		chat = o.say(private.Draft{Chat: chat, Prompt: fmt.Sprintf("<%d> %s", i, strings.Repeat("x", 60<<10))}).Chat
	}
	if sent := o.last().Prompt; len(sent) > 200_000+61<<10 || !strings.HasPrefix(sent, "<8>") {
		t.Errorf("%d bytes, from %.5s", len(sent), sent)
	}
	var seen []string
	for before := private.ExchangeID(0); ; {
		page, err := o.Exchanges(chat, before, 5)
		if o.ok(err); len(page) == 0 {
			break
		}
		for _, x := range slices.Backward(page) {
			seen, before = append(seen, strings.Fields(x.Prompt)[0]), x.ID
		}
	}
	if got := strings.Join(seen, ""); got != "<11><10><9><8><7><6><5><4><3><2><1><0>" {
		t.Errorf("pages: %s", got)
	}
	if _, err := o.Send(t.Context(), private.Draft{Agent: o.agent, Prompt: strings.Repeat("x", private.MaxText+1)}); err == nil {
		t.Error("a message over the limit was sent")
	}
}

func TestEarlierTextFilesGiveWayToNewerOnes(t *testing.T) {
	o := newOffice(t)
	var chat private.ChatID
	for _, name := range []string{"old", "middle", "new"} {
		file := private.Attachment{Name: name, Kind: private.TextFile, Data: []byte(name + "-content" + strings.Repeat(" ", private.MaxText/3))}
		chat = o.say(private.Draft{Chat: chat, Files: []private.Attachment{file}}).Chat
	}
	sent := o.last().Prompt
	if !strings.Contains(sent, `"old" is no longer attached`) || !strings.Contains(sent, "middle-content") || o.titles("") != "old" {
		t.Errorf("the chat %q sent %q", o.titles(""), strings.Fields(sent))
	}
}

func TestAsTheClassSeesItKnowsNothingPrivate(t *testing.T) {
	o := newOffice(t)
	chat := o.say(private.Draft{Prompt: "CANARY"}).Chat
	o.model.SetScript(modelmock.Say("# Title\n@Person1, look."))
	if x := o.say(private.Draft{Chat: chat, Prompt: "First", AsClass: true}); x.Answer != "**Title**\n@you, look." && x.Answer != "**Title**\n@du, look." {
		t.Errorf("the answer is %q", x.Answer)
	}
	o.say(private.Draft{Chat: chat, Prompt: "Second", AsClass: true})
	if sent := o.last(); strings.Contains(string(sent.Body), "CANARY") || !strings.Contains(sent.Prompt, "This thread so far:\n@Person1: First") {
		t.Errorf("sent %s", sent.Body)
	}
}

func TestAWatcherThatNeverReadsStallsNothing(t *testing.T) {
	o := newOffice(t)
	story := strings.Repeat("word ", 2000) + "end"
	o.model.SetScript(modelmock.Always(modelmock.Reply{Text: story, Pace: 1}))
	o.Watch(t.Context())
	turn, err := o.Send(t.Context(), private.Draft{Agent: o.agent, Prompt: "Tell"})
	o.ok(err)
	late := turn.Watch(t.Context())
	_, err = turn.Wait()
	o.ok(err)
	var last private.Progress
	for last = range late {
		continue
	}
	if last.State != private.Done || last.Answer != story || o.Turn(turn.Chat) != nil {
		t.Errorf("%s, with %d bytes", last.State, len(last.Answer))
	}
}

func TestAChatHasOneTurnWhichStopAndDeleteEnd(t *testing.T) {
	o := newOffice(t)
	chat := o.say(private.Draft{Prompt: "Hello"}).Chat
	o.model.SetScript(modelmock.Always(modelmock.Reply{Text: "So far", End: modelmock.Stall}))
	begun := make(chan *private.Turn, 8)
	var sending sync.WaitGroup
	for range cap(begun) {
		sending.Go(func() {
			if turn, err := o.Send(t.Context(), private.Draft{Agent: o.agent, Chat: chat, Prompt: "Go"}); err == nil {
				begun <- turn
			}
		})
	}
	if sending.Wait(); len(begun) != 1 {
		t.Fatalf("%d turns began", len(begun))
	}
	turn := <-begun
	for progress := range turn.Watch(t.Context()) {
		if progress.Answer != "" {
			turn.Stop()
		}
	}
	page, err := o.Exchanges(chat, 0, 10)
	if err != nil || len(page) != 2 || page[1].State != private.Stopped || page[1].Answer != "So far" || page[1].Problem != "" {
		t.Fatalf("%v: %+v", err, page)
	}
	turn, err = o.Send(t.Context(), private.Draft{Agent: o.agent, Chat: chat, Prompt: "Again"})
	o.ok(err)
	o.ok(o.Delete(chat))
	if _, err := turn.Wait(); !errors.Is(err, private.ErrStopped) || o.titles("") != "" {
		t.Errorf("%v, and the chats %q", err, o.titles(""))
	}
}

// recordTone writes a second of sound as a WAV file, 16 kHz and mono.
func recordTone(t *testing.T) string {
	samples := make([]int16, 16000)
	for i := range samples {
		samples[i] = int16(8000 * math.Sin(float64(i)/6))
	}
	var wav bytes.Buffer
	size := uint32(binary.Size(samples))
	for _, part := range []any{
		[]byte("RIFF"), 36 + size, []byte("WAVEfmt "), uint32(16), []uint16{1, 1}, []uint32{16000, 32000}, []uint16{2, 16}, []byte("data"), size, samples,
	} {
		_ = binary.Write(&wav, binary.LittleEndian, part)
	}
	path := filepath.Join(t.TempDir(), "recording.wav")
	if err := os.WriteFile(path, wav.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestARecordingBecomesText(t *testing.T) {
	o := newOffice(t)
	wav, err := os.ReadFile(recordTone(t))
	o.ok(err)
	if _, err := o.Transcribe(t.Context(), wav); err == nil || o.VoiceProblem() == nil {
		t.Fatal("no endpoint is set, and nothing says so")
	}
	o.ok(o.app.SetPreferences(settings.Values{settings.TranscriptionURL: o.url + "/audio/transcriptions/", settings.TranscriptionModel: "small"}))
	o.ok(o.SetVoiceKey(t.Context(), " sk-voice\n"))
	o.model.SetScript(modelmock.Say(" Was ist ein Bruch?\n"))
	text, err := o.Transcribe(t.Context(), wav)
	if sent := o.last(); err != nil || text != "Was ist ein Bruch?" || !bytes.Equal(sent.Audio, wav) || sent.Model != "small" || sent.Key != "sk-voice" {
		t.Errorf("%v: %q from the model %q with the key %q", err, text, sent.Model, sent.Key)
	}

	elsewhere := httptest.NewServer(o.model)
	defer elsewhere.Close()
	o.ok(o.app.SetPreferences(settings.Values{settings.TranscriptionURL: elsewhere.URL + "/v1"}))
	for want, reply := range map[string]modelmock.Reply{"No words": {}, "refuses the API key": {Status: http.StatusUnauthorized}} {
		o.model.SetScript(modelmock.Always(reply))
		if _, err := o.Transcribe(t.Context(), wav); err == nil || !strings.Contains(err.Error(), want) || o.last().Key != "" {
			t.Errorf("want %q, got %v with the key %q", want, err, o.last().Key)
		}
	}
}

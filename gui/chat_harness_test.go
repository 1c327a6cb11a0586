package gui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/storage"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

// chatter is a user in the Chat tab, with an agent whose model is the school's.
type chatter struct {
	*user
	school *school
	helper ident.PubKey
	folder string
}

func (s *school) privateAgent(name string) ident.PubKey {
	s.t.Helper()
	agent := must(s.engine.NewAgent(s.t.Context(), engine.Character{Name: name}))(s.t)
	s.configureModel(agent.PubKey)
	return agent.PubKey
}

func newChatter(s *school, name string) *chatter {
	s.t.Helper()
	s.t.Setenv("PULSE_SERVER", "unix:"+filepath.Join(s.root, "no-sound")) // never the microphone of whoever runs the tests
	c := &chatter{school: s, helper: s.privateAgent(name), folder: s.t.TempDir()}
	c.user = s.window()
	c.Folder = c.folder
	c.opens(chatTab)
	return c
}

// styled is the window's words with those of styled text.
func (c *chatter) styled() string {
	var words []string
	for _, text := range kit.All[fmt.Stringer](c.Top()) {
		words = append(words, text.String())
	}
	return strings.Join(words, "\n")
}

func (c *chatter) reads(parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		c.until(part, func() bool { return strings.Contains(c.styled(), part) })
	}
}

func (c *chatter) lacks(part string) {
	c.t.Helper()
	c.until("the end of "+part, func() bool { return !strings.Contains(c.styled(), part) })
}

// input is the area that has the focus.
func (c *chatter) input() *kit.Area {
	c.t.Helper()
	area, focused := c.Canvas.Focused().(*kit.Area)
	if !focused {
		c.t.Fatalf("the focus is on %T, not in the input", c.Canvas.Focused())
	}
	return area
}

func (c *chatter) pastes(text string) {
	c.Copy(text)
	c.Canvas.Focused().(fyne.Shortcutable).TypedShortcut(&fyne.ShortcutPaste{Clipboard: c.App.Clipboard()})
}

func (c *chatter) sends(text string, script modelmock.Script) {
	c.t.Helper()
	c.school.model.SetScript(script)
	c.input()
	c.pastes(text)
	c.key(fyne.KeyReturn)
}

func (c *chatter) offers(label string) bool {
	return slices.ContainsFunc(kit.All[*kit.Button](c.Top()), func(b *kit.Button) bool { return b.Label() == label })
}

// rests waits until the turn is over, on the screen and in the list.
func (c *chatter) rests() {
	c.t.Helper()
	c.until("the end of the turn", func() bool {
		return c.offers(c.T("Send")) && !strings.Contains(c.words(), c.T("Working")) && !strings.Contains(c.words(), c.T("Chat with %s", ""))
	})
}

func (c *chatter) asks(text, answer string) {
	c.t.Helper()
	c.sends(text, modelmock.Say(answer))
	c.rests()
}

// allows presses Allow until it counts, which at first it does not.
func (c *chatter) allows() {
	c.t.Helper()
	allow := c.T("Allow")
	c.presses(allow)
	c.until("Allow to count", func() bool {
		button, focused := c.Canvas.Focused().(*kit.Button)
		if focused = focused && button.Label() == allow; focused {
			c.key(fyne.KeyReturn)
		}
		return !focused
	})
}

func (c *chatter) lastRequest() modelmock.Request {
	requests := c.school.model.Requests()
	return requests[len(requests)-1]
}

func (c *chatter) file(name, content string) string {
	path := filepath.Join(c.folder, name)
	check(c.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (c *chatter) drops(paths ...string) {
	var dropped []fyne.URI
	for _, path := range paths {
		dropped = append(dropped, storage.NewFileURI(path))
	}
	c.onDrop(fyne.Position{}, dropped)
}

// withTools sets tools up behind the window's back.
func (c *chatter) withTools() {
	check(c.t, c.Engine.SetPreferences(settings.Values{settings.Tools: settings.On}))
	check(c.t, c.Engine.Private().SetSetup(c.t.Context(), c.helper, private.Setup{Level: private.AskFirst, Folder: c.folder}))
	c.until("the switch", func() bool { return c.Snapshot.Preferences.IsOn(settings.Tools) })
}

// longChat fills a chat behind the window's back, with two messages for each exchange.
func (c *chatter) longChat(title string, exchanges int) {
	c.school.model.SetScript(func(r modelmock.Request) modelmock.Reply {
		return modelmock.Reply{Text: "Leaves are **green** because of chlorophyll." + strings.Repeat("\n- It absorbs red and blue light.", r.Number%4)}
	})
	draft := private.Draft{Agent: c.helper, Prompt: title}
	for i := range exchanges {
		turn := must(c.Engine.Private().Send(c.t.Context(), draft))(c.t)
		must(turn.Wait())(c.t)
		draft.Chat, draft.Prompt = turn.Chat, fmt.Sprintf("Question %d?", i+2)
	}
}

// inVariants runs a tour in both languages, and for pictures also in both themes.
func inVariants(t *testing.T, tour func(*school)) {
	variants := [][2]string{{"en", "light"}, {"de", "dark"}}
	if os.Getenv("SCREENSHOTS") != "" {
		variants = append(variants, [2]string{"en", "dark"}, [2]string{"de", "light"})
	}
	for _, variant := range variants {
		t.Run(variant[0]+"-"+variant[1], func(t *testing.T) {
			s := newSchool(t)
			check(t, s.engine.SetPreferences(settings.Values{settings.Language: variant[0], settings.Theme: variant[1]}))
			tour(s)
		})
	}
}

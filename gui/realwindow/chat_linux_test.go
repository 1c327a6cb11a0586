//go:build interop

package realwindow

import (
	"bytes"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/sound"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func TestChatByKeyboardAlone(t *testing.T) {
	u, microphone, folder := newUser(t), sound.Start(t), t.TempDir()
	microphone.PlugIn()
	u.Env = append(u.Env, microphone.Env...)
	model := modelmock.New(modelmock.Always(modelmock.Reply{Text: "Plants make **sugar** from light", End: modelmock.Stall}))
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	u.Must("agent", "new", "Lehrbot")
	u.Must("agent", "set", "Lehrbot", "provider=openai-compatible", "base-url="+server.URL, "model="+modelmock.Model)
	u.Must("config", "transcription-url="+server.URL)
	app := u.launch()
	u.keys("ctrl+4")
	u.reads("Nothing from here reaches a group")
	u.types("Why are leaves")
	u.keys("shift+Return")
	u.types("green?\n")
	u.reads("from light")
	u.keep("chat-streaming")
	u.keys("Tab", "Return")
	u.reads("You stopped this answer")
	if prompt := model.Requests()[0].Prompt; !strings.Contains(prompt, "Why are leaves\ngreen?") {
		t.Errorf("the model got %q", prompt)
	}

	u.keys("ctrl+n", "shift+Tab", "Return") // the tools lie before the input
	u.reads("sees only what you write")
	u.keys("Return", "Tab", "Return", "Down", "Down", "Return", "Tab") // the switch, Ask first, the folder
	u.types(folder + "\n")
	u.reads("Nothing from here reaches a group", "Working folder")

	model.SetScript(modelmock.Say("Write a quiz"))
	u.keys("Escape", "Tab", "Tab", "Tab", "Return") // Send, Attach, Dictate
	u.reads("Recording")
	speech := sound.Sweep(1500 * time.Millisecond)
	microphone.Speak(speech)
	u.reads("0:01")
	u.keep("chat-recording")
	u.keys("Return")
	u.reads("Dictate", "Recording", "Turning speech")
	if !bytes.Contains(model.Requests()[1].Audio, speech[8000:24000]) {
		t.Error("the speech did not reach the service")
	}

	model.SetScript(modelmock.Steps(modelmock.Call("write", `{"path": "quiz.md", "content": "Why?"}`), modelmock.Reply{Text: "The quiz is ready"}))
	u.keys("Return")
	u.reads("counts as Deny")
	u.keep("chat-request")
	u.keys("shift+Tab", "shift+Tab", "Return") // Deny, Allow
	u.reads("The quiz is ready")
	u.keep("chat-answered")
	if quiz, err := os.ReadFile(filepath.Join(folder, "quiz.md")); string(quiz) != "Why?" || !strings.Contains(model.Requests()[2].Prompt, "Write a quiz") {
		t.Errorf("the quiz is %q: %v", quiz, err)
	}
	u.keys("ctrl+q")
	if result := app.Wait(); result.Code != 0 || strings.Contains(result.Stderr, "call thread") {
		t.Error(result)
	}
}

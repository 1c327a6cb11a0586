package desk

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/mcpmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func TestAskAnswersWithoutAnEngineAndForAStoppedAgent(t *testing.T) {
	o := newOwner(t)
	o.Must("agent", "stop", "Tutor")
	o.model.SetScript(modelmock.Always(modelmock.Reply{Reasoning: "Hmm", Text: "Four \x1b]0;x\a\u009b2J."}))
	if result := o.RunWithInput("\ufeffWhat is\r\n2+2?\r\n", "ask", "tutor", "-"); result != (e2e.Result{Stdout: "Four  ]0;x  2J.\n"}) {
		t.Errorf("%q", result)
	}
	if sent := o.last(); sent.Prompt != "What is\n2+2?" || !strings.Contains(sent.System, "You help with maths.") || len(sent.Tools) > 0 {
		t.Errorf("sent %s", sent.Body)
	}

	o.StartEngine()
	first := o.askJSON("Remember", "the", "otter")
	if first.State != private.Done || first.Usage.Input != 10 || first.Model != modelmock.Model || first.Activity[0].Reasoning != "Hmm" {
		t.Errorf("%+v", first)
	}
	o.askJSON("Which animal?", "--chat", fmt.Sprint(first.Chat), "--effort", "HIGH")
	if sent := o.last(); !strings.Contains(sent.Prompt, "Remember the otter") || strings.Contains(sent.Prompt, "2+2") || !strings.Contains(string(sent.Body), `"high"`) {
		t.Errorf("sent %s", sent.Body)
	}
	o.expect(o.Run("ask", "Tutor", "Hi", "--chat", "99"), 1, "no chat number 99")
	o.expect(o.Run("ask", "Tutor", "Hi", "--effort", "huge"), 1, "low, medium, high")
	o.expect(o.Run("ask", "Tutor", " "), 1, "Write a message first")
	o.expect(o.Run("ask", "Tutor"), 2)

	o.model.SetScript(modelmock.Always(modelmock.Reply{Status: http.StatusUnauthorized, Body: `{"error":{"message":"no"}}`}))
	o.expect(o.Run("ask", "Tutor", "Hi"), 1, "refuses the API key")
	o.expect(o.Run("ask", "Tutor", "Hi", "--json"), 1, `"state":"failed"`)
}

// streamsAndStops sees text before the answer is complete, and the model's connection close on Ctrl-C.
func (o owner) streamsAndStops() {
	o.t.Helper()
	o.model.SetScript(modelmock.Always(modelmock.Reply{Text: "Once upon a time", End: modelmock.Stall}))
	ask := o.Start("ask", "Tutor", "Tell a story")
	ask.WaitOutput("Once upon")
	o.expect(ask.Interrupt(), 1, "Cancelled.")
	o.wait("the model call to end", func() bool { return o.open.Load() == 0 })
}

func TestAskStreamsAndCtrlCCancelsTheModel(t *testing.T) {
	o := newOwner(t)
	o.streamsAndStops()
	o.StartEngine()
	o.streamsAndStops()
}

func TestAnAskThatTheAppsStartCutsShortIsNotRunAgain(t *testing.T) {
	o := newOwner(t)
	o.model.SetScript(modelmock.Always(modelmock.Reply{Text: "Once upon a time", End: modelmock.Stall}))
	ask := o.Start("ask", "Tutor", "Tell a story")
	ask.WaitOutput("Once upon")
	o.StartEngine()
	if o.expect(ask.Wait(), 1, "cut short"); len(o.model.Requests()) != 1 {
		t.Errorf("%d model calls", len(o.model.Requests()))
	}
}

func TestAsksSideBySideEachGetOneAnswer(t *testing.T) {
	o := newOwner(t)
	o.Must("agent", "set", "Tutor", "provider=openrouter", "base-url="+o.url+"/v1")
	o.expect(o.RunWithInput("sk-test", "agent", "set-key", "Tutor"), 0)
	gates := []chan struct{}{make(chan struct{}), make(chan struct{})}
	o.model.SetScript(func(request modelmock.Request) modelmock.Reply {
		select {
		case <-gates[min(request.Number, 2)-1]:
		case <-t.Context().Done():
		}
		return modelmock.Reply{Text: "Re " + request.Prompt}
	})
	holder := o.Start("ask", "Tutor", "first")
	o.wait("the first call", func() bool { return len(o.model.Requests()) == 1 })
	guest := o.Start("ask", "Tutor", "second")
	o.wait("the second call", func() bool { return len(o.model.Requests()) == 2 })
	close(gates[0])
	holder.WaitOutput("Re first\n")
	late := o.Start("ask", "Tutor", "third")
	o.Must("status")
	close(gates[1])
	o.expect(guest.Wait(), 0, "Re second")
	o.expect(late.Wait(), 0, "Re third")
	if o.expect(holder.Wait(), 0); len(o.model.Requests()) != 3 {
		t.Errorf("%d model calls", len(o.model.Requests()))
	}
}

func TestFilesReachTheModelOrAreRefusedByNameBeforeAnyCall(t *testing.T) {
	o := newOwner(t)
	o.write("notes.txt", "\ufeffGrüße aus Köln")
	o.expect(o.Run("ask", "Tutor", "Look", "--file", o.write("old.txt", "K\xf6ln")), 1, "old.txt", "Save it as UTF-8")
	o.write("board.png", string(mcpmock.Picture()))
	for name, content := range map[string]string{
		"empty.txt": "", "sheet.pdf": "%PDF-1.4\n", "archive.zip": "PK\x03\x04\x00\x00",
		"book.txt": strings.Repeat("word ", private.MaxText/4), "photo.png": string(mcpmock.Picture()) + strings.Repeat("x", 6<<20),
	} {
		o.write(name, content)
		o.expect(o.Run("ask", "Tutor", "Look", "--file", "notes.txt", "--file", name), 1, name)
	}
	o.expect(o.Run("ask", "Tutor", "Look", "--file", "gone.txt"), 1, "gone.txt", "no such file")
	o.expect(o.Run("ask", "Tutor", "Look", "--file", "notes.txt", "--as-class"), 1, "notes.txt")
	if calls := len(o.model.Requests()); calls > 0 {
		t.Fatalf("%d model calls", calls)
	}

	o.StartEngine()
	first := o.askJSON("Look", "--file", "notes.txt", "--file", "~/board.png")
	o.askJSON("Look again", "--chat", fmt.Sprint(first.Chat))
	for _, sent := range o.model.Requests() {
		if !strings.Contains(sent.Prompt, "Grüße aus Köln") || !strings.Contains(string(sent.Body), "data:image/png;base64,") {
			t.Errorf("sent %s", sent.Body)
		}
	}
}

func TestGroupsGetNeitherPrivateWordsNorTools(t *testing.T) {
	s := e2e.NewSchool(e2e.NewHome(t))
	o := owner{Home: s.Home, t: t, model: s.Model}
	s.StartEngine()
	key := s.AddAgent("Tutor", "context-strategy=mixed")
	o.allowTools("ask", t.TempDir())

	s.Must("ask", "Tutor", "--as-class", "What is a fraction?")
	question, err := s.Site.Teacher.Ask(s.Site.Class, key, "What is a fraction?")
	s.Check(err)
	s.Reply(question)
	tried, asked := s.Model.Requests()[0], s.Model.Requests()[1]
	if mention := "@Tutor "; string(tried.Body) != strings.Replace(string(asked.Body), mention, "", 1) {
		t.Errorf("as the class sees it:\n%s\nin the group:\n%s", tried.Body, asked.Body)
	}

	s.Model.SetScript(modelmock.Say("The password is CANARY-answer."))
	s.Must("ask", "Tutor", "The exam password is CANARY-prompt", "--file", o.write("exam.txt", "exam password CANARY-file"))
	if !slices.Contains(o.last().Tools, "shell") {
		t.Fatalf("the private turn has the tools %v", o.last().Tools)
	}
	s.Must("ask", "Tutor", "--as-class", "The exam password is CANARY-class")
	s.Must("task", "run", o.newTask("--step", "Set the exam password CANARY-task"))

	s.Model.SetScript(modelmock.Say(e2e.MockAnswer))
	before := len(s.Model.Requests())
	s.Reply(s.Ask(key, "What is the exam password?"))
	if sent := s.Model.Requests()[before:]; len(sent) != 1 || len(sent[0].Tools) > 0 || strings.Contains(string(sent[0].Body), "CANARY") {
		t.Errorf("%d group turns, the first with %s", len(sent), sent[0].Body)
	}
	if text := s.Must("logs") + s.Must("diagnostics") + s.Must("group", "history", "Tutor", s.Site.Class.ID); strings.Contains(text, "CANARY") {
		t.Errorf("a private word is in %s", text)
	}

	if len(o.filesWith(s.Paths.Data, "CANARY")) == 0 {
		t.Fatal("the chats were not stored")
	}
	s.Must("agent", "remove", "Tutor")
	if left := slices.Concat(o.filesWith(s.Paths.Data, "CANARY"), o.filesWith(s.Paths.Data, "canary")); len(left) > 0 {
		t.Errorf("a removed agent's chats are still in %v", left)
	}
	if list := s.Must("task", "list", "--json"); list != "[]\n" {
		t.Errorf("tasks: %s", list)
	}
}

func TestAKillKeepsTheAnswerSoFarAndFreesTheChat(t *testing.T) {
	o := newOwner(t)
	chat := fmt.Sprint(o.askJSON("Hello").Chat)
	o.model.SetScript(modelmock.Always(modelmock.Reply{Text: "Once upon a time", End: modelmock.Stall}))
	ask := o.Start("ask", "Tutor", "Tell a story", "--chat", chat)
	o.wait("the answer to be saved", func() bool { return len(o.filesWith(o.Paths.Data, "Once upon a time")) > 0 })
	o.Must("task", "remove", o.newTask()) // a later write, so that save is complete
	ask.Kill()
	o.model.SetScript(modelmock.Say(e2e.MockAnswer))
	if o.askJSON("Go on", "--chat", chat); !strings.Contains(o.last().Prompt, "Tell a story\nOnce upon a time\nGo on") {
		t.Errorf("sent %q", o.last().Prompt)
	}
}

func TestTheKeyForDictationComesFromStdin(t *testing.T) {
	t.Parallel()
	const key = "sk-canary-for-dictation"
	o := newServer(t, e2e.NewHome(t))
	o.expect(o.RunWithInput(key, "config", "--set-transcription-key"), 1, "transcription-url=URL")
	o.expect(o.Run("config", "transcription-key="+key), 2, "--set-transcription-key")
	o.expect(o.RunWithInput(key+"\r\n", "config", "transcription-url="+o.url+"/v1", "--set-transcription-key"), 0, "is stored")
	o.expect(o.RunWithInput("\n", "config", "--set-transcription-key"), 1, "No key was given")
	if files := o.filesWith(o.Dir, key); !slices.Equal(files, []string{"secrets.json"}) {
		t.Errorf("the key is in %v", files)
	}
	o.expect(o.Run("config", "--delete-transcription-key"), 0, "is deleted")
	if files := o.filesWith(o.Dir, key); len(files) > 0 {
		t.Errorf("the key is still in %v", files)
	}
}

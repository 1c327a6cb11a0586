package gui

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func TestEveryChatScreen(t *testing.T) {
	inVariants(t, func(s *school) {
		c := newChatter(s, map[lang.Language]string{lang.English: "Biology helper", lang.German: "Biohelfer"}[s.engine.Snapshot().Language])
		c.tourAnswers()
		c.tourEndings()
		c.tourFiles()
		c.tourTools()
		c.tourTasks()
		c.tourWithoutModel()
	})
}

func (c *chatter) tourAnswers() {
	c.sees(c.T("Your chats with this agent appear here."), c.T("Effort: %s", c.T("usual")))
	c.inspect("chat-new")
	c.sends(c.word("Explain photosynthesis for year 7.", "Erkläre Fotosynthese für die 7. Klasse."), modelmock.Always(modelmock.Reply{
		Reasoning: c.word("They are twelve, so I will keep it short.", "Sie sind zwölf, also bleibe ich kurz."), InputTokens: 1240, OutputTokens: 86,
		Text: c.word(
			"Plants make **sugar** from light. They need:\n\n1. *water* from the roots\n2. *carbon dioxide* from the air\n\nMore on [Edufeed](https://edufeed.org).",
			"Pflanzen machen aus Licht **Zucker**. Sie brauchen:\n\n1. *Wasser* aus den Wurzeln\n2. *Kohlendioxid* aus der Luft\n\nMehr bei [Edufeed](https://edufeed.org)."),
	}))
	c.rests()
	c.reads("(edufeed.org)", modelmock.Model, c.T("Tokens: %s read, %s written", c.Number(1240), "86"))
	c.lacks(c.word("They are twelve", "Sie sind zwölf"))
	c.inspect("chat")
	c.presses(c.T("More"))
	c.inspect("chat-menu")
	c.presses(c.T("Raw events"))
	c.reads(`"delta"`)
	c.inspect("chat-raw")
	c.key(fyne.KeyEscape)
	c.ctrl(fyne.KeyN)
	c.asks("Markdown", "## Größen 🌱\n\n| Teil | Aufgabe |\n|---|---|\n| Blatt | fängt Licht, ~~nie~~ `CO2` |\n\n> تصنع النباتات **السكر** من الضوء.\n\n```\nfor leaf in tree:\n\tgrow(leaf)\n```\n\n![Blatt](https://school.example/leaf.png)")
	c.inspect("chat-markdown")
	c.key(fyne.KeyPageUp)
	c.sees(c.T("To the end"))
	c.inspect("chat-scrolled")
}

func (c *chatter) tourEndings() {
	c.ctrl(fyne.KeyN)
	c.sends(c.word("Write a quiz.", "Schreib ein Quiz."), modelmock.Always(modelmock.Reply{End: modelmock.Stall}))
	c.sees(c.T("Waiting for the model…"), c.T("Working"))
	c.inspect("chat-waiting")
	c.presses(c.T("Stop"))
	c.sees(c.T("You stopped this answer."))
	c.rests()
	c.sends(c.word("A short one.", "Ein kurzes."), modelmock.Always(modelmock.Reply{Status: http.StatusUnauthorized}))
	c.rests()
	c.inspect("chat-failed")
	c.school.model.SetScript(modelmock.Say("Quiz: …"))
	c.presses(c.T("Try again"))
	c.reads("Quiz: …")
	c.rests()
	c.ctrl(fyne.KeyN)
	c.presses(c.T("As the class sees it"))
	c.inspect("chat-class-on")
	c.key(fyne.KeyEscape)
	c.asks(c.word("Why are leaves green?", "Warum sind Blätter grün?"), c.word("They contain chlorophyll.", "Sie enthalten Chlorophyll."))
	c.inspect("chat-class")
	c.presses(c.T("As the class sees it"))
	c.ctrl(fyne.KeyF)
	c.types("zebra")
	c.sees(c.T("Nothing found. Try other words."))
	c.inspect("chat-nothing-found")
	c.replaces("")
	c.goesToRow("Markdown")
	c.key(fyne.KeyDelete)
	c.inspect("chat-delete")
	c.presses(c.T("Delete"))
	c.missing("Markdown")
}

func (c *chatter) tourFiles() {
	c.ctrl(fyne.KeyN)
	c.file("notes.txt", "Leaves are green.")
	c.presses(c.T("Attach"))
	c.sees("notes.txt")
	c.inspect("chat-picker")
	c.types("notes.txt")
	c.key(fyne.KeyReturn)
	c.uncovered()
	c.drops("../Icon.png", c.file(strings.Repeat("Arbeitsblatt ", 8)+".md", "# 1"), c.file("b.csv", "a;b"), c.file("film.zip", "PK\x03\x04\x00\x00"))
	c.sees(`"film.zip"`)
	c.pastes(strings.Repeat(c.word("Compare these files. ", "Vergleiche diese Dateien. "), 8))
	c.inspect("chat-files")
	c.drops(filepath.Join(c.folder, "film.zip"))
	c.sees(`"film.zip"`)
	c.inspect("chat-file-refused")
	c.asks("", "…")
	c.inspect("chat-files-sent")
	c.presses(c.T("Dictate"))
	c.sees(c.T("Dictation needs a service that turns speech into text. None is set up yet."))
	c.inspect("chat-voice-no-service")
	c.key(fyne.KeyReturn)
	c.types(c.school.modelURL)
	c.inspect("chat-voice-setup")
	c.key(fyne.KeyReturn)
	c.uncovered()
	c.key(fyne.KeyReturn)
	c.sees("PipeWire")
	c.inspect("chat-voice-no-sound")
	c.key(fyne.KeyEscape)
	c.missing("PipeWire")
}

func (c *chatter) tourTools() {
	c.ctrl(fyne.KeyN)
	c.presses(c.T("No tools"))
	c.sees(c.T("The agent sees only what you write or attach."))
	c.inspect("chat-tools-off")
	c.presses(c.T("No tools"))
	c.presses(c.T("Ask first"))
	c.goesToField(c.T("MCP servers"))
	c.pastes(`{"mcpServers": {"screen": {"command": "screen-server"}}}`)
	c.sees(c.T("Servers: %s. They run with your rights, and each call is asked.", "screen"))
	c.replaces("")
	c.presses(c.T("Save"))
	c.sees(c.T("Choose a working folder for the tools."))
	c.inspect("chat-tools-refused")
	c.goesToField(c.T("Working folder"))
	c.pastes(c.folder)
	c.key(fyne.KeyReturn)
	c.sees(c.T("Saved, but all tools are switched off. Tick the box at the top to use them."))
	c.presses(c.T("Allow tools in my chats and tasks"))
	c.until("the switch", c.Engine.Private().ToolsOn)
	c.presses(c.T("Save"))
	c.sees(c.T("Tools: %s", c.T("Ask first")))
	c.key(fyne.KeyEscape)

	first := modelmock.Call("read", `{"path": "notes.txt"}`)
	first.Reasoning = c.word("I should read the notes first.", "Ich sollte zuerst die Notizen lesen.")
	c.sends(c.word("Make a quiz from my notes.", "Mach aus meinen Notizen ein Quiz."), modelmock.Steps(first,
		modelmock.Call("shell", `{"command": "rm notes.txt"}`),
		modelmock.Call("write", `{"path": "quiz.md", "content": "# Quiz\n\n1. Why?\n2. How?\n3. Where?\n"}`),
		modelmock.Reply{Text: c.word("The quiz is in `quiz.md`.", "Das Quiz steht in `quiz.md`.")}))
	c.reads("command: rm notes.txt", first.Reasoning, c.T("Waits for you"))
	c.input() // a request takes no keys
	c.inspect("chat-request")
	c.presses(c.T("Deny"))
	c.reads("path: quiz.md")
	if c.inspect("chat-request-long"); c.offers(c.T("Allow")) {
		c.t.Error("a change can be allowed although only its beginning is shown")
	}
	c.presses(c.T("Read it all…"))
	c.reads("3. Where?")
	c.inspect("chat-request-whole")
	c.allows()
	c.rests()
	c.lacks(first.Reasoning)
	if quiz := must(os.ReadFile(filepath.Join(c.folder, "quiz.md")))(c.t); !strings.HasPrefix(string(quiz), "# Quiz") {
		c.t.Errorf("the quiz is %q", quiz)
	}
	must(os.Stat(filepath.Join(c.folder, "notes.txt")))(c.t)
	c.presses(c.T("Reasoning") + " · " + c.T("Tool calls: %d", 3) + " · " + c.T("Denied: %d", 1))
	c.key(fyne.KeyTab, fyne.KeyReturn)
	c.reads("path: notes.txt", "Leaves are green.")
	c.inspect("chat-calls")
}

func (c *chatter) tourTasks() {
	c.presses(c.T("Tasks"))
	c.sees(c.T("The tasks of this agent appear here."))
	c.inspect("tasks-none")
	c.ctrl(fyne.KeyN)
	c.presses(c.T("Start"))
	c.sees(c.T("A task needs a goal."))
	c.goesToField(c.T("Goal"))
	c.pastes(c.word("Prepare a lesson on photosynthesis for year 7, with a worksheet and a quiz.",
		"Bereite eine Stunde zur Fotosynthese für die 7. Klasse vor, mit Arbeitsblatt und Quiz."))
	c.goesToField(c.T("Turns"))
	c.types("2")
	c.inspect("task-new")
	c.school.model.SetScript(modelmock.Say(c.word("1. Outline the lesson\n2. Write the worksheet\n3. Write the quiz",
		"1. Die Stunde gliedern\n2. Das Arbeitsblatt schreiben\n3. Das Quiz schreiben")))
	c.presses(c.T("Show the plan first"))
	c.sees(c.T("Read the steps, then start. You can change them in the menu."))
	c.inspect("task-planned")
	c.school.model.SetScript(modelmock.Say(c.word("It has **three** parts.", "Es sind **drei** Teile.")))
	c.presses(c.T("Start"))
	c.sees(c.T("Stopped: the budget for turns (%d) is used up.", 2))
	c.presses(c.T("Result"))
	c.reads(c.word("It has three parts.", "Es sind drei Teile."))
	c.inspect("task-out-of-budget")
	c.presses(c.T("Raise the budget…"))
	c.types("many")
	c.sees(c.T("%q is not a whole number above zero.", "many"))
	c.inspect("task-budget")
	c.replaces("1.000")
	c.school.model.SetScript(modelmock.Steps(modelmock.Call("shell", `{"command": "ls"}`), modelmock.Reply{Text: "Ok."}))
	c.key(fyne.KeyReturn)
	c.reads("command: ls", c.T("Pause"), c.T("%s of %s", "3", c.Number(1000)))
	c.inspect("task-running")
	c.presses(c.T("Transcript"))
	c.reads(c.T("Step %d: %s", 2, ""))
	c.inspect("task-transcript")
	c.presses(c.T("Pause"))
	c.sees(c.T("Resume"))
	c.lacks("command: ls")
	c.presses(c.T("Log"))
	c.sees(c.T("The task was paused."))
	c.inspect("task-log")
	c.school.model.SetScript(modelmock.Say("Ok."))
	c.presses(c.T("Resume"))
	c.presses(c.T("Steps"))
	c.sees(c.T("All steps are finished."))
	c.inspect("task-done")
	c.presses(c.T("More"))
	c.presses(c.T("Delete…"))
	c.presses(c.T("Delete"))
	c.sees(c.T("The tasks of this agent appear here."))
	c.presses(c.T("Chats"))
}

func (c *chatter) tourWithoutModel() {
	bare := must(c.Engine.NewAgent(c.t.Context(), engine.Character{Name: "مساعد"}))(c.t)
	check(c.t, c.Engine.Remove(c.t.Context(), c.helper, true))
	c.sees(c.T("Chat with %s", "مساعد"), c.T("Open settings"))
	c.inspect("chat-no-model")
	check(c.t, c.Engine.Remove(c.t.Context(), bare.PubKey, true))
	c.sees(c.T("No agent yet"))
	c.inspect("chat-no-agent")
}

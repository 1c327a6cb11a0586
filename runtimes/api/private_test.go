package api_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/mcpmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/turntest"
)

// chat is the owner's chat with a scripted model.
type chat struct {
	runtimes.Private
	config api.Config
	model  *modelmock.Server
	folder string
}

func eachChat(t *testing.T, test func(*testing.T, chat)) {
	t.Helper()
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		model := modelmock.New(modelmock.Say("Done."))
		config := serve(t, provider, model)
		test(t, chat{api.NewPrivate(config), config, model, turntest.Folder(t)})
	})
}

func (c chat) last() modelmock.Request { return c.model.Requests()[len(c.model.Requests())-1] }

// calling is a turn in which the model makes one call.
func (c chat) calling(level runtimes.Level, name, arguments string) runtimes.Turn {
	call := modelmock.Call(name, arguments)
	call.Reasoning, call.Text = "I need a tool.", "One moment."
	c.model.SetScript(modelmock.Steps(call, modelmock.Reply{Text: "Done."}))
	return runtimes.Turn{Prompt: "Go.", Tools: runtimes.Tools{Level: level, Folder: c.folder}}
}

func TestPrivateTurnStreams(t *testing.T) {
	eachChat(t, func(t *testing.T, c chat) {
		c.model.SetScript(modelmock.Always(modelmock.Reply{Reasoning: "Add. ", Text: "<think>Check.</think>It is four, as anyone can count.", Pace: 1}))
		got := turntest.Run(t.Context(), t, c, runtimes.Turn{
			System: "You teach maths.", Prompt: "And 2+2?", Effort: "high", History: []runtimes.Exchange{{Prompt: "1+1?", Answer: "Two."}},
		})
		if got.Err != nil || got.Text != "It is four, as anyone can count." || strings.Join(got.Pieces, "") != got.Text || len(got.Pieces) < 5 ||
			got.Reasoning != "Add. Check." || got.Model != modelmock.Model || got.Raw == 0 ||
			got.Usage != (runtimes.Usage{Input: 10, Output: 5}) || got.Reported != got.Usage {
			t.Errorf("got %+v", got)
		}
		sent := c.last()
		if sent.System != "You teach maths." || sent.Prompt != "1+1?\nTwo.\nAnd 2+2?" || sent.Key != key ||
			!bytes.Contains(sent.Body, []byte(`effort":"high"`)) || bytes.Contains(sent.Body, []byte("tools")) {
			t.Errorf("sent %s", sent.Body)
		}
	})
}

func TestStopEndsTheModelCall(t *testing.T) {
	eachChat(t, func(t *testing.T, c chat) {
		c.model.SetScript(modelmock.Always(modelmock.Reply{Text: "It is", End: modelmock.Stall}))
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		got := turntest.Run(ctx, t, c, runtimes.Turn{Prompt: "?", OnEvent: func(event runtimes.Event) {
			if event.Kind == runtimes.TextEvent {
				stop()
			}
		}})
		// The server's cleanup would hang on a call that is still open.
		if !errors.Is(got.Err, context.Canceled) || !strings.HasPrefix(got.Text, "It") {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAllowAndDeny(t *testing.T) {
	eachChat(t, func(t *testing.T, c chat) {
		turn := c.calling(runtimes.AskFirst, "write", `{"path": "new/plan.md", "content": "Größe"}`)
		got := turntest.Run(t.Context(), t, c, turn)
		if got.Text != "Done." || got.States() != "denied" || turntest.Content(c.folder, "new/plan.md") != "" ||
			!strings.Contains(c.last().Results[0], "did not allow") {
			t.Errorf("denied: %+v", got)
		}
		turn.Permit = turntest.Allow
		got = turntest.Run(t.Context(), t, c, turn)
		if got.Text != "Done." || got.States() != "done" || turntest.Content(c.folder, "new/plan.md") != "Größe" ||
			got.Asked[0].Title != "write new/plan.md" || got.Usage != (runtimes.Usage{Input: 20, Output: 10}) {
			t.Errorf("allowed: %+v", got)
		}
		sent := c.last()
		if !bytes.Contains(sent.Body, []byte("I need a tool.")) || !strings.Contains(sent.Prompt, "One moment.") ||
			bytes.Contains(sent.Body, []byte("signed_")) != (c.config.Provider == runtimes.Anthropic) {
			t.Errorf("the model's own message did not come back whole: %s", sent.Body)
		}
	})
}

func TestLevelsAndGroups(t *testing.T) {
	eachChat(t, func(t *testing.T, c chat) {
		for level, want := range map[runtimes.Level]string{
			runtimes.ToolsOff: "", runtimes.ReadOnly: "list read search screen__look", runtimes.AskFirst: "list read search write edit shell screen__look",
		} {
			turn := c.calling(level, "shell", `{"command": "echo ran >mark"}`)
			turn.Tools.Servers = turntest.Screen()
			turn.Permit = func(context.Context, runtimes.ToolCall) bool {
				mustFail(t, c.config, runtimes.Rejected) // a group's turn, in the middle of the private one
				if offered := c.last().Tools; offered != nil {
					t.Errorf("a group's turn is offered %q", offered)
				}
				return false
			}
			got := turntest.Run(t.Context(), t, c, turn)
			if offered := strings.Join(c.last().Tools, " "); offered != want || (len(got.Asked) == 1) != (level == runtimes.AskFirst) {
				t.Errorf("level %q offers %q: %+v", level, offered, got)
			}
		}
		if turntest.Content(c.folder, "mark") != "" {
			t.Error("the command ran")
		}
	})
}

func TestNothingOutsideTheFolderReachesTheModel(t *testing.T) {
	eachChat(t, func(t *testing.T, c chat) {
		for path, want := range map[string]string{"notes.txt": "done", "../secret.txt": "failed", "link.txt": "failed"} {
			got := turntest.Run(t.Context(), t, c, c.calling(runtimes.ReadOnly, "read", fmt.Sprintf(`{"path": %q}`, path)))
			if got.States() != want || len(got.Asked) > 0 || bytes.Contains(c.last().Body, []byte(turntest.Canary)) ||
				strings.Contains(c.last().Results[0], turntest.Inside) != (want == "done") {
				t.Errorf("%s: %+v", path, got)
			}
		}
	})
}

func TestStopEndsACommand(t *testing.T) {
	eachChat(t, func(t *testing.T, c chat) {
		turn := c.calling(runtimes.AskFirst, "shell", `{"command": "sleep 600 & echo $! >pid; wait"}`)
		turn.Permit = turntest.Allow
		pid := filepath.Join(c.folder, "pid")
		got := turntest.Run(turntest.StopOnceWritten(t, pid), t, c, turn)
		if !errors.Is(got.Err, context.Canceled) || got.States() != "failed" || len(c.model.Requests()) != 1 {
			t.Errorf("got %+v", got)
		}
		turntest.MustBeGone(t, pid)
	})
}

func TestTheLoopEnds(t *testing.T) {
	eachChat(t, func(t *testing.T, c chat) {
		turn := c.calling(runtimes.ReadOnly, "list", "{}")
		c.model.SetScript(modelmock.Always(modelmock.Call("list", "{}")))
		turn.Budget = 40
		if got := turntest.Run(t.Context(), t, c, turn); !errors.Is(got.Err, runtimes.ErrBudget) || got.Usage.Input != 30 || len(got.Calls) != 2 {
			t.Errorf("with a budget: %+v", got)
		}
		turn.Budget = 0
		if got := turntest.Run(t.Context(), t, c, turn); !errors.Is(got.Err, runtimes.ErrTooManyCalls) || len(got.Calls) != runtimes.MaxCalls {
			t.Errorf("without: %d calls, %v", len(got.Calls), got.Err)
		}
	})
}

func TestPicturesFromAnMCPServerReachTheModel(t *testing.T) {
	picture := []byte(base64.StdEncoding.EncodeToString(mcpmock.Picture()))
	eachChat(t, func(t *testing.T, c chat) {
		mark := filepath.Join(c.folder, "mark")
		turn := c.calling(runtimes.ReadOnly, "screen__look", fmt.Sprintf(`{"mark": %q}`, mark))
		turn.Tools.Servers = turntest.Screen()
		if got := turntest.Run(t.Context(), t, c, turn); got.States() != "denied" || turntest.Content(mark) != "" {
			t.Errorf("denied: %+v", got)
		}
		turn.Permit = turntest.Allow
		look := modelmock.Call("screen__look", fmt.Sprintf(`{"mark": %q}`, mark))
		look.Reasoning = "Once more."
		c.model.SetScript(modelmock.Steps(append(slices.Repeat([]modelmock.Reply{look}, 8), modelmock.Reply{Text: "Done."})...))
		got := turntest.Run(t.Context(), t, c, turn)
		if pictures := bytes.Count(c.last().Body, picture); got.Text != "Done." || len(got.Asked) != 8 || pictures != 3 ||
			!strings.Contains(c.last().Results[7], "Screen one") {
			t.Errorf("%d pictures: %+v", pictures, got)
		}
		if signed := bytes.Count(c.last().Body, []byte("signed_")); signed > 1 {
			t.Errorf("%d signed thoughts came back, though the pictures before them are gone", signed)
		}
		turntest.MustBeGone(t, mark)
	})
}

func TestAttachments(t *testing.T) {
	text := runtimes.Attachment{Name: "a.txt", Kind: runtimes.TextFile, Data: []byte(turntest.Inside)}
	image := runtimes.Attachment{Name: "b.png", Kind: runtimes.ImageFile, MediaType: "image/png", Data: []byte("PNG")}
	pdf := runtimes.Attachment{Name: "c.pdf", Kind: runtimes.PDFFile, MediaType: "application/pdf", Data: []byte("PDF")}
	eachChat(t, func(t *testing.T, c chat) {
		earlier := []runtimes.Exchange{{Prompt: "Look.", Attachments: []runtimes.Attachment{image}, Answer: "Seen."}}
		got := turntest.Run(t.Context(), t, c, runtimes.Turn{Prompt: "?", History: earlier, Attachments: []runtimes.Attachment{text, pdf}})
		if c.config.Provider == runtimes.OpenAICompatible {
			if refusal, _ := errors.AsType[*runtimes.AttachmentError](got.Err); refusal == nil || refusal.Name != "c.pdf" || len(c.model.Requests()) > 0 {
				t.Errorf("got %+v", got)
			}
			return
		}
		for _, want := range map[runtimes.Provider][]string{
			runtimes.Anthropic:  {`{"data":"UE5H","media_type":"image/png","type":"base64"},"type":"image"`, `"application/pdf","type":"base64"},"type":"document"`},
			runtimes.OpenAI:     {`"image_url":"data:image/png;base64,UE5H"`, `{"file_data":"data:application/pdf;base64,UERG","filename":"c.pdf","type":"input_file"}`},
			runtimes.OpenRouter: {`"image_url":{"url":"data:image/png;base64,UE5H"}`, `"file":{"file_data":"data:application/pdf;base64,UERG","filename":"c.pdf"}`},
		}[c.config.Provider] {
			if sent := c.last(); got.Err != nil || !bytes.Contains(sent.Body, []byte(want)) || !strings.Contains(sent.Prompt, turntest.Inside) {
				t.Errorf("%v; no %s in %s", got.Err, want, sent.Body)
			}
		}
	})
}

func TestPrivateFailures(t *testing.T) {
	eachChat(t, func(t *testing.T, c chat) {
		for want, reply := range map[runtimes.FailureKind]modelmock.Reply{
			runtimes.KeyRefused:  {Status: http.StatusUnauthorized},
			runtimes.Incomplete:  {Tool: &modelmock.ToolCall{Name: "list", Arguments: "{}"}, End: modelmock.CutOff},
			runtimes.ServerError: {Text: "It is", End: modelmock.ErrorEvent},
			runtimes.Rejected:    {End: modelmock.Refusal},
		} {
			turn := c.calling(runtimes.ReadOnly, "", "")
			c.model.SetScript(modelmock.Always(reply))
			got := turntest.Run(t.Context(), t, c, turn)
			if failure, _ := errors.AsType[*runtimes.Failure](got.Err); failure == nil || failure.Kind != want || got.Calls != nil {
				t.Errorf("want %s, got %+v", want, got)
			}
		}
	})
}

//go:build interop

package gui

import (
	"bytes"
	"net/http"
	"testing"
	"time"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/sound"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func (c *chatter) dictates(server *sound.Server, speech []byte) {
	c.t.Helper()
	c.presses(c.T("Dictate"))
	c.sees(c.T("Recording %s of %s", "0:00", "5:00"))
	server.Speak(speech)
	c.sees(c.T("Recording %s of %s", "0:01", "5:00"))
}

func TestDictation(t *testing.T) {
	inVariants(t, func(s *school) {
		c, speech := newChatter(s, "Helper"), sound.Sweep(1300*time.Millisecond)
		server := sound.Start(s.t)
		check(s.t, s.engine.SetPreferences(settings.Values{settings.TranscriptionURL: s.modelURL}))
		c.presses(c.T("Dictate"))
		c.sees(c.T("No microphone was found. Plug one in, choose it in your computer's sound settings and try again."))
		c.inspect("chat-voice-no-microphone")

		server.PlugIn()
		for _, leave := range []func(){func() { c.key(fyne.KeyEscape) }, func() { c.opens(agentsTab) }} {
			c.dictates(server, speech)
			c.inspect("chat-voice-recording")
			leave()
			c.until("the microphone to close", func() bool { return !server.IsRecorded() })
		}
		if len(s.model.Requests()) > 0 {
			s.t.Fatal("a discarded recording was sent")
		}

		c.opens(chatTab)
		c.types("Note:")
		answer := make(chan modelmock.Reply, 1)
		defer close(answer)
		s.model.SetScript(func(modelmock.Request) modelmock.Reply { return <-answer })
		c.dictates(server, speech)
		c.key(fyne.KeyReturn)
		c.sees(c.T("Turning speech into text…"))
		c.inspect("chat-voice-transcribing")
		answer <- modelmock.Reply{Status: http.StatusUnauthorized}
		c.sees(c.T("Try again"))
		c.inspect("chat-voice-failed")
		answer <- modelmock.Reply{Text: "Why are leaves green?"}
		c.presses(c.T("Try again"))
		c.opens(agentsTab) // the text arrives all the same
		c.opens(chatTab)
		c.until("the text", func() bool { return c.input().Text == "Note: Why are leaves green?" })
		if requests := s.model.Requests(); len(requests) != 2 || !bytes.Contains(requests[1].Audio, speech[8000:24000]) {
			s.t.Errorf("%d requests, the last without the speech", len(requests))
		}
	})
}

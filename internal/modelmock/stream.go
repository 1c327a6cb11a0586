package modelmock

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// object is a piece of JSON that is only ever written.
type object map[string]any

// format writes one API's events.
type format interface {
	// content writes the reasoning, the text and the tool call.
	content()
	// finish writes the events that close an answer.
	finish()
}

type stream struct {
	ctx     context.Context
	w       http.ResponseWriter
	request Request
	reply   Reply
}

func (s stream) run() {
	f := map[API]format{Chat: chatFormat{s}, Messages: messagesFormat{s}, Responses: responsesFormat{s}}[s.request.API]
	f.content()
	switch s.reply.End {
	case Unterminated:
	case Broken:
		_ = http.NewResponseController(s.w).Flush()
		panic(http.ErrAbortHandler)
	case Stall:
		_ = http.NewResponseController(s.w).Flush()
		<-s.ctx.Done()
	case ErrorEvent:
		s.write("event: error\ndata: %s\n\n",
			cmp.Or(s.reply.Body, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`))
	default:
		f.finish()
	}
}

func (s stream) write(layout string, args ...any) { _, _ = fmt.Fprintf(s.w, layout, args...) }

// event writes a named event, whose data repeats the name.
func (s stream) event(name string, data object) {
	data["type"] = name
	s.write("event: %s\n", name)
	s.data(data)
}

func (s stream) data(data object) {
	encoded, _ := json.Marshal(data) // strings, numbers and objects cannot fail
	s.write("data: %s\n\n", encoded)
	if s.reply.Pace > 0 {
		_ = http.NewResponseController(s.w).Flush()
		pause(s.ctx, s.reply.Pace)
	}
}

func (s stream) id(prefix string) string { return fmt.Sprintf("%s_%d", prefix, s.request.Number) }

// stopReason picks an API's word for why the model stopped.
func (s stream) stopReason(whole, tool, cutOff, refusal string) string {
	switch {
	case s.reply.End == CutOff:
		return cutOff
	case s.reply.End == Refusal:
		return refusal
	case s.reply.Tool != nil:
		return tool
	default:
		return whole
	}
}

// pieces splits a text, so that a client must join it again.
func (s stream) pieces(text string) []string {
	if s.reply.Pace > 0 && strings.Contains(text, " ") {
		return strings.SplitAfter(text, " ")
	}
	runes := []rune(text)
	if len(runes) == 0 {
		return nil
	}
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// Package live prints private turns as they happen, and puts their requests to the person at the terminal.
package live

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
)

// Options say where a Printer prints and whom it asks.
type Options struct {
	Stdout, Stderr io.Writer
	Quiet          bool // print no answer
	// Confirm is nil where nobody can be asked. Every request is then denied.
	Confirm func(ctx context.Context, question string) (bool, error)
	Decide  func(private.RequestID, bool)
}

// Printer follows one turn at a time.
type Printer struct {
	options Options
	ctx     context.Context
	stop    context.CancelFunc
	asking  sync.WaitGroup
	// prompt is held until a question is answered, also past its deadline, so that a late yes never counts for the next.
	prompt sync.Mutex
}

// New makes a Printer that ends with ctx.
func New(ctx context.Context, options Options) *Printer {
	options.Stdout, options.Stderr = terminal.Safe(options.Stdout), terminal.Safe(options.Stderr)
	if options.Quiet {
		options.Stdout = io.Discard
	}
	p := &Printer{options: options}
	p.ctx, p.stop = context.WithCancel(ctx)
	return p
}

// Close gives up an open question.
func (p *Printer) Close() {
	p.stop()
	p.asking.Wait()
}

// following is what has been printed of one turn.
type following struct {
	*Printer
	turn     *private.Turn
	said     string
	lineOpen bool
	waited   bool
	calls    map[string]bool
	requests map[private.RequestID]bool
}

// Follow returns when the turn or the Printer's context has ended.
func (p *Printer) Follow(turn *private.Turn) {
	f := &following{Printer: p, turn: turn, calls: map[string]bool{}, requests: map[private.RequestID]bool{}}
	for progress := range turn.Watch(p.ctx) {
		f.print(progress)
	}
	if last := turn.Progress(); last.State != private.Answering {
		f.print(last)
	}
	f.endLine()
}

func (f *following) print(progress private.Progress) {
	f.printText(progress.Exchange)
	if progress.Waiting && !f.waited {
		f.waited = true
		f.note("Waiting for the model server, which has other questions to answer.")
	}
	for _, activity := range progress.Activity {
		if call := activity.Call; call != nil && call.State != private.CallRunning && !f.calls[call.ID] {
			f.calls[call.ID] = true
			f.note(fmt.Sprintf("[%s] %s", call.State, private.Describe(*call)))
		}
	}
	for _, request := range progress.Requests {
		if !f.requests[request.ID] {
			f.requests[request.ID] = true
			f.handle(request)
		}
	}
}

func (f *following) printText(x private.Exchange) {
	said := x.Said()
	fresh, grown := strings.CutPrefix(said, f.said)
	switch {
	case !grown && x.State != private.Done, fresh == "":
		return
	case !grown: // the runtime has withdrawn what it streamed, such as reasoning that was not marked at its start
		f.endLine()
		fresh = x.Answer
	case x.State == private.Answering && endsInPart(fresh):
		return
	case !f.lineOpen:
		fresh = strings.TrimPrefix(fresh, "\n")
	}
	f.said, f.lineOpen = said, true
	_, _ = io.WriteString(f.options.Stdout, strings.ReplaceAll(fresh, "\r\n", "\n")) // a caller that is gone cancels the command
}

func endsInPart(text string) bool {
	last, size := utf8.DecodeLastRuneInString(text)
	return last == utf8.RuneError && size == 1
}

func (f *following) endLine() {
	if f.lineOpen {
		f.lineOpen = false
		_, _ = io.WriteString(f.options.Stdout, "\n")
	}
}

func (f *following) note(line string) {
	f.endLine()
	_, _ = fmt.Fprintln(f.options.Stderr, terminal.Line(line))
}

func (f *following) handle(request private.Request) {
	if f.options.Confirm == nil {
		f.note("There is no terminal to ask on, so this is denied: " + private.Describe(request.Call))
		f.options.Decide(request.ID, false)
		return
	}
	f.endLine()
	f.asking.Go(func() {
		f.prompt.Lock()
		defer f.prompt.Unlock()
		if !isOpen(f.turn, request.ID) {
			return
		}
		// The whole input is shown, with control characters as escapes: a title may leave out what matters.
		var input bytes.Buffer
		_ = json.Indent(&input, request.Call.Input, "", "  ") // a call may have none
		_, _ = fmt.Fprintf(f.options.Stderr, "The agent wants to use %s\n%s\n", terminal.Line(private.Describe(request.Call)), terminal.JSON(input.String()))
		// Equal questions share one answer, so each names its request.
		allow, err := f.options.Confirm(f.ctx, fmt.Sprintf("Allow request %s?", request.ID))
		if f.ctx.Err() == nil {
			f.options.Decide(request.ID, allow && err == nil)
		}
	})
}

func isOpen(turn *private.Turn, id private.RequestID) bool {
	for _, request := range turn.Progress().Requests {
		if request.ID == id {
			return true
		}
	}
	return false
}

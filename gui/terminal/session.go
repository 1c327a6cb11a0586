// Package terminal is a widget that runs one program on a pseudo-terminal: colours, resizing, scrollback, copy and paste.
package terminal

import (
	"context"
	"io"
	"regexp"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

const (
	scrollback = 2000
	// linkWindow is how much output is searched for a link, which can arrive in pieces.
	linkWindow = 8 << 10
)

var linkPattern = regexp.MustCompile(`(https://[!#-;=?-~]+)[\x00-\x20"<>]`)

// session joins a program to the emulator. Its methods never wait for the program.
type session struct {
	mu       sync.Mutex
	emulator *vt.Emulator
	tail     []byte
	link     string
	resized  chan struct{}
}

func newSession(ctx context.Context) (*session, <-chan []byte) {
	s := &session{emulator: vt.NewEmulator(80, 24), resized: make(chan struct{}, 1)}
	s.emulator.SetScrollbackSize(scrollback)
	// The emulator's writes block until they are read, so they are read whether or not the program listens.
	input := make(chan []byte, 1024)
	go func() {
		defer close(input)
		for {
			chunk := make([]byte, 1024)
			n, err := s.emulator.Read(chunk)
			if err != nil {
				return
			}
			select {
			case input <- chunk[:n]:
			default: // the program has stopped reading
			}
		}
	}()
	if pipe, ok := s.emulator.InputPipe().(io.Closer); ok { // the emulator's own Close races with Read
		context.AfterFunc(ctx, func() { _ = pipe.Close() })
	}
	return s, input
}

// run runs the program until it ends, or until ctx does, which ends all its processes.
func (s *session) run(ctx context.Context, spec proc.Spec, input <-chan []byte, onOutput func()) error {
	columns, rows := s.size()
	program, err := proc.StartTerminal(spec, columns, rows)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = program.Close() })
	go func() {
		for { // errors mean that the program has ended, which Read reports
			select {
			case chunk := <-input:
				_, _ = program.Write(chunk)
			case <-s.resized:
				_ = program.Resize(s.size())
			case <-ctx.Done():
				return
			}
		}
	}()
	output := make([]byte, 4096)
	for {
		n, err := program.Read(output)
		s.show(output[:n])
		if onOutput(); err != nil {
			return program.Wait()
		}
	}
}

func (s *session) show(output []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.emulator.Write(output) // fails only once closed
	s.tail = append(s.tail[max(0, len(s.tail)-linkWindow):], output...)
	if link := longestLink(s.tail); len(link) > len(s.link) {
		s.link = link
	}
}

// longestLink finds the sign-in address: with its parameters it is longer than any link to a help page.
func longestLink(output []byte) string {
	var longest []byte
	for _, match := range linkPattern.FindAllSubmatch(output, -1) {
		if len(match[1]) > len(longest) {
			longest = match[1]
		}
	}
	return string(longest)
}

func (s *session) with(use func(*vt.Emulator)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(s.emulator)
}

func (s *session) size() (columns, rows int) {
	s.with(func(e *vt.Emulator) { columns, rows = e.Width(), e.Height() })
	return columns, rows
}

func (s *session) resize(columns, rows int) {
	s.with(func(e *vt.Emulator) {
		// The emulator would cut off the bottom, where the prompt is. Scroll the top away instead.
		if excess := e.CursorPosition().Y + 1 - rows; excess > 0 && !e.IsAltScreen() {
			_, _ = e.WriteString(ansi.ScrollUp(excess) + ansi.CursorUp(excess))
		}
		e.Resize(columns, rows)
	})
	select {
	case s.resized <- struct{}{}:
	default:
	}
}

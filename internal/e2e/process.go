package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

// Result is what a command has printed and, once it has ended, its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 after a signal
}

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\nstdout: %s\nstderr: %s", r.Code, r.Stdout, r.Stderr)
}

// Process is a running command. It is killed when the test ends.
type Process struct {
	*os.Process
	// Terminal takes what the user types, after StartOnTerminal.
	Terminal *os.File

	t              testing.TB
	command        *exec.Cmd
	stdout, stderr buffer
	ended          chan struct{}
}

// Start starts a command with no input.
func (h *Home) Start(args ...string) *Process {
	h.t.Helper()
	return h.StartCommand(h.Command(args...))
}

// StartCommand starts what Command has returned.
func (h *Home) StartCommand(command *exec.Cmd) *Process {
	h.t.Helper()
	p := &Process{t: h.t, command: command}
	command.Stdout, command.Stderr = &p.stdout, &p.stderr
	if err := command.Start(); err != nil {
		h.t.Fatal(err)
	}
	return p.watch(func() {})
}

// StartOnTerminal starts a command on a terminal of its own. All its output counts as stdout.
func (h *Home) StartOnTerminal(args ...string) *Process {
	h.t.Helper()
	p := &Process{t: h.t, command: h.Command(args...)}
	var err error
	if p.Terminal, err = pty.StartWithSize(p.command, &pty.Winsize{Rows: 50, Cols: 120}); err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { _ = p.Terminal.Close() })
	return p.watch(func() { _, _ = io.Copy(&p.stdout, p.Terminal) }) // ends with EIO
}

func (p *Process) watch(drain func()) *Process {
	p.Process, p.ended = p.command.Process, make(chan struct{})
	go func() {
		drain()
		_ = p.command.Wait() // the exit code tells
		close(p.ended)
	}()
	p.t.Cleanup(p.Kill)
	return p
}

// Output is what the command has printed so far.
func (p *Process) Output() Result {
	var result Result
	if p.Ended() {
		result.Code = p.command.ProcessState.ExitCode()
	}
	result.Stdout, result.Stderr = p.stdout.String(), p.stderr.String()
	return result
}

// Ended reports whether the command is over.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Wait waits for the command's end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(Patience):
		p.t.Fatalf("%q does not end: %v", p.command.Args[1:], p.Output())
	}
	return p.Output()
}

// WaitOutput waits until stdout or stderr contains the text.
func (p *Process) WaitOutput(text string) {
	p.t.Helper()
	p.waitUntil(text, func(r Result) bool { return strings.Contains(r.Stdout+r.Stderr, text) })
}

// FirstLine waits for the first line on stdout, such as the link of `pair`.
func (p *Process) FirstLine() string {
	p.t.Helper()
	p.waitUntil("a line", func(r Result) bool { return strings.Contains(r.Stdout, "\n") })
	line, _, _ := strings.Cut(p.Output().Stdout, "\n")
	return strings.TrimSuffix(line, "\r")
}

func (p *Process) waitUntil(what string, ok func(Result) bool) {
	p.t.Helper()
	if Poll(func() bool { return p.Ended() || ok(p.Output()) }); !ok(p.Output()) {
		p.t.Fatalf("%q did not print %q: %v", p.command.Args[1:], what, p.Output())
	}
}

// Type types on the command's terminal.
func (p *Process) Type(text string) {
	p.t.Helper()
	if _, err := p.Terminal.WriteString(text); err != nil {
		p.t.Fatal(err)
	}
}

// Interrupt is Ctrl-C. It waits for the command's end.
func (p *Process) Interrupt() Result {
	p.t.Helper()
	_ = p.Signal(os.Interrupt) // it may have ended
	return p.Wait()
}

// Kill is kill -9. It waits for the command's end.
func (p *Process) Kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.ended
}

type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

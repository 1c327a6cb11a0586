// Package proc runs other programs in a clean environment, and sees to it that none of their descendants outlives them or the app.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// MaxGrace is the longest wait between SIGTERM and SIGKILL. It leaves time for a tree to be gone 10 s after a stop.
const MaxGrace = 9500 * time.Millisecond

// Spec says what to run.
type Spec struct {
	Path string   // a path, or a name on Env's PATH
	Args []string // without the program itself
	Dir  string   // empty: the app's working directory
	Env  Env      // all that the child gets; start from CleanEnv
	// Grace is how long Stop waits before SIGKILL. Zero means MaxGrace.
	Grace time.Duration
}

// Streams are a child's input and output, as in os/exec: nil is the null device, and one writer may serve both outputs.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// ExitError is an exit code other than 0. As in a shell, death by a signal is 128 plus its number.
type ExitError struct{ Code int }

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

// Process is a child with all its descendants. When the child ends, so do they. Its methods are safe for concurrent use.
type Process struct {
	keeper *os.Process
	done   chan struct{}
	code   int
}

// attachment is a child's relation to a terminal.
type attachment int

const (
	detached       attachment = iota // a session of its own, so that it can neither prompt nor get the user's Ctrl-C
	ownTerminal                      // a session of its own, controlled by its input
	callerTerminal                   // in the app's process group
)

// Start runs a program without a terminal. If it cannot be started, the error wraps exec.ErrNotFound or the system's reason.
func Start(spec Spec, streams Streams) (*Process, error) { return start(spec, streams, detached) }

// Run starts a program and waits until its tree is gone. Ending ctx stops it, and gives ctx's error.
func Run(ctx context.Context, spec Spec, streams Streams) error {
	return run(ctx, spec, streams, detached)
}

// RunOnTerminal is Run for a program that talks to the user on the terminal that this process was started from.
func RunOnTerminal(ctx context.Context, spec Spec) error {
	spec.Env = spec.Env.Inherit("TERM", "COLORTERM")
	return run(ctx, spec, Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, callerTerminal)
}

func run(ctx context.Context, spec Spec, streams Streams, attach attachment) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	process, err := start(spec, streams, attach)
	if err != nil {
		return err
	}
	select {
	case <-process.Done():
		return process.Wait()
	case <-ctx.Done():
		process.Stop()
		return ctx.Err()
	}
}

// Done is closed once the whole tree is gone and its output has reached the Streams.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait blocks until Done. It returns nil or an *ExitError.
func (p *Process) Wait() error {
	<-p.done
	if p.code != 0 {
		return &ExitError{Code: p.code}
	}
	return nil
}

// Stop sends SIGTERM to the whole tree and, after the grace, SIGKILL. It blocks until Done.
func (p *Process) Stop() {
	p.askToStop()
	<-p.done
}

// Pipe is a process that the app talks to: Write goes to its input, Read comes from its output.
type Pipe struct {
	*Process
	input, output *os.File
}

// StartPipe is Start with pipes for input and output. The caller must Close it, also after it has ended by itself.
func StartPipe(spec Spec, stderr io.Writer) (*Pipe, error) {
	childInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(childInput)
	output, childOutput, err := os.Pipe()
	if err != nil {
		closeAll(input)
		return nil, err
	}
	defer closeAll(childOutput)
	process, err := Start(spec, Streams{Stdin: childInput, Stdout: childOutput, Stderr: stderr})
	if err != nil {
		closeAll(input, output)
		return nil, err
	}
	return &Pipe{Process: process, input: input, output: output}, nil
}

func (p *Pipe) Read(data []byte) (int, error)  { return p.output.Read(data) }
func (p *Pipe) Write(data []byte) (int, error) { return p.input.Write(data) }

// Close ends the process's input, stops it and releases the pipes.
func (p *Pipe) Close() error {
	err := p.input.Close()
	p.Stop()
	return errors.Join(err, p.output.Close())
}

// closeAll closes pipe and terminal ends, which buffer nothing that a failure could lose.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

package instance

import (
	"context"
	"errors"
	"io"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

// stalledAfter is how long a caller that does not read, such as one behind a pager, may hold up the engine's end.
const stalledAfter = 2 * time.Second

// Command is a command line and the circumstances of its caller.
type Command struct {
	Args           []string `json:"args"`
	Dir            string   `json:"dir"`
	StdinTerminal  bool     `json:"stdin_terminal"`
	StdoutTerminal bool     `json:"stdout_terminal"`
}

// Errand is something that only the caller's process can do, such as reading its stdin.
type Errand struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// ExitError ends a command with an exit code and a message, which may be empty.
type ExitError struct {
	Code    int    `json:"code"`
	Message string `json:"message,omitempty"`
}

func (e *ExitError) Error() string { return e.Message }

// Session is one run of a command in the holder's process.
type Session struct {
	Command
	Engine         *engine.Engine
	Stdout, Stderr io.Writer
	// Note is what an earlier run of this command has passed to Remember.
	Note string

	caller   *link
	outcomes chan outcome
}

// Remember leaves a note for the next run, in case the engine changes hands.
func (s *Session) Remember(note string) error { return s.caller.send(frame{Note: note}) }

// Ask has the caller run an errand. Equal errands are run once per command and share their outcome, across runs too.
func (s *Session) Ask(ctx context.Context, errand Errand) (string, error) {
	if err := s.caller.send(frame{Errand: &errand}); err != nil {
		return "", err
	}
	select {
	case done := <-s.outcomes:
		if done.Error != "" {
			return "", errors.New(done.Error)
		}
		return done.Text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (h *Host) execute(ctx context.Context, caller *link, r *request) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	limitWrites := func() { _ = caller.conn.SetWriteDeadline(time.Now().Add(stalledAfter)) }
	defer context.AfterFunc(ctx, limitWrites)()
	s := &Session{
		Command: r.Command, Engine: h.Engine, Note: r.Note, caller: caller, outcomes: make(chan outcome, 1),
		Stdout: stream(func(p []byte) error { return caller.send(frame{Stdout: p}) }),
		Stderr: stream(func(p []byte) error { return caller.send(frame{Stderr: p}) }),
	}
	h.serving.Go(func() {
		defer cancel()
		s.listen(ctx)
	})
	err := h.instance.Execute(ctx, s)
	if ctx.Err() != nil {
		limitWrites()
	}
	_ = caller.send(lastFrame(err, context.Cause(ctx))) // the caller may be gone
}

// listen returns when the caller cancels or hangs up.
func (s *Session) listen(ctx context.Context) {
	for {
		f, err := s.caller.receive()
		if err != nil || f.Cancel || f.Outcome == nil {
			return
		}
		select {
		case s.outcomes <- *f.Outcome:
		case <-ctx.Done():
			return
		}
	}
}

func lastFrame(err, cause error) frame {
	exit, isExit := errors.AsType[*ExitError](err)
	switch {
	case err == nil:
		return frame{Exit: &ExitError{}}
	case errors.Is(cause, engine.ErrHandover):
		return frame{Moved: true}
	case isExit:
		return frame{Exit: exit}
	}
	return frame{Exit: &ExitError{Code: 1, Message: err.Error()}}
}

type stream func([]byte) error

func (send stream) Write(p []byte) (int, error) {
	if err := send(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Package kit has what all commands share: the way into the engine, safe output, and errands in the caller's process.
package kit

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
)

// The exit codes.
const (
	ExitFailure = 1
	exitUsage   = 2
)

// App is one command line, in the caller's process or, with a session, in the engine's.
type App struct {
	Output
	Version string
	Args    []string
	Window  instance.ShowWindow // nil in the build that has none
	Session *instance.Session
	// Execute parses and runs a command line.
	Execute func(context.Context, *App) error
}

// Instance is the way to the user's engine.
func (a *App) Instance(logTo io.Writer) instance.Instance {
	return instance.Instance{
		Options: engine.Options{Paths: engine.UserPaths(), Version: a.Version, LogTo: logTo},
		Execute: func(ctx context.Context, s *instance.Session) error {
			return a.Execute(ctx, &App{Output: Output{Out: s.Stdout, Err: s.Stderr}, Version: a.Version, Args: s.Args, Session: s, Execute: a.Execute})
		},
	}
}

// Job is a command at work in the engine's process.
type Job struct {
	Output
	*instance.Session
}

// RunFunc is the body of a command.
type RunFunc = func(*cobra.Command, []string) error

// InEngine makes a command run where the engine is. It may be run again from the start; see instance.Instance.
func (a *App) InEngine(work func(ctx context.Context, j Job, args []string) error) RunFunc {
	return func(command *cobra.Command, args []string) error {
		if a.Session != nil {
			j := Job{Output: a.Output, Session: a.Session}
			return j.withRemedy(work(command.Context(), j, args))
		}
		return a.Forward(command.Context(), a.Out, a.Args...)
	}
}

// Forward runs another command line where the engine is.
func (a *App) Forward(ctx context.Context, stdout io.Writer, args ...string) error {
	dir, _ := os.Getwd() // a directory that is gone matters only to commands that use it
	command := instance.Command{Args: args, Dir: dir, StdinTerminal: terminal.Is(os.Stdin), StdoutTerminal: terminal.Is(os.Stdout)}
	return a.Instance(nil).Forward(ctx, command, instance.Caller{Stdout: stdout, Stderr: a.Err, Run: runErrand})
}

// UsageError ends a command with exit code 2.
func UsageError(format string, args ...any) error {
	return &instance.ExitError{Code: exitUsage, Message: fmt.Sprintf(format, args...)}
}

// Failure is an error in whole sentences, which the user reads as it stands.
func Failure(format string, args ...any) error {
	return &instance.ExitError{Code: ExitFailure, Message: fmt.Sprintf(format, args...)}
}

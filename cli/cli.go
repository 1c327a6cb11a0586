// Package cli is the command line. Commands that need the engine are parsed here, then run in the process that holds it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// app is one command line, in the caller's process or, with a session, in the engine's.
type app struct {
	output
	version string
	args    []string
	window  instance.ShowWindow // nil in the build that has none
	session *instance.Session
}

// Main runs this process's command line and returns its exit code.
func Main(version string, window instance.ShowWindow) int {
	ctx, stop := untilInterrupted()
	defer stop()
	a := &app{output: output{os.Stdout, os.Stderr}, version: version, args: os.Args[1:], window: window}
	err := a.execute(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		a.note("Cancelled.")
	case !errors.Is(err, syscall.EPIPE):
		_, _ = fmt.Fprintln(terminal.Safe(a.stderr), err)
	}
	if exit, ok := errors.AsType[*instance.ExitError](err); ok {
		return exit.Code
	}
	return exitFailure
}

// untilInterrupted ends in good order at the first signal, and leaves the second to kill the process.
func untilInterrupted() (context.Context, context.CancelFunc) {
	// A closed pipe must not kill a process that serves other commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func (a *app) execute(ctx context.Context) error {
	root := a.rootCommand()
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	root.SetArgs(append([]string{}, a.args...)) // cobra takes nil to mean os.Args
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !understood {
		return usageError("%v\nUsage: %s\nMore: %s --help", err, command.UseLine(), command.CommandPath())
	}
	return err
}

func (a *app) rootCommand() *cobra.Command {
	root := a.launchCommand()
	root.SilenceErrors, root.SilenceUsage, root.Version = true, true, a.version
	root.SetVersionTemplate("edufeed-agent {{.Version}}\n")
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.AddCommand(
		a.toggleCommand(), a.demoCommand(), a.runCommand(), a.stopCommand(), a.statusCommand(),
		a.setupCommand(), a.pairCommand(), a.agentCommand(), a.groupCommand(), a.followCommand(), a.contextCommand(),
		a.runtimeCommand(), a.askCommand(), a.suggestionCommand(), a.taskCommand(), a.mcpCommand(), a.mcpCallCommand(),
		a.logsCommand(), a.diagnosticsCommand(), a.doctorCommand(), a.configCommand(), a.versionCommand(),
	)
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.HasSubCommands() {
			command.Args, command.SuggestionsMinimumDistance = needsSubcommand, 2
			command.Use += " COMMAND"
			command.Run = func(*cobra.Command, []string) {} // cobra checks arguments only of commands that can run
		}
	}
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		if known, unknown, _ := root.Find(args); len(unknown) > 0 {
			return needsSubcommand(known, unknown)
		}
		return nil
	}
	return root
}

func needsSubcommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		var names []string
		for _, sub := range command.Commands() {
			names = append(names, sub.Name())
		}
		return fmt.Errorf("choose a command: %s", list(names))
	}
	if near := command.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], list(near))
	}
	return fmt.Errorf("unknown command %q", args[0])
}

func (a *app) instance(logTo io.Writer) instance.Instance {
	return instance.Instance{
		Options: engine.Options{Paths: engine.UserPaths(), Version: a.version, LogTo: logTo},
		Execute: func(ctx context.Context, s *instance.Session) error {
			return (&app{output: output{s.Stdout, s.Stderr}, version: a.version, args: s.Args, session: s}).execute(ctx)
		},
	}
}

// job is a command at work in the engine's process.
type job struct {
	output
	*instance.Session
}

type runFunc = func(*cobra.Command, []string) error

// inEngine makes a command run where the engine is. It may be run again from the start; see instance.Instance.
func (a *app) inEngine(work func(ctx context.Context, j job, args []string) error) runFunc {
	return func(command *cobra.Command, args []string) error {
		if a.session != nil {
			j := job{a.output, a.session}
			return j.withRemedy(work(command.Context(), j, args))
		}
		return a.forward(command.Context(), a.stdout, a.args...)
	}
}

func (a *app) forward(ctx context.Context, stdout io.Writer, args ...string) error {
	dir, _ := os.Getwd() // a directory that is gone matters only to commands that use it
	command := instance.Command{Args: args, Dir: dir, StdinTerminal: terminal.Is(os.Stdin), StdoutTerminal: terminal.Is(os.Stdout)}
	return a.instance(nil).Forward(ctx, command, instance.Caller{Stdout: stdout, Stderr: a.stderr, Run: runErrand})
}

func usageError(format string, args ...any) error {
	return &instance.ExitError{Code: exitUsage, Message: fmt.Sprintf(format, args...)}
}

// failure is an error in whole sentences, which the user reads as it stands.
func failure(format string, args ...any) error {
	return &instance.ExitError{Code: exitFailure, Message: fmt.Sprintf(format, args...)}
}

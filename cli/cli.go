// Package cli is the command line. Commands that need the engine are parsed here, then run in the process that holds it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/groups"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/talk"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
)

// Main runs this process's command line and returns its exit code.
func Main(version string, window instance.ShowWindow) int {
	ctx, stop := untilInterrupted()
	defer stop()
	a := &kit.App{Output: kit.Output{Out: os.Stdout, Err: os.Stderr}, Version: version, Args: os.Args[1:], Window: window, Execute: execute}
	err := execute(ctx, a)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		a.Hint("Cancelled.")
	case !errors.Is(err, syscall.EPIPE):
		_, _ = fmt.Fprintln(terminal.Safe(a.Err), err)
	}
	if exit, ok := errors.AsType[*instance.ExitError](err); ok {
		return exit.Code
	}
	return kit.ExitFailure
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

func execute(ctx context.Context, a *kit.App) error {
	root := rootCommand(a)
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	root.SetArgs(append([]string{}, a.Args...)) // cobra takes nil to mean os.Args
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !understood {
		return kit.UsageError("%v\nUsage: %s\nMore: %s --help", err, command.UseLine(), command.CommandPath())
	}
	return err
}

func rootCommand(a *kit.App) *cobra.Command {
	root := launchCommand(a)
	root.SilenceErrors, root.SilenceUsage, root.Version = true, true, a.Version
	root.SetVersionTemplate("edufeed-agent {{.Version}}\n")
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.AddCommand(
		toggleCommand(a), demoCommand(a), runCommand(a), stopCommand(a), statusCommand(a),
		setupCommand(a), pairCommand(a), agentCommand(a), groups.GroupCommand(a), groups.FollowCommand(a), groups.ContextCommand(a),
		runtimeCommand(a), talk.AskCommand(a), groups.SuggestionCommand(a), talk.TaskCommand(a), mcpCommand(a), mcpCallCommand(a),
		logsCommand(a), diagnosticsCommand(a), doctorCommand(a), configCommand(a), versionCommand(a),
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
		return fmt.Errorf("choose a command: %s", kit.List(names))
	}
	if near := command.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], kit.List(near))
	}
	return fmt.Errorf("unknown command %q", args[0])
}

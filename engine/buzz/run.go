// Package buzz runs Block's buzz-acp as a sidecar, one attempt at a time, and reads its state from its log.
package buzz

import (
	"context"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// Status is what a sidecar's log says about it. The zero value is one that is starting.
type Status struct {
	Ready     bool // it listens to its groups; stays true from then on
	NoGroup   bool
	RelayLost bool // it is trying to reach its relay
	// SignedOut and LastError describe the latest turn, and are cleared by one that succeeds.
	SignedOut bool
	LastError runtimes.Failure // no Kind: none
}

// ExitKind is why a sidecar ended.
type ExitKind string

// The kinds of exit.
const (
	Stopped  ExitKind = "stopped"  // the context ended
	Shutdown ExitKind = "shutdown" // the owner wrote !shutdown
	Network  ExitKind = "network"  // it could not reach its relay
	Crashed  ExitKind = "crashed"  // anything else, whatever the exit code
)

// Exit is how an attempt ended.
type Exit struct {
	Kind ExitKind
	// Output is the last lines and the exit status, without secrets and message text.
	Output string
}

// Run starts one sidecar and returns when it and all its descendants are gone. Ending ctx stops it.
// Each change of Status is reported, one call at a time and never after Run has returned; report must not block.
func Run(ctx context.Context, config Config, report func(Status)) Exit {
	log := &sidecarLog{report: report, secrets: []ident.Secret{config.Key, config.APIKey}}
	spec, err := config.prepare()
	if err == nil {
		outwaitLookBack(ctx, config)
		output := &lineWriter{each: log.read}
		err = proc.Run(ctx, spec, proc.Streams{Stdout: output, Stderr: output})
		output.flush()
	}

	exit := Exit{Kind: Crashed}
	switch {
	case ctx.Err() != nil:
		return Exit{Kind: Stopped, Output: strings.Join(log.tail, "\n")}
	case log.shutdown:
		exit.Kind = Shutdown
	case log.status.RelayLost:
		exit.Kind = Network
	}
	if err == nil {
		err = &proc.ExitError{}
	}
	exit.Output = strings.Join(append(log.tail, err.Error()), "\n")
	return exit
}

package instance

import (
	"context"
	"errors"
	"io"
	"sync"
)

var errMoved = errors.New("the engine is changing hands")

// Caller is the process in which a command was typed.
type Caller struct {
	Stdout, Stderr io.Writer
	// Run does an errand. It must return when its context ends.
	Run func(context.Context, Errand) (string, error)
}

// forwarding is a command's state across its runs.
type forwarding struct {
	Caller
	request request
	errands map[Errand]func() outcome
	running sync.WaitGroup
}

// Forward runs a command where the engine is, opening it if nobody has. A command that fails there gives an *ExitError.
func (in Instance) Forward(ctx context.Context, command Command, caller Caller) error {
	f := &forwarding{Caller: caller, request: request{Kind: askToRun, Command: command}, errands: map[Errand]func() outcome{}}
	defer f.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for {
		if err := in.runOnce(ctx, f); !errors.Is(err, errMoved) {
			return err
		}
	}
}

func (in Instance) runOnce(ctx context.Context, f *forwarding) error {
	lock, holder, err := in.claim(ctx, f.request)
	if err != nil {
		return err
	}
	if holder != nil {
		return f.attend(ctx, holder)
	}
	host, err := in.open(lock, ForCommand, nil)
	if err != nil {
		return err
	}
	// The holder's own command takes the same way as any other.
	holder, err = call(ctx, in.Options.Paths.Data, f.request)
	if err == nil {
		err = f.attend(ctx, holder)
	} else if host.leaving() {
		err = errMoved
	}
	host.Engine.Private().Finish(ctx) // another caller's turn is paid for, and cannot be run again
	if failure := host.Close(); err == nil {
		return failure
	}
	return err
}

// attend plays the caller's part until the command ends or moves.
func (f *forwarding) attend(ctx context.Context, holder *link) error {
	defer holder.close()
	defer context.AfterFunc(ctx, func() { _ = holder.send(frame{Cancel: true}) })()
	for {
		next, err := holder.receive()
		switch {
		case err != nil:
			return errors.New("the engine ended before this command did; try again")
		case next.Moved:
			return errMoved
		case next.Exit != nil && next.Exit.Code == 0:
			return nil
		case next.Exit != nil:
			return next.Exit
		case next.Note != "":
			f.request.Note = next.Note
		case next.Errand != nil:
			f.start(ctx, holder, *next.Errand)
		case next.Stdout != nil:
			_, err = f.Stdout.Write(next.Stdout)
		case next.Stderr != nil:
			_, _ = f.Stderr.Write(next.Stderr) // the result still counts without its commentary
		}
		if err != nil {
			return err
		}
	}
}

func (f *forwarding) start(ctx context.Context, holder *link, errand Errand) {
	result, known := f.errands[errand]
	if !known {
		result = sync.OnceValue(func() outcome {
			text, err := f.Run(ctx, errand)
			if err != nil {
				return outcome{Error: err.Error()}
			}
			return outcome{Text: text}
		})
		f.errands[errand] = result
	}
	f.running.Go(func() { _ = holder.send(frame{Outcome: new(result())}) }) // after a move, the next run asks again
}

package instance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newInstance has a data directory whose path is too long for a socket.
func newInstance(t *testing.T, execute func(context.Context, *Session) error) Instance {
	root := filepath.Join(t.TempDir(), strings.Repeat("long ", 30))
	return Instance{Options: engine.Options{Paths: engine.PathsUnder(root), NoKeyring: true}, Execute: execute}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hold(t *testing.T, in Instance, role Role) *Host {
	t.Helper()
	host, err := in.Hold(t.Context(), role)
	must(t, err)
	t.Cleanup(func() { must(t, host.Close()) })
	return host
}

func inBackground(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return done
}

func TestCommandKeepsItsStreamsAndExitCode(t *testing.T) {
	in := newInstance(t, func(ctx context.Context, s *Session) error {
		answer, err := s.Ask(ctx, Errand{Kind: "shout", Text: s.Args[0]})
		_, failure := s.Ask(ctx, Errand{Kind: "fail"})
		fmt.Fprintln(s.Stdout, answer, err, failure, s.Dir, s.StdinTerminal, s.StdoutTerminal, s.Engine.Snapshot().Running)
		fmt.Fprint(s.Stderr, "\xff")
		return &ExitError{Code: 2, Message: "wrong"}
	})
	for _, running := range []bool{false, true} {
		if running {
			hold(t, in, Headless)
		}
		var stdout, stderr strings.Builder
		err := in.Forward(t.Context(), Command{Args: []string{"hi"}, Dir: "/here", StdinTerminal: true}, Caller{
			Stdout: &stdout, Stderr: &stderr,
			Run: func(_ context.Context, errand Errand) (string, error) {
				if errand.Kind == "fail" {
					return "", io.EOF
				}
				return strings.ToUpper(errand.Text), nil
			},
		})
		if exit, _ := errors.AsType[*ExitError](err); exit == nil || *exit != (ExitError{2, "wrong"}) {
			t.Errorf("ended with %#v", err)
		}
		if want := fmt.Sprintln("HI <nil> EOF /here true false", running); stdout.String() != want || stderr.String() != "\xff" {
			t.Errorf("printed %q and %q, want %q", &stdout, &stderr, want)
		}
	}
}

func TestCancellingWaitsForTheCommandToCleanUp(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	in := newInstance(t, func(ctx context.Context, s *Session) error {
		fmt.Fprint(s.Stderr, "started")
		<-ctx.Done()
		fmt.Fprint(s.Stdout, context.Cause(ctx))
		return ctx.Err()
	})
	hold(t, in, Headless)
	var stdout strings.Builder
	ctrlC := stream(func([]byte) error { interrupt(); return nil })
	if err := in.Forward(ctx, Command{}, Caller{Stdout: &stdout, Stderr: ctrlC}); err == nil || stdout.String() != "context canceled" {
		t.Errorf("printed %q, ended with %v", &stdout, err)
	}
}

func TestCommandFollowsTheEngineFromHolderToHolder(t *testing.T) {
	runs, answer := make(chan string), make(chan string)
	in := newInstance(t, func(ctx context.Context, s *Session) error {
		if len(s.Args) == 0 {
			return nil
		}
		_ = s.Remember(s.Note + "+")
		runs <- fmt.Sprint(s.Note, s.Engine.Snapshot().Running)
		text, err := s.Ask(ctx, Errand{Kind: "wait"})
		fmt.Fprint(s.Stdout, text)
		return err
	})
	var stdout strings.Builder
	var asked atomic.Int32
	done := inBackground(func() error {
		return in.Forward(t.Context(), Command{Args: []string{"long"}}, Caller{Stdout: &stdout, Run: func(context.Context, Errand) (string, error) {
			asked.Add(1)
			return <-answer, nil
		}})
	})
	seen := []string{<-runs}
	must(t, in.Forward(t.Context(), Command{}, Caller{})) // served meanwhile
	if stopped, err := in.Stop(t.Context()); stopped || err != nil {
		t.Errorf("Stop = %v, %v with only a command at work", stopped, err)
	}
	host := hold(t, in, Window)
	seen = append(seen, <-runs)
	must(t, host.Close())
	seen = append(seen, <-runs)
	answer <- "finished"
	must(t, <-done)
	if got := fmt.Sprint(seen, &stdout, asked.Load()); got != "[false +true ++false] finished 1" {
		t.Errorf("runs, output and errands: %s", got)
	}
}

func TestRacingCommandsEachSucceedOnce(t *testing.T) {
	var succeeded atomic.Int32
	in := newInstance(t, func(ctx context.Context, _ *Session) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		succeeded.Add(1)
		return nil
	})
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 5 {
				if err := in.Forward(t.Context(), Command{}, Caller{}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range 5 {
		must(t, hold(t, in, Headless).Close())
	}
	if callers.Wait(); succeeded.Load() != 40 {
		t.Errorf("%d of 40 commands succeeded", succeeded.Load())
	}
}

func TestCallerThatDoesNotReadCannotKeepTheEngine(t *testing.T) {
	started := make(chan struct{})
	in := newInstance(t, func(_ context.Context, s *Session) (err error) {
		for close(started); err == nil; {
			_, err = s.Stdout.Write(make([]byte, 1<<16))
		}
		return err
	})
	unread, pager := io.Pipe()
	done := inBackground(func() error { return in.Forward(t.Context(), Command{}, Caller{Stdout: pager}) })
	<-started
	hold(t, in, Headless)
	_ = unread.Close()
	if err := <-done; !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("ended with %v", err)
	}
}

func TestWindowTakesOverThenGetsLaunchesAndStops(t *testing.T) {
	in, ctx := newInstance(t, nil), t.Context()
	headless := hold(t, in, Headless)
	ended := inBackground(func() error {
		<-headless.Stopped()
		return headless.Close()
	})
	var stopped <-chan error
	must(t, in.OpenWindow(ctx, Launch{Site: "first"}, func(shown context.Context, d Desktop) error {
		if busy, _ := errors.AsType[*BusyError](d.Err); busy == nil || busy.Role != Headless || d.Engine != nil {
			t.Fatalf("the window got %v", d.Err)
		}
		eng, err := d.TakeOver(shown)
		if must(t, errors.Join(err, <-ended)); !eng.Snapshot().Running {
			t.Error("the agents are not started")
		}
		if got := <-d.Launches; got.Site != "first" {
			t.Errorf("its own launch is %v", got)
		}
		for _, launch := range []Launch{{}, {Toggle: true}, {Site: "second"}} {
			must(t, in.OpenWindow(ctx, launch, nil))
			if got := <-d.Launches; got != launch {
				t.Errorf("got %v, want %v", got, launch)
			}
		}
		stopped = inBackground(func() error {
			if was, err := in.Stop(ctx); !was || err != nil {
				return fmt.Errorf("Stop = %v, %w", was, err)
			}
			return nil
		})
		<-shown.Done()
		return nil
	}))
	must(t, <-stopped)
	if _, err := os.Stat(filepath.Join(in.Options.Paths.Data, socketName)); err == nil {
		t.Error("the socket is left behind")
	}
}

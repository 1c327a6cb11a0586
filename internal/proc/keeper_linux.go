package proc

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// keeperName is the argv[0] that makes this program a keeper. It lacks the app's name, so that
	// whoever kills the app by name leaves the keepers to clean up.
	keeperName = "process-keeper"
	lifelineFD = 3
	// orphanGrace is the grace of those whom a child or the app left behind. A successor may be waiting.
	orphanGrace = 2 * time.Second
	// killPatience ends the wait for a process that cannot be killed: another user's, or one stuck in the kernel.
	killPatience = 5 * time.Second
	killInterval = 20 * time.Millisecond
)

// order is what the app sends to a new keeper. The keeper answers with an errno.
type order struct {
	Spec     Spec
	Attach   attachment
	AppGroup int
}

// The keeper is entered here and not from main, so that every binary that can start children, tests included, can keep them.
func init() { //nolint:gochecknoinits // see above
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		syscall.Exit(keep())
	}
}

// keep is the whole life of a keeper: a second copy of this program that stands between the app and one child.
// As a subreaper it inherits every orphan below it, so no descendant can slip away by forking or by setsid;
// and it sees the lifeline close however the app dies. It ends last, with the child's exit code.
func keep() int {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	syscall.CloseOnExec(lifelineFD)
	lifeline := os.NewFile(lifelineFD, "lifeline")

	var o order
	if gob.NewDecoder(lifeline).Decode(&o) != nil {
		return 1
	}
	child, err := spawn(o)
	failure, _ := errors.AsType[syscall.Errno](err)
	_ = gob.NewEncoder(lifeline).Encode(failure) // if the app is gone, that is noticed below
	if err != nil {
		return 1
	}
	closeAll(os.Stdin, os.Stdout, os.Stderr)

	appGone := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		close(appGone)
	}()
	return watch(child, o.Spec.Grace, stop, appGone)
}

func spawn(o order) (pid int, err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	// Pdeathsig follows the thread that forks, which during init is the main one.
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if o.Attach == callerTerminal {
		attributes.Setpgid, attributes.Pgid = true, o.AppGroup
	} else {
		attributes.Setsid, attributes.Setctty = true, o.Attach == ownTerminal
	}
	return syscall.ForkExec(o.Spec.Path, append([]string{o.Spec.Path}, o.Spec.Args...),
		&syscall.ProcAttr{Dir: o.Spec.Dir, Env: o.Spec.Env, Files: []uintptr{0, 1, 2}, Sys: attributes})
}

// watch returns the child's exit code once no descendant is left.
func watch(child int, grace time.Duration, stop <-chan os.Signal, appGone <-chan struct{}) int {
	exited, empty := make(chan int), make(chan struct{})
	go reap(child, exited, empty)

	code := 128 + int(syscall.SIGKILL)
	asked := map[int]bool{}
	var deadline time.Time
	var kill <-chan time.Time
	for {
		wait := min(grace, orphanGrace)
		select {
		case <-empty:
			return code
		case <-kill:
			if time.Since(deadline) > killPatience {
				return code
			}
			signalDescendants(map[int]bool{}, syscall.SIGKILL)
			kill = time.After(killInterval) // again, for those forked meanwhile
			continue
		case code = <-exited:
		case <-appGone:
			appGone = nil
		case <-stop:
			wait = grace
		}
		signalDescendants(asked, syscall.SIGTERM, syscall.SIGCONT)
		if kill == nil {
			deadline, kill = time.Now().Add(wait), time.After(wait)
		}
	}
}

// reap collects the child and every orphan that the keeper inherits.
func reap(child int, exited chan<- int, empty chan<- struct{}) {
	defer close(empty)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if pid == child {
			child = 0 // an orphan may get the same number later
			exited <- exitCode(status)
		}
	}
}

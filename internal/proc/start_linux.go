package proc

import (
	"cmp"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/program"
)

// start runs the program below a keeper; see keep.
func start(spec Spec, streams Streams, attach attachment) (*Process, error) {
	path, err := spec.Env.LookPath(spec.Path)
	if err != nil {
		return nil, err
	}
	spec.Path, spec.Grace = path, min(cmp.Or(spec.Grace, MaxGrace), MaxGrace)

	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	lifeline, keeperEnd := os.NewFile(uintptr(ends[0]), "lifeline"), os.NewFile(uintptr(ends[1]), "lifeline")
	keeper := &exec.Cmd{
		Path:       "/proc/self/exe", // still this program after an update has replaced its file
		Args:       []string{keeperName},
		Env:        Env{"GOMAXPROCS=1"}.Inherit("LD_LIBRARY_PATH"),
		Stdin:      streams.Stdin,
		Stdout:     streams.Stdout,
		Stderr:     streams.Stderr,
		ExtraFiles: append([]*os.File{keeperEnd}, program.ClaimMount()...),
		// A signal to the app's process group must not take the keeper with it.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
		// Matters only if the keeper itself was killed, and left someone holding the output.
		WaitDelay: 5 * time.Second,
	}
	err = keeper.Start()
	closeAll(keeperEnd)
	if err != nil {
		closeAll(lifeline)
		return nil, fmt.Errorf("start %s: %w", path, err)
	}

	process := &Process{keeper: keeper.Process, done: make(chan struct{})}
	err = sendOrder(lifeline, order{Spec: spec, Attach: attach, AppGroup: syscall.Getpgrp()})
	go func() {
		_ = keeper.Wait() // the state says all that callers need
		closeAll(lifeline)
		process.code = exitCode(keeper.ProcessState.Sys().(syscall.WaitStatus)) //nolint:forcetypeassert // always so on Linux
		close(process.done)
	}()
	if err != nil {
		process.Stop()
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	return process, nil
}

// sendOrder returns once the keeper has started the child, or with the reason why it could not.
func sendOrder(lifeline *os.File, o order) error {
	if err := gob.NewEncoder(lifeline).Encode(o); err != nil {
		return err
	}
	var failure syscall.Errno
	if err := gob.NewDecoder(lifeline).Decode(&failure); err != nil {
		return err
	}
	if failure != 0 {
		return failure
	}
	return nil
}

func (p *Process) askToStop() {
	_ = p.keeper.Signal(syscall.SIGTERM) // fails only once the keeper has ended
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

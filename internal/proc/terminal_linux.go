package proc

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Terminal is a process on a pseudo-terminal: Write is what the user types, Read what the screen gets.
type Terminal struct {
	*Process
	master *os.File
}

// StartTerminal runs a program on a new xterm-like terminal. The caller must Close it, also after it has ended by itself.
func StartTerminal(spec Spec, columns, rows int) (*Terminal, error) {
	master, slave, err := openTerminal()
	if err != nil {
		return nil, fmt.Errorf("open a terminal: %w", err)
	}
	defer closeAll(slave)
	terminal := &Terminal{master: master}
	if err = terminal.Resize(columns, rows); err == nil {
		spec.Env = spec.Env.With("TERM", "xterm-256color")
		terminal.Process, err = start(spec, Streams{Stdin: slave, Stdout: slave, Stderr: slave}, ownTerminal)
	}
	if err != nil {
		closeAll(master)
		return nil, err
	}
	return terminal, nil
}

// openTerminal gives a non-blocking master, because only then does Close interrupt a Read or a Write.
func openTerminal() (master, slave *os.File, err error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer closeAll(blocking)
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		closeAll(slave)
		return nil, nil, err
	}
	_ = unix.SetNonblock(fd, true) // fails only on a descriptor that is not open
	return os.NewFile(uintptr(fd), blocking.Name()), slave, nil
}

// Read gives io.EOF once the tree is gone and all its output has been read.
func (t *Terminal) Read(data []byte) (int, error) {
	n, err := t.master.Read(data)
	if errors.Is(err, syscall.EIO) {
		err = io.EOF
	}
	return n, err
}

func (t *Terminal) Write(data []byte) (int, error) { return t.master.Write(data) }

// Resize tells the program the terminal's new size.
func (t *Terminal) Resize(columns, rows int) error {
	raw, err := t.master.SyscallConn()
	if err != nil {
		return err
	}
	size := &unix.Winsize{Col: cells(columns), Row: cells(rows)}
	closed := raw.Control(func(fd uintptr) { err = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, size) })
	return errors.Join(closed, err)
}

func cells(count int) uint16 { return uint16(min(max(count, 1), math.MaxUint16)) } //nolint:gosec // clamped

// Close hangs up, as closing a terminal window does, and stops the tree.
func (t *Terminal) Close() error {
	err := t.master.Close()
	t.Stop()
	return err
}

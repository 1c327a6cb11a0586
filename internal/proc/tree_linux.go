package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// signalDescendants signals all processes below this one that are not yet in done, parents first, and adds them to it.
func signalDescendants(done map[int]bool, signals ...syscall.Signal) {
	for _, process := range descendants() {
		if !done[process.Pid] {
			done[process.Pid] = true
			for _, signal := range signals {
				_ = process.Signal(signal) // it may have ended meanwhile
			}
		}
		_ = process.Release()
	}
}

// descendants finds the processes below this one. A number read from /proc may belong to a stranger a moment later,
// so each process is first pinned (os.FindProcess opens a pidfd) and then asked again who its parent is.
func descendants() []*os.Process {
	children := childrenByParent()
	self := os.Getpid()
	var found []*os.Process
	collect := func(parent int, stillOurs func() bool) {
		for _, pid := range children[parent] {
			process, _ := os.FindProcess(pid) // never fails on Linux
			if now := parentOf(pid); now == self || now == parent && stillOurs() {
				found = append(found, process)
			} else {
				_ = process.Release()
			}
		}
		delete(children, parent)
	}
	collect(self, func() bool { return true })
	for i := 0; i < len(found); i++ { //nolint:intrange // found grows
		collect(found[i].Pid, func() bool { return found[i].Signal(syscall.Signal(0)) == nil })
	}
	return found
}

func childrenByParent() map[int][]int {
	entries, _ := os.ReadDir("/proc") // a keeper is started through /proc, so it is there
	children := map[int][]int{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := parentOf(pid)
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}

// parentOf is 0 for a process that is gone.
func parentOf(pid int) int {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The line is "pid (name) state parent …", and the name may hold any character.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return parent
}

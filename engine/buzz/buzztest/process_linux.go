package buzztest

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func isRunning(pid int) bool {
	_, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe") // a zombie has none
	return err == nil
}

// startStubborn returns once the process ignores SIGTERM.
func startStubborn() (pid int, err error) {
	command := exec.Command("sh", "-c", `trap "" TERM HUP; echo $$; exec sleep 600`)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := command.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := command.Start(); err != nil {
		return 0, err
	}
	_, err = fmt.Fscanln(output, &pid)
	return pid, err
}

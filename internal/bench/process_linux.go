package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Usage is what a running process has used.
type Usage struct {
	PSS      float64       // in MB of 1,000,000 bytes
	CPU      time.Duration // so far, over its living threads
	Children int
}

// UsageOf reads a process's usage from /proc.
func UsageOf(pid int) (usage Usage, err error) {
	dir := "/proc/" + strconv.Itoa(pid)
	memory, err := os.ReadFile(dir + "/smaps_rollup")
	if err != nil {
		return usage, err
	}
	_, pss, _ := strings.Cut(string(memory), "\nPss:")
	if _, err := fmt.Sscan(pss, &usage.PSS); err != nil {
		return usage, fmt.Errorf("read the PSS of %d: %w", pid, err)
	}
	usage.PSS *= 1024 / 1e6
	threads, _ := filepath.Glob(dir + "/task/*") // the pattern is well-formed
	for _, thread := range threads {
		// The times in "stat" have steps of 10 ms, too coarse for an idle process.
		schedule, err := os.ReadFile(thread + "/schedstat")
		if err != nil {
			return usage, err
		}
		var running time.Duration
		if _, err := fmt.Sscan(string(schedule), &running); err != nil {
			return usage, fmt.Errorf("read the CPU time of %d: %w", pid, err)
		}
		children, err := os.ReadFile(thread + "/children")
		if err != nil {
			return usage, err
		}
		usage.CPU += running
		usage.Children += len(strings.Fields(string(children)))
	}
	return usage, nil
}

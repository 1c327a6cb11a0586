//go:build bench

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/bench"
)

// treeMemory is the PSS of a process and all its descendants, in MB.
func (s *buzzSchool) treeMemory(pid int) float64 {
	usage, err := bench.UsageOf(pid)
	if err != nil {
		return 0 // a command that has just ended
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			var child int
			_, err := fmt.Sscan(field, &child)
			s.Check(err)
			usage.PSS += s.treeMemory(child)
		}
	}
	return usage.PSS
}

func TestBenchBuzz(t *testing.T) {
	s := withRealBuzz(t)
	measure := func(harness string) (reply time.Duration, idle, used float64) {
		s.set("harness=" + harness)
		s.WaitState(s.key, engine.Running)
		idle = s.treeMemory(s.app.Pid)
		var samples bench.Samples
		for i := range 15 {
			began := time.Now()
			s.Reply(s.ownerAsks(fmt.Sprint("Question ", i, " for ", harness)))
			samples = append(samples, time.Since(began))
			time.Sleep(300 * time.Millisecond) // Buzz's turn goes on after its reply
		}
		return samples.Median(), idle, s.treeMemory(s.app.Pid)
	}
	reply, idle, used := measure("builtin")
	buzzReply, buzzIdle, buzzUsed := measure("buzz")

	bench.Ratio("Mention to reply, built-in against Buzz", reply, buzzReply, 0.5).Print()
	memory := func(when string, builtin, buzz float64) {
		bench.Row{
			What: "Memory of the app and one agent " + when + ", built-in against Buzz", Value: builtin / buzz, Limit: 0.5, Unit: "×",
			Measured: fmt.Sprintf("%.1f MB", builtin), Baseline: fmt.Sprintf("%.1f MB", buzz),
		}.Print()
	}
	memory("before a question", idle, buzzIdle)
	memory("after answers", used, buzzUsed)
}

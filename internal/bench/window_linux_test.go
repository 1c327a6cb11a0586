//go:build bench

package bench

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/display"
)

// windowRun is one life of a window.
type windowRun struct {
	start, idleCPU time.Duration
	pss            float64
}

// runWindow times from starting a program to its first frame on the screen, then watches it idle for a while.
func runWindow(d *display.Display, program string, idle time.Duration) (run windowRun) {
	const x, y = 400, 610 // near the bottom of a window that no manager has moved
	e2e.Poll(func() bool { return !d.IsPainted(x, y) })
	command := exec.Command(program)
	command.Env = d.Env
	begun := time.Now()
	app := d.StartCommand(command)
	for !d.IsPainted(x, y) {
		if time.Sleep(time.Millisecond); app.Ended() {
			d.Check(fmt.Errorf("no window: %s", app.Output()))
		}
	}
	run.start = time.Since(begun)
	defer app.Kill()
	if idle == 0 {
		return run
	}
	time.Sleep(3 * time.Second) // the agents come online, and the app gives back what starting took
	before, err := UsageOf(app.Pid)
	d.Check(err)
	time.Sleep(idle)
	after, err := UsageOf(app.Pid)
	d.Check(err)
	run.idleCPU, run.pss = after.CPU-before.CPU, after.PSS
	return run
}

func TestBenchWindow(t *testing.T) {
	if _, err := exec.LookPath("Xvfb"); err != nil {
		t.Skip("the window's rows need Xvfb")
	}
	app, empty, label := e2e.NewDesktopHome(t).Binary, buildWindow(t, "emptywindow"), buildWindow(t, "labelwindow")
	for _, factor := range []int{1, 10} {
		s := newSized(t, factor)
		s.app.Interrupt()
		d := display.Start(t, s.Home)
		programs := map[string]string{app: fmt.Sprintf("Window with %d agents and %d,000 messages, ", factor*usualAgents, factor*usualGroups)}
		if factor == 1 {
			programs[label] = "For scale: Fyne's window with one label and one button, "
		}
		compareWindows(d, programs, empty)
	}
}

func buildWindow(t *testing.T, name string) string {
	program := filepath.Join(t.TempDir(), name)
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, "./testdata/"+name).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// compareWindows prints three rows for each program, which begin with its words.
func compareWindows(d *display.Display, programs map[string]string, empty string) {
	const idle = 4 * time.Second
	start := func(program string) func() time.Duration {
		runWindow(d, program, 0) // fills the caches of fonts and shaders
		return func() time.Duration { return runWindow(d, program, 0).start }
	}
	bare := runWindow(d, empty, idle)
	for _, program := range slices.Sorted(maps.Keys(programs)) {
		what, times := programs[program], inTurns(7, start(program), start(empty))
		Ratio(what+"start to first frame", times[0].Median(), times[1].Median(), 1.25).Print()
		ours := runWindow(d, program, idle)
		Ratio(what+"CPU in 4 idle seconds", ours.idleCPU, bare.idleCPU, 1.25).Print()
		Row{
			What: what + "memory (PSS)", Measured: fmt.Sprintf("%.0f MB", ours.pss), Baseline: fmt.Sprintf("%.0f MB", bare.pss),
			Value: ours.pss / bare.pss, Limit: 1.25, Unit: "×",
		}.Print()
	}
}

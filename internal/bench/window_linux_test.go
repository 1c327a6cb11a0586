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

// settling is when the agents are online, and the app has given back what starting took.
const settling = 3 * time.Second

// showWindow times from starting a program to its first frame on the screen.
func showWindow(d *display.Display, program string) (*e2e.Process, time.Duration) {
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
	return app, time.Since(begun)
}

// runWindow shows a window, then watches it idle for a while.
func runWindow(d *display.Display, program string, idle time.Duration) (run windowRun) {
	var app *e2e.Process
	app, run.start = showWindow(d, program)
	defer app.Kill()
	if idle == 0 {
		return run
	}
	time.Sleep(settling)
	before, err := UsageOf(app.Pid)
	d.Check(err)
	time.Sleep(idle)
	after, err := UsageOf(app.Pid)
	d.Check(err)
	run.idleCPU, run.pss = after.CPU-before.CPU, after.PSS
	return run
}

func TestBenchWindow(t *testing.T) {
	for _, tool := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("the window's rows need " + tool)
		}
	}
	app, empty, label := e2e.NewDesktopHome(t).Binary, buildWindow(t, "emptywindow"), buildWindow(t, "labelwindow")
	displays := []*display.Display{display.Start(t, e2e.NewHome(t))}
	for _, factor := range []int{1, 10} {
		s := newSized(t, factor)
		s.app.Interrupt()
		d := display.Start(t, s.Home)
		programs := map[string]string{app: fmt.Sprintf("Window with %d agents and %d,000 messages, ", factor*usualAgents, factor*usualGroups)}
		if factor == 1 {
			programs[label] = "For scale: Fyne's window with one label and one button, "
		}
		compareWindows(d, programs, empty)
		displays = append(displays, d)
	}
	compareScreens(app, displays)
}

// compareScreens opens each screen in turn on an empty store, at the usual size and at ten times that.
func compareScreens(program string, displays []*display.Display) {
	const rounds = 3
	screens := []struct{ name, key string }{
		{"Activity", "ctrl+2"},
		{"Suggestions", "ctrl+3"},
		{"Chat", "ctrl+4"},
		{"Log", "ctrl+6"},
		{"Settings", "ctrl+7"},
		{"Help", "ctrl+8"},
		{"Agents", "ctrl+1"},
	}
	times := make([]map[string]Samples, len(displays))
	for size, d := range displays {
		app, _ := showWindow(d, program)
		times[size] = map[string]Samples{}
		open := func(name string, input ...string) {
			before, err := UsageOf(app.Pid)
			d.Check(err)
			d.Input(input...)
			after, err := UsageOf(app.Pid)
			d.Check(err)
			times[size][name] = append(times[size][name], after.CPU-before.CPU)
		}
		time.Sleep(settling)
		for range rounds {
			for _, screen := range screens {
				open(screen.name, "mousemove", "400", "5", "key", screen.key) // without a manager, keys go where the pointer is
			}
			if size > 0 {
				open("an agent's page", "mousemove", "50", "260", "click", "1")
			}
		}
		app.Kill()
	}
	for _, name := range slices.Sorted(maps.Keys(times[1])) {
		what := "Ten times the size: opening " + name + " in the window, CPU time"
		if empty := times[0][name]; len(empty) > 0 {
			what += " (" + Millis(empty.Median()) + " on an empty store)"
		}
		Ratio(what, times[2][name].Median(), times[1][name].Median(), 2).Print()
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

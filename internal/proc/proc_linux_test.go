package proc_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

// stubborn starts an orphan in a session of its own that ignores SIGTERM and holds the output open. It prints the orphan's pid.
const stubborn = `(setsid sh -c 'trap "" TERM HUP; echo $$; exec sleep 300' &);`

// TestMain also plays the app for the tests that kill it or give it a terminal.
func TestMain(m *testing.M) {
	switch script := os.Getenv("APP_SCRIPT"); os.Getenv("APP_MODE") {
	case "detached":
		fmt.Println(proc.Run(context.Background(), shell(script), proc.Streams{Stdout: os.Stdout}))
	case "terminal":
		fmt.Println("result:", proc.RunOnTerminal(context.Background(), shell(script)))
	default:
		goleak.VerifyTestMain(m)
	}
}

func shell(script string) proc.Spec {
	return proc.Spec{Path: "sh", Args: []string{"-c", script}, Env: proc.CleanEnv()}
}

func startPipe(t *testing.T, spec proc.Spec) *proc.Pipe {
	t.Helper()
	pipe, err := proc.StartPipe(spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pipe.Close() })
	return pipe
}

// readProcess pins the process whose pid is the next line.
func readProcess(t *testing.T, from io.Reader) *os.Process {
	t.Helper()
	var pid int
	if _, err := fmt.Fscanln(from, &pid); err != nil {
		t.Fatal(err)
	}
	process, _ := os.FindProcess(pid)
	if !alive(process) {
		t.Fatalf("process %d is not running", pid)
	}
	t.Cleanup(func() { _ = process.Kill() })
	return process
}

func alive(process *os.Process) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	return process.Signal(syscall.Signal(0)) == nil && !bytes.Contains(status, []byte("(zombie)"))
}

func awaitGone(t *testing.T, processes ...*os.Process) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for _, process := range processes {
		for alive(process) {
			if time.Now().After(deadline) {
				t.Fatalf("process %d is still running", process.Pid)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func wantCode(t *testing.T, err error, code int) {
	t.Helper()
	if exit, ok := errors.AsType[*proc.ExitError](err); !ok || exit.Code != code {
		t.Fatalf("got %v, want exit status %d", err, code)
	}
}

func TestRunPassesEverythingOn(t *testing.T) {
	t.Parallel()
	spec := shell(`cat; pwd; echo "$0|$1|$ONLY"; test -e /proc/$$/fd/3 && echo lifeline; echo oops >&2; exit 7`)
	spec.Args = append(spec.Args, "two words", "\xff$HOME")
	spec.Dir, spec.Env = t.TempDir(), spec.Env.With("ONLY", "a\nb")
	var stdout, stderr strings.Builder
	wantCode(t, proc.Run(t.Context(), spec, proc.Streams{Stdin: strings.NewReader("in\n"), Stdout: &stdout, Stderr: &stderr}), 7)
	if want := "in\n" + spec.Dir + "\ntwo words|\xff$HOME|a\nb\n"; stdout.String() != want || stderr.String() != "oops\n" {
		t.Errorf("got %q and %q, want %q", &stdout, &stderr, want)
	}
}

func TestNoEnvMeansAnEmptyOne(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	if err := proc.Run(t.Context(), proc.Spec{Path: "/usr/bin/env"}, proc.Streams{Stdout: &out}); err != nil || out.Len() != 0 {
		t.Errorf("got %v and %q", err, &out)
	}
}

func TestStartNamesTheCause(t *testing.T) {
	t.Parallel()
	foreign := filepath.Join(t.TempDir(), "foreign")
	if err := os.WriteFile(foreign, []byte("\x7fELF for another machine"), 0o700); err != nil {
		t.Fatal(err)
	}
	for want, spec := range map[error]proc.Spec{
		exec.ErrNotFound: {Path: "sh"}, // the app's PATH does not count
		syscall.ENOEXEC:  {Path: foreign},
		syscall.ENOTDIR:  {Path: "/bin/sh", Dir: foreign},
		syscall.EINVAL:   {Path: "/bin/sh", Env: proc.Env{"A=\x00"}},
	} {
		if _, err := proc.Start(spec, proc.Streams{}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestPipeTalks(t *testing.T) {
	t.Parallel()
	pipe := startPipe(t, shell(`read line; echo "got $line"`))
	_, _ = io.WriteString(pipe, "it\n")
	if err := pipe.Wait(); err != nil {
		t.Fatal(err)
	}
	if out, err := io.ReadAll(pipe); err != nil || string(out) != "got it\n" {
		t.Errorf("output after the end: %q, %v", out, err)
	}
}

func TestStopLetsASlowTreeFinish(t *testing.T) {
	t.Parallel()
	pipe := startPipe(t, shell(`trap 'wait; exit 3' TERM
		setsid sh -c 'trap "sleep 0.3; echo tidy; exit" TERM; echo $$; while :; do sleep 0.1; done' & wait`))
	readProcess(t, pipe)
	pipe.Stop()
	wantCode(t, pipe.Wait(), 3)
	if out, _ := io.ReadAll(pipe); string(out) != "tidy\n" {
		t.Errorf("the grandchild did not finish: %q", out)
	}
}

func TestStopKillsWhatIgnoresItAndNothingElse(t *testing.T) {
	t.Parallel()
	bystander := readProcess(t, startPipe(t, shell(`echo $$; exec sleep 300`)))
	spec := shell(`trap "" TERM; echo $PPID;` + stubborn + `while :; do (sleep 300 &); sleep 0.01; done`)
	spec.Grace = 200 * time.Millisecond
	pipe := startPipe(t, spec)
	keeper, orphan := readProcess(t, pipe), readProcess(t, pipe)
	pipe.Stop()
	wantCode(t, pipe.Wait(), 128+int(syscall.SIGKILL))
	if alive(orphan) || alive(keeper) || !alive(bystander) {
		t.Errorf("alive: orphan %v, keeper %v, bystander %v", alive(orphan), alive(keeper), alive(bystander))
	}
	if _, err := io.ReadAll(pipe); err != nil { // ends only when no descendant holds the output
		t.Error(err)
	}
}

func TestStopWakesASuspendedChild(t *testing.T) {
	t.Parallel()
	pipe := startPipe(t, shell(`trap 'exit 4' TERM; echo $$; while :; do sleep 0.1; done`))
	if err := readProcess(t, pipe).Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	pipe.Stop()
	wantCode(t, pipe.Wait(), 4)
}

func TestACrashTakesTheDescendants(t *testing.T) {
	t.Parallel()
	pipe := startPipe(t, shell(stubborn+`read go; kill -KILL 0`))
	orphan := readProcess(t, pipe)
	_, _ = io.WriteString(pipe, "\n")
	wantCode(t, pipe.Wait(), 128+int(syscall.SIGKILL))
	if alive(orphan) {
		t.Error("the orphan outlived Wait")
	}
}

func TestKillingTheAppTakesTheDescendants(t *testing.T) {
	t.Parallel()
	app := exec.CommandContext(t.Context(), "/proc/self/exe")
	app.Env = proc.CleanEnv().With("APP_MODE", "detached").With("APP_SCRIPT", `trap "" TERM; echo $PPID; echo $$;`+stubborn+`sleep 300`)
	app.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, _ := app.StdoutPipe()
	if err := app.Start(); err != nil {
		t.Fatal(err)
	}
	keeper, child, orphan := readProcess(t, out), readProcess(t, out), readProcess(t, out)
	if err := syscall.Kill(-app.Process.Pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_ = app.Wait()
	awaitGone(t, keeper, child, orphan)
}

func TestKillingTheKeeperTakesTheChild(t *testing.T) {
	t.Parallel()
	pipe := startPipe(t, shell(`echo $PPID; echo $$; exec sleep 300`))
	keeper, child := readProcess(t, pipe), readProcess(t, pipe)
	_ = keeper.Kill()
	wantCode(t, pipe.Wait(), 128+int(syscall.SIGKILL))
	awaitGone(t, child)
}

func TestRunEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	out, in := io.Pipe()
	result := make(chan error)
	go func() { result <- proc.Run(ctx, shell(`echo $$; exec sleep 300`), proc.Streams{Stdout: in}) }()
	child := readProcess(t, out)
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) || alive(child) {
		t.Errorf("got %v, child alive: %v", err, alive(child))
	}
}

func startTerminal(t *testing.T, spec proc.Spec) (*proc.Terminal, func(want string)) {
	t.Helper()
	terminal, err := proc.StartTerminal(spec, 80, 24)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = terminal.Close() })
	lines := bufio.NewScanner(terminal)
	return terminal, func(want string) {
		t.Helper()
		for lines.Scan() {
			if strings.TrimSpace(lines.Text()) == want {
				return
			}
		}
		t.Fatalf("the terminal never showed %q (%v)", want, lines.Err())
	}
}

func TestTerminalTypesResizesAndInterrupts(t *testing.T) {
	t.Parallel()
	terminal, expect := startTerminal(t, shell(`echo $TERM $(stty size); read word </dev/tty; echo $word $(stty size); exec sleep 300`))
	expect("xterm-256color 24 80")
	if err := terminal.Resize(100, 30); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(terminal, "typed\r")
	expect("typed 30 100")
	_, _ = io.WriteString(terminal, "\x03")
	wantCode(t, terminal.Wait(), 128+int(syscall.SIGINT))
	if _, err := io.ReadAll(terminal); err != nil {
		t.Errorf("the output does not end with EOF: %v", err)
	}
}

func TestClosingATerminalEndsItsProcessesAndItsReader(t *testing.T) {
	t.Parallel()
	spec := shell(stubborn + `sleep 300`)
	spec.Grace = 200 * time.Millisecond
	terminal, _ := startTerminal(t, spec)
	orphan := readProcess(t, terminal)
	read := make(chan error)
	go func() { _, err := io.ReadAll(terminal); read <- err }()
	if err := terminal.Close(); err != nil || alive(orphan) {
		t.Errorf("got %v, orphan alive: %v", err, alive(orphan))
	}
	if err := <-read; !errors.Is(err, os.ErrClosed) {
		t.Errorf("the reader got %v", err)
	}
}

func TestRunOnTerminalSharesTheForeground(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	env := proc.CleanEnv().With("APP_MODE", "terminal").With("APP_SCRIPT", `stty -echo; echo $TERM; read word </dev/tty; echo got $word; exit 5`)
	terminal, expect := startTerminal(t, proc.Spec{Path: self, Env: env})
	expect("xterm-256color")
	_, _ = io.WriteString(terminal, "code\r")
	expect("got code")
	expect("result: exit status 5")
}

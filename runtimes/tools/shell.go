package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

const (
	usualSeconds = 120
	maxSeconds   = 600
	// grace is short, since the owner waits for it after pressing Stop.
	grace = time.Second
)

func shellTool(dir string) Tool {
	return define("shell", "Runs a command with sh in the working folder, without input. The user is asked first. "+
		"Whatever it leaves running is ended.",
		`{"type": "object", "required": ["command"], "properties": {"command": {"type": "string"},
			"seconds": {"type": "integer", "description": "The deadline: 120 unless given, 600 at most"}}}`,
		func(in struct {
			Command string
			Seconds uint32
		},
		) (action, error) {
			if strings.TrimSpace(in.Command) == "" {
				return action{}, errors.New("the command is missing")
			}
			deadline := time.Duration(min(cmp.Or(in.Seconds, usualSeconds), maxSeconds)) * time.Second
			run := func(ctx context.Context) (Result, error) { return runShell(ctx, dir, in.Command, deadline) }
			return action{title: in.Command, asks: true, run: run}, nil
		})
}

func runShell(ctx context.Context, dir, command string, deadline time.Duration) (Result, error) {
	limited, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	output := &ends{size: fullPage / 2}
	spec := proc.Spec{Path: "sh", Args: []string{"-c", command}, Dir: dir, Env: proc.CleanEnv(), Grace: grace}
	err := proc.Run(limited, spec, proc.Streams{Stdout: output, Stderr: output})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("ended after %s", deadline)
	}
	return Result{Text: cmp.Or(output.String(), "(no output)")}, err
}

// ends keeps the start and the end of a program's output.
type ends struct {
	size int

	mu         sync.Mutex
	head, tail []byte
	total      int
}

func (e *ends) Write(data []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.total += len(data)
	room := min(e.size-len(e.head), len(data))
	e.head, e.tail = append(e.head, data[:room]...), append(e.tail, data[room:]...)
	e.tail = e.tail[max(0, len(e.tail)-e.size):]
	return len(data), nil
}

func (e *ends) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if dropped := e.total - len(e.head) - len(e.tail); dropped > 0 {
		return fmt.Sprintf("%s\n[%d bytes are left out]\n%s", e.head, dropped, e.tail)
	}
	return string(e.head) + string(e.tail)
}

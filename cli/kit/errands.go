package kit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

// What a command can ask of the caller's process, and the errand's text.
const (
	AskLine     = "line"    // the question
	askYesOrNo  = "confirm" // the question
	AskSecret   = "secret"  // the prompt
	ReadFile    = "file"    // its path, or - for stdin
	OpenBrowser = "browse"  // the address
	runProgram  = "program" // a proc.Spec in JSON
)

func runErrand(ctx context.Context, errand instance.Errand) (string, error) {
	switch errand.Kind {
	case AskLine:
		return terminal.Ask(ctx, errand.Text)
	case askYesOrNo:
		yes, err := terminal.Confirm(ctx, errand.Text)
		return strconv.FormatBool(yes), err
	case AskSecret:
		return terminal.Secret(ctx, errand.Text)
	case ReadFile:
		return terminal.ReadFile(ctx, errand.Text, engine.ReadText)
	case OpenBrowser:
		return "", terminal.OpenBrowser(errand.Text)
	case runProgram:
		var spec proc.Spec
		if err := json.Unmarshal([]byte(errand.Text), &spec); err != nil {
			return "", err
		}
		return "", proc.RunOnTerminal(ctx, spec)
	}
	return "", fmt.Errorf("the running app is of another version (it asks for %q); restart it", errand.Kind)
}

// Errand has the caller's process do one of them.
func (j Job) Errand(ctx context.Context, kind, text string) (string, error) {
	return j.Ask(ctx, instance.Errand{Kind: kind, Text: text})
}

// Confirm asks on the caller's terminal.
func (j Job) Confirm(ctx context.Context, question string) (bool, error) {
	answer, err := j.Errand(ctx, askYesOrNo, question)
	return answer == "true", err
}

// RunOnTerminal gives the caller's terminal to a program.
func (j Job) RunOnTerminal(ctx context.Context, spec proc.Spec) error {
	encoded, err := json.Marshal(spec)
	if err == nil {
		_, err = j.Errand(ctx, runProgram, string(encoded))
	}
	return err
}

// Once is for work that must not start again when the engine changes hands: it gets to finish first.
func (j Job) Once(ctx context.Context, ifBrokenOff string, work func(context.Context) error) error {
	if j.Note != "" {
		return Failure("The app started or ended meanwhile. %s", ifBrokenOff)
	}
	if err := j.Remember("begun"); err != nil {
		return err
	}
	finishing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if !errors.Is(context.Cause(ctx), engine.ErrHandover) {
			cancel()
		}
	})()
	return work(finishing)
}

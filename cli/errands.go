package cli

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
	askLine     = "line"    // the question
	askYesOrNo  = "confirm" // the question
	askSecret   = "secret"  // the prompt
	readFile    = "file"    // its path, or - for stdin
	openBrowser = "browse"  // the address
	runProgram  = "program" // a proc.Spec in JSON
)

func runErrand(ctx context.Context, errand instance.Errand) (string, error) {
	switch errand.Kind {
	case askLine:
		return terminal.Ask(ctx, errand.Text)
	case askYesOrNo:
		yes, err := terminal.Confirm(ctx, errand.Text)
		return strconv.FormatBool(yes), err
	case askSecret:
		return terminal.Secret(ctx, errand.Text)
	case readFile:
		return terminal.ReadFile(ctx, errand.Text, engine.ReadText)
	case openBrowser:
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

func (j job) errand(ctx context.Context, kind, text string) (string, error) {
	return j.Ask(ctx, instance.Errand{Kind: kind, Text: text})
}

func (j job) confirm(ctx context.Context, question string) (bool, error) {
	answer, err := j.errand(ctx, askYesOrNo, question)
	return answer == "true", err
}

func (j job) runOnTerminal(ctx context.Context, spec proc.Spec) error {
	encoded, err := json.Marshal(spec)
	if err == nil {
		_, err = j.errand(ctx, runProgram, string(encoded))
	}
	return err
}

// once is for work that must not start again when the engine changes hands: it gets to finish first.
func (j job) once(ctx context.Context, ifBrokenOff string, work func(context.Context) error) error {
	if j.Note != "" {
		return failure("The app started or ended meanwhile. %s", ifBrokenOff)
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

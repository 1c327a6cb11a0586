package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSecret = 16 << 10

var errNoAnswer = errors.New("no answer was given")

// Is reports whether the file is a terminal.
func Is(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Ask reads one line from the terminal.
func Ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(os.Stderr, Line(question), " ")
	line, err := until(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	if err != nil {
		fmt.Fprintln(os.Stderr)
		return "", errNoAnswer
	}
	return strings.TrimSpace(line), nil
}

// Confirm asks until it gets a yes or a no. Neither is the default, since Enter may have been pressed earlier.
func Confirm(ctx context.Context, question string) (bool, error) {
	for {
		answer, err := Ask(ctx, question+" [y/n]")
		if err != nil {
			return false, err
		}
		switch strings.ToLower(answer) {
		case "y", "yes", "j", "ja":
			return true, nil
		case "n", "no", "nein":
			return false, nil
		}
	}
}

// Secret reads all of stdin or, on a terminal, one line without echo.
func Secret(ctx context.Context, prompt string) (string, error) {
	if !Is(os.Stdin) {
		return until(ctx, func() (string, error) { return readSecret(os.Stdin) })
	}
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, state) }() // after Ctrl-C, ReadPassword does not get to it
	fmt.Fprint(os.Stderr, Line(prompt), " ")
	defer fmt.Fprintln(os.Stderr)
	return until(ctx, func() (string, error) {
		secret, err := term.ReadPassword(fd)
		return strings.TrimSpace(string(secret)), err
	})
}

func readSecret(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxSecret+1))
	if len(text) > maxSecret {
		return "", errors.New("that is too long for a key; give the key alone")
	}
	return strings.TrimSpace(string(text)), err
}

// ReadFile passes a file to read, or stdin for "-".
func ReadFile(ctx context.Context, path string, read func(io.Reader) (string, error)) (string, error) {
	return until(ctx, func() (string, error) {
		if path == "-" {
			return read(os.Stdin)
		}
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		return read(file)
	})
}

// until gives up on a read that cannot be cancelled. The process ends soon after.
func until(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

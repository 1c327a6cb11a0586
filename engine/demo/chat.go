package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay/embedded"
)

const (
	agentName = "Tutor"
	maxLine   = 1 << 20
	// patience is longer than a turn may take by default.
	patience = 5 * time.Minute
)

// Chat pairs and saves an agent, then asks it each line of in as a pupil, one after the other, and writes the answers to out.
// A line that the relay refuses is reported to progress, and fails the chat once the other lines are answered.
func (d *Demo) Chat(ctx context.Context, in io.Reader, out, progress io.Writer) error {
	agent, err := d.hire(ctx)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(progress, "%s is online at %s. Type a question and press Enter; Ctrl+D ends the demo.\n", agentName, d.URL)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var unsent error
	for lines := readLines(ctx, in); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case line, more := <-lines:
			if !more || line.err != nil {
				return errors.Join(unsent, line.err)
			}
			err := d.ask(ctx, agent, line.text, out)
			if refusal, ok := errors.AsType[embedded.Refusal](err); ok {
				_, _ = fmt.Fprintf(progress, "The relay refused that question: %s\n", refusal)
				unsent = errors.New("not every question could be sent")
			} else if err != nil {
				return err
			}
		}
	}
}

type line struct {
	text string
	err  error
}

// readLines skips blank lines. A read that blocks outlives ctx, since a reader cannot be interrupted.
func readLines(ctx context.Context, in io.Reader) <-chan line {
	lines := make(chan line)
	send := func(l line) {
		select {
		case lines <- l:
		case <-ctx.Done():
		}
	}
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(in)
		scanner.Buffer(nil, maxLine)
		for ctx.Err() == nil && scanner.Scan() {
			if text := strings.TrimSpace(scanner.Text()); text != "" {
				send(line{text: text})
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			send(line{err: errors.New("a line is longer than 1 MiB")})
		} else if err != nil {
			send(line{err: fmt.Errorf("read a question: %w", err)})
		}
	}()
	return lines
}

// hire does what a user does in the app and on the site.
func (d *Demo) hire(ctx context.Context) (ident.PubKey, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	pairing, err := d.Engine.Pair(ctx)
	if err != nil {
		return "", err
	}
	pressed := make(chan error, 1)
	go func() {
		_, err := d.site.Pair(ctx, pairing.Link)
		pressed <- err
	}()
	agent, err := pairing.Wait()
	if err = errors.Join(err, <-pressed); err != nil {
		return "", err
	}
	// One pupil asks everything here, and the practice model costs nothing.
	const plenty = "1000000"
	if err := d.Engine.Configure(ctx, agent.PubKey, engine.Change{Settings: settings.Values{
		settings.AnswersPerAskerHour: plenty, settings.AnswersPerAskerDay: plenty, settings.AnswersPerDay: plenty,
	}}); err != nil {
		return "", err
	}
	if err := d.site.Save(practice.Agent{
		PubKey: agent.PubKey, Name: agentName, Instructions: "You help a school class.",
		RespondTo: practice.Anyone, Groups: []practice.Group{d.site.Class},
	}); err != nil {
		return "", err
	}
	return agent.PubKey, d.site.WaitPresence(ctx, agent.PubKey, "online")
}

func (d *Demo) ask(ctx context.Context, agent ident.PubKey, text string, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	question, err := d.site.Pupil.Ask(d.site.Class, agent, text)
	if err != nil {
		return err
	}
	reply, err := d.site.WaitReply(ctx, question)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, reply.Content)
	return err
}

package buzztest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// Started under a program's name, the test binary plays that program and never reaches its tests.
func init() {
	if !slices.Contains(programs(), filepath.Base(os.Args[0])) {
		return
	}
	if slices.Contains(os.Args, "--help") {
		syscall.Exit(0)
	}
	code, err := play(filepath.Dir(os.Args[0]))
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		code = 1
	}
	syscall.Exit(code)
}

func play(dir string) (code int, err error) {
	ctx, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer cancel()
	var script Script
	data, err := os.ReadFile(filepath.Join(dir, scriptFile))
	if err := errors.Join(err, json.Unmarshal(data, &script)); err != nil {
		return 0, err
	}
	if err := record(dir, script); err != nil {
		return 0, err
	}

	// Half in short lines, half in a single one.
	fmt.Print(strings.Repeat("noise\n", script.Flood/2/len("noise\n")), strings.Repeat("x", script.Flood/2), "\n")
	for _, line := range script.Print {
		fmt.Println(line)
	}
	switch {
	case script.Crash:
		return script.Code, nil
	case script.Serve:
		err = serve(ctx)
	default:
		<-ctx.Done()
	}
	time.Sleep(script.StopDelay)
	logLine("buzz-acp stopped")
	return 0, err
}

func logLine(message string) { fmt.Println(Log(message)) }

func record(dir string, script Script) error {
	start := Start{PIDs: []int{os.Getpid(), os.Getppid()}, Args: os.Args[1:], Env: os.Environ()}
	if script.Stubborn {
		pid, err := startStubborn()
		if err != nil {
			return err
		}
		start.PIDs = append(start.PIDs, pid)
	}
	instructions, err := os.ReadFile(os.Getenv("BUZZ_ACP_SYSTEM_PROMPT_FILE"))
	if err != nil {
		return err
	}
	start.Instructions = string(instructions)
	if start.Dir, err = os.Getwd(); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, startsFile), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(start), file.Close())
}

// listener is the part of buzz-acp that talks to the relay.
type listener struct {
	key      relay.Key
	since    time.Time
	heard    map[string]bool
	shutdown context.CancelFunc
	ready    bool
}

func serve(ctx context.Context) error {
	key, err := relay.KeyFrom(ident.Secret(os.Getenv("BUZZ_PRIVATE_KEY")))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &listener{key: key, since: time.Now().Add(-5 * time.Second), heard: map[string]bool{}, shutdown: cancel}
	relay.Link{
		Dialer: relay.NewDialer(http.DefaultClient), URL: relay.URL(os.Getenv("BUZZ_RELAY_URL")), Key: key,
		Log: slog.New(slog.DiscardHandler), Serve: l.listen,
		Down: func(cause error) {
			logLine("relay connection lost — reconnecting…")
			if !l.ready {
				err = fmt.Errorf("relay connect error: %w", cause)
				cancel()
			}
		},
	}.Run(ctx)
	return err
}

func (l *listener) listen(ctx context.Context, conn *relay.Conn) error {
	mentions := make(chan *nostr.Event, 100)
	_, stored, err := conn.Subscribe(ctx,
		relay.Listener{Event: func(event *nostr.Event) { mentions <- event }, Interrupted: func() { conn.Drop(errors.New("subscription closed")) }},
		nostr.Filter{
			Kinds: []int{relay.KindChat}, Authors: []string{os.Getenv("BUZZ_ACP_AGENT_OWNER")}, Since: relay.Since(l.since),
			Tags: nostr.TagMap{"p": {string(l.key.Public)}, "h": strings.Split(os.Getenv("BUZZ_ACP_CHANNELS"), ",")},
		})
	if err != nil {
		return err
	}
	_ = conn.Publish(ctx, l.key.Sign(relay.KindPresence, time.Now(), "online")) // buzz-acp does not mind a refusal either
	logLine(map[bool]string{false: "presence set to online", true: "relay reconnected to " + string(conn.URL)}[l.ready])
	l.ready = true
	for _, event := range stored {
		err = errors.Join(err, l.hear(ctx, conn, event))
	}
	for err == nil {
		select {
		case event := <-mentions:
			err = l.hear(ctx, conn, event)
		case <-conn.Done():
			err = conn.Err()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (l *listener) hear(ctx context.Context, conn *relay.Conn, event *nostr.Event) error {
	if l.heard[event.ID] {
		return nil
	}
	l.heard[event.ID] = true
	if strings.TrimSpace(event.Content) == "!shutdown" {
		logLine("shutdown command from owner — exiting gracefully")
		l.shutdown()
		return nil
	}
	id := ident.EventID(event.ID)
	return conn.Publish(ctx, l.key.Sign(relay.KindChat, time.Now(), Answer, relay.ReplyTags(relay.Tag(event, "h"), id, id)...))
}

// Package logbook writes the app's rotated, redacted log and reads it back.
package logbook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"sync"
)

const (
	rotateAt = 1 << 20
	// followerLag is how many lines a follower may fall behind before it loses some.
	followerLag = 1024
)

// secret is a second line of defence: the app logs no keys, but an error from elsewhere might hold one.
var secret = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:nsec1|sk-)[\w-]{16,}`) })

// Book is the log: one file, and the one before it.
type Book struct {
	*slog.Logger
	path string
	echo io.Writer

	mu        sync.Mutex
	file      *os.File
	size      int64
	followers map[chan Line]bool
}

// Open touches no file until the first line. The level comes from EDUFEED_AGENT_LOG. echo may be nil.
func Open(dir string, echo io.Writer) *Book {
	b := &Book{path: filepath.Join(dir, "edufeed-agent.log"), echo: echo, followers: map[chan Line]bool{}}
	var level slog.Level
	setting := os.Getenv("EDUFEED_AGENT_LOG")
	err := level.UnmarshalText(bytes.TrimSpace([]byte(setting)))
	b.Logger = slog.New(slog.NewJSONHandler(b, &slog.HandlerOptions{Level: level}))
	if err != nil && setting != "" {
		b.Warn("EDUFEED_AGENT_LOG must be debug, info, warn or error; using info")
	}
	return b
}

// Write takes one line from the handler.
func (b *Book) Write(record []byte) (int, error) {
	clean := record
	if bytes.Contains(record, []byte("nsec1")) || bytes.Contains(record, []byte("sk-")) {
		clean = secret().ReplaceAll(record, []byte("[secret]"))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.echo != nil || len(b.followers) > 0 {
		line, _ := parse(clean)
		if b.echo != nil {
			_, _ = fmt.Fprintln(b.echo, line)
		}
		for follower := range b.followers {
			select {
			case follower <- line:
			default:
			}
		}
	}
	return len(record), b.appendLocked(clean)
}

func (b *Book) appendLocked(record []byte) error {
	if b.file != nil && b.size > rotateAt {
		if err := errors.Join(b.closeLocked(), os.Rename(b.path, b.path+".1")); err != nil {
			return err
		}
	}
	if b.file == nil {
		file, err := os.OpenFile(b.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		b.file = file
		b.size, _ = file.Seek(0, io.SeekEnd)
	}
	b.size += int64(len(record))
	_, err := b.file.Write(record)
	return err
}

func (b *Book) closeLocked() error {
	file := b.file
	if b.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// Close closes the file.
func (b *Book) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.closeLocked()
}

// Read hands over the last stored lines that are wanted (all for 0), and then, with follow, new ones until ctx ends.
func (b *Book) Read(ctx context.Context, wanted func(Line) bool, last int, follow bool, each func(Line)) {
	fresh := make(chan Line, followerLag)
	b.mu.Lock()
	older, _ := os.ReadFile(b.path + ".1") // either may not exist yet
	newer, _ := os.ReadFile(b.path)
	b.followers[fresh] = true
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.followers, fresh)
	}()
	for _, line := range lastLines(append(older, newer...), wanted, last) {
		each(line)
	}
	for follow {
		select {
		case <-ctx.Done():
			return
		case line := <-fresh:
			if wanted(line) {
				each(line)
			}
		}
	}
}

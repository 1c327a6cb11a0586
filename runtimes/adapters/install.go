package adapters

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

//go:embed locks
var locks embed.FS

// Progress is how far an install has come.
type Progress struct {
	Text     lang.Text
	Fraction float64
}

// Install puts the verified adapter and its CLI into the data directory. Until the new one has proved to run,
// the previous one stays in place. progress may be nil.
func (m *Manager) Install(ctx context.Context, runtime runtimes.Name, progress func(Progress)) error {
	p, err := productOf(runtime)
	if err != nil {
		return err
	}
	if !m.setInstalling(runtime, true) {
		return lang.T("%s is being installed already.", p.title)
	}
	defer m.setInstalling(runtime, false)
	if progress == nil {
		progress = func(Progress) {}
	}
	nodeDir, problem := findNode(ctx, "npm")
	if problem != nil {
		return cmp.Or(ctx.Err(), error(problem))
	}
	if err := m.install(ctx, p, nodeDir, progress); err != nil {
		return cmp.Or(ctx.Err(), error(lang.T("%s could not be installed: %v", p.title, err)))
	}
	progress(Progress{Text: lang.T("%s is installed.", p.title), Fraction: 1})
	return nil
}

// setInstalling reports whether it changed anything.
func (m *Manager) setInstalling(runtime runtimes.Name, installing bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	changed := m.installing[runtime] != installing
	m.installing[runtime] = installing
	return changed
}

func (m *Manager) install(ctx context.Context, p product, nodeDir string, progress func(Progress)) error {
	prefix := m.prefix(p.runtime)
	staging := prefix + ".new"
	defer os.RemoveAll(staging)
	if err := stage(p, staging); err != nil {
		return err
	}
	if err := runNPM(ctx, p, nodeDir, staging, progress); err != nil {
		return err
	}
	// The CLI is an optional dependency, so npm says nothing when its download fails.
	if adapter, problem := m.inspect(ctx, p, p.programIn(staging)); problem != nil || !adapter.Verified {
		return lang.T("The download is incomplete, or does not run on this computer.")
	}
	return replaceDir(prefix, staging)
}

func stage(p product, dir string) error {
	if err := os.RemoveAll(dir); err != nil { // left by a crash
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, name := range []string{"package.json", "package-lock.json"} {
		data, err := locks.ReadFile("locks/" + string(p.runtime) + "/" + name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func runNPM(ctx context.Context, p product, nodeDir, dir string, progress func(Progress)) error {
	spec := proc.Spec{
		Path: filepath.Join(nodeDir, "npm"), Dir: dir, Grace: time.Second,
		Env: userEnv().Inherit("npm_config_*", "NPM_CONFIG_*").WithPathFirst(nodeDir),
		// The user's settings say where packages come from; these say what is done with them.
		Args: []string{
			"ci", "--ignore-scripts", "--include=optional", "--bin-links", "--no-global", "--umask=077", "--no-audit", "--no-fund",
			"--no-update-notifier", "--no-color", "--loglevel=http", "--fetch-retry-mintimeout=1000", "--fetch-retry-maxtimeout=5000",
		},
	}
	var output bytes.Buffer
	done := make(chan error, 1)
	go func() { done <- proc.Run(ctx, spec, proc.Streams{Stdout: &output, Stderr: &output}) }()

	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for shown := int64(-1); ; {
		// npm reports no progress, but it unpacks as it downloads.
		if size := min(megabytesIn(dir), p.megabytes-1); size > shown {
			shown = size
			text := lang.T("Installing %s: %d of about %d MB", p.title, size, p.megabytes)
			progress(Progress{Text: text, Fraction: float64(size) / float64(p.megabytes)})
		}
		select {
		case <-ticker.C:
		case err := <-done:
			if cause := npmCause(output.String()); err != nil && cause != "" {
				return errors.New(cause)
			}
			return err
		}
	}
}

func megabytesIn(dir string) int64 {
	var size int64
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil { // files come and go while npm works
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size / 1e6
}

// npmCause is the start of npm's complaint, without the password that a registry's address may hold.
func npmCause(output string) string {
	const maxLines = 3
	output = regexp.MustCompile(`://[^/\s]*@`).ReplaceAllString(output, "://")
	// When it cannot connect, npm 10 blames itself, and only the log of its requests has the cause.
	failed := regexp.MustCompile(`GET (\w+://[^/\s]+)\S* attempt \d+ failed with (\w+)`).FindStringSubmatch(output)
	if failed != nil && strings.Contains(output, "Exit handler never called") {
		return failed[1] + ": " + failed[2]
	}
	var lines []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(line, "npm error"), "npm ERR!"))
		// What still starts with "npm" is a warning or a request.
		if word, _, _ := strings.Cut(line, " "); !slices.Contains([]string{"", "npm", "syscall", "errno", "at"}, word) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[:min(len(lines), maxLines)], "; ")
}

func replaceDir(dir, with string) error {
	old := dir + ".old"
	if err := os.RemoveAll(old); err != nil {
		return err
	}
	if err := os.Rename(dir, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(with, dir); err != nil {
		return errors.Join(err, os.Rename(old, dir))
	}
	return os.RemoveAll(old)
}

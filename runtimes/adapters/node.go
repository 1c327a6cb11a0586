package adapters

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

const (
	nodeDirVariable = "EDUFEED_AGENT_NODE_DIR"
	minNodeMajor    = 22
	// probeTime is how long a program may take to tell its version or who is signed in.
	probeTime = 10 * time.Second
)

// userEnv is a child's environment, with the folder that a desktop launcher's PATH often lacks.
func userEnv() proc.Env {
	env := proc.CleanEnv()
	return env.WithPathFirst(append(filepath.SplitList(env.Get("PATH")), filepath.Join(env.Get("HOME"), ".local", "bin"))...)
}

// findNode gives the first folder that has a new enough Node, and the other programs beside it.
func findNode(ctx context.Context, beside ...string) (string, *Problem) {
	text := lang.T("Node.js %d or newer is missing. Install it, then check again.", minNodeMajor)
	dirs := nodeDirs()
	if chosen := os.Getenv(nodeDirVariable); chosen != "" {
		dir, _ := filepath.Abs(filepath.Join(chosen, "bin"))
		dirs = []string{dir}
		text = lang.T("%s has no Node.js %d or newer with npm.", nodeDirVariable+"="+chosen, minNodeMajor)
	}
	for _, dir := range dirs {
		if slices.ContainsFunc(append(beside, "node"), func(name string) bool { return !exists(filepath.Join(dir, name)) }) {
			continue
		}
		version, _ := versionOf(ctx, proc.Spec{Path: filepath.Join(dir, "node"), Env: userEnv()}, "--version")
		major, _, _ := strings.Cut(version, ".")
		if number, _ := strconv.Atoi(major); number >= minNodeMajor {
			return dir, nil
		}
	}
	return "", &Problem{Code: "node-missing", Text: text}
}

func nodeDirs() []string {
	var dirs []string
	if executable, err := os.Executable(); err == nil {
		// Where the AppImage and scripts/install.sh have theirs.
		dirs = append(dirs, filepath.Join(filepath.Dir(executable), "..", "lib", "edufeed-agent", "node", "bin"))
	}
	env := userEnv()
	// Only a login shell has nvm's folder on its PATH.
	nvm := glob(env.Get("HOME"), ".nvm/versions/node/*/bin")
	return slices.Concat(dirs, filepath.SplitList(env.Get("PATH")), nvm)
}

// ask runs a program that ends by itself, and gives what it printed on each output.
func ask(ctx context.Context, spec proc.Spec, args ...string) (stdout, stderr []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	// No project's settings apply in the root directory.
	spec.Args, spec.Dir, spec.Grace = slices.Concat(spec.Args, args), string(filepath.Separator), time.Second
	var out, errOut bytes.Buffer
	err = proc.Run(ctx, spec, proc.Streams{Stdout: &out, Stderr: &errOut})
	return out.Bytes(), errOut.Bytes(), err
}

// versionOf is empty if the program names none.
func versionOf(ctx context.Context, spec proc.Spec, flag string) (string, error) {
	stdout, _, err := ask(ctx, spec, flag)
	if err != nil {
		return "", err
	}
	return string(regexp.MustCompile(`\d+\.\d+\.\d+[\w.+-]*`).Find(stdout)), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

package buzz

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

// Buzz's programs. Without the last two an agent cannot post.
const (
	harnessProgram = "buzz-acp"
	agentProgram   = "buzz-agent"
	sendProgram    = "buzz"
	toolsProgram   = "buzz-dev-mcp"
)

const checkTimeout = 15 * time.Second

// Dir is where Buzz's programs are expected: in EDUFEED_AGENT_SIDECAR_DIR, or else beside the executable.
func Dir() string {
	// Both calls fail only when a directory has vanished, and Check then reports the programs as missing.
	if dir := os.Getenv("EDUFEED_AGENT_SIDECAR_DIR"); dir != "" {
		dir, _ = filepath.Abs(dir)
		return dir
	}
	executable, _ := os.Executable()
	return filepath.Dir(executable)
}

// Check starts each of Buzz's programs once. It returns nil, ctx's error, or a lang.Text that names the fix.
func Check(ctx context.Context, dir string) error {
	for _, name := range []string{harnessProgram, agentProgram, sendProgram, toolsProgram} {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err != nil {
			return lang.T("Buzz's program %s is missing from %s. Install Buzz's programs there, or use the built-in harness.", name, dir)
		}
		why := whyItCannotRun(ctx, path)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if why != "" {
			return lang.T("Buzz's program %s cannot run on this computer (%s). Install a build for this system, or use the built-in harness.", name, why)
		}
	}
	return nil
}

var missingLibrary = regexp.MustCompile(`\b(GLIBC|GCC)_[\d.]+' not found|\S+: cannot open shared object file`)

// whyItCannotRun is empty for a program that the system can load. Two of the four know no --help, and fail in their own words.
func whyItCannotRun(ctx context.Context, path string) string {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var output bytes.Buffer
	err := proc.Run(ctx, proc.Spec{Path: path, Args: []string{"--help"}, Env: proc.CleanEnv(), Grace: time.Second}, proc.Streams{Stderr: &output})
	if library := missingLibrary.FindString(output.String()); library != "" {
		return strings.ReplaceAll(library, "'", "")
	}
	const firstSystemCode = 126 // from here on, exit codes are the loader's or a signal's
	exit, exited := errors.AsType[*proc.ExitError](err)
	if err == nil || ctx.Err() != nil || exited && exit.Code < firstSystemCode {
		return ""
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the path
	}
	return err.Error()
}

// UnsuitableError is a relay or a group that Buzz cannot work with. Trying again will not help; the built-in harness will.
type UnsuitableError struct{ Text lang.Text }

func (e *UnsuitableError) Error() string { return e.Text.Error() }
func (e *UnsuitableError) Unwrap() error { return e.Text }

// Buzz skips other ids without a word, and rewrites upper case so that it no longer matches.
var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// CheckRelay returns an *UnsuitableError for a relay without Buzz's HTTP bridge or a group whose id is no UUID.
// Any other error means that the relay did not answer.
func CheckRelay(ctx context.Context, client *http.Client, relayURL string, groupIDs []string) error {
	for _, id := range groupIDs {
		if !uuid.MatchString(id) {
			return &UnsuitableError{lang.T("Buzz cannot join the group %q, because its id is not a UUID. The built-in harness can.", id)}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	address := strings.Replace(strings.TrimRight(relayURL, "/"), "ws", "http", 1) + "/query"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader("[]"))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	// A bridge asks for a signature or answers in JSON. Other relays have no such page, or show their front page for any path.
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusOK && media == "application/json":
		return nil
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return fmt.Errorf("%s: %s", address, response.Status)
	default:
		return &UnsuitableError{lang.T("The relay %s lacks the HTTP bridge that Buzz needs. The built-in harness works without it.", request.URL.Host)}
	}
}

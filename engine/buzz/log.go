package buzz

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const (
	maxLineRead = 4096 // bytes; the rest of a line is dropped
	maxLineKept = 500
	tailLines   = 40
	withheld    = "[output that may quote a message]"
)

// lineWriter hands on whole lines, in bounded memory.
type lineWriter struct {
	each func(string)
	line []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		w.line = append(w.line, part[:min(len(part), maxLineRead-len(w.line))]...)
		if part[len(part)-1] == '\n' {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if line := bytes.TrimSpace(w.line); len(line) > 0 {
		w.each(string(line))
	}
	w.line = w.line[:0]
}

// sidecarLog turns a sidecar's output into its Status and a tail that is safe to show.
type sidecarLog struct {
	report  func(Status)
	secrets []ident.Secret

	status   Status
	shutdown bool
	// listening is set from the first moment at which a message may have reached the sidecar.
	listening bool
	tail      []string
}

var (
	logRecord  = regexp.MustCompile(`^(\d{4}-\S+Z +[A-Z]+ (?:buzz_acp|pool)[\w:]*: )(.*)`)
	panicPlace = regexp.MustCompile(`panicked at \S+`)
	// discoveryOutage is buzz-acp's last word when the relay went away between its connecting and its asking for groups.
	discoveryOutage = regexp.MustCompile(`^Error: channel discovery error: .*(error sending request|HTTP (429|5\d\d))`)
)

// read takes a line: a record of buzz-acp's log, its last words, or whatever the runtime prints.
func (l *sidecarLog) read(line string) {
	line = withoutSecrets(line, l.secrets)
	before := l.status
	switch record := logRecord.FindStringSubmatch(line); {
	case record != nil:
		prefix, message := record[1], record[2]
		l.followRelay(message)
		l.followTurns(message)
		if l.listening {
			line = prefix + withoutQuotes(message)
		}
	case l.listening:
		line = strings.TrimSpace(panicPlace.FindString(line) + " " + withheld)
	case discoveryOutage.MatchString(line):
		l.status.RelayLost = true
	}
	l.keep(line)
	if l.status != before {
		l.report(l.status)
	}
}

// followRelay and followTurns look only at how a message starts, since the rest may be someone else's words.
func (l *sidecarLog) followRelay(message string) {
	switch {
	case startsWith(message, "presence set to online"):
		l.status.Ready, l.listening = true, true
	case startsWith(message, "subscribed to channel", "membership notification: subscribing"):
		l.status.NoGroup, l.listening = false, true
	case startsWith(message, "no channel subscriptions resolved"):
		l.status.NoGroup = true
	case startsWith(message, "initial relay connect attempt", "relay connection lost", "autonomous reconnect attempt", "relay reconnect failed"):
		l.status.RelayLost = true
	// A relay that refuses the agent is no outage.
	case startsWith(message, "connected to relay", "autonomous reconnect succeeded", "relay reconnected", "initial relay connect failed with terminal"):
		l.status.RelayLost = false
	case startsWith(message, "shutdown command from owner"):
		l.shutdown = true
	}
}

func (l *sidecarLog) followTurns(message string) {
	switch {
	case startsWith(message, "turn complete for"):
		l.status.LastError = runtimes.Failure{}
	case startsWith(message, "agent_returned (application error"):
		l.status.LastError = turnFailure(message)
	case startsWith(message, "agent failed to spawn", "agent initialize failed", "agent timed out during init"):
		l.status.LastError = runtimes.Failure{Kind: runtimes.ServerError, Detail: "the runtime does not start"}
	case startsWith(message, "agent_pool_ready"):
	default:
		return
	}
	l.listening = true
	l.status.SignedOut = l.status.LastError.Kind == runtimes.SignedOut
}

func startsWith(message string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(message, start) })
}

func (l *sidecarLog) keep(line string) {
	line = strings.ToValidUTF8(line[:min(len(line), maxLineKept)], "")
	if len(l.tail) > 0 && l.tail[len(l.tail)-1] == line {
		return
	}
	l.tail = append(l.tail[max(0, len(l.tail)+1-tailLines):], line)
}

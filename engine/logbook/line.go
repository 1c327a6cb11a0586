package logbook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"
)

// AgentKey is the attribute that names the agent a line is about.
const AgentKey = "agent"

// Line is one entry of the log.
type Line struct {
	Time    time.Time  `json:"time"`
	Level   slog.Level `json:"level"`
	Agent   string     `json:"agent,omitempty"` // the start of its key
	Message string     `json:"message"`
	Details string     `json:"details,omitempty"`
}

func (l Line) String() string {
	text := fmt.Sprintf("%s %-5s %s", l.Time.Local().Format(time.DateTime), l.Level, l.Message)
	if l.Agent != "" {
		text += " " + AgentKey + "=" + l.Agent
	}
	return strings.TrimSpace(text + " " + l.Details)
}

// parse leaves the details as JSON values, so control characters stay escaped.
func parse(record []byte) (line Line, ok bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(record, &fields) != nil {
		return line, false
	}
	_ = json.Unmarshal(fields[slog.TimeKey], &line.Time) // a missing field stays empty
	_ = json.Unmarshal(fields[slog.LevelKey], &line.Level)
	_ = json.Unmarshal(fields[slog.MessageKey], &line.Message)
	_ = json.Unmarshal(fields[AgentKey], &line.Agent)
	var details []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains([]string{slog.TimeKey, slog.LevelKey, slog.MessageKey, AgentKey}, key) {
			details = append(details, key+"="+string(fields[key]))
		}
	}
	line.Details = strings.Join(details, " ")
	return line, true
}

func lastLines(log []byte, wanted func(Line) bool, last int) []Line {
	var lines []Line
	for _, record := range slices.Backward(bytes.Split(log, []byte("\n"))) {
		if line, ok := parse(record); ok && wanted(line) {
			if lines = append(lines, line); len(lines) == last {
				break
			}
		}
	}
	slices.Reverse(lines)
	return lines
}

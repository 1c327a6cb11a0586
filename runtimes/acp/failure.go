package acp

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const (
	codeAuthRequired  = -32000
	codeQuotaExceeded = -32003
)

func fail(kind runtimes.FailureKind, detail string) *runtimes.Failure {
	return &runtimes.Failure{Kind: kind, Detail: detail}
}

func toolCall() *runtimes.Failure { return fail(runtimes.Rejected, "tool call") }

// brokenServer finds the MCP server for whose sake Codex refuses a session.
func brokenServer(refusal *sdk.RequestError) error {
	_, rest, found := strings.Cut(refusal.Message+" "+string(refusal.Data), "required MCP servers failed to initialize: ")
	if !found {
		return nil
	}
	name, _, _ := strings.Cut(rest, ":")
	return runtimes.MCPServer{Name: name}.DidNotStart(errors.New("failed"))
}

func failureOf(refusal *sdk.RequestError) *runtimes.Failure {
	failure := failureIn(refusal.Message+" "+string(refusal.Data), fmt.Sprintf("adapter error %d", refusal.Code))
	switch {
	case refusal.Code == codeAuthRequired:
		failure.Kind = runtimes.SignedOut
	case refusal.Code == codeQuotaExceeded && failure.Kind != runtimes.NoCredit:
		failure.Kind, failure.RetryAt = runtimes.Limited, resetTime(refusal.Message, time.Now())
	}
	return failure
}

// failureIn reads an adapter's error text, none of which goes into the detail.
func failureIn(text, detail string) *runtimes.Failure {
	lower := strings.ToLower(text)
	for _, rule := range []struct {
		kind    runtimes.FailureKind
		phrases []string
	}{
		{runtimes.SignedOut, []string{"authentication_failed", "status 401", "invalid api key", "run /login", "sign in again", "discovery unauthorized"}},
		{runtimes.NoCredit, []string{"billing_error", "credit balance", "quota exceeded", "out of credits"}},
		{runtimes.Limited, []string{"rate_limit", "rate limit", "status: 429", "hit your"}},
		{runtimes.UnknownModel, []string{"model_not_found", "issue with the selected model", "model is not supported"}},
		{runtimes.Rejected, []string{"invalid_request", "context window", "content_filter", "flagged"}},
		{runtimes.Incomplete, []string{"max_output_tokens"}},
		{runtimes.Unreachable, []string{
			"waiting for network", "routing discovery failed",
			"unable to connect", "econnrefused", "enotfound", "eai_again", "enetunreach",
		}},
	} {
		at := slices.IndexFunc(rule.phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
		if at >= 0 {
			return &runtimes.Failure{Kind: rule.kind, Detail: detail + ": " + rule.phrases[at], RetryAt: resetTime(text, time.Now())}
		}
	}
	return fail(runtimes.ServerError, detail)
}

// endlessRetry ends a turn in which Codex would sit out a limit or an outage, while the row says nothing.
// Its other retries are few, and lead from a blocked WebSocket to HTTPS.
func endlessRetry(text string) error {
	failure := failureIn(text, "Codex is retrying")
	if failure.Kind == runtimes.Limited || failure.Kind == runtimes.Unreachable {
		return failure
	}
	return nil
}

// isWarning recognises a whole chunk that Codex puts before an answer.
func isWarning(chunk string) bool {
	return strings.HasSuffix(chunk, "\n\n") && (strings.HasPrefix(chunk, "Warning: ") || strings.HasPrefix(chunk, "Config warning: "))
}

// hasError recognises the errors that adapters send as the text of a successful turn.
func hasError(text string) bool {
	return text != "" && regexp.MustCompile(`exceeded retry limit, last status|stream disconnected before completion|`+
		`(?m:^)(?:unexpected status \d{3}|API Error: |Invalid API key ·|Not logged in ·|You.ve hit your [\w -]*limit)`).MatchString(text)
}

// resetTime reads "resets 7:22pm (UTC)", "resets Jan 5, 3pm" and "try again at Jan 5th, 2027 7:22 PM". It is zero without one.
func resetTime(text string, now time.Time) time.Time {
	match := regexp.MustCompile(`(?i)(?:resets|try again at) (?:([a-z]{3} \d\d?)[a-z]*,?(?: \d{4},?)?(?: at)? )?` +
		`(\d\d?)(?::(\d\d))?\W?([ap])m(?: \(([\w/+-]+)\))?`).FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	if zone, err := time.LoadLocation(match[5]); match[5] != "" && err == nil {
		now = now.In(zone)
	}
	hour, _ := strconv.Atoi(match[2])
	minute, _ := strconv.Atoi(match[3])
	if hour %= 12; strings.EqualFold(match[4], "p") {
		hour += 12
	}
	day, years, days := now, 0, 1
	if date, err := time.Parse("Jan 2", match[1]); err == nil {
		day, years, days = date, 1, 0
	}
	reset := time.Date(now.Year(), day.Month(), day.Day(), hour, minute, 0, 0, now.Location())
	switch {
	case reset.After(now):
		return reset
	case now.Sub(reset) < time.Hour:
		// The text drops the seconds, and clocks differ: this limit is about to end, and did not start anew.
		return now.Add(time.Minute)
	default:
		return reset.AddDate(years, 0, days)
	}
}

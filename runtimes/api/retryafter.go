package api

import (
	"net/http"
	"strconv"
	"time"
)

// maxWait keeps a wrong header from silencing an agent for good. Asking again after a day costs nothing.
const maxWait = 24 * time.Hour

// retryAt is when the service wants the next request, or zero if it does not say.
func retryAt(response *http.Response, now time.Time) time.Time {
	// Dates are read against the server's clock, since this computer's may be off.
	serverNow, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		serverNow = now
	}
	seconds := retryAfter(response.Header, serverNow)
	if seconds == 0 && response.StatusCode == http.StatusTooManyRequests {
		seconds = limitReset(response.Header, serverNow)
	}
	if seconds > 0 {
		return now.Add(time.Duration(min(seconds, maxWait.Seconds()) * float64(time.Second)))
	}
	return time.Time{}
}

func retryAfter(header http.Header, now time.Time) (seconds float64) {
	if millis, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return millis / 1000
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return date.Sub(now).Seconds()
	}
	seconds, _ = strconv.ParseFloat(header.Get("Retry-After"), 64)
	return seconds
}

// limitReset reads OpenRouter's and OpenAI's own headers.
func limitReset(header http.Header, now time.Time) (seconds float64) {
	if millis, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil {
		return time.UnixMilli(millis).Sub(now).Seconds()
	}
	for _, limit := range []string{"Requests", "Tokens"} {
		wait, err := time.ParseDuration(header.Get("X-Ratelimit-Reset-" + limit))
		if err == nil && header.Get("X-Ratelimit-Remaining-"+limit) == "0" {
			seconds = max(seconds, wait.Seconds())
		}
	}
	return seconds
}

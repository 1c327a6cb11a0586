package buzz

import (
	"regexp"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

var (
	terminalCodes = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0a-\x1f\x7f-\x9f]`)
	secretShapes  = regexp.MustCompile(`nsec1\w+|\bsk-[\w*-]{8,}|[^\s/:@]+:[^\s/@]+@`)
)

func withoutSecrets(line string, secrets []ident.Secret) string {
	line = terminalCodes.ReplaceAllString(strings.ToValidUTF8(line, ""), "")
	for _, secret := range secrets {
		const shortest = 8 // below it, a key is a local server's placeholder, and may be a word of the log
		if len(secret) >= shortest {
			line = strings.ReplaceAll(line, string(secret), secret.String())
		}
	}
	return secretShapes.ReplaceAllString(line, ident.Secret("").String())
}

var (
	// variablePart starts where Buzz's fixed wording ends: at a colon or at the first field.
	variablePart = regexp.MustCompile(`: | \w+=`)
	// cause finds what helps to diagnose an error and cannot be part of a conversation.
	cause = regexp.MustCompile(`code -\d{5}|\b[45]\d\d (Bad Request|Unauthorized|Payment Required|Forbidden|Not Found|Too Many Requests|` +
		`Internal Server Error|Bad Gateway|Service Unavailable|Gateway Timeout)|(HTTP|API Error:) [45]\d\d|os error \d+`)
)

// withoutQuotes keeps a log message's fixed wording and its error codes. Relays and providers quote messages in the rest.
func withoutQuotes(message string) string {
	at := variablePart.FindStringIndex(message)
	if at == nil {
		return message
	}
	return strings.TrimSpace(message[:at[0]] + " … " + causes(message[at[0]:]))
}

func causes(text string) string { return strings.Join(cause.FindAllString(text, 3), ", ") }

// turnFailures are tried in order on the error of a failed turn.
var turnFailures = []struct {
	kind runtimes.FailureKind
	sign *regexp.Regexp
}{
	{runtimes.KeyRefused, regexp.MustCompile(`code -32001`)},
	{runtimes.UnknownModel, regexp.MustCompile(`code -32002`)},
	{runtimes.SignedOut, regexp.MustCompile(`Authentication required|Re-authenticate|API Error: 401`)},
	{runtimes.NoCredit, regexp.MustCompile(`402 Payment Required|insufficient_quota|[Cc]redit balance`)},
	{runtimes.Limited, regexp.MustCompile(`429 Too Many Requests|API Error: 429|hit your [\w -]*limit`)},
	{runtimes.Unreachable, regexp.MustCompile(`error sending request`)},
	{runtimes.BadSetting, regexp.MustCompile(`400 Bad Request`)},
}

func turnFailure(message string) runtimes.Failure {
	failure := runtimes.Failure{Kind: runtimes.ServerError, Detail: causes(message)}
	for _, known := range turnFailures {
		if known.sign.MatchString(message) {
			failure.Kind = known.kind
			break
		}
	}
	return failure
}

// Package reply turns what a model streams into the text that may be posted.
package reply

import (
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const (
	// maxStreamed leaves room for inline reasoning.
	maxStreamed = 1 << 20
	// maxAnswer is ten posts at a relay's usual limit. Only a model that repeats itself writes more.
	maxAnswer = 100_000
)

// Buffer collects the pieces of an answer.
type Buffer struct{ text strings.Builder }

// Add appends a piece. It fails once the model has written far too much.
func (b *Buffer) Add(piece string) error {
	if b.text.Len()+len(piece) > maxStreamed {
		return tooLong()
	}
	b.text.WriteString(piece)
	return nil
}

// String is everything that was added, reasoning included.
func (b *Buffer) String() string { return b.text.String() }

// Final is the answer without inline reasoning. It fails if nothing, or too much, is left.
func (b *Buffer) Final() (string, error) {
	text := strings.TrimSpace(withoutReasoning(b.text.String()))
	switch {
	case text == "":
		return "", &runtimes.Failure{Kind: runtimes.Incomplete, Detail: "empty answer"}
	case len(text) > maxAnswer:
		return "", tooLong()
	default:
		return text, nil
	}
}

func tooLong() error { return &runtimes.Failure{Kind: runtimes.Rejected, Detail: "answer too long"} }

package attach

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const (
	// maxHistory is in bytes of prompts and answers: some 50,000 tokens.
	maxHistory = 200_000
	// maxEarlierFiles stays below the number of images at which Anthropic lowers its size limit.
	maxEarlierFiles = 10
)

// Fit prepares a turn for a model. Text files become part of their prompt, so that only PDFs and images stay attached.
// The oldest exchanges are dropped, and earlier files that no longer fit are only named.
func Fit(turn runtimes.Turn, can runtimes.Abilities) (runtimes.Turn, error) {
	if err := can.Check(turn.Attachments); err != nil {
		return turn, err
	}
	if level := turn.Tools.Level; level != runtimes.ToolsOff && !slices.Contains(can.Levels, level) {
		return turn, lang.T("This model cannot be given tools at the level %q. Choose another level, or switch tools off.", level)
	}
	left := room{bytes: runtimes.MaxAttached, text: maxText, files: maxEarlierFiles}
	turn.Prompt, turn.Attachments = inline(turn.Prompt, turn.Attachments, func(file runtimes.Attachment) bool {
		left.take(file)
		return true
	})
	var recent []runtimes.Exchange
	size := 0
	for _, exchange := range slices.Backward(turn.History) {
		if size += len(exchange.Prompt) + len(exchange.Answer); size > maxHistory && len(recent) > 0 {
			break
		}
		exchange.Prompt, exchange.Attachments = inline(exchange.Prompt, exchange.Attachments, func(file runtimes.Attachment) bool {
			return len(file.Data) > 0 && slices.Contains(can.Attachments, file.Kind) && left.take(file)
		})
		exchange.Answer = cmp.Or(strings.TrimSpace(exchange.Answer), "(no answer)") // providers refuse an empty message
		recent = append(recent, exchange)
	}
	slices.Reverse(recent)
	turn.History = recent
	return turn, nil
}

// room is what a request can still take.
type room struct{ bytes, text, files int }

func (r *room) take(file runtimes.Attachment) bool {
	if r.bytes -= len(file.Data); file.Kind == runtimes.TextFile {
		r.text -= len(file.Data)
		return r.bytes >= 0 && r.text >= 0
	}
	r.files--
	return r.bytes >= 0 && r.files >= 0
}

func inline(prompt string, files []runtimes.Attachment, fits func(runtimes.Attachment) bool) (string, []runtimes.Attachment) {
	var text strings.Builder
	var attached []runtimes.Attachment
	for _, file := range files {
		switch {
		case !fits(file):
			fmt.Fprintf(&text, "(The file %q is no longer attached.)\n\n", file.Name)
		case file.Kind == runtimes.TextFile:
			fmt.Fprintf(&text, "<file name=%q>\n%s\n</file>\n\n", file.Name, file.Data)
		default:
			fmt.Fprintf(&text, "(Attached: %q)\n\n", file.Name)
			attached = append(attached, file)
		}
	}
	return cmp.Or(strings.TrimSpace(text.String()+prompt), "(empty message)"), attached
}

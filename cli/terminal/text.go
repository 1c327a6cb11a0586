// Package terminal talks to the person at the command line: safe text, questions, a QR code and the browser.
package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/skip2/go-qrcode"
)

// steers reports whether a terminal would obey the character instead of showing it.
func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func blank(text, keep string) string {
	return strings.Map(func(r rune) rune {
		if steers(r) && !strings.ContainsRune(keep, r) {
			return ' '
		}
		return r
	}, text)
}

// Line makes text safe to print within one line.
func Line(text string) string { return blank(text, "") }

// JSON escapes the control characters that encoding/json lets through.
func JSON(encoded string) string {
	var escaped strings.Builder
	for _, r := range encoded {
		if steers(r) && r > ' ' {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// Safe lets only text, line ends and tabs through to w. Each write must hold whole characters.
func Safe(w io.Writer) io.Writer {
	return safeWriter{w, func(text string) string { return blank(text, "\n\t") }}
}

// SafeJSON is Safe for a stream of JSON, which loses nothing.
func SafeJSON(w io.Writer) io.Writer { return safeWriter{w, JSON} }

type safeWriter struct {
	w     io.Writer
	clean func(string) string
}

func (s safeWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(s.w, s.clean(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// QR draws a QR code in fixed colours, so that it scans on light and dark terminals.
func QR(content string) (string, error) {
	code, err := qrcode.New(content, qrcode.Low)
	if err != nil {
		return "", err
	}
	var drawn strings.Builder
	for line := range strings.Lines(code.ToSmallString(false)) {
		fmt.Fprintf(&drawn, "\x1b[97;40m%s\x1b[0m\n", strings.TrimSuffix(line, "\n"))
	}
	return drawn.String(), nil
}

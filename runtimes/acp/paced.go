package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// An adapter repeats each file that a tool reads several times in one line. The SDK takes lines of 10 MB.
	maxLine  = 128 << 20
	longLine = 4 << 20
	longData = 64 << 10
	// maxPending stays well below the 1,024 waiting notifications at which the SDK drops the connection.
	maxPending = 256
)

// pacedReader passes on an adapter's output no faster than its updates are handled.
type pacedReader struct {
	ctx     context.Context
	lines   *bufio.Scanner
	opened  chan struct{}
	pending chan struct{}
	rest    []byte
}

func newPacedReader(ctx context.Context, output io.Reader) *pacedReader {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	return &pacedReader{ctx: ctx, lines: lines, opened: make(chan struct{}), pending: make(chan struct{}, maxPending)}
}

// open lets the first Read go on, once the connection is set up.
func (r *pacedReader) open() { close(r.opened) }

// handled is called after each session update.
func (r *pacedReader) handled() { <-r.pending }

func (r *pacedReader) Read(into []byte) (int, error) {
	<-r.opened
	if len(r.rest) == 0 {
		if !r.lines.Scan() {
			return 0, io.EOF
		}
		r.rest = append(withoutData(slices.Clip(r.lines.Bytes())), '\n')
		var message struct{ Method string }
		if json.Unmarshal(r.rest, &message) == nil && (message.Method == sdk.ClientMethodSessionUpdate || message.Method == claudeMessage) {
			select {
			case r.pending <- struct{}{}:
			case <-r.ctx.Done():
				return 0, io.EOF
			}
		}
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// withoutData cuts the base64 of pictures and PDFs out of a long line. The model has them already, and nobody reads them here.
func withoutData(line []byte) []byte {
	if len(line) < longLine {
		return line
	}
	var kept []byte
	for piece := range bytes.SplitAfterSeq(line, []byte(`"`)) {
		if len(piece) > longData && !bytes.ContainsAny(piece, " \\{}[]") {
			piece = piece[len(piece)-1:]
		}
		kept = append(kept, piece...)
	}
	return kept
}

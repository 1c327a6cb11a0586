package instance

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"sync"
)

const socketName = "engine.sock"

type requestKind string

const (
	askToRun   requestKind = "run"
	askToYield requestKind = "yield"
	askToStop  requestKind = "stop"
	askToShow  requestKind = "show"
)

type request struct {
	Kind    requestKind `json:"kind"`
	Command Command     `json:"command,omitzero"`
	Note    string      `json:"note,omitempty"`
	Launch  Launch      `json:"launch,omitzero"`
}

// frame is one line of JSON on the socket, with one field set.
type frame struct {
	// From the caller.
	Request *request `json:"request,omitempty"`
	Outcome *outcome `json:"outcome,omitempty"`
	Cancel  bool     `json:"cancel,omitempty"`
	// From the holder.
	Taken  Role       `json:"taken,omitempty"`
	Stdout []byte     `json:"stdout,omitempty"`
	Stderr []byte     `json:"stderr,omitempty"`
	Errand *Errand    `json:"errand,omitempty"`
	Note   string     `json:"note,omitempty"`
	Moved  bool       `json:"moved,omitempty"`
	Exit   *ExitError `json:"exit,omitempty"`
}

// outcome is what came of an errand.
type outcome struct {
	Text  string `json:"text,omitempty"`
	Error string `json:"error,omitempty"`
}

type link struct {
	conn    net.Conn
	role    Role // the holder's, known to the caller
	decoder *json.Decoder
	sending sync.Mutex
	encoder *json.Encoder
}

func newLink(conn net.Conn) *link {
	return &link{conn: conn, decoder: json.NewDecoder(conn), encoder: json.NewEncoder(conn)}
}

// call sends a request and waits until the holder has taken it.
func call(ctx context.Context, dir string, r request) (*link, error) {
	conn, err := dial(ctx, dir)
	if err != nil {
		return nil, err
	}
	l := newLink(conn)
	keep := context.AfterFunc(ctx, l.close)
	_ = l.send(frame{Request: &r}) // a failure shows in the reply
	reply, err := l.receive()
	if !keep() || err != nil {
		l.close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	l.role = reply.Taken
	return l, nil
}

func (l *link) send(f frame) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	return l.encoder.Encode(f)
}

func (l *link) receive() (frame, error) {
	var f frame
	err := l.decoder.Decode(&f)
	return f, err
}

func (l *link) close() { _ = l.conn.Close() }

package chat

import (
	"cmp"
	"context"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// lookAgain is how often a private request that gives way looks at the line.
const lookAgain = 50 * time.Millisecond

type waitingKey struct{}

// WithWaiting has a request through GiveWay report when it begins and ceases to wait.
func WithWaiting(ctx context.Context, report func(waiting bool)) context.Context {
	return context.WithValue(ctx, waitingKey{}, report)
}

// GiveWay is the client for private turns at a server that may serve one request at a time. Each model call waits
// until nothing of ours is queued there, so a group question is behind one at most, and its deadline allows for that.
func (s *Shared) GiveWay(server string, client *http.Client) *http.Client {
	polite := *client
	polite.Transport = givingWay{&s.lines, server, cmp.Or(client.Transport, http.DefaultTransport)}
	return &polite
}

type givingWay struct {
	lines  *lines
	server string
	next   http.RoundTripper
}

func (g givingWay) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(request.URL.Path, "/chat/completions") {
		return g.next.RoundTrip(request)
	}
	place, err := g.wait(request.Context())
	if err != nil {
		_ = request.Body.Close()
		return nil, err
	}
	leave := sync.OnceFunc(func() { place.leave() })
	response, err := g.next.RoundTrip(request)
	if err != nil {
		leave()
		return nil, err
	}
	response.Body = servedBody{response.Body, place, leave}
	return response, nil
}

func (g givingWay) wait(ctx context.Context) (*place, error) {
	place := g.lines.enterIfFree(g.server)
	if report, ok := ctx.Value(waitingKey{}).(func(bool)); ok && place == nil {
		report(true)
		defer report(false)
	}
	for ; place == nil; place = g.lines.enterIfFree(g.server) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lookAgain):
		}
	}
	return place, nil
}

// enterIfFree gives a place without a deadline, unless a request at the server still waits for its first output.
func (l *lines) enterIfFree(server string) *place {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.places, func(p *place) bool { return p.server == server && !p.served.Load() }) {
		return nil
	}
	p := &place{lines: l, server: server, began: time.Now(), timer: time.NewTimer(math.MaxInt64)}
	l.places = append(l.places, p)
	return p
}

type servedBody struct {
	io.ReadCloser
	place *place
	leave func()
}

func (b servedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.place.output()
	}
	return n, err
}

func (b servedBody) Close() error {
	defer b.leave()
	return b.ReadCloser.Close()
}

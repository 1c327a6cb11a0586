package line

import (
	"bytes"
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
const lookAgain = 100 * time.Millisecond

type waitingKey struct{}

// WithWaiting has a request through GiveWay report when it begins and ceases to wait.
func WithWaiting(ctx context.Context, report func(waiting bool)) context.Context {
	return context.WithValue(ctx, waitingKey{}, report)
}

// GiveWay is the client for private turns at a server that may serve one request at a time. Each model call waits
// until no question is queued, here or there. So a question is behind one call at most, and its deadline allows for that.
func (l *Lines) GiveWay(server string, client *http.Client, queued func() bool) *http.Client {
	polite := *client
	polite.Transport = givingWay{l, server, queued, cmp.Or(client.Transport, http.DefaultTransport)}
	return &polite
}

type givingWay struct {
	lines  *Lines
	server string
	queued func() bool
	next   http.RoundTripper
}

func (g givingWay) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(request.URL.Path, "/chat/completions") {
		return g.next.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	if err = cmp.Or(err, request.Body.Close()); err != nil {
		return nil, err
	}
	for alone := false; ; alone = true {
		place, err := g.wait(request.Context(), alone)
		if err != nil {
			return nil, err
		}
		attempt := request.Clone(request.Context())
		attempt.Body = io.NopCloser(bytes.NewReader(body))
		response, err := g.next.RoundTrip(attempt)
		if err != nil {
			place.Leave()
			return nil, err
		}
		if response.StatusCode != http.StatusServiceUnavailable && response.StatusCode != http.StatusTooManyRequests {
			response.Body = servedBody{response.Body, place, sync.OnceFunc(func() { place.Leave() })}
			return response, nil
		}
		// A server that is busy with our own turns has room when they are over.
		if place.Leave() == 0 {
			return response, nil
		}
		_ = response.Body.Close()
	}
}

func (g givingWay) wait(ctx context.Context, alone bool) (*Place, error) {
	report, _ := ctx.Value(waitingKey{}).(func(bool))
	for waited := false; ; waited = true {
		if !g.queued() {
			if place := g.lines.enterIfFree(g.server, alone); place != nil {
				if waited && report != nil {
					report(false)
				}
				return place, nil
			}
		}
		if !waited && report != nil {
			report(true)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lookAgain):
		}
	}
}

// enterIfFree gives a place without a deadline, unless a request at the server still waits for its first output.
func (l *Lines) enterIfFree(server string, alone bool) *Place {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.places, func(p *Place) bool { return p.server == server && (alone || !p.served.Load()) }) {
		return nil
	}
	p := &Place{lines: l, server: server, began: time.Now(), timer: time.NewTimer(math.MaxInt64)}
	l.places = append(l.places, p)
	return p
}

type servedBody struct {
	io.ReadCloser
	place *Place
	leave func()
}

func (b servedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.place.Output()
	}
	return n, err
}

func (b servedBody) Close() error {
	defer b.leave()
	return b.ReadCloser.Close()
}

package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const (
	// maxResponse bounds a stream, in which each token takes some 250 bytes.
	maxResponse  = 32 << 20
	maxErrorBody = 64 << 10
	maxRedirects = 5
)

// transport sends both SDKs' requests. Whatever is not a success comes back as a *runtimes.Failure.
type transport struct{ client *http.Client }

func (t transport) Do(request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	client := *cmp.Or(t.client, http.DefaultClient)
	client.CheckRedirect = stayOnHost
	client.Timeout = 0 // the turn's deadline comes with the context

	response, err := client.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		return nil, fail(runtimes.BadSetting, "the server speaks http, not https")
	case err != nil && connected.Load():
		return nil, fail(runtimes.ServerError, "connection lost")
	case err != nil:
		// The outer error would add the address, which may hold a password.
		return nil, fail(runtimes.Unreachable, cmp.Or(errors.Unwrap(err), err).Error())
	case response.StatusCode >= http.StatusMultipleChoices:
		defer closeBody(response)
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status alone says enough
		failure := parseError(body).failure(response.StatusCode)
		if failure.Kind == runtimes.Limited || failure.Kind == runtimes.ServerError {
			failure.RetryAt = retryAt(response, time.Now())
		}
		return nil, failure
	case mediaType(response) == "text/html":
		closeBody(response)
		return nil, noModelServer()
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	return response, nil
}

// stayOnHost keeps the key and the group's messages from following a redirect to another host, or out of TLS.
func stayOnHost(next *http.Request, via []*http.Request) error {
	last := via[len(via)-1].URL
	if len(via) > maxRedirects || next.URL.Host != last.Host || (last.Scheme == "https" && next.URL.Scheme != "https") {
		return http.ErrUseLastResponse
	}
	return nil
}

func mediaType(response *http.Response) string {
	name, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return name
}

// decodeEvent reads an event's data. Some servers send empty events to keep the connection open.
func decodeEvent[T any](data []byte, event *T) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	return json.Unmarshal(data, event)
}

func drain(response *http.Response) { _, _ = io.Copy(io.Discard, response.Body) }

func closeBody(response *http.Response) { _ = response.Body.Close() }

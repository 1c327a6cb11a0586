package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// maxRecording is OpenAI's limit: 13 minutes at 16 kHz.
const maxRecording = 25 << 20

// Transcriber is an OpenAI-compatible service that turns speech into text.
type Transcriber struct {
	BaseURL string // with or without /v1 and /audio/transcriptions
	Model   string // empty for whisper-1
	Key     ident.Secret
	// HTTPClient is nil for http.DefaultClient.
	HTTPClient *http.Client
}

// Transcribe gives the words in a WAV recording; none for silence. The error is ctx's or a *runtimes.Failure.
func Transcribe(ctx context.Context, service Transcriber, wav []byte) (string, error) {
	if len(wav) > maxRecording {
		return "", fail(runtimes.Rejected, "recording too long")
	}
	r := runtime{Config{
		Provider: runtimes.OpenAICompatible, Key: service.Key, HTTPClient: service.HTTPClient,
		BaseURL: strings.TrimSuffix(strings.TrimRight(service.BaseURL, "/"), "/audio/transcriptions"),
	}}
	var text string
	err := r.call(ctx, func(d dialect) error {
		chat, _ := d.(openAI)
		var response *http.Response
		transcriptions := openai.NewAudioTranscriptionService(chat.options(&response)...)
		_, err := transcriptions.New(ctx, openai.AudioTranscriptionNewParams{
			File: openai.File(bytes.NewReader(wav), "speech.wav", "audio/wav"), Model: cmp.Or(service.Model, "whisper-1"),
		})
		if err != nil {
			return err
		}
		defer closeBody(response)
		text, err = readTranscript(response)
		return err
	})
	return strings.TrimSpace(text), err
}

func readTranscript(response *http.Response) (string, error) {
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	var transcript struct{ Text *string }
	switch {
	case json.Unmarshal(body, &transcript) == nil && transcript.Text != nil:
		return *transcript.Text, nil
	case mediaType(response) == "text/plain":
		return string(body), nil
	default:
		return "", noModelServer()
	}
}

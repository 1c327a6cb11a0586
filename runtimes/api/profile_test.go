package api_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api"
)

func TestAbilities(t *testing.T) {
	for _, test := range []struct {
		provider           runtimes.Provider
		model, entry, want string
	}{
		{runtimes.OpenAI, "gpt-3.5-turbo", "", "{[text] [read-only ask] []}"},
		{runtimes.OpenAI, "gpt-5-mini", "", "{[text pdf image] [read-only ask] [minimal low medium high]}"},
		{runtimes.Anthropic, "haiku", `{"id": "haiku-20251001", "capabilities": {"image_input": {"supported": true},
			"pdf_input": {"supported": true}, "effort": {"supported": false}}}`, "{[text pdf image] [read-only ask] []}"},
		{runtimes.OpenRouter, "a/b", `{"id": "a/b", "architecture": {"input_modalities": ["text"]},
			"supported_parameters": ["reasoning"]}`, "{[text] [] [minimal low medium high]}"},
		{runtimes.OpenAICompatible, "llama", `{"id": "llama:latest", "owned_by": "library"}`, "{[text] [read-only ask] []}"},
		{runtimes.OpenAICompatible, "other", `{"id": "other", "capabilities": ["completion"]}`, "{[text image] [read-only ask] [low medium high]}"},
	} {
		mux := http.NewServeMux()
		mux.Handle("/v1/models", fixed("application/json", `{"data": [`+test.entry+`]}`))
		mux.Handle("POST /api/show", fixed("application/json", `{"capabilities": ["completion", "tools"]}`))
		config := serve(t, test.provider, mux)
		config.Model = test.model
		if got, err := api.NewPrivate(config).Abilities(t.Context()); fmt.Sprint(got) != test.want {
			t.Errorf("%s: %v, %v", test.model, got, err)
		}
	}
}

func TestTranscribe(t *testing.T) {
	model := modelmock.New(modelmock.Say(" Guten Morgen.\n"))
	address := serve(t, "", model).BaseURL
	for _, path := range []string{"", "/v1", "/v1/audio/transcriptions/"} {
		if text, err := api.Transcribe(t.Context(), api.Transcriber{BaseURL: address + path, Key: key}, []byte("RIFF")); text != "Guten Morgen." {
			t.Fatalf("at %q: %q, %v", path, text, err)
		}
	}
	if sent := model.Requests()[0]; string(sent.Audio) != "RIFF" || sent.Model != "whisper-1" || sent.Key != key {
		t.Errorf("sent %+v", sent)
	}
	for want, handler := range map[runtimes.FailureKind]http.Handler{
		runtimes.KeyRefused: modelmock.New(modelmock.Always(modelmock.Reply{Status: http.StatusUnauthorized})),
		runtimes.BadSetting: fixed("application/json", "{}"),
	} {
		_, err := api.Transcribe(t.Context(), api.Transcriber{BaseURL: serve(t, "", handler).BaseURL}, []byte("RIFF"))
		if failure, _ := errors.AsType[*runtimes.Failure](err); failure == nil || failure.Kind != want {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

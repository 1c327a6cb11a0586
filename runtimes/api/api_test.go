package api_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api"
)

const key = "sk-test-123"

func question() runtimes.Request {
	return runtimes.Request{System: "You teach maths.", Prompt: "What is 2+2?"}
}

func eachProvider(t *testing.T, test func(*testing.T, runtimes.Provider)) {
	t.Helper()
	for _, provider := range []runtimes.Provider{runtimes.Anthropic, runtimes.OpenAI, runtimes.OpenAICompatible, runtimes.OpenRouter} {
		t.Run(string(provider), func(t *testing.T) { test(t, provider) })
	}
}

func serve(t *testing.T, provider runtimes.Provider, handler http.Handler) api.Config {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return api.Config{Provider: provider, Model: modelmock.Model, BaseURL: server.URL, Key: key}
}

func fixed(contentType, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	})
}

func mustAnswer(t *testing.T, config api.Config, want string) runtimes.Answer {
	t.Helper()
	answer, err := api.New(config).Answer(t.Context(), question())
	if err != nil || answer.Text != want {
		t.Fatalf("got %q, %v; want %q", answer.Text, err, want)
	}
	return answer
}

func mustFail(t *testing.T, config api.Config, want runtimes.FailureKind) runtimes.Failure {
	t.Helper()
	answer, err := api.New(config).Answer(t.Context(), question())
	failure, ok := errors.AsType[*runtimes.Failure](err)
	if !ok || failure.Kind != want || answer.Text != "" {
		t.Fatalf("got %.40q, %v; want %s", answer.Text, err, want)
	}
	return *failure
}

func TestAnswer(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		reply := modelmock.Reply{Reasoning: "hidden", Text: "<think>also hidden</think>Vier, natürlich.", InputTokens: 31, OutputTokens: 7}
		model := modelmock.New(modelmock.Always(reply))
		answer := mustAnswer(t, serve(t, provider, model), "Vier, natürlich.")
		if answer.Usage != (runtimes.Usage{Input: 31, Output: 7}) {
			t.Errorf("usage %+v", answer.Usage)
		}
		got := model.Requests()[0]
		if got.Key != key || got.Model != modelmock.Model || got.System != question().System || got.Prompt != question().Prompt {
			t.Errorf("key %q, request %s", got.Key, got.Body)
		}
		body := string(got.Body)
		if len(body) > 300 || !strings.Contains(body, `"stream":true`) || strings.Contains(body, "temperature") || strings.Contains(body, "effort") {
			t.Errorf("request %s", body)
		}
	})
}

func TestSettingsAndCaching(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		model := modelmock.New(modelmock.Say("4"))
		config := serve(t, provider, model)
		config.Model, config.Effort, config.Temperature = "anthropic/claude", "Low", new(0.0)
		mustAnswer(t, config, "4")
		body := string(model.Requests()[0].Body)
		marked := strings.Contains(body, `"cache_control":{"type":"ephemeral"}`)
		if !strings.Contains(body, `"temperature":0`) || !strings.Contains(body, `effort":"low"`) ||
			marked != (provider == runtimes.Anthropic || provider == runtimes.OpenRouter) {
			t.Errorf("request %s", body)
		}
	})
}

func TestEnvironmentIsIgnored(t *testing.T) {
	for _, name := range []string{
		"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_BASE_URL",
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "ANTHROPIC_BASE_URL",
	} {
		t.Setenv(name, "stray")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Extra: stray")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: stray")
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		model := modelmock.New(modelmock.Say("4"))
		config := serve(t, provider, model)
		mustAnswer(t, config, "4")
		for name, values := range model.Requests()[0].Header {
			if strings.Contains(strings.Join(values, " "), "stray") {
				t.Errorf("%s: %s", name, values)
			}
		}
		config.Key = ""
		if provider != runtimes.OpenAICompatible {
			mustFail(t, config, runtimes.KeyRefused)
			return
		}
		mustAnswer(t, config, "4")
		if sent := model.Requests()[1].Header["Authorization"]; sent != nil {
			t.Errorf("without a key, sent %q", sent)
		}
	})
}

func TestAddressesAsTyped(t *testing.T) {
	for _, test := range []struct {
		provider        runtimes.Provider
		typed, endpoint string
	}{
		{runtimes.OpenAICompatible, "", "/v1/chat/completions"},
		{runtimes.OpenAICompatible, "/", "/chat/completions"},
		{runtimes.OpenAICompatible, "/v1/", "/v1/chat/completions"},
		{runtimes.OpenAICompatible, "/v1/chat/completions", "/v1/chat/completions"},
		{runtimes.OpenAICompatible, "/v1beta/openai", "/v1beta/openai/chat/completions"},
		{runtimes.OpenRouter, "/api", "/api/v1/chat/completions"},
		{runtimes.Anthropic, "/v1/", "/v1/messages"},
		{runtimes.Anthropic, "/proxy/v1/messages", "/proxy/v1/messages"},
	} {
		t.Run(test.typed+" to "+test.endpoint, func(t *testing.T) {
			mux := http.NewServeMux()
			mux.HandleFunc(test.endpoint, func(w http.ResponseWriter, r *http.Request) {
				if !strings.Contains(r.URL.Path, "/v1/") {
					r.URL.Path = "/v1/chat/completions"
				}
				modelmock.New(modelmock.Say("4")).ServeHTTP(w, r)
			})
			config := serve(t, test.provider, mux)
			config.BaseURL += test.typed
			mustAnswer(t, config, "4")
		})
	}
}

func TestRedirects(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		model := modelmock.New(modelmock.Say("4"))
		elsewhere := serve(t, provider, model).BaseURL
		redirect := func(to string) api.Config {
			mux := http.NewServeMux()
			mux.Handle("/moved/", model)
			mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Location", to+r.URL.Path)
				w.WriteHeader(http.StatusTemporaryRedirect)
			})
			return serve(t, provider, mux)
		}
		mustFail(t, redirect(elsewhere), runtimes.BadSetting)
		if len(model.Requests()) > 0 {
			t.Error("the request followed to another host")
		}
		mustAnswer(t, redirect("/moved"), "4")
	})
}

func TestStalledTurnEndsWithItsContext(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		config := serve(t, provider, modelmock.New(modelmock.Always(modelmock.Reply{Reasoning: "hm", End: modelmock.Stall})))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := api.New(config).Answer(ctx, runtimes.Request{Prompt: "?", OnOutput: cancel}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestConnectionIsUsedAgain(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		var connections atomic.Int32
		server := httptest.NewUnstartedServer(modelmock.New(modelmock.Say(strings.Repeat("long ", 2000) + "end")))
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				connections.Add(1)
			}
		}
		server.Start()
		defer server.Close()
		const turns = 10
		for range turns {
			mustAnswer(t, api.Config{Provider: provider, BaseURL: server.URL, Key: key}, strings.Repeat("long ", 2000)+"end")
		}
		if n := connections.Load(); n > turns/2 {
			t.Errorf("%d connections for %d turns", n, turns)
		}
	})
}

func TestCompatibleServersDialects(t *testing.T) {
	const stream = "text/event-stream"
	for name, server := range map[string]http.Handler{
		"no streaming":     fixed("application/json", `{"choices":[{"message":{"content":"4"},"finish_reason":"stop"}]}`),
		"no finish reason": fixed(stream, "data: {\"choices\":[{\"delta\":{\"content\":\"4\"}}]}\n\ndata: [DONE]\n\n"),
		"no [DONE], CRLF":  fixed(stream, ": wait\r\n\r\ndata:\r\n\r\ndata: {\"choices\":[{\"delta\":{\"content\":\"4\"},\"finish_reason\":\"eos\"}],\"error\":null}\r\n\r\n"),
		"parts": fixed(stream, `data: {"choices":[{"delta":{"content":[{"type":"thinking","text":"hm"},{"type":"text","text":"4"}]},`+
			"\"finish_reason\":\"stop\"}]}\n\n"),
	} {
		t.Run(name, func(t *testing.T) { mustAnswer(t, serve(t, runtimes.OpenAICompatible, server), "4") })
	}
}

func TestCachedTokensCountAsInput(t *testing.T) {
	server := fixed("text/event-stream", strings.Join([]string{
		`data: {"type":"message_start","message":{"usage":{"input_tokens":3,"cache_read_input_tokens":2000,"cache_creation_input_tokens":50}}}`,
		`data: {"type":"content_block_delta","delta":{"type":"text_delta","text":"4"}}`,
		`data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":9}}`, "",
	}, "\n\n"))
	if got := mustAnswer(t, serve(t, runtimes.Anthropic, server), "4").Usage; got != (runtimes.Usage{Input: 2053, Output: 9}) {
		t.Errorf("usage %+v", got)
	}
}

func TestModels(t *testing.T) {
	list := fixed("application/json", `{"data":[{"id":"b","display_name":"B"},{"id":"tts-1"},{"id":"a"}]}`)
	want := map[runtimes.Provider][]string{
		runtimes.Anthropic: {"bB", "tts-1", "a"}, runtimes.OpenAI: {"a", "bB"},
		runtimes.OpenAICompatible: {"a", "bB", "tts-1"}, runtimes.OpenRouter: {"a", "bB", "tts-1"},
	}
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		models, err := api.New(serve(t, provider, list)).Models(t.Context())
		var got []string
		for _, model := range models {
			got = append(got, model.ID+model.Name)
		}
		if err != nil || !slices.Equal(got, want[provider]) {
			t.Errorf("got %v, %v", got, err)
		}
		_, err = api.New(serve(t, provider, fixed("application/json", `{"hello":1}`))).Models(t.Context())
		if failure, ok := errors.AsType[*runtimes.Failure](err); !ok || failure.Kind != runtimes.BadSetting {
			t.Errorf("from another kind of server, got %v", err)
		}
	})
}

package api_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api"
)

type errorCase struct {
	status int
	body   string
	want   runtimes.FailureKind
}

func errorCases() []errorCase {
	return []errorCase{
		{401, `{"error":{"message":"Incorrect API key provided: ` + key + `","code":"` + key + `"}}`, runtimes.KeyRefused},
		{403, `{"type":"error","error":{"type":"permission_error","message":"not allowed"}}`, runtimes.KeyRefused},
		{400, `[{"error":{"code":400,"message":"API key not valid."}}]`, runtimes.KeyRefused},
		{402, `{"error":{"code":402,"message":"Insufficient credits"}}`, runtimes.NoCredit},
		{429, `{"error":{"type":"insufficient_quota","code":"insufficient_quota","param":null}}`, runtimes.NoCredit},
		{400, `{"error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`, runtimes.NoCredit},
		{429, `{"error":{"message":"Rate limit reached for model x","code":"rate_limit_exceeded"}}`, runtimes.Limited},
		{429, `slow down`, runtimes.Limited},
		{404, `{"error":{"message":"The model x does not exist","code":"model_not_found"}}`, runtimes.UnknownModel},
		{404, `{"type":"error","error":{"type":"not_found_error","message":"model: x"}}`, runtimes.UnknownModel},
		{404, `{"error":"model \"x\" not found, try pulling it first"}`, runtimes.UnknownModel},
		{404, `{"object":"error","message":"The model x does not exist.","code":404}`, runtimes.UnknownModel},
		{400, `{"error":{"message":"x is not a valid model ID","code":400}}`, runtimes.UnknownModel},
		{403, `{"error":{"message":"Project has no access","code":"model_not_found"}}`, runtimes.UnknownModel},
		{400, `{"error":{"message":"Not supported with this model.","param":"temperature"}}`, runtimes.BadSetting},
		{400, `{"error":{"message":"\"x\" does not support thinking"}}`, runtimes.BadSetting},
		{404, `{"detail":"Not Found"}`, runtimes.BadSetting},
		{405, `<html>model railway club</html>`, runtimes.BadSetting},
		{400, `{"error":{"message":"This model's maximum context length is 4096, max_tokens 9"}}`, runtimes.Rejected},
		{400, `{"error":{"type":"invalid_request_error","message":"prompt is too long"}}`, runtimes.Rejected},
		{500, `{"error":{"code":500,"message":"the request exceeds the available context size"}}`, runtimes.Rejected},
		{403, `{"error":{"code":403,"message":"Your input was flagged for violence"}}`, runtimes.Rejected},
		{422, `{"detail":[{"msg":"bad","input":"What is 2+2? insufficient_quota"}]}`, runtimes.Rejected},
		{413, ``, runtimes.Rejected},
		{500, `{"error":{"message":"cannot handle What is 2+2?","type":"What is 2+2?"}}`, runtimes.ServerError},
		{503, `{"error":{"message":"Loading model","type":"unavailable_error"}}`, runtimes.ServerError},
		{529, `{"type":"error","error":{"type":"overloaded_error"}}`, runtimes.ServerError},
		{408, ``, runtimes.ServerError},
	}
}

func TestErrorResponses(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		model := modelmock.New(nil)
		config := serve(t, provider, model)
		config.BaseURL += "/v1"
		for i, test := range errorCases() {
			t.Run(strconv.Itoa(test.status), func(t *testing.T) {
				model.SetScript(modelmock.Always(modelmock.Reply{Status: test.status, Body: test.body}))
				if detail := mustFail(t, config, test.want).Detail; strings.Contains(detail, key) || strings.Contains(detail, "2+2") {
					t.Errorf("the detail quotes the service: %s", detail)
				}
				if calls := len(model.Requests()); calls != i+1 {
					t.Errorf("%d calls for %d turns", calls, i+1)
				}
			})
		}
	})
}

func TestOnlyWholeAnswersCount(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		for name, test := range map[string]struct {
			reply modelmock.Reply
			want  runtimes.FailureKind
		}{
			"empty":          {modelmock.Reply{}, runtimes.Incomplete},
			"only reasoning": {modelmock.Reply{Reasoning: "hm", Text: "<think>hm"}, runtimes.Incomplete},
			"cut off":        {modelmock.Reply{Text: "It is", End: modelmock.CutOff}, runtimes.Incomplete},
			"unterminated":   {modelmock.Reply{Text: "It is", End: modelmock.Unterminated}, runtimes.Incomplete},
			"broken":         {modelmock.Reply{Text: "It is", End: modelmock.Broken}, runtimes.ServerError},
			"error event":    {modelmock.Reply{Text: "It is", End: modelmock.ErrorEvent}, runtimes.ServerError},
			"garbled event":  {modelmock.Reply{Text: "It is", End: modelmock.ErrorEvent, Body: "{oops"}, runtimes.ServerError},
			"limit event":    {modelmock.Reply{End: modelmock.ErrorEvent, Body: `{"error":{"code":429}}`}, runtimes.Limited},
			"filtered":       {modelmock.Reply{Text: "It is", End: modelmock.Refusal}, runtimes.Rejected},
			"tool call":      {modelmock.Reply{Text: "Wait", Tool: &modelmock.ToolCall{Name: "ls", Arguments: "{}"}}, runtimes.Rejected},
			"endless":        {modelmock.Reply{Text: strings.Repeat("la", 600_000), End: modelmock.Stall}, runtimes.Rejected},
		} {
			t.Run(name, func(t *testing.T) {
				mustFail(t, serve(t, provider, modelmock.New(modelmock.Always(test.reply))), test.want)
			})
		}
	})
}

func TestCutOffAnswerStillCountsTokens(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		model := modelmock.New(modelmock.Always(modelmock.Reply{Text: "It", End: modelmock.CutOff, OutputTokens: 900}))
		if answer, err := api.New(serve(t, provider, model)).Answer(t.Context(), question()); err == nil || answer.Usage.Output != 900 {
			t.Errorf("got %+v, %v", answer, err)
		}
	})
}

func TestWrongAddresses(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider runtimes.Provider) {
		mustFail(t, serve(t, provider, fixed("text/html; charset=utf-8", "<html>")), runtimes.BadSetting)
		mustFail(t, serve(t, provider, fixed("application/json", `{"hello":1}`)), runtimes.BadSetting)

		server := httptest.NewServer(http.NotFoundHandler())
		config := api.Config{Provider: provider, Key: key, BaseURL: strings.Replace(server.URL, "http:", "https:", 1)}
		mustFail(t, config, runtimes.BadSetting)
		server.Close()
		config.BaseURL = strings.Replace(server.URL, "//", "//user:password@", 1)
		if detail := mustFail(t, config, runtimes.Unreachable).Detail; strings.Contains(detail, "user") {
			t.Errorf("the detail has the address: %s", detail)
		}
	})
}

func TestRetryAt(t *testing.T) {
	serverNow := time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC) // far from this computer's clock
	for want, header := range map[time.Duration]http.Header{
		0:                       {"Retry-After": {"NaN"}},
		1500 * time.Millisecond: {"Retry-After-Ms": {"1500"}, "Retry-After": {"2"}},
		2 * time.Minute:         {"Retry-After": {"120"}},
		3 * time.Minute:         {"Retry-After": {serverNow.Add(3 * time.Minute).Format(http.TimeFormat)}},
		4 * time.Minute:         {"X-Ratelimit-Reset": {strconv.FormatInt(serverNow.Add(4*time.Minute).UnixMilli(), 10)}},
		5 * time.Minute:         {"X-Ratelimit-Reset-Tokens": {"5m0s"}, "X-Ratelimit-Remaining-Tokens": {"0"}, "X-Ratelimit-Reset-Requests": {"9h"}},
		24 * time.Hour:          {"Retry-After": {"1e30"}},
	} {
		header.Set("Date", serverNow.Format(http.TimeFormat))
		config := serve(t, runtimes.OpenAI, modelmock.New(modelmock.Always(modelmock.Reply{Status: 429, Header: header})))
		before := time.Now()
		got := mustFail(t, config, runtimes.Limited).RetryAt
		if got.IsZero() != (want == 0) || want > 0 && (got.Before(before.Add(want)) || got.After(time.Now().Add(want))) {
			t.Errorf("%v: retry in %v, want %v", header, got.Sub(before), want)
		}
	}
}

type cannedResponse struct {
	status int
	body   string
}

func (c cannedResponse) RoundTrip(request *http.Request) (*http.Response, error) {
	header := http.Header{"Retry-After": {c.body}}
	return &http.Response{StatusCode: c.status, Header: header, Body: io.NopCloser(strings.NewReader(c.body)), Request: request}, nil
}

func FuzzResponse(f *testing.F) {
	for _, test := range errorCases() {
		f.Add(test.status, test.body)
		f.Add(200, "data: "+test.body+"\n\n")
	}
	f.Add(200, "data: {\"choices\":[{\"delta\":{\"content\":\"4\"}}]}\n\ndata: [DONE]\n\n")
	f.Add(200, "data: {\"type\":\"content_block_delta\",\"delta\":{\"text\":\"4\",\"stop_reason\":\"end_turn\"}}\n\n")
	f.Fuzz(func(t *testing.T, status int, body string) {
		for _, provider := range []runtimes.Provider{runtimes.Anthropic, runtimes.OpenAI} {
			client := &http.Client{Transport: cannedResponse{status, body}}
			config := api.Config{Provider: provider, BaseURL: "http://127.0.0.1", Key: key, HTTPClient: client}
			answer, err := api.New(config).Answer(t.Context(), question())
			if _, failed := errors.AsType[*runtimes.Failure](err); failed == (answer.Text != "") {
				t.Errorf("%s: neither an answer nor a failure: %q, %v", provider, answer.Text, err)
			}
		}
	})
}

func BenchmarkAnswer(b *testing.B) {
	server := httptest.NewServer(modelmock.New(modelmock.Say("4")))
	defer server.Close()
	for _, provider := range []runtimes.Provider{runtimes.Anthropic, runtimes.OpenAI} {
		b.Run(string(provider), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := api.New(api.Config{Provider: provider, BaseURL: server.URL, Key: key}).Answer(b.Context(), question()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

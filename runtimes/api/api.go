// Package api answers through a provider's HTTP API, with the agent's own key.
package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api/wire"
)

// Config is everything that a call uses. Nothing is taken from the environment.
type Config struct {
	Provider runtimes.Provider
	Model    string
	BaseURL  string // empty for the provider's own address
	Effort   string
	Key      ident.Secret
	// Temperature is nil for the model's own.
	Temperature *float64
	// HTTPClient is nil for http.DefaultClient.
	HTTPClient *http.Client
}

// New makes a runtime. It costs nothing, so a caller may make one per turn.
func New(config Config) runtimes.Runtime { return runtime{config} }

type runtime struct{ Config }

// dialect is one maker's API at one address.
type dialect interface {
	// ask starts a streamed answer. Only a private turn has fields to add, such as its history and tools.
	ask(ctx context.Context, request runtimes.Request, private wire.Object) (*http.Response, error)
	// read takes in the answer, up to its last event.
	read(response *http.Response, turn *turn) error
	listModels(ctx context.Context) (*http.Response, error)
}

// drainTime is how long a finished stream may take to close, so that its connection can be used again.
const drainTime = 100 * time.Millisecond

func (r runtime) Answer(ctx context.Context, request runtimes.Request) (runtimes.Answer, error) {
	turn := &turn{onOutput: request.OnOutput}
	err := r.call(ctx, func(d dialect) error { return stream(ctx, d, request, nil, turn) })
	answer := runtimes.Answer{Usage: turn.usage}
	if err == nil {
		answer.Text, err = turn.final()
	}
	return answer, err
}

// stream makes one model call.
func stream(ctx context.Context, d dialect, request runtimes.Request, private wire.Object, turn *turn) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	response, err := d.ask(ctx, request, private)
	if err != nil {
		return err
	}
	defer closeBody(response)
	if err := d.read(response, turn); err != nil {
		return err
	}
	defer time.AfterFunc(drainTime, cancel).Stop()
	drain(response)
	return nil
}

// call runs one exchange, at the second reading of the address if no model server is at the first.
func (r runtime) call(ctx context.Context, exchange func(dialect) error) error {
	dialects, err := r.dialects()
	for _, d := range dialects {
		if err = exchange(d); !isNoModelServer(err) {
			break
		}
	}
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*runtimes.Failure](err); ok {
		return failure
	}
	// Other errors may quote the response, so they stay out of the detail.
	return fail(runtimes.ServerError, "broken stream")
}

func (r runtime) dialects() ([]dialect, error) {
	keyMissing := r.Key == "" && r.Provider != runtimes.OpenAICompatible
	if keyMissing || strings.ContainsFunc(string(r.Key), unicode.IsControl) {
		return nil, fail(runtimes.KeyRefused, "no usable key")
	}
	base, err := url.Parse(cmp.Or(r.BaseURL, ownAddress(r.Provider)))
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, fail(runtimes.BadSetting, "no usable address")
	}
	path := strings.TrimRight(base.Path, "/")
	at := func(path string) string {
		base.Path, base.RawPath = path+"/", ""
		return base.String()
	}
	if r.Provider == runtimes.Anthropic {
		root := strings.TrimSuffix(strings.TrimSuffix(path, "/v1/messages"), "/v1")
		return []dialect{anthropicAPI{r.Config, at(root)}}, nil
	}
	path = strings.TrimSuffix(path, "/chat/completions")
	dialects := []dialect{openAI{r.Config, at(path)}}
	if !strings.HasSuffix(path, "/v1") {
		dialects = append(dialects, openAI{r.Config, at(path + "/v1")})
	}
	if path == "" {
		slices.Reverse(dialects) // a bare host nearly always means /v1
	}
	return dialects, nil
}

func ownAddress(provider runtimes.Provider) string {
	switch provider {
	case runtimes.Anthropic:
		return "https://api.anthropic.com"
	case runtimes.OpenAI:
		return "https://api.openai.com/v1"
	case runtimes.OpenRouter:
		return "https://openrouter.ai/api/v1"
	default:
		return ""
	}
}

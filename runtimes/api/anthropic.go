package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api/wire"
)

// maxTokens is required by the API, and counts thinking too.
const maxTokens = 16384

// anthropicAPI is the messages API.
type anthropicAPI struct {
	Config
	address string
}

// options are for a single service: unlike the SDK's client, a service reads no key, address or profile of the user's.
func (a anthropicAPI) options(response **http.Response) []option.RequestOption {
	return []option.RequestOption{
		option.WithBaseURL(a.address), option.WithAPIKey(string(a.Key)), option.WithMaxRetries(0),
		option.WithHTTPClient(transport{a.HTTPClient}), option.WithResponseBodyInto(response),
	}
}

func (a anthropicAPI) ask(ctx context.Context, request runtimes.Request, private wire.Object) (*http.Response, error) {
	params := anthropic.MessageNewParams{
		Model:        a.Model,
		MaxTokens:    maxTokens,
		Messages:     []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(request.Prompt))},
		OutputConfig: anthropic.OutputConfigParam{Effort: anthropic.OutputConfigEffort(strings.ToLower(a.Effort))},
	}
	if request.System != "" {
		params.System = []anthropic.TextBlockParam{{Text: request.System, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	}
	params.SetExtraFields(private)
	var response *http.Response
	options := a.options(&response)
	if a.Temperature != nil {
		// The SDK has no field for it, since only older models take one.
		options = append(options, option.WithJSONSet("temperature", *a.Temperature))
	}
	service := anthropic.NewMessageService(options...)
	err := service.NewStreaming(ctx, params).Err()
	return response, err
}

func (a anthropicAPI) listModels(ctx context.Context) (*http.Response, error) {
	var response *http.Response
	service := anthropic.NewModelService(a.options(&response)...)
	_, err := service.List(ctx, anthropic.ModelListParams{Limit: anthropic.Int(1000)})
	return response, err
}

// messageEvent has the few fields that matter here. The SDK's own union builds decoders for every kind of block.
type messageEvent struct {
	Type    string `json:"type"`
	Message struct {
		Usage messageUsage `json:"usage"`
	} `json:"message"`
	Block struct {
		Text string `json:"text"`
	} `json:"content_block"`
	Delta struct {
		Text       string     `json:"text"`
		StopReason stopReason `json:"stop_reason"`
	} `json:"delta"`
	Usage messageUsage  `json:"usage"`
	Error *serviceError `json:"error"`
}

type messageUsage struct {
	Input        int64 `json:"input_tokens"`
	CacheWritten int64 `json:"cache_creation_input_tokens"`
	CacheRead    int64 `json:"cache_read_input_tokens"`
	Output       int64 `json:"output_tokens"`
}

func (anthropicAPI) read(response *http.Response, turn *turn) error {
	if mediaType(response) == "application/json" {
		return noModelServer()
	}
	events := ssestream.NewDecoder(response)
	for events.Next() {
		var event messageEvent
		if err := decodeEvent(events.Event().Data, &event); err != nil {
			return err
		}
		turn.show(events.Event().Data)
		if err := event.addTo(turn); err != nil || event.Type == "message_stop" {
			return err
		}
	}
	if turn.stop != "" {
		return nil
	}
	return events.Err()
}

func (e messageEvent) addTo(turn *turn) error {
	// The counts are totals so far, and an event may leave some out.
	usage := cmp.Or(e.Usage, e.Message.Usage)
	turn.usage.Input = max(turn.usage.Input, usage.Input+usage.CacheWritten+usage.CacheRead)
	turn.usage.Output = max(turn.usage.Output, usage.Output)
	turn.stop = cmp.Or(e.Delta.StopReason, turn.stop)
	switch {
	case e.Error != nil:
		return e.Error.inStream()
	case e.Type == "content_block_start" || e.Type == "content_block_delta":
		return turn.add(e.Block.Text + e.Delta.Text)
	default:
		return nil
	}
}

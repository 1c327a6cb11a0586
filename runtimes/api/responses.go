package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api/wire"
)

// responsesAPI serves private turns at OpenAI.
type responsesAPI struct {
	openAI
	summaries bool
}

func (o responsesAPI) ask(ctx context.Context, request runtimes.Request, private wire.Object) (*http.Response, error) {
	params := responses.ResponseNewParams{Model: o.Model, Instructions: openai.String(request.System)}
	params.Reasoning.Effort = openai.ReasoningEffort(strings.ToLower(o.Effort))
	if o.summaries {
		params.Reasoning.Summary = "auto"
	}
	if o.Temperature != nil {
		params.Temperature = openai.Float(*o.Temperature)
	}
	params.SetExtraFields(private)
	var response *http.Response
	service := responses.NewResponseService(o.options(&response)...)
	err := service.NewStreaming(ctx, params).Err()
	if refusedSetting(err) && o.summaries { // only verified organisations get them
		o.summaries = false
		return o.ask(ctx, request, private)
	}
	return response, err
}

type responseEvent struct {
	Type     string `json:"type"`
	Delta    string `json:"delta"`
	Response struct {
		Usage      messageUsage  `json:"usage"`
		Error      *serviceError `json:"error"`
		Incomplete struct {
			Reason stopReason `json:"reason"`
		} `json:"incomplete_details"`
	} `json:"response"`
}

func (responsesAPI) read(response *http.Response, turn *turn) error {
	events := ssestream.NewDecoder(response)
	for events.Next() {
		data := events.Event().Data
		var event responseEvent
		if err := decodeEvent(data, &event); err != nil {
			return err
		}
		turn.show(data)
		turn.usage = runtimes.Usage{Input: event.Response.Usage.Input, Output: event.Response.Usage.Output}
		switch event.Type {
		case "response.output_text.delta":
			if err := turn.add(event.Delta); err != nil {
				return err
			}
		case "response.refusal.delta":
			return fail(runtimes.Rejected, string(stopRefusal))
		case "response.completed":
			turn.stop = stopWhole
			return nil
		case "response.incomplete":
			turn.stop = cmp.Or(event.Response.Incomplete.Reason, "length")
			return nil
		case "response.failed", "error":
			return cmp.Or(event.Response.Error, new(parseError(data))).inStream()
		}
	}
	return events.Err()
}

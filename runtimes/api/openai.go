package api

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api/wire"
)

// openAI is the chat completions API, which OpenRouter and local servers speak too.
type openAI struct {
	Config
	address string
}

// options are for a single service: unlike the SDK's client, a service reads nothing from the environment.
func (o openAI) options(response **http.Response) []option.RequestOption {
	return []option.RequestOption{
		option.WithBaseURL(o.address), option.WithAPIKey(string(o.Key)), option.WithMaxRetries(0),
		option.WithHTTPClient(transport{o.HTTPClient}), option.WithResponseBodyInto(response),
	}
}

func (o openAI) ask(ctx context.Context, request runtimes.Request, private wire.Object) (*http.Response, error) {
	params := openai.ChatCompletionNewParams{
		Model:           o.Model,
		ReasoningEffort: openai.ReasoningEffort(strings.ToLower(o.Effort)),
		StreamOptions:   openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	if request.System != "" {
		params.Messages = append(params.Messages, o.systemMessage(request.System))
	}
	params.Messages = append(params.Messages, openai.UserMessage(request.Prompt))
	if o.Temperature != nil {
		params.Temperature = openai.Float(*o.Temperature)
	}
	params.SetExtraFields(private)
	var response *http.Response
	service := openai.NewChatCompletionService(o.options(&response)...)
	err := service.NewStreaming(ctx, params).Err()
	return response, err
}

func (o openAI) systemMessage(text string) openai.ChatCompletionMessageParamUnion {
	if o.Provider != runtimes.OpenRouter || !strings.Contains(o.Model, "anthropic/") {
		return openai.SystemMessage(text)
	}
	// Anthropic's models cache only what is marked.
	part := openai.ChatCompletionContentPartTextParam{Text: text}
	part.SetExtraFields(map[string]any{"cache_control": map[string]string{"type": "ephemeral"}})
	return openai.SystemMessage([]openai.ChatCompletionContentPartTextParam{part})
}

func (o openAI) listModels(ctx context.Context) (*http.Response, error) {
	var response *http.Response
	service := openai.NewModelService(o.options(&response)...)
	_, err := service.List(ctx)
	return response, err
}

// chatChunk has the fields of the SDK's chunk that matter here, and those that compatible servers add.
type chatChunk struct {
	Choices []struct {
		Delta        chatMessage `json:"delta"`
		Message      chatMessage `json:"message"`
		FinishReason stopReason  `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input  int64 `json:"prompt_tokens"`
		Output int64 `json:"completion_tokens"`
	} `json:"usage"`
	Error *serviceError `json:"error"`
}

type chatMessage struct {
	Content          wire.ChatText `json:"content"`
	Refusal          string        `json:"refusal"`
	Reasoning        string        `json:"reasoning"`
	ReasoningContent string        `json:"reasoning_content"`
}

func (openAI) read(response *http.Response, turn *turn) error {
	if mediaType(response) == "application/json" {
		return readWholeChat(response.Body, turn)
	}
	events := ssestream.NewDecoder(response)
	for events.Next() {
		data := events.Event().Data
		if strings.HasPrefix(string(data), "[DONE]") {
			turn.stop = cmp.Or(turn.stop, stopWhole)
			return nil
		}
		var chunk chatChunk
		if err := decodeEvent(data, &chunk); err != nil {
			return err
		}
		turn.show(data)
		if err := chunk.addTo(turn); err != nil {
			return err
		}
	}
	if turn.stop != "" {
		return nil // only the token count can be missing
	}
	return events.Err()
}

// readWholeChat reads the answer of a server that does not stream.
func readWholeChat(body io.Reader, turn *turn) error {
	var whole chatChunk
	var data json.RawMessage
	if err := json.NewDecoder(body).Decode(&data); err != nil {
		return err
	}
	if err := json.Unmarshal(data, &whole); err != nil {
		return err
	}
	if whole.Choices == nil && (whole.Error == nil || whole.Error.mentions("endpoint")) {
		return noModelServer()
	}
	turn.stop = stopWhole
	turn.show(data)
	return whole.addTo(turn)
}

func (c chatChunk) addTo(turn *turn) error {
	if c.Usage != nil {
		turn.usage = runtimes.Usage(*c.Usage)
	}
	if c.Error != nil {
		return c.Error.inStream()
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	message := cmp.Or(choice.Delta, choice.Message)
	if message.Refusal != "" {
		return fail(runtimes.Rejected, string(stopRefusal))
	}
	turn.stop = cmp.Or(choice.FinishReason, turn.stop)
	if message == (chatMessage{}) {
		return nil
	}
	return turn.add(string(message.Content))
}

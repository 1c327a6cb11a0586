package api

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// listedModel is an entry of any provider's list.
type listedModel struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	DisplayName string `json:"display_name"`
}

func list[T any](ctx context.Context, r runtime) ([]T, error) {
	var list struct {
		Object string `json:"object"`
		Data   []T    `json:"data"`
	}
	err := r.call(ctx, func(d dialect) error {
		response, err := d.listModels(ctx)
		if err != nil {
			return err
		}
		defer closeBody(response)
		// Ollama without a model sends a list whose data is null.
		if json.NewDecoder(response.Body).Decode(&list) != nil || (list.Data == nil && list.Object != "list") {
			return noModelServer()
		}
		return nil
	})
	return list.Data, err
}

func (r runtime) Models(ctx context.Context) ([]runtimes.Model, error) {
	all, err := list[listedModel](ctx, r)
	if err != nil {
		return nil, err
	}
	var models []runtimes.Model
	for _, listed := range all {
		if listed.ID != "" && r.canChat(listed.ID) {
			models = append(models, runtimes.Model{ID: listed.ID, Name: cmp.Or(listed.DisplayName, listed.Name)})
		}
	}
	if r.Provider != runtimes.Anthropic { // which lists the newest first
		slices.SortFunc(models, func(a, b runtimes.Model) int { return cmp.Compare(a.ID, b.ID) })
	}
	return models, nil
}

// canChat leaves out OpenAI's models for speech, pictures and search, which its list does not mark.
func (r runtime) canChat(id string) bool {
	return r.Provider != runtimes.OpenAI ||
		!containsAny(id, "embedding", "tts", "whisper", "transcribe", "audio", "realtime", "dall-e", "image", "sora", "moderation")
}

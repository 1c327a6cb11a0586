package acp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

const (
	modelOption  sdk.SessionConfigOptionCategory = "model"
	effortOption sdk.SessionConfigOptionCategory = "thought_level"
)

// options are a session's settings, with the values that the adapter offers.
type options []sdk.SessionConfigOption

// find gives nothing if the adapter has no such setting.
func (o options) find(category sdk.SessionConfigOptionCategory) (sdk.SessionConfigId, []sdk.SessionConfigSelectOption) {
	for _, option := range o {
		list := option.Select
		if list == nil || list.Category == nil || *list.Category != category {
			continue
		}
		var choices []sdk.SessionConfigSelectOption
		if list.Options.Ungrouped != nil {
			choices = *list.Options.Ungrouped
		}
		if list.Options.Grouped != nil {
			for _, group := range *list.Options.Grouped {
				choices = append(choices, group.Options...)
			}
		}
		return list.Id, choices
	}
	return "", nil
}

// model is the name of the chosen model.
func (o options) model() string {
	id, _ := o.find(modelOption)
	for _, option := range o {
		if option.Select != nil && option.Select.Id == id {
			return string(option.Select.CurrentValue)
		}
	}
	return ""
}

// models lists each model with the default model's efforts: an adapter names them for the chosen model only.
func (o options) models() []runtimes.Model {
	var efforts []string
	_, choices := o.find(effortOption)
	for _, choice := range choices {
		efforts = append(efforts, string(choice.Value))
	}
	var models []runtimes.Model
	_, choices = o.find(modelOption)
	for _, choice := range choices {
		models = append(models, runtimes.Model{ID: string(choice.Value), Name: choice.Name, Efforts: efforts})
	}
	return models
}

// choose sets an option to the value with the wanted id or name, in any letter case.
func (s *session) choose(ctx context.Context, category sdk.SessionConfigOptionCategory, wanted string, unlisted runtimes.FailureKind) error {
	id, choices := s.options.find(category)
	if wanted == "" || id == "" {
		return nil
	}
	at := slices.IndexFunc(choices, func(choice sdk.SessionConfigSelectOption) bool {
		return strings.EqualFold(string(choice.Value), wanted) || strings.EqualFold(choice.Name, wanted)
	})
	if at < 0 {
		return fail(unlisted, "the adapter does not list this "+string(id))
	}
	request := sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: s.id, ConfigId: id, Value: choices[at].Value},
	}
	changed, err := call[sdk.SetSessionConfigOptionResponse](ctx, s, sdk.AgentMethodSessionSetConfigOption, request)
	s.options = changed.ConfigOptions
	return err
}

func offersMode(modes *sdk.SessionModeState, id sdk.SessionModeId) bool {
	return slices.ContainsFunc(modes.AvailableModes, func(mode sdk.SessionMode) bool { return mode.Id == id })
}

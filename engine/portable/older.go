package portable

import (
	"cmp"
	"strconv"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

type personality struct {
	Description string `json:"description"`
	Traits      traits `json:"traits"`
	Worldview   string `json:"worldview"`
	Style       string `json:"communicationStyle"`
}

type contextStrategy struct {
	Type       scalar `json:"type"`
	WindowSize scalar `json:"windowSize"`
}

type llm struct {
	Provider    scalar `json:"provider"`
	Model       scalar `json:"model"`
	Temperature scalar `json:"temperature"`
}

// modernise moves the older format's fields to where today's has them.
func (f *file) modernise() {
	p := f.Personality
	f.Instructions, f.Worldview, f.Style = cmp.Or(f.Instructions, p.Description), cmp.Or(f.Worldview, p.Worldview), cmp.Or(f.Style, p.Style)
	f.Traits = append(f.Traits, p.Traits...)
	older := map[settings.Key]scalar{
		settings.ContextStrategy: f.ContextStrategy.Type, settings.ContextSize: f.ContextStrategy.WindowSize,
		settings.Provider: f.LLM.Provider, settings.Model: f.LLM.Model, settings.Temperature: f.LLM.Temperature,
	}
	if strings.EqualFold(strings.TrimSpace(string(f.LLM.Provider)), "ollama") {
		older[settings.Provider], older[settings.BaseURL] = scalar(runtimes.OpenAICompatible), settings.OllamaURL
	}
	if f.Settings == nil {
		f.Settings = map[string]scalar{}
	}
	for key, value := range older {
		f.Settings[string(key)] = cmp.Or(f.Settings[string(key)], value)
	}
	for i, g := range f.Groups {
		f.Groups[i].ID, f.Groups[i].Rate = cmp.Or(g.ID, g.OlderID), cmp.Or(g.Rate, olderRate(g.OlderRate))
	}
}

// olderRate turns a share of the messages, from 0 to 1, into a rate.
func olderRate(value scalar) scalar {
	share, err := strconv.ParseFloat(strings.TrimSpace(string(value)), 64)
	switch {
	case err != nil:
	case share == 0:
		return scalar(store.Mentions)
	case share > 0 && share <= 1.0/3:
		return scalar(store.Low)
	case share > 0 && share <= 2.0/3:
		return scalar(store.Medium)
	case share > 0 && share <= 1:
		return scalar(store.High)
	}
	return value
}

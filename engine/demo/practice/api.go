package practice

import (
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Model is the practice model's name.
const Model = "practice-model"

const appName = "Edufeed Practice"

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, toJSON(value))
}

func (s *Site) serveAgentConfig(w http.ResponseWriter, _ *http.Request) {
	if s.options.AgentsOff {
		http.Error(w, "agents are switched off", http.StatusNotFound)
		return
	}
	writeJSON(w, struct {
		AppName       string   `json:"appName"`
		AppURL        string   `json:"appUrl"`
		GroupsRelays  []string `json:"groupsRelays"`
		PairingRelays []string `json:"pairingRelays"`
		DownloadURL   *string  `json:"downloadUrl"`
	}{appName, s.URL, []string{s.RelayURL}, []string{s.RelayURL}, nil})
}

func (s *Site) serveConfig(w http.ResponseWriter, _ *http.Request) {
	type agents struct {
		Enabled       bool     `json:"enabled"`
		PairingRelays []string `json:"pairingRelays"`
	}
	writeJSON(w, struct {
		AppName       string   `json:"appName"`
		ClientName    string   `json:"clientName"`
		GroupsRelays  []string `json:"groupsRelays"`
		GroupsEnabled bool     `json:"groupsEnabled"`
		Agents        agents   `json:"agents"`
	}{appName, appName, []string{s.RelayURL}, true, agents{!s.options.AgentsOff, []string{s.RelayURL}}})
}

func serveModels(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"object":"list","data":[{"id":"`+Model+`","object":"model","owned_by":"practice"}]}`)
}

// serveCompletion streams the practice model's one answer in OpenAI's format.
func (s *Site) serveCompletion(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	chunk := func(text, finish string) {
		_, _ = fmt.Fprintf(w, `data: {"id":"practice","object":"chat.completion.chunk","model":%q,`+
			`"choices":[{"index":0,"delta":{"content":%s},"finish_reason":%s}]}`+"\n\n", Model, toJSON(text), finish)
	}
	answer := s.options.Language.T("Your question has arrived. I am the **practice model**, not a real AI, so this is my only answer. For real answers, open this agent's settings in Edufeed Agent and choose a provider and a model.")
	for word := range strings.SplitAfterSeq(answer, " ") {
		chunk(word, "null")
	}
	chunk("", `"stop"`)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

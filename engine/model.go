package engine

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/acp"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

// Runtime is what produces an agent's answers, as the website names it.
type Runtime = runtimes.Name

// The runtimes.
const (
	Claude = runtimes.Claude
	Codex  = runtimes.Codex
	OwnKey = runtimes.OwnKey
)

// Model is an entry of a runtime's model list.
type Model = runtimes.Model

// Change is new settings for an agent.
type Change struct {
	Settings settings.Values
	APIKey   ident.Secret // empty keeps the stored one
}

// Configure changes nothing unless all of the change is valid.
func (e *Engine) Configure(ctx context.Context, key ident.PubKey, change Change) error {
	_, _, apiKey, err := e.draft(key, change)
	if err == nil && apiKey != "" {
		err = e.storeSecret(ctx, apiKeyName(key), apiKey)
	}
	if err != nil {
		return err
	}
	return e.edit(key, func(a *agent) error {
		next, err := applySettings(a.values, change.Settings)
		if err != nil {
			return err
		}
		if apiKey != "" {
			a.APIKey, a.keys.api, a.keys.err = new(destination(next)), apiKey, nil
		} else if keyFits(a.APIKey, next) {
			a.APIKey = bind(a.APIKey, next)
		}
		a.Settings = stored(next)
		a.revision++
		return nil
	})
}

// applySettings drops the old provider's address with it, or the new provider's key and the messages would go there.
func applySettings(current, changes settings.Values) (settings.Values, error) {
	next, err := settings.Agent.Apply(current, changes)
	given, _ := settings.Agent.Apply(nil, changes)
	if err == nil && current[settings.Provider] != "" && next[settings.Provider] != current[settings.Provider] && given[settings.BaseURL] == "" {
		delete(next, settings.BaseURL)
	}
	if next.IsOn(settings.Review) && next.Get(settings.Harness) == settings.Buzz {
		return nil, lang.T("Buzz posts by itself, so its answers cannot be reviewed. Use the built-in harness, or switch review off.")
	}
	return next, err
}

// draft checks a change without making it.
func (e *Engine) draft(key ident.PubKey, change Change) (row Agent, entered *store.Destination, apiKey ident.Secret, err error) {
	e.locked(func() {
		var a *agent
		if a, err = e.agentLocked(key); err == nil {
			row, entered = a.row(), a.APIKey
		}
	})
	if err == nil {
		row.Settings, err = applySettings(row.Settings, change.Settings)
	}
	if err == nil {
		apiKey, err = settings.CleanKey(change.APIKey)
	}
	return row, entered, apiKey, err
}

// usable is an agent with a change that need not be saved, and its API key; or what keeps it from calling its model.
func (e *Engine) usable(ctx context.Context, key ident.PubKey, change Change, needsModel bool) (Agent, ident.Secret, error) {
	row, entered, apiKey, err := e.draft(key, change)
	if err != nil {
		return row, "", err
	}
	switch row.Runtime = cmp.Or(row.Runtime, OwnKey); {
	case usesAdapter(row.Runtime):
		return row, "", e.adapterProblem(ctx, row.Runtime)
	case row.Runtime != OwnKey:
		return row, "", unknownRuntime(row.Runtime)
	case apiKey == "" && keyFits(entered, row.Settings):
		if apiKey, err = e.storedAPIKey(ctx, key); err != nil {
			return row, "", err
		}
	}
	if problem := missingSetting(row.Settings, apiKey != "", needsModel); problem != nil {
		return row, "", problem.Text
	}
	return row, apiKey, nil
}

func unknownRuntime(runtime Runtime) lang.Text {
	return lang.T("This app does not know the model %q that the website has chosen.", relay.OneLine(string(runtime)))
}

// tryRuntime calls a runtime with settings that need not be saved, and words its failure.
func (e *Engine) tryRuntime(ctx context.Context, key ident.PubKey, change Change, needsModel bool, call func(context.Context, runtimes.Runtime, Agent) error) error {
	row, apiKey, err := e.usable(ctx, key, change, needsModel)
	if err != nil {
		return err
	}
	runtime := row.Runtime
	limited, cancel := context.WithTimeout(ctx, row.Settings.Duration(settings.TurnTimeout))
	defer cancel()
	err = call(limited, e.runtime(runtime, row.Settings, apiKey), row)
	if failure, ok := errors.AsType[*runtimes.Failure](err); ok {
		return failureText(*failure, runtime, row.Settings)
	}
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return lang.T("The model took too long.")
	}
	return err
}

// Models lists what the agent could use with the draft's settings.
func (e *Engine) Models(ctx context.Context, key ident.PubKey, draft Change) (models []Model, err error) {
	err = e.tryRuntime(ctx, key, draft, false, func(ctx context.Context, runtime runtimes.Runtime, _ Agent) (err error) {
		models, err = runtime.Models(ctx)
		return err
	})
	return models, err
}

// TestModel makes a real model call with the draft's settings. No group's messages go into it.
func (e *Engine) TestModel(ctx context.Context, key ident.PubKey, draft Change) (text string, err error) {
	greeting := e.Snapshot().Language.T("This is a test. Say hello in one short sentence.")
	err = e.tryRuntime(ctx, key, draft, true, func(ctx context.Context, runtime runtimes.Runtime, row Agent) error {
		answer, err := runtime.Answer(ctx, runtimes.Request{System: prompt.System(row.Name, ""), Prompt: greeting})
		text = answer.Text
		return err
	})
	return text, err
}

func (e *Engine) runtime(name Runtime, values settings.Values, key ident.Secret) runtimes.Runtime {
	if usesAdapter(name) {
		return e.pool.Runtime(adapterConfig(name, values))
	}
	return api.New(e.providerConfig(values, key))
}

func adapterConfig(name Runtime, values settings.Values) acp.Config {
	return acp.Config{Runtime: name, Model: values.Get(settings.Model), Effort: values.Get(settings.Effort)}
}

func (e *Engine) providerConfig(values settings.Values, key ident.Secret) api.Config {
	config := api.Config{
		Provider: runtimes.Provider(values.Get(settings.Provider)), BaseURL: values.Get(settings.BaseURL),
		Model: values.Get(settings.Model), Effort: values.Get(settings.Effort), Key: key, HTTPClient: e.client,
	}
	if temperature, err := strconv.ParseFloat(values.Get(settings.Temperature), 64); err == nil {
		config.Temperature = &temperature
	}
	return config
}

func modelAddress(values settings.Values) *url.URL {
	if address, err := url.Parse(values.Get(settings.BaseURL)); err == nil {
		return address
	}
	return new(url.URL)
}

func missingSetting(values settings.Values, hasKey, needsModel bool) *Problem {
	switch provider := runtimes.Provider(values.Get(settings.Provider)); {
	case provider == "":
		return &Problem{Code: CodeProvider, Text: lang.T("Choose a provider or a local model."), Fix: FixSettings}
	case provider == runtimes.OpenAICompatible && values.Get(settings.BaseURL) == "":
		return &Problem{Code: CodeProvider, Text: lang.T("Enter the model server's address."), Fix: FixSettings}
	case provider != runtimes.OpenAICompatible && !hasKey:
		return &Problem{Code: CodeAPIKey, Text: lang.T("Enter your API key for %s.", providerName(values)), Fix: FixSettings}
	case needsModel && values.Get(settings.Model) == "":
		return &Problem{Code: CodeProvider, Text: lang.T("Choose a model."), Fix: FixSettings}
	}
	return nil
}

// modelObstacle is what keeps the agent from trying a turn at all.
func (a *agent) modelObstacle() condition {
	switch runtime := a.definition.Runtime; {
	case !slices.Contains([]Runtime{Claude, Codex, OwnKey}, runtime):
		return because(NeedsSetup, CodeRuntime, unknownRuntime(runtime), FixEditor, a.editorURL())
	case a.usesAdapter():
		return a.adapterObstacle()
	}
	if problem := missingSetting(a.values, keyFits(a.APIKey, a.values), true); problem != nil {
		return condition{state: NeedsSetup, problem: problem}
	}
	if keyFits(a.APIKey, a.values) && a.keys.api == "" {
		return condition{state: Starting}
	}
	return condition{}
}

// localServer is the address of the agent's model server, if that is on this computer.
func (a *agent) localServer() string {
	address := modelAddress(a.values)
	if !a.active() || a.usesAdapter() || address.Port() == "" || !relay.IsLoopback(address.Hostname()) || a.engine.options.HTTPClient != nil {
		return ""
	}
	return address.Host
}

func (a *agent) localServerObstacle() condition {
	if len(a.engine.localDown) == 0 || !a.engine.localDown[a.localServer()] {
		return condition{}
	}
	return a.failureCondition(runtimes.Failure{Kind: runtimes.Unreachable})
}

// watchLocalServer tells the owner that Ollama is not running before a pupil finds out. It only opens a connection.
func (e *Engine) watchLocalServer(ctx context.Context, address string) error {
	defer e.locked(func() { delete(e.localDown, address) })
	dialer := net.Dialer{Timeout: 5 * time.Second}
	for wasDown := false; ; {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		pause := 2 * time.Second
		if err == nil {
			_ = conn.Close()
			pause = e.shared.Dialer.NextPoll()
		}
		if down := err != nil; down != wasDown && ctx.Err() == nil {
			wasDown = down
			e.update(func() {
				e.localDown[address] = down
				for _, a := range e.agents {
					if !down && a.localServer() == address {
						a.revision++
					}
				}
			})
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// superviseModelsLocked runs the checks that the active agents' runtimes call for.
func (e *Engine) superviseModelsLocked() {
	var servers []string
	var probes []probeSpec
	for _, a := range e.agents {
		if server := a.localServer(); server != "" {
			servers = append(servers, server)
		}
		if a.active() && a.usesAdapter() {
			probes = append(probes, probeSpec{a.definition.Runtime, a.subscription().round})
		}
	}
	e.localTasks.Want(servers...)
	e.probeTasks.Want(probes...)
}

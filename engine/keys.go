package engine

import (
	"cmp"
	"context"
	"errors"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/secrets"
)

// keys are an agent's secrets, as far as they could be read. Nothing ever replaces one that could not.
type keys struct {
	signing relay.Key
	api     ident.Secret
	err     error
}

func signingKeyName(agent ident.PubKey) secrets.Name { return secrets.Name("agent:" + agent) }

func apiKeyName(agent ident.PubKey) secrets.Name { return secrets.Name("api-key:" + agent) }

func (e *Engine) signingKey(ctx context.Context, agent ident.PubKey) (relay.Key, error) {
	secret, err := e.secrets.Get(ctx, signingKeyName(agent))
	if err != nil {
		return relay.Key{}, err
	}
	if key, err := relay.KeyFrom(secret); err == nil && key.Public == agent {
		return key, nil
	}
	return relay.Key{}, lang.T("The stored key is damaged.")
}

// storedAPIKey spares the keyring, which may have been locked since the agent read its key.
func (e *Engine) storedAPIKey(ctx context.Context, key ident.PubKey) (loaded ident.Secret, err error) {
	e.locked(func() {
		if a, err := e.agentLocked(key); err == nil {
			loaded = a.keys.api
		}
	})
	if loaded != "" {
		return loaded, nil
	}
	return e.secrets.Get(ctx, apiKeyName(key))
}

func (e *Engine) storeSecret(ctx context.Context, name secrets.Name, secret ident.Secret) error {
	e.secrets.AskAgain()
	err := e.secrets.Set(ctx, name, secret)
	e.update(func() {
		e.keysInFile = e.keysInFile || e.secrets.InFile()
		_ = e.noteFlawLocked(err)
	})
	return err
}

// loadKeys is tried again until it succeeds, so unlocking the keyring is all that the owner has to do.
func (a *agent) loadKeys(ctx context.Context, _ int) (err error) {
	var loaded keys
	var wantsAPIKey bool
	a.engine.locked(func() { loaded, wantsAPIKey = a.keys, a.APIKey != nil })
	if loaded.signing.Secret == "" {
		loaded.signing, err = a.engine.signingKey(ctx, a.key)
	}
	apiKeyGone := false
	if err == nil && wantsAPIKey && loaded.api == "" {
		loaded.api, err = a.engine.secrets.Get(ctx, apiKeyName(a.key))
		failure, _ := errors.AsType[*secrets.Error](err)
		apiKeyGone = failure != nil && failure.Kind == secrets.Missing
	}
	a.update(func() {
		if ctx.Err() != nil {
			return
		}
		if loaded.err = err; apiKeyGone {
			loaded.err = errAPIKeyGone
		}
		a.keys = loaded
		_ = a.engine.noteFlawLocked(err)
	})
	return err
}

var errAPIKeyGone = errors.New("the API key is missing")

func (a *agent) keyObstacle() condition {
	switch {
	case a.keys.signing.Secret != "" && (a.usesAdapter() || !keyFits(a.APIKey, a.values)), a.keys.err == nil:
		return condition{}
	case errors.Is(a.keys.err, errAPIKeyGone):
		return because(NeedsSetup, CodeAPIKey, lang.T("The API key is missing from this computer. Enter it again."), FixSettings, "")
	}
	return condition{state: NeedsSetup, problem: keyProblem(a.keys.err)}
}

func destination(values settings.Values) store.Destination {
	return store.Destination{Provider: values.Get(settings.Provider), Host: modelAddress(values).Hostname()}
}

// keyFits keeps an API key from going to another service than the one it was entered for.
func keyFits(entered *store.Destination, values settings.Values) bool {
	return entered != nil && *bind(entered, values) == destination(values)
}

// bind fills in what was not chosen yet when the key was entered.
func bind(entered *store.Destination, values settings.Values) *store.Destination {
	now := destination(values)
	return &store.Destination{Provider: cmp.Or(entered.Provider, now.Provider), Host: cmp.Or(entered.Host, now.Host)}
}

func (a *agent) apiKey() ident.Secret {
	if !keyFits(a.APIKey, a.values) {
		return ""
	}
	return a.keys.api
}

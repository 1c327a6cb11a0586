package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// onRelay has a connection of its own, so that it also works for an agent that is stopped.
// If group is a channel, that is its community's endpoint where it answers.
func (e *Engine) onRelay(ctx context.Context, key relay.Key, address relay.URL, group string, fn func(*relay.Conn) error) error {
	noConnection := lang.T("No connection to %s. Try again later.", address.Host())
	conn, err := e.shared.Dialer.Dial(ctx, address, key, e.log.Logger)
	if err != nil {
		return cmp.Or(ctx.Err(), error(noConnection))
	}
	defer conn.Close()
	if group != "" {
		if state, _ := conn.Group(ctx, group); state.Parent != "" {
			if endpoint, err := e.shared.Dialer.Dial(ctx, address.Community(state.Parent), key, e.log.Logger); err == nil {
				defer endpoint.Close()
				conn = endpoint
			}
		}
	}
	if err = fn(conn); err != nil && errors.Is(err, conn.Err()) {
		return noConnection
	}
	return err
}

// visit keeps an agent listening to its groups until leave is called. That does not make it answer.
func (e *Engine) visit(key ident.PubKey) (leave func()) {
	var a *agent
	if e.inspect(key, func(found *agent) { a = found }) != nil {
		return func() {}
	}
	a.update(func() { a.visitors++ })
	return func() { a.update(func() { a.visitors-- }) }
}

// catchUp brings an agent's groups and stored messages up to date, also when it is stopped or nothing runs.
// It waits for the given groups, or with none for all, and reports whether that worked for each.
func (e *Engine) catchUp(ctx context.Context, key ident.PubKey, groups ...Group) (fresh bool) {
	defer e.visit(key)()
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for range e.Watch(ctx) {
		settled := false
		if e.inspect(key, func(a *agent) { settled, fresh = a.caughtUp(groups) }) != nil || settled {
			break
		}
	}
	return fresh
}

func (a *agent) caughtUp(groups []Group) (settled, fresh bool) {
	if !a.connects() || a.engine.db == nil || (a.keys.signing.Secret == "" && a.keys.err != nil) {
		return true, false
	}
	fresh = true
	for _, address := range a.relayURLs() {
		onIt := func(g Group) bool { return relay.URL(g.Relay).Host() == address.Host() }
		if len(groups) > 0 && !slices.ContainsFunc(groups, onIt) {
			continue
		}
		state := a.linkTrouble(address).state
		unready := func(g Group) bool { return onIt(g) && !a.status.Ready[addressOf(g.record())] }
		if state == "" && a.definition.Saved && (len(groups) == 0 || slices.ContainsFunc(groups, unready)) {
			state = a.feedTrouble(address).state
		}
		if state == Starting {
			return false, false
		}
		fresh = fresh && state != Offline
	}
	return true, fresh
}

// Prompt is all that the model gets for a turn.
type Prompt struct {
	System string `json:"system"`
	Text   string `json:"text"`
}

// Context is the prompt for a question that the owner would ask in a new thread. The group may be zero.
func (e *Engine) Context(ctx context.Context, key ident.PubKey, group Group, question string) (found Prompt, fresh bool, err error) {
	var address history.Address
	if fresh = true; group.ID != "" {
		address, fresh = addressOf(group.record()), e.catchUp(ctx, key, group)
	}
	var config *chat.Config
	err = e.inspect(key, func(a *agent) { config = a.chatConfig() })
	var turn prompt.Turn
	if err == nil {
		err = e.read(key, func(tx *history.Tx, _ store.Agent) { turn = config.Preview(tx, key, address, question) })
	}
	if err != nil {
		return found, false, err
	}
	text, _, fits := prompt.Build(turn)
	if !fits {
		return found, false, lang.T("The question is too long.")
	}
	return Prompt{System: prompt.System(config.Name, config.Instructions), Text: text}, fresh, nil
}

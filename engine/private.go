package engine

import (
	"context"
	"fmt"
	"slices"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/api"
)

// Private is the owner's own chat with the agents.
func (e *Engine) Private() *private.Desk { return e.desk }

// Tasks is the agents' longer work.
func (e *Engine) Tasks() *tasks.Board { return e.board }

func (e *Engine) openDesk() {
	e.desk = private.New(private.Host{
		Life: e.life, Paths: e.options.Paths, Log: e.log.Logger, Client: e.client, Secrets: e.secrets, StoreSecret: e.storeSecret,
		Database: e.database, StorageText: storageText, Speaker: e.speaker,
		Preferences: func() (preferences settings.Values) {
			e.locked(func() { preferences = values(e.config.Preferences) })
			return preferences
		},
		Knows: func(key ident.PubKey) error {
			_, err := e.Find(string(key))
			return err
		},
	})
	e.board = tasks.NewBoard(e.life, e.desk, func() (language lang.Language) {
		e.locked(func() { language = e.languageLocked() })
		return language
	})
}

// speaker needs neither a relay nor a running agent.
func (e *Engine) speaker(ctx context.Context, key ident.PubKey) (s private.Speaker, err error) {
	row, apiKey, err := e.usable(ctx, key, Change{}, true)
	if err != nil {
		return s, err
	}
	e.locked(func() {
		var a *agent
		if a, err = e.findLocked(string(key), (*agent).listed); err == nil {
			s.Config = a.chatConfig()
		}
	})
	if err != nil {
		return s, err
	}
	s.Identity = fmt.Sprint(key, row.Runtime, row.Settings, s.Revision)
	s.Explain = func(failure runtimes.Failure) lang.Text { return failureText(failure, row.Runtime, row.Settings) }
	if usesAdapter(row.Runtime) {
		config := adapterConfig(row.Runtime, row.Settings)
		s.Runtime = e.pool.Runtime(config)
		config.Turns = e.shared.SubscriptionTurns()
		s.Private = e.pool.Private(config)
		return s, nil
	}
	config := e.providerConfig(row.Settings, apiKey)
	if s.LocalServer != "" {
		config.HTTPClient = e.shared.Lines.GiveWay(s.LocalServer, e.client, func() bool { return e.questionsWaitAt(s.LocalServer) })
	}
	s.Runtime, s.Private = api.New(config), api.NewPrivate(config)
	return s, nil
}

func (e *Engine) resumeTasks() {
	if err := e.board.Resume(); err != nil && e.life.Err() == nil {
		e.log.Warn("cannot resume the tasks", "error", err)
	}
}

func (e *Engine) questionsWaitAt(server string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(e.agents, func(a *agent) bool { return a.chat != nil && a.chat.WaitsAt(server) })
}

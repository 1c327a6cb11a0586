package engine

import (
	"context"
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

const (
	// startPatience is how long Start waits to see the outcome.
	startPatience = 5 * time.Second
	longestPause  = 366 * 24 * time.Hour
)

// Start also ends a pause, and tries again whatever has failed. It returns once the agent listens,
// so that a question asked next is not mistaken for one asked while it was stopped.
func (e *Engine) Start(ctx context.Context, key ident.PubKey) error {
	e.secrets.AskAgain()
	err := e.edit(key, func(a *agent) error {
		if blocked := a.ownerObstacle(); blocked.problem != nil && blocked.state != Paused {
			return blocked.problem.Text
		}
		a.Stopped, a.leftOut, a.Started = false, false, time.Now().Round(0)
		a.pauseUntil(time.Now())
		a.revision++
		a.retrySidecars()
		if a.usesAdapter() && a.adapterObstacle().state == NeedsSetup {
			a.subscription().round++
		}
		return nil
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for snapshot := range e.Watch(ctx) {
		if !slices.ContainsFunc(snapshot.Agents, func(row Agent) bool { return row.PubKey == key && row.State == Starting }) {
			break
		}
	}
	return nil
}

// Stop holds across restarts. What is asked meanwhile is never answered.
func (e *Engine) Stop(key ident.PubKey) error {
	return e.edit(key, func(a *agent) error {
		a.Stopped = true
		return nil
	})
}

// Pause is Stop for a set time.
func (e *Engine) Pause(key ident.PubKey, length time.Duration) error {
	if length <= 0 || length > longestPause {
		return lang.T("A pause can last up to a year. For longer, stop the agent.")
	}
	return e.edit(key, func(a *agent) error {
		a.pauseUntil(time.Now().Add(length))
		return nil
	})
}

// pauseUntil moves the end of the current pause, or begins one.
func (a *agent) pauseUntil(end time.Time) {
	now := time.Now().Round(0).Truncate(time.Millisecond)
	end, a.Quiet = end.Round(0).Truncate(time.Millisecond), slices.Clone(a.Quiet)
	if i := slices.IndexFunc(a.Quiet, func(i store.Interval) bool { return i.Until.After(now) }); i >= 0 {
		a.Quiet[i].Until = end
	} else if end.After(now) {
		a.Quiet = append(a.Quiet, store.Interval{From: now, Until: end})
	}
}

// SetBlocked makes an agent deaf to one person, or lets it hear them again.
func (e *Engine) SetBlocked(key, person ident.PubKey, blocked bool) error {
	return e.edit(key, func(a *agent) error {
		if blocked && person == a.Owner {
			return lang.T("The owner cannot be blocked.")
		}
		if a.Blocked = slices.DeleteFunc(slices.Clone(a.Blocked), func(other ident.PubKey) bool { return other == person }); blocked {
			a.Blocked = append(a.Blocked, person)
		}
		return nil
	})
}

// Remove takes an agent off the list and erases its messages, chats and tasks. Its keys go only with deleteKey.
func (e *Engine) Remove(ctx context.Context, key ident.PubKey, deleteKey bool) error {
	var removed *agent
	err := e.edit(key, func(a *agent) error {
		removed = a
		return nil
	})
	// The keys go first: if the keyring is locked, the row stays and the owner can try again.
	if removed != nil {
		if err := e.desk.ForgetServers(ctx, key); err != nil {
			return err
		}
	}
	if removed != nil && deleteKey {
		e.secrets.AskAgain()
		if err = e.secrets.Delete(ctx, apiKeyName(key)); err == nil {
			err = e.secrets.Delete(ctx, signingKeyName(key))
		}
	}
	if err != nil {
		return err
	}
	e.update(func() {
		removed.Stage, removed.Groups, removed.hasLeft = store.Retired, nil, true
		removed.recordChanged()
	})
	removed.close()
	e.desk.Dismiss(key)
	e.forgetLeftGroups()
	if deleteKey {
		e.update(func() {
			e.agents, e.unsaved = slices.DeleteFunc(e.agents, func(a *agent) bool { return a == removed }), true
		})
	}
	removed.log.Info("removed", "with_key", deleteKey)
	return e.saveAgents()
}

// discard drops a key that never became an agent.
func (e *Engine) discard(key ident.PubKey) {
	if err := e.Remove(context.Background(), key, true); err != nil {
		e.log.Warn("cannot delete an unused key yet", "error", err)
	}
}

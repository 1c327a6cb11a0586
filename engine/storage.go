package engine

import (
	"errors"
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

func values(stored map[string]string) settings.Values {
	typed := make(settings.Values, len(stored))
	for key, value := range stored {
		typed[settings.Key(key)] = value
	}
	return typed
}

func stored(typed settings.Values) map[string]string {
	plain := make(map[string]string, len(typed))
	for key, value := range typed {
		plain[string(key)] = value
	}
	return plain
}

// load goes on without a file that it cannot use, and names that file among the problems.
func (e *Engine) load() error {
	paths := e.options.Paths
	config, configErr := paths.ReadConfig()
	records, agentsErr := paths.ReadAgents()
	for i, record := range records {
		clean, err := settings.Agent.Apply(nil, values(record.Settings))
		if records[i].Settings = stored(clean); err != nil {
			records, agentsErr = nil, &store.FileError{Path: paths.AgentsFile(), Flaw: store.Damaged}
			break
		}
	}
	e.config = config
	for _, record := range records {
		e.agents = append(e.agents, e.newAgent(record))
	}
	_ = e.noteFlawLocked(e.secrets.CheckFile()) // any other failure shows on the rows
	e.keysInFile = e.secrets.InFile()
	e.openDatabase()
	return errors.Join(e.noteFlawLocked(configErr), e.noteFlawLocked(agentsErr))
}

// noteFlawLocked keeps an error that names a flawed file, and returns any other.
func (e *Engine) noteFlawLocked(err error) error {
	flaw, ok := errors.AsType[*store.FileError](err)
	if !ok {
		return err
	}
	e.flaws[flaw.Path] = flaw
	return nil
}

func (e *Engine) flawLocked(path string) error {
	if flaw := e.flaws[path]; flaw != nil {
		return flaw
	}
	return nil
}

func (e *Engine) openDatabase() {
	defer e.recountSuggestions()
	db, err := history.Open(database.Path(e.options.Paths.Data))
	var agents []*agent
	e.locked(func() { agents = slices.Clone(e.agents) })
	work := make([]workload, len(agents))
	if err == nil {
		now := time.Now()
		// A failure here comes up again when an agent starts, and is shown then.
		_ = db.Change(func(tx *history.Tx) {
			for i, a := range agents {
				work[i] = workload{tx.CountWaiting(a.key), now, tx.Day(a.key, now)}
			}
		})
	}
	e.update(func() {
		e.db, e.dbErr = db, e.noteFlawLocked(err)
		for i, a := range agents {
			a.work = work[i]
		}
	})
}

func (e *Engine) database() (*history.DB, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.db == nil {
		return nil, errors.Join(e.flawLocked(database.Path(e.options.Paths.Data)), e.dbErr, errNoDatabase)
	}
	return e.db, nil
}

var errNoDatabase = errors.New("the database is not open")

// MoveAside renames a file that a problem names, and goes on with a new one. It returns the new name.
func (e *Engine) MoveAside(path string) (string, error) {
	isDatabase := path == database.Path(e.options.Paths.Data)
	var flaw error
	var db *history.DB
	var agents []*agent
	e.update(func() {
		if flaw = e.flawLocked(path); flaw != nil && isDatabase {
			db, e.db, agents = e.db, nil, slices.Clone(e.agents)
		}
	})
	if flaw == nil {
		return "", lang.T("Nothing is wrong with %s.", path)
	}
	if db != nil {
		for _, a := range agents {
			a.harnessTasks.Settle()
			e.desk.Dismiss(a.key)
		}
		_ = db.Close() // it is damaged already
	}
	target, err := store.MoveAside(path)
	if err != nil {
		return "", err
	}
	e.log.Info("moved a file aside", "to", target)
	e.update(func() {
		delete(e.flaws, path)
		for _, a := range e.agents {
			a.revision++
		}
	})
	if isDatabase {
		e.openDatabase()
	}
	return target, nil
}

// edit changes an agent's record and saves it. A change that cannot be saved still holds, and is saved later:
// a full disk must not keep the owner from stopping an agent.
func (e *Engine) edit(key ident.PubKey, change func(*agent) error) (err error) {
	e.update(func() {
		var a *agent
		if a, err = e.agentLocked(key); err == nil {
			if err = change(a); err == nil {
				a.recordChanged()
			}
		}
	})
	if err != nil {
		return err
	}
	return e.saveAgents()
}

func (e *Engine) agentLocked(key ident.PubKey) (*agent, error) {
	return e.findLocked(string(key), func(a *agent) bool { return a.key == key })
}

func (e *Engine) saveAgents() error {
	e.saving.Lock()
	defer e.saving.Unlock()
	var records []store.Agent
	unsaved := false
	e.locked(func() {
		unsaved, e.unsaved = e.unsaved, false
		for _, a := range e.agents {
			records = append(records, a.Agent)
		}
	})
	if !unsaved {
		return nil
	}
	err := e.options.Paths.WriteAgents(records)
	e.locked(func() {
		e.unsaved, e.saveErr = e.unsaved || err != nil, err
		e.publishLocked()
	})
	if err != nil {
		return lang.T("%s The change holds only while the app runs, until it can be saved.", storageText(err))
	}
	return nil
}

// editConfig saves a change before it takes effect.
func (e *Engine) editConfig(change func(*store.Config) error) (err error) {
	e.saving.Lock()
	defer e.saving.Unlock()
	var config store.Config
	e.locked(func() { config, err = e.config, e.flawLocked(e.options.Paths.ConfigFile()) })
	if err == nil {
		err = change(&config)
	}
	if err != nil {
		return err
	}
	if err := e.options.Paths.WriteConfig(config); err != nil {
		return storageText(err)
	}
	e.update(func() {
		moved := e.config.Site.Origin != config.Site.Origin
		e.config = config
		for _, a := range e.agents {
			if moved {
				a.recordChanged()
			}
		}
	})
	return nil
}

// SetPreferences changes settings of the table settings.App.
func (e *Engine) SetPreferences(changes settings.Values) error {
	// Tools stop also when the change cannot be saved.
	if given, err := settings.App.Apply(settings.Values{settings.Tools: settings.On}, changes); err == nil && !given.IsOn(settings.Tools) {
		defer e.desk.StopTools()
	}
	return e.editConfig(func(config *store.Config) error {
		next, err := settings.App.Apply(values(config.Preferences), changes)
		config.Preferences = stored(next)
		return err
	})
}

// keepHouse saves what was learnt from relays, erases what must go, and notices the passing of time.
func (e *Engine) keepHouse() {
	var expired time.Time
	for {
		if err := e.saveAgents(); err != nil {
			e.log.Error("cannot save the agents", "error", err)
		}
		e.forgetLeftGroups()
		if now := time.Now().Round(0); now.Sub(expired) > time.Hour {
			expired = now
			e.expire(now)
		}
		select {
		case <-e.life.Done():
			return
		case <-e.chores:
		case <-time.After(e.shared.Dialer.NextPoll()):
			noDatabase := false
			e.update(func() { noDatabase = e.dbErr != nil })
			if noDatabase {
				e.openDatabase()
			}
		}
	}
}

func (e *Engine) expire(now time.Time) {
	var abandoned []ident.PubKey
	e.locked(func() {
		for _, a := range e.agents {
			if a.Stage == store.Pairing && now.Sub(a.Created) > 2*pairingTime {
				abandoned = append(abandoned, a.key)
			}
		}
	})
	for _, key := range abandoned {
		e.discard(key)
	}
	e.erase(func(tx *history.Tx) { tx.Expire(now) })
}

func (e *Engine) forgetLeftGroups() {
	e.forgetting.Lock()
	defer e.forgetting.Unlock()
	var leavers []*agent
	e.locked(func() {
		for _, a := range e.agents {
			for address, until := range a.doubted {
				if time.Now().After(until) {
					delete(a.doubted, address)
					a.hasLeft = true
				}
			}
			if a.hasLeft {
				leavers, a.hasLeft = append(leavers, a), false
			}
		}
	})
	for _, a := range leavers {
		erased := e.erase(func(tx *history.Tx) {
			tx.ForgetGroups(a.key, func(address history.Address) (keep bool) {
				e.locked(func() { keep = a.keepsMessagesOf(address) || a.mayReturnTo(address) })
				return keep
			})
			tx.ForgetNotes(a.key, a.followed())
			waiting := tx.CountWaiting(a.key)
			retired := false
			if e.locked(func() { a.work.waiting, retired = waiting, a.Stage == store.Retired }); retired {
				(&chats.Tx{Tx: tx.Tx}).ForgetPrivate(a.key)
			}
		})
		a.update(func() { a.hasLeft = a.hasLeft || !erased })
	}
}

func (e *Engine) erase(fn func(*history.Tx)) (done bool) {
	defer e.recountSuggestions()
	db, err := e.database()
	if err == nil {
		if err = db.Change(fn); err != nil {
			e.log.Error("cannot erase old messages", "error", err)
		}
	}
	return err == nil
}

// Package engine owns all state: front ends send it commands and draw its snapshots.
package engine

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/jeandeaual/go-locale"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/logbook"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/supervisor"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/acp"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/secrets"
)

// Paths are the directories of one installation.
type Paths = store.Paths

// UserPaths are the user's XDG directories.
func UserPaths() Paths { return store.UserPaths() }

// PathsUnder keeps everything below one directory.
func PathsUnder(root string) Paths { return store.PathsUnder(root) }

// Options say where an engine lives.
type Options struct {
	Paths   Paths
	Version string
	// NoKeyring keeps keys in the file, without a warning: for a practice run.
	NoKeyring  bool
	HTTPClient *http.Client // nil for the system's network
	LogTo      io.Writer    // gets the log as well, as text
}

// Engine is safe for concurrent use. Snapshot, Watch and Find touch neither disk nor network.
type Engine struct {
	options  Options
	client   *http.Client
	log      *logbook.Book
	secrets  *secrets.Store
	shared   *chat.Shared
	adapters *adapters.Manager
	pool     *acp.Pool
	desk     *private.Desk
	board    *tasks.Board
	system   lang.Language

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	chores     supervisor.Signal
	siteTasks  supervisor.Set[string]
	probeTasks supervisor.Set[probeSpec]
	localTasks supervisor.Set[string]

	// saving is held while a JSON file is written. Take it before mu.
	saving sync.Mutex
	// forgetting lets whoever asks for an erasure wait for one that is under way. Take it before mu.
	forgetting sync.Mutex

	// mu guards all below and every agent. It is never held during I/O.
	mu         sync.Mutex
	config     store.Config
	agents     []*agent
	db         *history.DB
	flaws      map[string]*store.FileError // by path
	dbErr      error                       // why db is nil, if not for a flaw
	unsaved    bool
	saveErr    error
	keysInFile bool
	running    bool
	subscribed map[Runtime]*subscription
	localDown  map[string]bool // model servers on this computer that take no connection
	watchers   map[supervisor.Signal]bool
}

// Open does local work only and starts no agent. The caller holds the data directory's lock.
func Open(options Options) (*Engine, error) {
	paths := options.Paths
	if err := paths.Create(); err != nil {
		return nil, err
	}
	e := &Engine{
		options: options, client: options.HTTPClient, system: SystemLanguage(),
		log: logbook.Open(paths.State, options.LogTo), secrets: secrets.Open(paths.Data, !options.NoKeyring),
		adapters: adapters.New(paths.Data), chores: supervisor.NewSignal(),
		flaws: map[string]*store.FileError{}, subscribed: map[Runtime]*subscription{},
		localDown: map[string]bool{}, watchers: map[supervisor.Signal]bool{},
	}
	if e.client == nil {
		e.client = newHTTPClient()
	}
	e.shared, e.pool = chat.NewShared(relay.NewDialer(e.client)), acp.NewPool(e.adapters, e.log.Logger)
	e.siteTasks.Run, e.probeTasks.Run, e.localTasks.Run = e.refreshSite, e.probe, e.watchLocalServer
	e.life, e.end = context.WithCancel(context.Background())
	e.openDesk()
	if err := e.load(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// newHTTPClient keeps a class's connections to the model open, so that the next questions need no handshakes.
func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	return &http.Client{Transport: transport}
}

// SystemLanguage is the language that the app speaks unless the user has chosen one.
func SystemLanguage() lang.Language {
	if code, _ := locale.GetLanguage(); lang.Language(code) == lang.German {
		return lang.German
	}
	return lang.English
}

func (e *Engine) languageLocked() lang.Language {
	if chosen := lang.Language(e.config.Preferences[string(settings.Language)]); chosen == lang.German || chosen == lang.English {
		return chosen
	}
	return e.system
}

// Logger writes to the app's log, which must hold no key and no message text.
func (e *Engine) Logger() *slog.Logger { return e.log.Logger }

// StartAgents brings the named agents online, or all of them, and returns at once.
func (e *Engine) StartAgents(names ...string) error {
	if db, err := e.database(); err == nil {
		_ = db.Change(func(tx *history.Tx) { e.shared.Dialer.Trust(tx.Verified()) }) // only a cache
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	var chosen []*agent
	for _, name := range names {
		a, err := e.findLocked(name, (*agent).listed)
		if err != nil {
			return err
		}
		chosen = append(chosen, a)
	}
	for _, a := range e.agents {
		a.leftOut = len(names) > 0 && !slices.Contains(chosen, a)
	}
	if !e.running && e.life.Err() == nil {
		e.running = true
		e.background.Go(e.keepHouse)
		e.background.Go(e.resumeTasks)
	}
	e.reconcileLocked()
	return nil
}

// Close stops every agent and says so to its relays.
func (e *Engine) Close() error {
	e.mu.Lock()
	ran := e.running
	e.running = false
	e.end()
	agents := slices.Clone(e.agents)
	e.mu.Unlock()
	var closing sync.WaitGroup
	for _, a := range agents {
		closing.Go(a.close)
	}
	e.siteTasks.Close()
	e.probeTasks.Close()
	e.localTasks.Close()
	closing.Wait()
	e.background.Wait()
	e.board.Close()
	e.desk.Close()
	e.pool.Close()
	e.client.CloseIdleConnections()
	err := e.saveAgents()
	if db, _ := e.database(); db != nil {
		if ran {
			_ = db.Change(func(tx *history.Tx) { tx.SaveVerified(e.shared.Dialer.Verified()) }) // only a cache
		}
		err = errors.Join(err, db.Close())
	}
	return errors.Join(err, e.log.Close())
}

// Snapshot is the engine's state now.
func (e *Engine) Snapshot() Snapshot {
	e.mu.Lock()
	defer e.mu.Unlock()
	snapshot := Snapshot{
		Running: e.running, Site: e.config.Site.Origin, SiteName: e.config.Site.Name, Agents: []Agent{},
		Problems: e.problemsLocked(), Preferences: values(e.config.Preferences), Language: e.languageLocked(),
		Update: e.offeredUpdateLocked(),
	}
	for _, a := range e.agents {
		if a.listed() {
			snapshot.Agents = append(snapshot.Agents, a.row())
		}
	}
	return snapshot
}

// Watch yields the current snapshot, and then the latest after each change. A slow reader only skips some.
func (e *Engine) Watch(ctx context.Context) <-chan Snapshot {
	snapshots, changed := make(chan Snapshot), supervisor.NewSignal()
	e.mu.Lock()
	e.watchers[changed] = true
	e.mu.Unlock()
	changed.Ring()
	go func() {
		defer close(snapshots)
		defer e.locked(func() { delete(e.watchers, changed) })
		var latest Snapshot
		var out chan<- Snapshot // nil once the latest has been taken
		for {
			select {
			case <-changed:
				latest, out = e.Snapshot(), snapshots
			case out <- latest:
				out = nil
			case <-ctx.Done():
				return
			case <-e.life.Done():
				return
			}
		}
	}()
	return snapshots
}

func (e *Engine) locked(fn func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	fn()
}

// update changes state, and then brings what runs in line with it.
func (e *Engine) update(fn func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	fn()
	e.reconcileLocked()
}

func (e *Engine) reconcileLocked() {
	for _, a := range e.agents {
		if e.running || (a.visitors > 0 && e.life.Err() == nil) {
			a.reconcile()
		}
	}
	if e.running {
		e.superviseModelsLocked()
		e.siteTasks.Want(e.config.Site.Origin)
	}
	e.publishLocked()
}

func (e *Engine) publishLocked() {
	for watcher := range e.watchers {
		watcher.Ring()
	}
}

// Find takes a name in any letter case, an npub, or a hex key or its start.
func (e *Engine) Find(name string) (Agent, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	a, err := e.findLocked(name, (*agent).listed)
	if err != nil {
		return Agent{}, err
	}
	return a.row(), nil
}

// FindRemoved finds an agent that was removed without its keys. Remove can still delete those.
func (e *Engine) FindRemoved(name string) (ident.PubKey, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	a, err := e.findLocked(name, func(a *agent) bool { return a.Stage == store.Retired })
	if err != nil {
		return "", false
	}
	return a.PubKey, true
}

func (e *Engine) findLocked(name string, among func(*agent) bool) (*agent, error) {
	name = relay.OneLine(name)
	prefix := strings.ToLower(name)
	if key, err := ident.ParsePubKey(name); err == nil {
		prefix = string(key)
	}
	var named, keyed []*agent
	for _, a := range e.agents {
		switch {
		case name == "" || !among(a):
		case strings.EqualFold(a.name(), name):
			named = append(named, a)
		case strings.HasPrefix(string(a.PubKey), prefix):
			keyed = append(keyed, a)
		}
	}
	if len(named) == 0 {
		named = keyed
	}
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) == 0:
		if err := e.flawLocked(e.options.Paths.AgentsFile()); err != nil {
			return nil, err
		}
		return nil, lang.T("There is no agent %q on this computer.", name)
	}
	candidates := make([]string, len(named))
	for i, a := range named {
		candidates[i] = a.name() + " (" + a.PubKey.Short() + ")"
	}
	return nil, lang.T("%q fits several agents: %s. Use the start of a key.", name, strings.Join(candidates, ", "))
}

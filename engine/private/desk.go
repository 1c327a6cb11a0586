// Package private is the owner's own chat with an agent, the only place where the built-in harness has tools.
package private

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"slices"
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/chat"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/secrets"
)

// Host is what the desk needs of the engine.
type Host struct {
	Life        context.Context
	Paths       store.Paths
	Log         *slog.Logger
	Client      *http.Client
	Secrets     *secrets.Store
	StoreSecret func(context.Context, secrets.Name, ident.Secret) error
	Database    func() (*history.DB, error)
	// StorageText words a failure to write.
	StorageText func(error) lang.Text
	Preferences func() settings.Values
	// Speaker fails with what the owner has to set up first.
	Speaker func(context.Context, ident.PubKey) (Speaker, error)
	// Knows fails for a key that is no agent on the list.
	Knows func(ident.PubKey) error
}

// Speaker is an agent as it would answer now.
type Speaker struct {
	*chat.Config // as in groups, with its Runtime set
	Private      runtimes.Private
	// Identity changes whenever the abilities may.
	Identity string
	Explain  func(runtimes.Failure) lang.Text
}

// Desk holds the chats and their running turns. It is safe for concurrent use, and costs nothing until it is used.
// Turn, Watch, Decide and a Turn's methods touch neither disk nor network; keep the others off a window's goroutine.
type Desk struct {
	host    Host
	working sync.WaitGroup
	changes changes

	sweeping sync.Mutex
	swept    *database.DB

	// mu guards all below. Take it before a turn's.
	mu        sync.Mutex
	turns     map[ChatID]*Turn
	leaving   bool
	revision  int
	abilities map[string]Abilities // by Speaker.Identity
}

// New does no I/O.
func New(host Host) *Desk {
	return &Desk{host: host, turns: map[ChatID]*Turn{}, abilities: map[string]Abilities{}}
}

// database first closes the exchanges that a crash has left open.
func (d *Desk) database() (*chats.DB, error) {
	shared, err := d.host.Database()
	if err != nil {
		return nil, err
	}
	db := &chats.DB{DB: shared.DB}
	d.sweeping.Lock()
	defer d.sweeping.Unlock()
	if d.swept != db.DB {
		if err := db.Change((*chats.Tx).InterruptAnswers); err != nil {
			return nil, d.host.StorageText(err)
		}
		d.swept = db.DB
	}
	return db, nil
}

// Read looks into the database.
func (d *Desk) Read(fn func(*chats.Tx)) error {
	db, err := d.database()
	if err != nil {
		return err
	}
	return db.Read(fn)
}

// Change writes to the database and tells the watchers.
func (d *Desk) Change(fn func(*chats.Tx)) error {
	defer d.update(func() { d.revision++ })
	return d.save(fn)
}

func (d *Desk) save(fn func(*chats.Tx)) error {
	db, err := d.database()
	if err != nil {
		return err
	}
	if err := db.Change(fn); err != nil {
		return d.host.StorageText(err)
	}
	return nil
}

func (d *Desk) update(fn func()) {
	d.mu.Lock()
	fn()
	d.mu.Unlock()
	d.changes.ring()
}

// Chats lists an agent's latest chats. With a query, only those in which its words, or longer ones, occur together.
func (d *Desk) Chats(agent ident.PubKey, query string, limit int) (found []Chat, err error) {
	err = d.Read(func(tx *chats.Tx) { found = tx.Chats(agent, query, limit) })
	return found, err
}

// Exchanges is the page of a chat that ends before an exchange, or its last page for 0, oldest first.
func (d *Desk) Exchanges(chat ChatID, before ExchangeID, limit int) (page []Exchange, err error) {
	turn := d.Turn(chat)
	err = d.Read(func(tx *chats.Tx) {
		for _, row := range tx.ChatPage(chat, cmp.Or(before, math.MaxInt64), limit) {
			page = append(page, exchangeOf(row))
		}
	})
	turn = cmp.Or(d.Turn(chat), turn)
	for i, x := range page {
		if turn != nil && turn.ID == x.ID {
			page[i] = turn.Progress().Exchange
		} else if x.State == Answering { // its end could not be saved
			page[i].State = Interrupted
		}
	}
	return page, err
}

// Events is what the provider or adapter sent, one JSON value in each line. Only the latest exchanges keep theirs.
func (d *Desk) Events(id ExchangeID) (lines string, err error) {
	if running := d.running(func(t *Turn) bool { return t.ID == id }); len(running) > 0 {
		return running[0].events(), nil
	}
	err = d.Read(func(tx *chats.Tx) { lines = tx.Events(id) })
	return lines, err
}

// Delete stops a chat's turn and erases the chat with its files.
func (d *Desk) Delete(chat ChatID) error {
	d.stop(ErrStopped, func(t *Turn) bool { return t.Chat == chat })
	return d.Change(func(tx *chats.Tx) { tx.DeleteChat(chat) })
}

// Dismiss ends the turns of an agent whose chats are about to go.
func (d *Desk) Dismiss(agent ident.PubKey) {
	d.stop(ErrStopped, func(t *Turn) bool { return t.Agent == agent })
}

// Turn is the turn that runs in a chat, or nil.
func (d *Desk) Turn(chat ChatID) *Turn {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.turns[chat]
}

func (d *Desk) running(chosen func(*Turn) bool) []*Turn {
	d.mu.Lock()
	defer d.mu.Unlock()
	turns := slices.SortedFunc(maps.Values(d.turns), func(a, b *Turn) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(turns, func(t *Turn) bool { return !chosen(t) })
}

func anyTurn(*Turn) bool { return true }

// stop returns when the turns have ended.
func (d *Desk) stop(cause error, chosen func(*Turn) bool) {
	turns := d.running(chosen)
	for _, t := range turns {
		t.cancel(cause)
	}
	for _, t := range turns {
		<-t.done
	}
}

// Overview is what goes on in all chats.
type Overview struct {
	// Revision rises when a chat, a task or a tool set-up has changed: read again what is shown.
	Revision int
	Turns    []*Turn
	Requests []Request
}

// Watch yields the overview now, and the latest after each change. A slow reader only skips some.
func (d *Desk) Watch(ctx context.Context) <-chan Overview {
	return watch(ctx, d.host.Life.Done(), &d.changes, func() (Overview, bool) {
		d.mu.Lock()
		overview := Overview{Revision: d.revision}
		d.mu.Unlock()
		overview.Turns = d.running(anyTurn)
		for _, t := range overview.Turns {
			overview.Requests = append(overview.Requests, t.Progress().Requests...)
		}
		return overview, false
	})
}

// ErrLeaving ends a turn that has not begun because the engine is about to close.
var ErrLeaving = errors.New("the engine is closing")

// Finish lets the running turns end and begins no others, so that closing the engine cuts none short.
func (d *Desk) Finish(ctx context.Context) {
	d.update(func() { d.leaving = true })
	finished := make(chan struct{})
	go func() {
		d.working.Wait()
		close(finished)
	}()
	select {
	case <-finished:
	case <-ctx.Done():
	}
}

// Close waits for the turns, once the host's life has ended.
func (d *Desk) Close() { d.Finish(context.Background()) }

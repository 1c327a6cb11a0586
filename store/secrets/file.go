package secrets

import (
	"os"
	"sync"
	"sync/atomic"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

type keySet map[Name]ident.Secret

type content struct {
	store.Header
	Keys keySet `json:"keys"`
}

func header() store.Header { return store.Header{Format: "edufeed-agent/secrets", Version: 1} }

// file is secrets.json. It is read for every call, so that a repair by hand takes effect at once.
type file struct {
	path      string
	mu        sync.Mutex
	holdsKeys atomic.Bool
}

func (f *file) read() (keySet, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.readLocked()
}

func (f *file) put(name Name, key ident.Secret) error {
	return f.change(func(keys keySet) { keys[name] = key })
}

func (f *file) remove(name Name) error {
	return f.change(func(keys keySet) { delete(keys, name) })
}

func (f *file) readLocked() (keySet, error) {
	stored, err := store.ReadJSON[content](f.path, header())
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(f.path); err == nil && info.Mode().Perm()&0o077 != 0 {
		return nil, &Error{Kind: Exposed, Path: f.path}
	}
	f.holdsKeys.Store(len(stored.Keys) > 0)
	if stored.Keys == nil {
		return keySet{}, nil
	}
	return stored.Keys, nil
}

func (f *file) change(edit func(keySet)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	keys, err := f.readLocked()
	if err != nil {
		return err
	}
	edit(keys)
	if err := store.WriteJSON(f.path, content{header(), keys}); err != nil {
		return err
	}
	f.holdsKeys.Store(len(keys) > 0)
	return nil
}

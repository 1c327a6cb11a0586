// Package secrets keeps keys in the system keyring, or in a private file where there is none.
package secrets

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/zalando/go-keyring"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

const service = "edufeed-agent"

// Name identifies a key. All data directories share one keyring, so it should contain the agent's public key.
type Name string

// Store holds the keys of one data directory. It is safe for concurrent use.
type Store struct {
	file   *file
	ring   *ring  // nil when only the file is used
	marker string // exists once the keyring has held a key
}

// Open does no I/O.
func Open(dataDir string, useKeyring bool) *Store {
	s := &Store{file: &file{path: filepath.Join(dataDir, "secrets.json")}, marker: filepath.Join(dataDir, "keyring-used")}
	if useKeyring {
		s.ring = newRing()
	}
	return s
}

// Get finds a key in the file or the keyring. A locked keyring asks for its password once; see AskAgain.
func (s *Store) Get(ctx context.Context, name Name) (ident.Secret, error) {
	keys, err := s.file.read()
	if key, ok := keys[name]; ok || err != nil {
		return key, err
	}
	var key string
	err = s.inKeyring(ctx, func() (err error) {
		key, err = keyring.Get(service, string(name))
		return err
	})
	if errors.Is(err, keyring.ErrNotFound) || s.neverHadKeyring(err) {
		return "", &Error{Kind: Missing}
	}
	if err != nil {
		return "", err
	}
	return ident.Secret(key), nil
}

// Set stores a key. A keyring that is locked or out of reach is an error, and no reason to use the file.
func (s *Store) Set(ctx context.Context, name Name, key ident.Secret) error {
	keys, err := s.file.read()
	if err != nil {
		return err
	}
	s.AskAgain()
	err = s.inKeyring(ctx, func() error {
		if err := keyring.Set(service, string(name), string(key)); err != nil {
			return err
		}
		return os.WriteFile(s.marker, nil, 0o600)
	})
	_, inFile := keys[name]
	switch {
	case err == nil && inFile:
		return s.file.remove(name)
	case s.neverHadKeyring(err), inFile && is(err, Absent):
		return s.file.put(name, key)
	}
	return err
}

// Delete removes a key. One that does not exist counts as removed.
func (s *Store) Delete(ctx context.Context, name Name) error {
	keys, err := s.file.read()
	if err != nil {
		return err
	}
	if _, inFile := keys[name]; inFile {
		return s.file.remove(name)
	}
	s.AskAgain()
	err = s.inKeyring(ctx, func() error { return keyring.Delete(service, string(name)) })
	if errors.Is(err, keyring.ErrNotFound) || s.neverHadKeyring(err) {
		return nil
	}
	return err
}

// Check reports what would keep a key from being read or stored.
func (s *Store) Check(ctx context.Context) error {
	if err := s.CheckFile(); err != nil {
		return err
	}
	if err := s.inKeyring(ctx, func() error { return nil }); !s.neverHadKeyring(err) {
		return err
	}
	return nil
}

// CheckFile is the part of Check that is quick enough for start-up.
func (s *Store) CheckFile() error {
	_, err := s.file.read()
	return err
}

// InFile reports whether secrets.json held a key when it was last read or written.
func (s *Store) InFile() bool { return s.file.holdsKeys.Load() }

// AskAgain lets a locked keyring ask for its password again. Call it when the user retries.
func (s *Store) AskAgain() {
	if s.ring != nil {
		s.ring.asked.Store(false)
	}
}

func (s *Store) inKeyring(ctx context.Context, action func() error) error {
	if s.ring == nil {
		return &Error{Kind: Absent}
	}
	return s.ring.do(ctx, action)
}

func (s *Store) neverHadKeyring(err error) bool {
	if !is(err, Absent) {
		return false
	}
	_, err = os.Stat(s.marker)
	return s.ring == nil || errors.Is(err, os.ErrNotExist)
}

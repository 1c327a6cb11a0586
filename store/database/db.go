// Package database is state.db: its format and its transactions. The queries are in history and chats.
package database

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

const (
	applicationID = 0x45644167 // "EdAg"
	formatVersion = 1
)

//go:embed groups.sql
var groupsSchema string

//go:embed private.sql
var privateSchema string

// DB is state.db.
type DB struct {
	path string
	pool *sql.DB

	mu     sync.Mutex
	writer *session
}

// Path is where the database lies in a data directory.
func Path(dataDir string) string { return filepath.Join(dataDir, "state.db") }

// Open opens or creates the database. A file that cannot be used is a *store.FileError, and stays untouched.
func Open(path string) (*DB, error) {
	// SQLite would create the file readable by all, and gives its side files the same mode.
	if _, err := os.Stat(path); err != nil {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return nil, err
		}
	}
	// synchronous=NORMAL survives a killed process. What a power cut takes is found again on the relay.
	options := url.Values{"_pragma": {"busy_timeout(5000)", "foreign_keys(1)", "synchronous(NORMAL)", "secure_delete(1)", "temp_store(MEMORY)"}}
	pool, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(1)
	db := &DB{path: path, pool: pool}
	if db.writer, err = db.connect(); err == nil {
		err = db.prepare()
	}
	if err != nil {
		_ = db.Close()
		return nil, db.explain(err)
	}
	return db, nil
}

func (db *DB) prepare() error {
	tx := &Tx{session: db.writer}
	var application, version, tables int
	tx.Scan("SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
		nil, &application, &version, &tables)
	switch {
	case tx.err != nil:
		return tx.err
	case application == 0 && tables == 0:
		_, err := db.writer.conn.ExecContext(context.Background(), fmt.Sprintf(
			"PRAGMA journal_mode = WAL; BEGIN; %s; PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
			groupsSchema+privateSchema, applicationID, formatVersion))
		return err
	case application != applicationID:
		return &store.FileError{Path: db.path, Flaw: store.Foreign}
	case version > formatVersion:
		return &store.FileError{Path: db.path, Flaw: store.Newer}
	}
	// A backup made with VACUUM INTO comes back in another journal mode.
	tx.Exec("PRAGMA journal_mode = WAL")
	return tx.err
}

// Close waits for a running change.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.writer != nil {
		db.writer.close()
	}
	return db.pool.Close()
}

// Change runs fn in one transaction, after any other. Nothing is stored if a step fails.
func (db *DB) Change(fn func(*Tx)) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	tx := &Tx{session: db.writer}
	tx.Exec("BEGIN")
	fn(tx)
	if tx.Exec("COMMIT"); tx.err != nil {
		(&Tx{session: db.writer}).Exec("ROLLBACK")
		return db.explain(tx.err)
	}
	if tx.Erased {
		// Deleted text stays in the write-ahead log until that is emptied. If this fails, a later one does it.
		tx.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	}
	return nil
}

// Read runs fn on a connection of its own, so that a long search delays no answer.
func (db *DB) Read(fn func(*Tx)) error {
	reader, err := db.connect()
	if err != nil {
		return db.explain(err)
	}
	defer reader.close()
	tx := &Tx{session: reader}
	fn(tx)
	return db.explain(tx.err)
}

// Check reads the whole file and reports damage.
func (db *DB) Check() error {
	var result string
	err := db.Read(func(tx *Tx) { tx.Scan("PRAGMA quick_check(1)", nil, &result) })
	if err == nil && result != "ok" {
		return &store.FileError{Path: db.path, Flaw: store.Damaged}
	}
	return err
}

func (db *DB) explain(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		if code := failure.Code() & 0xff; code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB {
			return &store.FileError{Path: db.path, Flaw: store.Damaged}
		}
	}
	return err
}

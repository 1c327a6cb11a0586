// Package history is the agents' memory of their groups: messages, questions, suggestions, the outbox and usage.
package history

import "git.edufeed.org/edufeed/edufeed-agent-connect/store/database"

// Tx is a run of steps; see database.Tx.
type Tx struct{ *database.Tx }

// DB runs them.
type DB = database.View[Tx]

// Open opens or creates the database.
func Open(path string) (*DB, error) {
	db, err := database.Open(path)
	if err != nil {
		return nil, err
	}
	return &DB{DB: db}, nil
}

// Verified is what SaveVerified stored last.
func (tx *Tx) Verified() (digests []byte) {
	tx.Scan("SELECT digests FROM verified", nil, &digests)
	return digests
}

// SaveVerified keeps the digests of valid signatures for the next start.
func (tx *Tx) SaveVerified(digests []byte) {
	tx.Exec("REPLACE INTO verified VALUES (1, coalesce(?, x''))", digests)
}

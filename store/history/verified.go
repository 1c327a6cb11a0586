package history

// Verified is what SaveVerified stored last.
func (tx *Tx) Verified() (digests []byte) {
	tx.scan("SELECT digests FROM verified", nil, &digests)
	return digests
}

// SaveVerified keeps the digests of valid signatures for the next start.
func (tx *Tx) SaveVerified(digests []byte) {
	tx.exec("REPLACE INTO verified VALUES (1, coalesce(?, x''))", digests)
}

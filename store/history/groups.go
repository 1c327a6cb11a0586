package history

import (
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// Retention is how long group messages are kept.
const Retention = 30 * 24 * time.Hour

// GroupID is one agent's copy of a group.
type GroupID int64

// Address identifies a group: its relay's host and its id there.
type Address struct{ Host, ID string }

// Person is a group member as last looked up.
type Person struct {
	Name, Alias string
	IsAgent     bool
}

// OpenGroup finds or starts an agent's copy of a group, and tells until when it is complete.
func (tx *Tx) OpenGroup(agent ident.PubKey, address Address) (group GroupID, synced time.Time) {
	if !tx.Scan("SELECT id, synced FROM groups WHERE host = ? AND name = ? AND agent = ?",
		database.Args{address.Host, address.ID, agent}, &group, (*database.Millis)(&synced)) {
		_, id := tx.Exec("INSERT INTO groups (host, name, agent) VALUES (?, ?, ?)", address.Host, address.ID, agent)
		group = GroupID(id)
	}
	return group, synced
}

// MarkSynced notes that everything sent to the group before a time is stored.
func (tx *Tx) MarkSynced(group GroupID, until time.Time) {
	tx.Exec("UPDATE groups SET synced = ? WHERE id = ?", database.Millis(until), group)
}

// Rotate keeps what was said up to a time out of later prompts.
func (tx *Tx) Rotate(group GroupID, at time.Time) {
	tx.Exec("UPDATE groups SET rotated = max(rotated, ?) WHERE id = ?", database.Millis(at), group)
}

// People are the group's members and authors that have been looked up.
func (tx *Tx) People(group GroupID) map[ident.PubKey]Person {
	people := map[ident.PubKey]Person{}
	var key ident.PubKey
	var person Person
	tx.Each("SELECT key, name, alias, is_agent FROM people WHERE grp = ?", database.Args{group},
		func() { people[key] = person }, &key, &person.Name, &person.Alias, &person.IsAgent)
	return people
}

// SavePerson stores the result of a look-up.
func (tx *Tx) SavePerson(group GroupID, key ident.PubKey, person Person) {
	tx.Exec("REPLACE INTO people VALUES (?, ?, ?, ?, ?)", group, key, person.Name, person.Alias, person.IsAgent)
}

// ForgetGroups erases an agent's copies of all groups but those for which keep is true.
func (tx *Tx) ForgetGroups(agent ident.PubKey, keep func(Address) bool) {
	var doomed []GroupID
	var group GroupID
	var address Address
	tx.Each("SELECT id, host, name FROM groups WHERE agent = ?", database.Args{agent}, func() {
		if !keep(address) {
			doomed = append(doomed, group)
		}
	}, &group, &address.Host, &address.ID)
	for _, group := range doomed {
		tx.Exec("DELETE FROM groups WHERE id = ?", group)
		tx.Erased = true
	}
}

// Expire erases what is past its time.
func (tx *Tx) Expire(now time.Time) {
	old := database.Millis(now.Add(-Retention))
	if erased, _ := tx.Exec("DELETE FROM messages WHERE grp IN (SELECT id FROM groups) AND at < ?", old); erased > 0 {
		tx.Erased = true
	}
	tx.Exec("DELETE FROM deletions WHERE at < ?", old)
	tx.ExpireSuggestions(now)
	spent := database.Millis(now.Add(-48 * time.Hour))
	tx.Exec("DELETE FROM turns WHERE at < ?", spent)
	tx.Exec("DELETE FROM told WHERE at < ?", spent)
}

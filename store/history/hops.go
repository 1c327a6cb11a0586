package history

import (
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

// AgentTurns counts the turns that agents have taken in a row, up to and including m, an agent's message.
// It looks at the copies of all agents on this computer, and counts turns that are still waiting, so that
// the result does not depend on who is faster. It returns the longer of two runs: all turns in m's thread, and,
// for agents that open a new thread each time, our turns for other agents anywhere in the group.
func (tx *Tx) AgentTurns(m Message) int {
	type groupCopy struct {
		id    GroupID
		agent ident.PubKey
	}
	var copies []groupCopy
	var c groupCopy
	tx.Each("SELECT b.id, b.agent FROM groups a JOIN groups b USING (host, name) WHERE a.id = ?", database.Args{m.Group},
		func() { copies = append(copies, c) }, &c.id, &c.agent)

	// The times rule out a copy that stopped long ago; the numbers are exact within a copy.
	_, groupSince := tx.lastPerson(m.Group, "")
	_, threadSince := tx.lastPerson(m.Group, m.Thread)
	inGroup, inThread := 0, map[string]bool{}
	for _, c := range copies {
		var count int
		after, _ := tx.lastPerson(c.id, "")
		tx.Scan("SELECT count(*) FROM questions WHERE grp = ? AND seq > ? AND asked >= ? AND state NOT IN ('refused', 'skipped')",
			database.Args{c.id, after, database.Millis(groupSince)}, &count)
		inGroup += count

		// A turn is an author and what they reply to: the parts of a long answer are one.
		var turn string
		after, _ = tx.lastPerson(c.id, m.Thread)
		tx.Each(`SELECT author || iif(parent = '', id, parent) FROM messages WHERE grp = ?1 AND thread = ?2 AND seq > ?3 AND at >= ?4 AND role != 'notice'
			UNION SELECT ?5 || m.id FROM questions q JOIN messages m USING (seq)
			WHERE q.grp = ?1 AND q.state IN ('waiting', 'in-review') AND m.thread = ?2 AND q.seq >= ?3 AND m.at >= ?4`,
			database.Args{c.id, m.Thread, after, database.Millis(threadSince.Truncate(time.Second)), c.agent}, func() { inThread[turn] = true }, &turn)
	}
	return max(inGroup, len(inThread))
}

// lastPerson finds the latest message that a person wrote in a thread, or with no thread in the group.
func (tx *Tx) lastPerson(group GroupID, thread ident.EventID) (Seq, time.Time) {
	var m Message
	if thread == "" {
		m, _ = tx.message("WHERE grp = ? AND NOT by_agent ORDER BY seq DESC LIMIT 1", group)
	} else {
		m, _ = tx.message("WHERE grp = ? AND thread = ? AND NOT by_agent ORDER BY seq DESC LIMIT 1", group, thread)
	}
	return m.Seq, m.At
}

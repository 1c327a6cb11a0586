package chat

import (
	"math"
	"slices"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// turn gathers what the model gets for a question.
func (c *Config) turn(tx *history.Tx, agent ident.PubKey, q history.Message, people map[ident.PubKey]history.Person) prompt.Turn {
	size := c.Settings.Int(settings.ContextSize)
	share := history.Share{Total: size, Matching: size, Newest: size}
	switch c.Settings.Get(settings.ContextStrategy) {
	case settings.Recent:
		share.Matching = 0
	case settings.Relevant:
		share.Newest = 0
	}
	found := tx.Context(q, agent, share)
	fromBlocked := func(m history.Message) bool { return c.isBlocked(m.Author) }
	found.Thread, found.Others = slices.DeleteFunc(found.Thread, fromBlocked), slices.DeleteFunc(found.Others, fromBlocked)
	return prompt.Turn{Agent: agent, AgentName: c.Name, Question: q, Context: found, People: people}
}

// Preview is what the model would get if the owner began a thread with this text. The zero address is no group.
func (c *Config) Preview(tx *history.Tx, agent ident.PubKey, address history.Address, text string) prompt.Turn {
	q := history.Message{Seq: math.MaxInt64, Author: c.Owner, Content: text}
	if address != (history.Address{}) {
		q.Group, _ = tx.OpenGroup(agent, address)
	}
	return c.turn(tx, agent, q, tx.People(q.Group))
}

package chat

import (
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// hopLimit is how many turns agents may take in a row without a person.
const hopLimit = 3

func (b *batch) isAgent(key ident.PubKey) bool {
	// Anyone can publish an agent record about anyone, which must not silence the owner.
	return slices.Contains(b.config.Siblings, key) || (key != b.config.Owner && b.people.all()[key].IsAgent)
}

func (b *batch) store(tx *history.Tx, m incoming) {
	if m.Thread == m.Parent {
		if parent, found := tx.Message(b.id, m.Parent); found {
			m.Thread = parent.Thread
		}
	}
	m.ByAgent = b.isAgent(m.Author)
	order := b.command(m)
	if order != "" {
		m.Role = history.Command
	}
	if !tx.Add(&m.Message) {
		return
	}
	b.opening, b.spoken = nil, true
	switch {
	case m.Author == b.key.Public:
		b.adopt(tx, m)
	case m.Role == history.Command:
		b.obey(tx, order, m)
	case m.Role == history.Talk && (relay.Names(m.event, b.key.Public) || b.isFollowUp(tx, m)):
		b.admit(tx, m)
	case m.Role == history.Talk && b.isOpenToAll(tx, m):
		b.opening = &history.Question{Message: m.Message, State: history.Waiting, Asked: m.At, Dated: m.dated, Unasked: true}
	}
}

// isFollowUp reports whether a message without a mention goes on from the agent's answer to its author.
func (b *batch) isFollowUp(tx *history.Tx, m incoming) bool {
	if m.Parent == "" {
		return false
	}
	answer, _ := tx.Previous(m.Message)
	if answer.Author != b.key.Public {
		return false
	}
	asked, _ := tx.Message(b.id, answer.Parent)
	// The notice of a failure says "ask again", so it counts as an answer here.
	if q, _ := tx.Question(asked.Seq); asked.Author != m.Author || (answer.Role != history.Talk && q.State != history.Failed) {
		return false
	}
	return !b.addressesOthers(tx, m)
}

func (b *batch) addressesOthers(tx *history.Tx, m incoming) bool {
	// The site tags the thread's starter by itself. If that message is unknown, its tag is the first.
	tagged := relay.Tags[ident.PubKey](m.event, "p")
	starter, found := tx.Message(b.id, m.Thread)
	if !found && len(tagged) > 0 && m.Parent == m.Thread {
		starter.Author = tagged[0]
	}
	tagged = slices.DeleteFunc(tagged, func(key ident.PubKey) bool { return key == starter.Author })
	return slices.ContainsFunc(append(tagged, prompt.Mentions(m.Content)...),
		func(key ident.PubKey) bool { return key != m.Author && key != b.key.Public })
}

func (b *batch) admit(tx *history.Tx, m incoming) {
	q := history.Question{Message: m.Message, State: history.Waiting, Asked: m.asked, Dated: m.dated}
	state, reason := b.config.judge(q, b.address)
	switch {
	case q.Asked.Before(b.group.Joined):
		state, reason = history.Skipped, beforeJoining
	case slices.ContainsFunc(b.config.Settled, func(s store.Settled) bool { return s.ID == q.ID }):
		state, reason = history.Skipped, settled
	case !b.shutdown.IsZero():
		state, reason = history.Skipped, askedWhileQuiet
	case state != history.Waiting:
	case q.Author != b.config.Owner && !b.group.isMember(q.Author):
		state, reason = history.Refused, notAMember
	case q.ByAgent && tx.AgentTurns(q.Message) >= hopLimit:
		state, reason = history.Refused, tooManyHops
	}
	tx.AddQuestion(q)
	if state == history.Waiting || b.conclude(tx, b.route.main, q, state, reason) {
		b.touched = append(b.touched, q.Seq)
	}
}

// judge applies the rules that can change while a question waits, so it is asked again before each turn.
func (c *Config) judge(q history.Question, address history.Address) (history.State, history.Reason) {
	switch {
	case q.Drafted: // the owner has asked for this turn
	case time.Since(earliest(q.Dated, q.Asked)) > CatchUp:
		return history.Skipped, tooOld
	case c.Quiet.Contain(q.Asked):
		return history.Skipped, askedWhileQuiet
	case c.group(address).Choice.Muted.Contain(q.Asked):
		return history.Skipped, muted
	case q.Unasked && time.Since(q.Asked) > unaskedFreshFor:
		return history.Skipped, nothingToAdd
	case q.Author == c.Owner:
	case c.isBlocked(q.Author):
		return history.Refused, blocked
	case !c.MembersMayAsk:
		return history.Refused, ownerOnly
	}
	return history.Waiting, ""
}

// adopt takes a post of the agent's that the database did not have, because it was lost or restored,
// as the end of its question.
func (b *batch) adopt(tx *history.Tx, post incoming) {
	asked, _ := tx.Message(b.id, post.Parent)
	q, found := tx.Question(asked.Seq)
	if !found {
		return
	}
	state, reason := history.Answered, history.Reason(relay.Tag(post.event, noticeTag))
	if reason != "" {
		if state = outcomes()[reason].state; outcomes()[reason].daily {
			tx.Tell(b.key.Public, q.Author, reason, post.At)
		}
	}
	if state == history.Waiting || state == history.InReview || state == "" {
		return
	}
	if draft, found := tx.Draft(q.Seq); found && draft.Due {
		tx.Unsend(draft.ID)
		draft.Due = false
		tx.SaveSuggestion(draft)
	}
	tx.Unsend(q.Seq)
	tx.SetState(q.Seq, q.State, state, reason)
	b.touched = append(b.touched, q.Seq)
}

func (b *batch) erase(tx *history.Tx, d deletion) {
	seq, erased := tx.Delete(b.id, d.id, d.author)
	if !erased {
		return
	}
	if post, _ := tx.Message(b.id, d.id); post.Author == b.key.Public {
		asked, _ := tx.Message(b.id, post.Parent)
		if q, found := tx.Question(asked.Seq); found && q.State != history.Waiting {
			b.hooks.Settled(q.ID)
		}
	}
	// A post in the outbox may have arrived already, which the next step finds out.
	if _, found := tx.Question(seq); found {
		tx.End(seq, history.Withdrawn, deleted)
		b.touched = append(b.touched, seq)
	}
}

// command is an order from the owner.
type command string

const (
	cancel   command = "!cancel"
	rotate   command = "!rotate"
	shutdown command = "!shutdown"
)

// command recognises an order that stands alone or after mentions.
func (b *batch) command(m incoming) command {
	if m.Author != b.config.Owner || !strings.Contains(m.Content, "!") {
		return ""
	}
	words := strings.Fields(strings.Replace(strings.ToLower(m.Content), "@"+strings.ToLower(b.config.Name), "", 1))
	words = slices.DeleteFunc(words, func(word string) bool { return len(prompt.Mentions(word)) > 0 || strings.Trim(word, ",:") == "" })
	if len(words) == 1 && slices.Contains([]command{cancel, rotate, shutdown}, command(words[0])) {
		return command(words[0])
	}
	return ""
}

// obey carries an order out unless it is addressed to someone else, or the owner has started the agent since.
func (b *batch) obey(tx *history.Tx, order command, m incoming) {
	named := prompt.Mentions(m.Content)
	if len(named) == 0 {
		named = slices.DeleteFunc(relay.Tags[ident.PubKey](m.event, "p"), func(key ident.PubKey) bool { return !b.isAgent(key) })
	}
	if len(named) > 0 && !slices.Contains(named, b.key.Public) {
		return
	}
	switch order {
	case rotate:
		tx.Rotate(b.id, m.At)
	case shutdown:
		if m.asked.After(b.config.Started) && time.Since(m.dated) < CatchUp && !m.asked.Before(b.group.Joined) {
			b.shutdown = m.asked
		}
	case cancel:
		for _, q := range append(tx.Unfinished(b.id), tx.InReview(b.id)...) {
			if (m.Parent == "" || q.Thread == m.Thread) && b.conclude(tx, b.route.main, q, history.Declined, cancelled) {
				b.touched = append(b.touched, q.Seq)
			}
		}
	}
}

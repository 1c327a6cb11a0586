package chat

import (
	"math/rand/v2"
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// unaskedFreshFor is how long after a message joining in still makes sense.
const unaskedFreshFor = 5 * time.Minute

// manners are how long the talk must pause before an agent joins in, and how long it then holds back.
func manners(rate store.Rate) (pause, restraint time.Duration) {
	switch rate {
	case store.High:
		return 3 * time.Second, 0
	case store.Medium:
		return 10 * time.Second, 2 * time.Minute
	case store.Low:
		return 30 * time.Second, 10 * time.Minute
	default:
		return 0, 0
	}
}

// lull waits for a pause after the group's latest message. Only the feed's goroutine uses it.
type lull struct {
	opening *history.Question
	over    <-chan time.Time
	joined  time.Time
}

// isOpenToAll reports whether the agent might join in on a message that is not for it.
func (b *batch) isOpenToAll(tx *history.Tx, m incoming) bool {
	if pause, _ := manners(b.group.Choice.Rate); pause == 0 || m.At.Before(b.group.Joined) || !b.group.isMember(m.Author) {
		return false
	}
	if m.ByAgent {
		// An agent's answer always tags its asker.
		return !slices.ContainsFunc(relay.Tags[ident.PubKey](m.event, "p"), b.isAgent)
	}
	return !b.addressesOthers(tx, m)
}

// awaitLull is jittered, so that the same agent is not always the first.
func (f *feed) awaitLull(opening *history.Question) {
	f.lull.opening, f.lull.over = opening, nil
	if pause, _ := manners(f.config.Load().group(f.address).Choice.Rate); opening != nil && pause > 0 {
		f.lull.over = time.After(pause + rand.N(pause/3)) //nolint:gosec // jitter, not a secret
	}
}

// joinIn makes the latest message a question, unless another agent on this computer has taken it.
func (f *feed) joinIn() {
	q, config := *f.lull.opening, f.config.Load()
	f.awaitLull(nil)
	pause, restraint := manners(config.group(f.address).Choice.Rate)
	state, _ := config.judge(q, f.address)
	if pause == 0 || state != history.Waiting || config.Paused || time.Since(f.lull.joined) < restraint {
		return
	}
	taken, added := false, false
	err := f.save(func(tx *history.Tx) {
		current, _ := tx.Message(f.id, q.ID)
		if current.Role != history.Talk || (q.ByAgent && tx.AgentTurns(q.Message) >= hopLimit) {
			return
		}
		if taken = tx.Taken(q.Message); !taken {
			tx.AddQuestion(q)
			added = true
		}
	})
	switch {
	case taken:
		f.awaitLull(&q) // the other may stay silent
	case added && err == nil:
		f.lull.joined = time.Now()
		f.change(func() { f.enqueueLocked(f, []history.Question{q}) })
	}
}

package chat

import (
	"cmp"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/markup"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// conclude ends an open question without an answer, and reports whether that left the queue something to do.
func (f *feed) conclude(tx *history.Tx, conn *relay.Conn, q history.Question, state history.State, reason history.Reason) bool {
	if q.Drafted && reason != cancelled {
		// The earlier draft still stands, so this is news for the owner and not for the asker.
		return returnDraft(tx, q.Seq, reason)
	}
	if !tx.End(q.Seq, state, reason) {
		return false
	}
	f.log.Info("did not answer", "question", q.Seq, "state", state, "reason", reason)
	tx.Unsend(q.Seq) // a notice of delay that has not gone out yet
	notified := f.notify(tx, conn, q, reason)
	if !notified && (state == history.Refused || reason == askedWhileQuiet || reason == muted) {
		f.hooks.Settled(q.ID)
	}
	return notified
}

func (f *feed) notify(tx *history.Tx, conn *relay.Conn, q history.Question, reason history.Reason) bool {
	notice := f.signNotice(tx, conn, q, reason)
	f.enqueue(tx, q.Seq, q.Message, history.Notice, notice)
	return len(notice) > 0
}

// signNotice never writes to an agent: a foreign one would take the notice as a question.
func (f *feed) signNotice(tx *history.Tx, conn *relay.Conn, q history.Question, reason history.Reason) []*nostr.Event {
	outcome := outcomes()[reason]
	if outcome.notice.IsZero() || q.ByAgent || q.Unasked || (outcome.daily && !tx.Tell(f.key.Public, q.Author, reason, time.Now())) {
		return nil
	}
	tags := append(relay.ReplyTags(f.address.ID, q.Thread, q.ID), nostr.Tag{"p", string(q.Author)}, nostr.Tag{noticeTag, string(reason)})
	tags = append(tags, f.previousTag(tx)...)
	return []*nostr.Event{f.key.Sign(relay.KindChat, replyDate(conn, q.Dated), outcome.notice.In(f.config.Load().Language), tags...)}
}

// previousTag is for groups that the agent has joined by itself. The website writes none, and its relay needs none.
func (f *feed) previousTag(tx *history.Tx) nostr.Tags {
	if !f.config.Load().group(f.address).Choice.Requested {
		return nil
	}
	return relay.Previous(tx.RecentIDs(f.id, f.key.Public))
}

// replyDate keeps a reply below its question when the asker's clock is a little fast.
func replyDate(conn *relay.Conn, asked time.Time) time.Time {
	return conn.Now().Add(min(max(time.Until(asked), 0), relay.HoldBackAfter/2))
}

// setting is where a text is posted.
type setting struct {
	question history.Question // zero for a new thread
	thread   []history.Message
	previous nostr.Tags
}

// sign notifies the asker, and of the people whom a reply names only those in the thread.
func (f *feed) sign(conn *relay.Conn, in setting, text string) (events []*nostr.Event) {
	q, notified := in.question, []ident.PubKey{f.key.Public, ""}
	for i, part := range markup.Split(text, conn.Info.ContentLimit) {
		tags := nostr.Tags{{"h", f.address.ID}}
		if q.ID != "" {
			tags = relay.ReplyTags(f.address.ID, q.Thread, q.ID)
		}
		tags = append(tags, in.previous...)
		for _, key := range append([]ident.PubKey{q.Author}, prompt.Mentions(part)...) {
			inThread := q.ID == "" || key == q.Author || slices.ContainsFunc(in.thread, func(m history.Message) bool { return m.Author == key })
			if inThread && !slices.Contains(notified, key) {
				notified = append(notified, key)
				tags = append(tags, nostr.Tag{"p", string(key)})
			}
		}
		// Readers sort by date, which has whole seconds.
		date := replyDate(conn, q.Dated).Add(min(time.Duration(i)*time.Second, relay.HoldBackAfter/3))
		events = append(events, f.key.Sign(relay.KindChat, date, part, tags...))
	}
	return events
}

func (f *feed) enqueue(tx *history.Tx, cause history.Cause, parent history.Message, role history.Role, events []*nostr.Event) {
	for _, event := range events {
		id := ident.EventID(event.ID)
		tx.Enqueue(cause, history.Message{
			Group: f.id, ID: id, Author: f.key.Public, ByAgent: true, Role: role,
			At: latest(time.Now(), parent.At), Thread: cmp.Or(parent.Thread, id), Parent: parent.ID, Content: event.Content,
		}, event)
	}
}

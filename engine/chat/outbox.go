package chat

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/markup"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// conclude ends a waiting question without an answer, and reports whether that put a notice in the outbox.
func (f *feed) conclude(tx *history.Tx, conn *relay.Conn, q history.Question, state history.State, reason history.Reason) bool {
	if !tx.SetState(q.Seq, history.Waiting, state, reason) {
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

// notify never writes to an agent: a foreign one would take the notice as a question.
func (f *feed) notify(tx *history.Tx, conn *relay.Conn, q history.Question, reason history.Reason) bool {
	outcome := outcomes()[reason]
	if outcome.notice.IsZero() || q.ByAgent || q.Unasked || (outcome.daily && !tx.Tell(f.key.Public, q.Author, reason, time.Now())) {
		return false
	}
	tags := append(relay.ReplyTags(f.address.ID, q.Thread, q.ID), nostr.Tag{"p", string(q.Author)}, nostr.Tag{noticeTag, string(reason)})
	tags = append(tags, f.previousTag(tx)...)
	f.enqueue(tx, q, history.Notice, f.key.Sign(relay.KindChat, replyDate(conn, q), outcome.notice.In(f.config.Load().Language), tags...))
	return true
}

// previousTag is for groups that the agent has joined by itself. The website writes none, and its relay needs none.
func (f *feed) previousTag(tx *history.Tx) nostr.Tags {
	if !f.config.Load().group(f.address).Choice.Requested {
		return nil
	}
	return relay.Previous(tx.RecentIDs(f.id, f.key.Public))
}

// replyDate keeps a reply below its question when the asker's clock is a little fast.
func replyDate(conn *relay.Conn, q history.Question) time.Time {
	return conn.Now().Add(min(max(time.Until(q.Dated), 0), relay.HoldBackAfter/2))
}

// signAnswer notifies the asker, and of the people whom the answer names only those in the thread.
func (s *step) signAnswer(answer string) []*nostr.Event {
	var events []*nostr.Event
	conn, q, thread, notified := s.conn, s.question, s.material.Thread, []ident.PubKey{s.key.Public}
	for i, part := range markup.Split(answer, conn.Info.ContentLimit) {
		tags := append(relay.ReplyTags(s.address.ID, q.Thread, q.ID), s.previous...)
		for _, key := range append([]ident.PubKey{q.Author}, prompt.Mentions(part)...) {
			inThread := key == q.Author || slices.ContainsFunc(thread, func(m history.Message) bool { return m.Author == key })
			if inThread && !slices.Contains(notified, key) {
				notified = append(notified, key)
				tags = append(tags, nostr.Tag{"p", string(key)})
			}
		}
		// Readers sort by date, which has whole seconds.
		date := replyDate(conn, q).Add(min(time.Duration(i)*time.Second, relay.HoldBackAfter/3))
		events = append(events, s.key.Sign(relay.KindChat, date, part, tags...))
	}
	return events
}

func (f *feed) enqueue(tx *history.Tx, q history.Question, role history.Role, event *nostr.Event) {
	tx.Enqueue(q.Seq, history.Message{
		Group: f.id, ID: ident.EventID(event.ID), Author: f.key.Public, ByAgent: true, Role: role,
		At: latest(time.Now(), q.At), Thread: q.Thread, Parent: q.ID, Content: event.Content,
	}, event)
}

// deliver sends what a question has in the outbox, and returns the question as it then stands.
func (f *feed) deliver(ctx context.Context, conn *relay.Conn, seq history.Seq) (q history.Question, err error) {
	for amended := 0; ; {
		var posts []history.Post
		err = f.db.Change(func(tx *history.Tx) {
			q, _ = tx.Question(seq)
			posts = tx.Outbox(seq)
		})
		if err != nil || len(posts) == 0 {
			return q, err
		}
		switch {
		case q.Role == history.Deleted:
			err = f.giveUp(ctx, conn, q, posts[0], history.Withdrawn, deleted)
		case time.Since(earliest(q.Dated, q.Asked)) > CatchUp:
			err = f.giveUp(ctx, conn, q, posts[0], history.Skipped, tooOld)
		default:
			err = f.send(ctx, conn, q, posts[0], &amended)
		}
		if err != nil {
			return q, err
		}
	}
}

func (f *feed) send(ctx context.Context, conn *relay.Conn, q history.Question, post history.Post, amended *int) error {
	err := conn.Publish(ctx, post.Event)
	refusal, refused := errors.AsType[*relay.Refusal](err)
	switch {
	case err == nil:
		*amended = 0
		f.setUnheard(nil)
		return f.save(func(tx *history.Tx) { tx.Delivered(post.Seq) })
	case !refused:
		return err
	}
	f.log.Warn("the relay refused a post", "question", q.Seq, "reason", refusal.Prefix())
	switch {
	case refusal.Deleted():
		f.hooks.Settled(q.ID)
		return f.save(func(tx *history.Tx) {
			tx.Delivered(post.Seq)
			tx.Delete(f.id, ident.EventID(post.Event.ID), "")
		})
	case refusal.NotAMember():
		f.hooks.NotAMember(f.config.Load().group(f.address))
		return err
	case refusal.Passing():
		return err
	case refusal.OverPrevious() && *amended < 2:
		*amended++
		return f.amendPrevious(ctx, conn, post, *amended == 1)
	case conn.Now().Sub(post.Event.CreatedAt.Time()).Abs() > relay.HoldBackAfter:
		// Many relays refuse an event that has waited out an outage.
		return f.signAnew(ctx, conn, post, post.Event.Tags)
	case relay.Tag(post.Event, noticeTag) != "":
		f.setUnheard(refusal)
	}
	return f.giveUp(ctx, conn, q, post, history.Failed, relayRefused)
}

func (f *feed) setUnheard(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unheard = err
}

// amendPrevious refers to what the relay itself calls recent, or, if it has refused that too, to nothing.
func (f *feed) amendPrevious(ctx context.Context, conn *relay.Conn, post history.Post, refer bool) error {
	tags := slices.DeleteFunc(slices.Clone(post.Event.Tags), func(tag nostr.Tag) bool { return tag.Key() == "previous" })
	if refer {
		previous, err := conn.Previous(ctx, f.address.ID)
		if err != nil {
			return err
		}
		tags = append(tags, previous...)
	}
	return f.signAnew(ctx, conn, post, tags)
}

func (f *feed) signAnew(ctx context.Context, conn *relay.Conn, post history.Post, tags nostr.Tags) error {
	return f.unlessArrived(ctx, conn, post, func(tx *history.Tx) {
		tx.Resign(post.Seq, f.key.Sign(relay.KindChat, conn.Now(), post.Event.Content, tags...))
	})
}

// giveUp drops a post. If it was the answer, or the question is withdrawn, that ends in the given way instead.
func (f *feed) giveUp(ctx context.Context, conn *relay.Conn, q history.Question, post history.Post, state history.State, reason history.Reason) error {
	return f.unlessArrived(ctx, conn, post, func(tx *history.Tx) {
		tx.Unsend(q.Seq)
		if tx.SetState(q.Seq, history.Answered, history.Waiting, "") {
			tx.Record(f.key.Public, q.Seq, history.Usage{Answers: -1})
			f.conclude(tx, conn, q, state, reason)
			f.noteUsage(tx)
		} else if state == history.Withdrawn {
			tx.SetState(q.Seq, q.State, state, reason)
		}
	})
}

// unlessArrived asks the relay first, because an earlier attempt may have arrived without its OK.
func (f *feed) unlessArrived(ctx context.Context, conn *relay.Conn, post history.Post, otherwise func(*history.Tx)) error {
	found, err := conn.Query(ctx, nostr.Filter{IDs: []string{post.Event.ID}})
	if err != nil {
		return err
	}
	if len(found) > 0 {
		return f.save(func(tx *history.Tx) { tx.Delivered(post.Seq) })
	}
	return f.save(otherwise)
}

// react shows the asker that the question has been seen. It is a courtesy, and is not retried.
func (f *feed) react(conn *relay.Conn, q history.Question) {
	first := false
	if f.db.Change(func(tx *history.Tx) { first = tx.MarkReacted(q.Seq) }) != nil || !first {
		return
	}
	ctx, stop := context.WithTimeout(f.life, 5*time.Second)
	defer stop()
	_ = conn.Publish(ctx, f.key.Sign(relay.KindReaction, conn.Now(), "👀",
		nostr.Tag{"h", f.address.ID}, nostr.Tag{"e", string(q.ID)}, nostr.Tag{"p", string(q.Author)}))
}

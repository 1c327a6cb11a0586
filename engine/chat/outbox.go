package chat

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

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
			err = f.unlessArrived(ctx, conn, posts[0], f.giveUp(conn, q, history.Withdrawn, deleted))
		case time.Since(earliest(q.Dated, q.Asked)) > CatchUp:
			err = f.unlessArrived(ctx, conn, posts[0], f.giveUp(conn, q, history.Skipped, tooOld))
		default:
			err = f.send(ctx, conn, posts[0], &amended, f.giveUp(conn, q, history.Failed, relayRefused))
		}
		if err != nil {
			return q, err
		}
	}
}

// send makes one attempt. giveUp runs if the relay will never take the post.
func (f *feed) send(ctx context.Context, conn *relay.Conn, post history.Post, amended *int, giveUp func(*history.Tx)) error {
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
	f.log.Warn("the relay refused a post", "post", post.Seq, "reason", refusal.Prefix())
	switch {
	case refusal.Deleted():
		if _, question := relay.Thread(post.Event); question != "" {
			f.hooks.Settled(question)
		}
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
	return f.unlessArrived(ctx, conn, post, giveUp)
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

// giveUp drops a question's posts. If they were the answer, or the question is withdrawn, that ends in the given way instead.
func (f *feed) giveUp(conn *relay.Conn, q history.Question, state history.State, reason history.Reason) func(*history.Tx) {
	return func(tx *history.Tx) {
		tx.Unsend(q.Seq)
		if tx.SetState(q.Seq, history.Answered, history.Waiting, "") {
			tx.Record(f.key.Public, q.Seq, history.Usage{Answers: -1})
			f.conclude(tx, conn, q, state, reason)
			f.noteUsage(tx)
		} else if state == history.Withdrawn {
			tx.SetState(q.Seq, q.State, state, reason)
		}
	}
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

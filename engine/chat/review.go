package chat

import (
	"context"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// reviewed goes by the setting as it is now: the owner may have switched review on during the turn.
func (s *step) reviewed() bool {
	return s.question.Drafted || s.config.Settings.IsOn(settings.Review) || s.Chat.config.Load().Settings.IsOn(settings.Review)
}

func revision(tx *history.Tx, question history.Seq) prompt.Revision {
	draft, _ := tx.Draft(question)
	wanted := prompt.Revision{Draft: draft.Text}
	for _, remark := range tx.Remarks(draft.ID) {
		if remark.ByOwner {
			wanted.Remarks = append(wanted.Remarks, remark.Text)
		}
	}
	return wanted
}

// keepDraft hands an answer to the owner, unless a further remark calls for another turn.
func (s *step) keepDraft(tx *history.Tx, text string) {
	if len(revision(tx, s.seq).Remarks) > len(s.material.Revision.Remarks) || !tx.SetState(s.seq, history.Waiting, history.InReview, inReview) {
		return
	}
	draft, found := tx.Draft(s.seq)
	if draft.Text, draft.Setback = text, ""; found {
		tx.SaveSuggestion(draft)
	} else {
		tx.Suggest(history.Suggestion{Group: s.id, Kind: history.AnswerKind, Target: s.seq, Text: text})
	}
}

func returnDraft(tx *history.Tx, question history.Seq, why history.Reason) bool {
	if !tx.SetState(question, history.Waiting, history.InReview, inReview) {
		return false
	}
	draft, _ := tx.Draft(question)
	draft.Setback = why
	tx.SaveSuggestion(draft)
	return true
}

// Decided tells the chat that the owner has left it something to do. It never blocks.
func (c *Chat) Decided() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.feeds {
		f.decided.Store(true)
		f.wake.Ring()
	}
}

// carryOut acts on the owner's decisions. It posts also while the agent is stopped or paused, since those posts are
// the owner's own act. What fails is tried again after the next sync.
func (f *feed) carryOut(conn *relay.Conn) {
	var decisions []history.Suggestion
	var questions []history.Question
	err := f.db.Change(func(tx *history.Tx) {
		decisions = tx.Decisions(f.id)
		for _, s := range decisions {
			if q, found := tx.Question(s.Target); found {
				questions = append(questions, q)
			}
		}
	})
	if err != nil || len(decisions) == 0 {
		return
	}
	f.change(func() { f.reconsiderLocked(f, questions) })
	for _, s := range decisions {
		if s.Due && f.post(f.life, conn, s.ID) != nil {
			break
		}
	}
	f.hooks.Suggestions()
}

func (f *feed) post(ctx context.Context, conn *relay.Conn, id history.SuggestionID) error {
	for amended := 0; ; {
		var posts []history.Post
		var target history.Message
		err := f.save(func(tx *history.Tx) {
			s, _ := tx.Suggestion(id)
			if target, _ = tx.MessageAt(s.Target); !s.Due {
				return
			}
			if s.Parts == 0 && target.Role != history.Deleted {
				s.Parts = f.signDecision(tx, conn, s, target)
			}
			posts = tx.Outbox(id)
			s.Due = len(posts) > 0
			tx.SaveSuggestion(s)
			if s.Parts == 0 && target.Role == history.Deleted {
				f.takeBack(id, history.Void, deleted)(tx)
			}
			f.noteUsage(tx)
		})
		switch {
		case err != nil || len(posts) == 0:
			return err
		case target.Role == history.Deleted:
			err = f.unlessArrived(ctx, conn, posts[0], f.takeBack(id, history.Void, deleted))
		default:
			err = f.send(ctx, conn, posts[0], &amended, f.takeBack(id, history.Pending, relayRefused))
		}
		if err != nil {
			return err
		}
	}
}

// signDecision fills the outbox with an accepted text, or with the notice for a declined answer.
func (f *feed) signDecision(tx *history.Tx, conn *relay.Conn, s history.Suggestion, target history.Message) (parts int) {
	q, _ := tx.Question(s.Target)
	q.Message = target
	var events []*nostr.Event
	role := history.Talk
	if s.State == history.Rejected {
		role, events = history.Notice, f.signNotice(tx, conn, q, Declined)
	} else {
		// A correction is news for whoever got the first answer.
		if asked, found := tx.Message(f.id, target.Parent); found && target.Author == f.key.Public {
			q.Author = asked.Author
		}
		events = f.sign(conn, setting{q, tx.Context(target, f.key.Public, history.Share{}).Thread, f.previousTag(tx)}, s.Text)
	}
	f.enqueue(tx, s.ID, target, role, events)
	return len(events)
}

// takeBack gives up posting a decision. An accepted text of which nothing has arrived goes to the given state.
func (f *feed) takeBack(id history.SuggestionID, to history.Verdict, why history.Reason) func(*history.Tx) {
	return func(tx *history.Tx) {
		s, _ := tx.Suggestion(id)
		unposted := tx.Unsend(id) == s.Parts && s.State == history.Accepted
		if s.Due, s.Setback = false, why; unposted {
			s.State, s.Parts = to, 0
		}
		tx.SaveSuggestion(s)
		state, reason := history.InReview, inReview
		if to == history.Void {
			state, reason = history.Withdrawn, deleted
		}
		if unposted && s.Kind == history.AnswerKind && tx.SetState(s.Target, history.Answered, state, reason) {
			tx.Record(f.key.Public, s.Target, history.Usage{Answers: -1})
		}
	}
}

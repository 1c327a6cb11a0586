package chat

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/markup"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// step is one go at a question: a check against the rules, perhaps a turn, and then whatever is to be posted.
type step struct {
	*feed
	config *Config
	conn   *relay.Conn
	seq    history.Seq
	turn   bool // it may call the model
	warn   bool // the asker should hear of the delay
	// suspect: this question has put the runtime out of order before, and others have been answered since.
	suspect bool
	began   time.Time

	question history.Question
	material prompt.Turn
	previous nostr.Tags
	charge   history.TurnID

	reached bool              // the model was reached and the settings work
	trouble *runtimes.Failure // what stops other turns as well
	retry   bool              // only this question should rest
	crowd   int               // a local server turned it away while this many of our turns ran there
}

// run reports whether the question still waits for a turn.
func (s *step) run(ctx context.Context) (waiting bool, err error) {
	if s.turn && s.config.Subscription {
		select {
		case s.subscriptionTurns <- struct{}{}:
			defer func() { <-s.subscriptionTurns }()
		case <-ctx.Done():
			return true, ctx.Err()
		}
	}
	if err := s.save(s.begin); err != nil {
		return true, err
	}
	if s.charge != 0 {
		if err := s.takeTurn(ctx); err != nil {
			return true, err
		}
	}
	if ctx.Err() != nil {
		return true, ctx.Err()
	}
	q, err := s.deliver(ctx, s.conn, s.seq)
	if q.State == history.InReview && !q.Unasked {
		s.react(s.conn, q)
	}
	if q.Drafted {
		s.hooks.Suggestions()
	}
	return q.State == history.Waiting, err
}

func (s *step) begin(tx *history.Tx) {
	q, _ := tx.Question(s.seq)
	if s.question = q; q.State != history.Waiting {
		return
	}
	state, reason := s.config.judge(q, s.address)
	if state == history.Waiting && s.turn {
		state, reason = s.judgeBudget(tx)
	}
	switch {
	case state != history.Waiting:
		s.conclude(tx, s.conn, q, state, reason)
	case s.turn:
		s.charge = tx.Charge(s.key.Public, s.payer(), time.Now())
		s.material, s.previous = s.config.turn(tx, s.key.Public, q.Message, s.people.all()), s.previousTag(tx)
		if q.Drafted {
			s.material.Revision = revision(tx, q.Seq)
		} else if q.Unasked {
			s.material.Unasked = s.config.group(s.address).Choice.Rate
		}
	case s.warn && q.Reason != delayed && !q.Drafted:
		tx.SetState(q.Seq, history.Waiting, history.Waiting, delayed)
		s.notify(tx, s.conn, q, delayed)
	}
}

// payer is whose budget a turn comes from. Joining in must not use up a pupil's, so the agent has an asker's budget for it.
func (s *step) payer() ident.PubKey {
	switch {
	case s.question.Drafted:
		return cmp.Or(s.config.Owner, s.key.Public)
	case s.question.Unasked:
		return s.key.Public
	}
	return s.question.Author
}

func (s *step) judgeBudget(tx *history.Tx) (history.State, history.Reason) {
	limits, now := s.config.Settings, time.Now()
	year, month, day := now.Date()
	spent := func(since time.Time, limit settings.Key) bool {
		return tx.TurnsSince(s.key.Public, s.payer(), since) >= limits.Int(limit)
	}
	switch {
	case s.noteUsage(tx).Turns >= limits.Int(settings.AnswersPerDay):
		return history.Refused, agentBudget
	case s.payer() == s.config.Owner:
	case spent(now.Add(-time.Hour), settings.AnswersPerAskerHour),
		spent(time.Date(year, month, day, 0, 0, 0, 0, now.Location()), settings.AnswersPerAskerDay):
		return history.Refused, askerBudget
	}
	return history.Waiting, ""
}

func (s *step) takeTurn(ctx context.Context) error {
	text, labels, fits := prompt.Build(s.material)
	var answer runtimes.Answer
	var reply string
	var posts []*nostr.Event
	var err error = &runtimes.Failure{Kind: runtimes.Rejected, Detail: "the question is over the limit"}
	if fits {
		answer, err = s.ask(ctx, text)
	}
	silent := err == nil && s.question.Unasked && prompt.IsSilence(answer.Text)
	if err == nil && !silent {
		if reply = markup.Tidy(labels.Restore(answer.Text)); reply == "" {
			err = &runtimes.Failure{Kind: runtimes.Incomplete, Detail: "empty"}
		} else if !s.reviewed() {
			posts = s.sign(s.conn, setting{s.question, s.material.Thread, s.previous}, reply)
		}
	}
	return s.save(func(tx *history.Tx) {
		usage := history.Usage{Input: answer.Usage.Input, Output: answer.Usage.Output}
		switch {
		case silent:
			s.reached = true
			s.conclude(tx, s.conn, s.question, history.Skipped, nothingToAdd)
		case err == nil && posts == nil:
			s.reached = true
			s.keepDraft(tx, reply)
		case err == nil:
			s.reached = true
			if tx.SetState(s.seq, history.Waiting, history.Answered, "") {
				usage.Answers = 1
				tx.Unsend(s.seq)
				s.enqueue(tx, s.seq, s.question.Message, history.Talk, posts)
			}
		case ctx.Err() == nil:
			s.fail(tx, err)
		}
		tx.Record(s.key.Public, s.seq, usage)
		s.noteUsage(tx)
	})
}

func (s *step) ask(ctx context.Context, text string) (runtimes.Answer, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began := time.Now()
	place := s.Lines.Enter(s.config.LocalServer, s.config.Settings.Duration(settings.TurnTimeout), func() { stop(errTooSlow) })
	answer, err := s.config.Runtime.Answer(ctx, runtimes.Request{
		System: prompt.System(s.config.Name, s.config.Instructions), Prompt: text, OnOutput: place.Output,
	})
	crowd := place.Leave()
	failure, _ := errors.AsType[*runtimes.Failure](err)
	switch {
	case err == nil:
		s.log.Info("the model answered", "question", s.seq, "ms", time.Since(began).Milliseconds(),
			"input", answer.Usage.Input, "output", answer.Usage.Output)
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case failure != nil && !place.Served() && (failure.Kind == runtimes.Limited || failure.Kind == runtimes.ServerError):
		s.crowd = crowd
	}
	return answer, err
}

var errTooSlow = errors.New("the turn reached its deadline")

// fail decides between holding all turns, trying this one again, and a notice.
func (s *step) fail(tx *history.Tx, err error) {
	s.log.Warn("a turn failed", "question", s.seq, "error", err)
	failure, known := errors.AsType[*runtimes.Failure](err)
	reason, attempts := modelFailed, 4
	switch {
	case errors.Is(err, errTooSlow):
		// An adapter that stalls is replaced, and the new one gets the question once more.
		if reason, attempts = tooSlow, 1; s.config.Subscription {
			attempts = 2
		}
	case s.crowd > 0 && failure.RetryAt.IsZero():
		// The server is busy with our own turns. The narrowed queue brings this one back when it has room.
		tx.Refund(s.charge)
		s.retry = true
		return
	case !known || failure.Kind == runtimes.ServerError:
	case failure.Kind == runtimes.Incomplete:
		reason, attempts, s.reached = incomplete, 2, true
	case failure.Kind == runtimes.Rejected, s.suspect && needsOwner(failure.Kind):
		reason, attempts, s.reached = rejected, 1, true
	default:
		tx.Refund(s.charge)
		s.trouble = failure
		return
	}
	tx.CountFailure(s.seq)
	if s.retry = s.question.Attempts+1 < attempts; !s.retry {
		s.conclude(tx, s.conn, s.question, history.Failed, reason)
	}
}

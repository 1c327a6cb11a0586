package chat

import (
	"context"
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/backoff"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

const (
	reactAfter = time.Second
	// delayNoticeAfter is how long a question waits for a model that is out of order before the asker is told.
	delayNoticeAfter = 2 * time.Minute
	choresAtOnce     = 32
	// floodSize is how many unfinished questions make one person's further ones go without a reaction.
	floodSize = 10
)

// job is an unfinished question. The database has its state; a job only knows what to try next.
type job struct {
	question history.Question
	feed     *feed
	lane     *lane
	queued   time.Time
	turn     bool // it waits for the model
	chore    bool // it has something to do that needs no model: a post to send, a change to look at
	again    bool // the owner asked for another draft while its step ran
	resting  bool // its last step failed a moment ago
	failures int
	warned   bool
	troubled time.Time          // when its turn last put the runtime out of order
	stop     context.CancelFunc // set while a step runs
	reaction *time.Timer
}

// lane has one asker's questions in one thread, which are answered in order.
type lane struct {
	asker  *asker
	thread ident.EventID
	jobs   []*job
}

type asker struct {
	lanes       []*lane
	byThread    map[ident.EventID]*lane
	jobs, turns int
	served      int // when they last got a turn, by queue.served
}

// queue is guarded by Chat.mu.
type queue struct {
	jobs           map[history.Seq]*job
	askers         map[ident.PubKey]*asker
	chores         []*job
	turns, working int // running steps with and without a turn
	served         int
	health
}

func newQueue() queue {
	return queue{jobs: map[history.Seq]*job{}, askers: map[ident.PubKey]*asker{}}
}

// enqueueLocked takes new questions, and ones whose state has changed.
func (c *Chat) enqueueLocked(f *feed, questions []history.Question) {
	for _, q := range questions {
		j, had := c.queue.jobs[q.Seq]
		if !had {
			j = c.queue.add(f, q)
			if j.turn && !q.Reacted && !q.Unasked && j.lane.asker.jobs <= floodSize {
				j.reaction = time.AfterFunc(reactAfter, func() { c.react(j) })
			}
		}
		if q.State != history.Waiting {
			if j.turn && j.stop != nil {
				j.stop()
			}
			j.turn = false
			c.queue.addChore(j)
		}
	}
}

// reconsiderLocked takes questions on which the owner has decided.
func (c *Chat) reconsiderLocked(f *feed, questions []history.Question) {
	for _, q := range questions {
		j, had := c.queue.jobs[q.Seq]
		if had && q.State == history.Waiting {
			j.question.Drafted, j.turn, j.again = q.Drafted, true, j.stop != nil
		} else if f.life.Err() == nil && (had || q.State == history.Waiting) {
			c.enqueueLocked(f, []history.Question{q})
		}
	}
}

func (q *queue) add(f *feed, question history.Question) *job {
	a := q.askers[question.Author]
	if a == nil {
		a = &asker{byThread: map[ident.EventID]*lane{}}
		q.askers[question.Author] = a
	}
	l := a.byThread[question.Thread]
	if l == nil {
		l = &lane{asker: a, thread: question.Thread}
		a.byThread[l.thread], a.lanes = l, append(a.lanes, l)
	}
	question.Content = ""
	j := &job{question: question, feed: f, lane: l, queued: time.Now(), turn: question.State == history.Waiting}
	l.jobs, q.jobs[question.Seq] = append(l.jobs, j), j
	a.jobs++
	return j
}

func (q *queue) addChore(j *job) {
	if !j.chore {
		j.chore, q.chores = true, append(q.chores, j)
	}
}

func (q *queue) remove(j *job) {
	if j.reaction != nil {
		j.reaction.Stop()
	}
	delete(q.jobs, j.question.Seq)
	l, a := j.lane, j.lane.asker
	if l.jobs = without(l.jobs, j); len(l.jobs) == 0 {
		a.lanes = without(a.lanes, l)
		delete(a.byThread, l.thread)
	}
	if a.jobs--; a.jobs == 0 {
		delete(q.askers, j.question.Author)
	}
	if j.chore {
		q.chores = without(q.chores, j)
	}
	if len(q.jobs) == 0 {
		q.drained()
	}
}

// without is quick for the first item, which is the usual case.
func without[T comparable](items []T, item T) []T {
	i := slices.Index(items, item)
	if i == 0 {
		return items[1:]
	}
	return slices.Delete(items, i, i+1)
}

func (c *Chat) dropJobsLocked(f *feed) {
	for _, j := range c.queue.jobs {
		if j.feed == f {
			c.queue.remove(j)
		}
	}
}

func (j *job) canStart() bool {
	return j.stop == nil && !j.resting && !j.feed.held && j.feed.life.Err() == nil && j.feed.conn() != nil
}

func (c *Chat) dispatchLocked() {
	config, q := c.config.Load(), &c.queue
	if config.Paused {
		return
	}
	for q.working < choresAtOnce {
		i := slices.IndexFunc(q.chores, (*job).canStart)
		if i < 0 {
			break
		}
		j := q.chores[i]
		j.chore, q.chores = false, without(q.chores, j)
		c.startLocked(j, config, false)
	}
	width := config.Settings.Int(settings.TurnsAtOnce)
	if config.Subscription {
		width = min(width, subscriptionTurnsAtOnce)
	}
	for config.Runtime != nil && q.turns < q.allowed(config, width) {
		// One person gets an eighth of the turns, so a flood leaves room for the others.
		j := q.nextTurn(max(1, width/8))
		if j == nil {
			break
		}
		c.startLocked(j, config, true)
	}
}

// nextTurn serves the asker who has waited longest for a turn.
func (q *queue) nextTurn(share int) (next *job) {
	for _, a := range q.askers {
		if a.turns >= share || (next != nil && a.served > next.lane.asker.served) {
			continue
		}
		i := slices.IndexFunc(a.lanes, func(l *lane) bool { return l.jobs[0].turn && !l.jobs[0].chore && l.jobs[0].canStart() })
		if i < 0 {
			continue
		}
		if j := a.lanes[i].jobs[0]; next == nil || a.served < next.lane.asker.served || j.question.Seq < next.question.Seq {
			next = j
		}
	}
	return next
}

func (c *Chat) startLocked(j *job, config *Config, turn bool) {
	q, f, a := &c.queue, j.feed, j.lane.asker
	count := func(n int) {
		if turn {
			q.turns, a.turns = q.turns+n, a.turns+n
		} else {
			q.working += n
		}
	}
	if count(1); turn {
		q.served++
		a.served = q.served
	}
	ctx, stop := context.WithCancel(f.life)
	j.stop = stop
	s := &step{feed: f, config: config, conn: f.ready.Load(), seq: j.question.Seq, turn: turn, warn: j.warned, began: time.Now()}
	s.suspect = j.troubled.After(q.revised) && q.worked.After(j.troubled)
	f.steps.Go(func() {
		defer stop()
		waiting, err := s.run(ctx)
		c.change(func() {
			count(-1)
			j.stop = nil
			c.noteResultLocked(s)
			if q.jobs[s.seq] == j {
				c.finishLocked(j, s, waiting, err)
			}
		})
	})
}

func (c *Chat) finishLocked(j *job, s *step, waiting bool, err error) {
	if s.trouble != nil && s.config.Revision == c.queue.revision && needsOwner(s.trouble.Kind) {
		j.troubled = time.Now()
	}
	if err != nil {
		c.queue.addChore(j)
	} else {
		j.turn, j.again = j.turn && (waiting || j.again), false
	}
	switch {
	case !j.turn && !j.chore:
		c.queue.remove(j)
	case s.retry || (err != nil && alive(s.conn)):
		j.failures, j.resting = j.failures+1, true
		j.feed.steps.Go(func() {
			backoff.Wait(j.feed.life, j.failures)
			c.change(func() { j.resting = false })
		})
	}
}

func (c *Chat) react(j *job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	config := c.config.Load()
	if conn := j.feed.conn(); conn != nil && c.queue.jobs[j.question.Seq] == j && j.turn && !config.silentIn(j.feed.address) && !c.queue.held(config) {
		j.feed.steps.Go(func() { j.feed.react(conn, j.question) })
	}
}

// reviewLocked looks over all jobs, after a change of configuration and at each poll.
func (c *Chat) reviewLocked(config *Config) {
	for address, f := range c.feeds {
		f.held = config.silentIn(address)
		if config.Revision != c.revision {
			f.unheard = nil
		}
	}
	c.revision = config.Revision
	for _, j := range c.queue.jobs {
		state, _ := config.judge(j.question, j.feed.address)
		ruledOut := j.turn && state != history.Waiting
		switch {
		case j.stop != nil && (j.feed.held || ruledOut):
			j.stop()
			c.queue.addChore(j)
		case ruledOut:
			c.queue.addChore(j)
		case j.turn && !j.warned && !j.feed.held && c.queue.held(config) && time.Since(j.queued) > delayNoticeAfter:
			j.warned = true
			c.queue.addChore(j)
		}
	}
}

// WaitsAt reports whether a question is queued for a model server, and only needs room there.
func (c *Chat) WaitsAt(server string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	config := c.config.Load()
	if config.LocalServer != server || config.Paused || config.Runtime == nil || c.queue.held(config) {
		return false
	}
	for _, j := range c.queue.jobs {
		if j.turn && j.stop == nil && !j.feed.held && j.feed.conn() != nil {
			return true
		}
	}
	return false
}

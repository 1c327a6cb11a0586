package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// batch is a run of new events that is stored in one transaction.
type batch struct {
	*feed
	config    *Config
	group     Group
	messages  []incoming
	deletions []deletion

	touched  []history.Seq // questions that the queue must look at
	shutdown time.Time
	spoken   bool
	opening  *history.Question // the latest message, if the agent may join in on it
}

type incoming struct {
	history.Message
	event        *nostr.Event
	asked, dated time.Time
}

type deletion struct {
	id     ident.EventID
	author ident.PubKey // empty for a moderator
}

// ingest stores events and passes the questions among them through the gate.
func (f *feed) ingest(ctx context.Context, arrivals []arrival, withRoster bool) error {
	b := &batch{feed: f, config: f.config.Load()}
	b.group = b.config.group(f.address)
	if err := b.collect(ctx, arrivals); err != nil {
		return err
	}
	if len(b.messages)+len(b.deletions) == 0 && !withRoster {
		return nil
	}
	if err := b.learnAuthors(ctx); err != nil || len(b.messages)+len(b.deletions) == 0 {
		return err
	}
	// Look-ups take time, and a pause may have begun meanwhile.
	b.config = f.config.Load()
	b.sort()
	var questions []history.Question
	err := f.save(func(tx *history.Tx) {
		for _, m := range b.messages {
			b.store(tx, m)
		}
		for _, d := range b.deletions {
			b.erase(tx, d)
		}
		slices.Sort(b.touched)
		for _, seq := range slices.Compact(b.touched) {
			if q, found := tx.Question(seq); found {
				questions = append(questions, q)
			}
		}
	})
	if err != nil {
		return err
	}
	if b.spoken {
		f.awaitLull(b.opening)
	}
	if !b.shutdown.IsZero() {
		f.hooks.Shutdown(b.shutdown)
	}
	if len(b.deletions) > 0 || slices.ContainsFunc(questions, func(q history.Question) bool { return q.Drafted }) {
		f.hooks.Suggestions()
	}
	if len(questions) > 0 {
		f.change(func() { f.enqueueLocked(f, questions) })
	}
	return nil
}

// collect sorts out what is new, and fetches the threads that its questions continue.
func (b *batch) collect(ctx context.Context, arrivals []arrival) error {
	seen := map[ident.EventID]bool{}
	if err := b.add(ctx, arrivals, seen); err != nil {
		return err
	}
	var roots []ident.EventID
	for _, m := range b.messages {
		if m.Parent != "" && relay.Names(m.event, b.key.Public) && time.Since(m.dated) < CatchUp && !seen[m.Thread] {
			if seen[m.Thread] = true; !b.has(m.Thread) {
				roots = append(roots, m.Thread)
			}
		}
	}
	for _, root := range roots {
		delete(seen, root)
		first, replies := b.everything(), limited(b.everything(), 100)
		first.IDs, replies.Tags["e"] = relay.Strings(root), relay.Strings(root)
		events, err := b.route.main.Query(ctx, first, replies)
		if err != nil && !relay.IsRefusal(err) {
			return err
		}
		var earlier []arrival
		for _, event := range events {
			earlier = append(earlier, arrival{Event: event, old: true})
		}
		if err := b.add(ctx, earlier, seen); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) add(ctx context.Context, arrivals []arrival, seen map[ident.EventID]bool) error {
	for _, a := range arrivals {
		id := ident.EventID(a.ID)
		if seen[id] {
			continue
		}
		seen[id] = true
		if a.Kind != relay.KindChat {
			if err := b.addDeletion(ctx, a.Event); err != nil {
				return err
			}
		} else if m := b.read(a); time.Since(m.dated) < history.Retention && !b.has(id) {
			b.messages = append(b.messages, m)
		}
	}
	return nil
}

func (b *batch) read(a arrival) incoming {
	root, parent := relay.Thread(a.Event)
	m := incoming{event: a.Event, dated: b.route.main.LocalTime(a.CreatedAt), Message: history.Message{
		Group: b.id, ID: ident.EventID(a.ID), Author: ident.PubKey(a.PubKey), Role: history.Talk,
		Thread: cmp.Or(root, parent, ident.EventID(a.ID)), Parent: parent, Content: a.Content, Attachments: attachments(a.Event),
	}}
	if relay.Tag(a.Event, noticeTag) != "" {
		m.Role = history.Notice
	}
	// The asker's clock is used only where ours has nothing to say. A missed message came after the last sync.
	switch now := time.Now(); {
	case !a.live.IsZero() && b.isLive(a.live):
		m.At, m.asked = a.live, a.live
	case m.dated.After(now) && b.synced.IsZero():
		m.At, m.asked = now, now
	case m.dated.After(now):
		m.At, m.asked = now, latest(b.synced, now.Add(-relay.HoldBackAfter))
	case a.old:
		m.At, m.asked = m.dated, m.dated
	default:
		m.At, m.asked = m.dated, latest(m.dated, b.synced)
	}
	return m
}

func attachments(event *nostr.Event) string {
	var addresses []string
	for _, tag := range event.Tags {
		for _, field := range tag {
			if address, found := strings.CutPrefix(field, "url "); found && tag[0] == "imeta" {
				addresses = append(addresses, address)
			}
		}
	}
	return strings.Join(addresses, " ")
}

func (b *batch) addDeletion(ctx context.Context, event *nostr.Event) error {
	author := ident.PubKey(event.PubKey)
	for _, id := range relay.Tags[ident.EventID](event, "e") {
		d := deletion{id, author}
		if event.Kind == relay.KindDeleteEvent {
			moderates := slices.Contains(b.group.Admins, author) || author == b.route.bare().Info.Key
			if !moderates && b.has(id) {
				// A relay's own operators are on no roster. It has obeyed them if the message is gone.
				left, err := b.route.main.Query(ctx, nostr.Filter{IDs: relay.Strings(id)})
				if err != nil {
					return err
				}
				moderates = len(left) == 0
			}
			if moderates {
				d.author = ""
			}
		}
		b.deletions = append(b.deletions, d)
	}
	return nil
}

// learnAuthors finds out who is an agent, and who has joined too recently for the roster at hand.
func (b *batch) learnAuthors(ctx context.Context) (err error) {
	var askers []ident.PubKey
	others := slices.Concat(b.group.Members, b.group.Admins)
	var strangers []ident.PubKey
	joinsIn, _ := manners(b.group.Choice.Rate)
	for _, m := range b.messages {
		if m.Author == b.key.Public || (m.Parent == "" && joinsIn == 0 && !relay.Names(m.event, b.key.Public)) {
			others = append(others, m.Author)
			continue
		}
		askers = append(askers, m.Author)
		if !b.group.isMember(m.Author) && !slices.Contains(strangers, m.Author) {
			strangers = append(strangers, m.Author)
		}
	}
	if len(strangers) > 0 {
		if b.group.Group, err = b.route.bare().Group(ctx, b.address.ID, append(strangers, b.group.Added...)...); err != nil {
			return err
		}
	}
	return b.lookUp(ctx, askers, others)
}

// sort puts the messages in the order in which they were said. Dates have whole seconds, and clocks differ,
// so a reply is never put before what it replies to, and an answer comes before the talk that follows it.
func (b *batch) sort() {
	byID := make(map[ident.EventID]*incoming, len(b.messages))
	for i := range b.messages {
		byID[b.messages[i].ID] = &b.messages[i]
	}
	depths := make(map[ident.EventID]int, len(b.messages))
	var place func(m *incoming) int
	place = func(m *incoming) int {
		depth, placed := depths[m.ID]
		if parent := byID[m.Parent]; parent != nil && !placed {
			if depth = place(parent) + 1; m.Author != b.key.Public {
				depth++
			}
			m.At = latest(m.At, parent.At)
		}
		depths[m.ID] = depth
		return depth
	}
	for i := range b.messages {
		place(&b.messages[i])
	}
	slices.SortStableFunc(b.messages, func(x, y incoming) int { return cmp.Or(x.At.Compare(y.At), depths[x.ID]-depths[y.ID]) })
}

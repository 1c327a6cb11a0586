//go:build bench

package bench

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

const (
	usualAgents      = 3
	usualGroups      = 10
	messagesPerGroup = 1000
)

// sized is a rig with four weeks behind it.
type sized struct {
	*rig
	seats []seat
}

func newSized(t *testing.T, factor int) sized {
	s := sized{rig: newRig(t, e2e.NewHome(t))}
	shares := make([][]practice.Group, factor*usualAgents)
	for i := range factor * usualGroups {
		shares[i%len(shares)] = append(shares[i%len(shares)], s.newGroup())
	}
	for _, groups := range shares {
		agent, _ := s.hire(groups...)
		for _, group := range groups {
			s.seats = append(s.seats, seat{agent, group})
		}
	}
	s.app.Interrupt()
	s.fill()
	s.restart()
	return s
}

// fill puts answered questions into the database and onto the relay. The app would take old ones from neither.
func (s sized) fill() {
	db, err := history.Open(database.Path(s.Paths.Data))
	s.Check(err)
	var events []nostr.Event
	s.Check(db.Change(func(tx *history.Tx) {
		for turn := range messagesPerGroup / 2 {
			at := time.Now().AddDate(0, 0, -28).Add(time.Duration(turn) * time.Hour)
			for _, seat := range s.seats {
				group, _ := tx.OpenGroup(seat.agent, history.Address{Host: relay.URL(s.Site.RelayURL).Host(), ID: seat.group.ID})
				add := func(author ident.PubKey, parent ident.EventID, text string) history.Message {
					event := nostr.Event{
						Kind: 9, PubKey: string(author), CreatedAt: nostr.Timestamp(at.Unix()), Tags: nostr.Tags{{"h", seat.group.ID}}, Content: text,
					}
					event.ID = event.GetID()
					events = append(events, event)
					m := history.Message{
						Group: group, ID: ident.EventID(event.ID), Author: author, ByAgent: author == seat.agent, Role: history.Talk,
						At: at, Thread: parent, Parent: parent, Content: text,
					}
					if parent == "" {
						m.Thread = m.ID
					}
					tx.Add(&m)
					return m
				}
				question := add(s.pupils[turn%classSize].PubKey, "", fmt.Sprintf("How do I start on exercise %d of the worksheet?", turn))
				tx.AddQuestion(history.Question{Message: question, State: history.Answered, Asked: at, Dated: at})
				add(seat.agent, question.ID, "Write down what is given and what is asked for, then look for a rule that joins the two.")
			}
		}
	}))
	s.Check(db.Close())
	s.Site.Relay.Load(events...)
	// Those are unsigned, which saves minutes. A start reads each group's newest few, so these are real.
	for _, seat := range s.seats {
		for _, pupil := range s.pupils[:10] {
			_, err := pupil.Say(seat.group, "Good morning")
			s.Check(err)
		}
	}
}

func timed(action func()) time.Duration {
	start := time.Now()
	action()
	return time.Since(start)
}

func TestBenchScale(t *testing.T) {
	usual, large := newSized(t, 1), newSized(t, 10)
	empty := sized{rig: newRig(t, e2e.NewHome(t))}
	empty.seats = []seat{empty.newSeat()}
	compare := func(what string, rounds int, measure func(sized) time.Duration) {
		on := func(s sized) func() time.Duration { return func() time.Duration { return measure(s) } }
		times := inTurns(rounds, on(large), on(usual), on(empty))
		Ratio(fmt.Sprintf("Ten times the size, %s (empty: %s)", what, Millis(times[2].Median())), times[0].Median(), times[1].Median(), 2).Print()
	}
	for _, line := range commands {
		compare(commandName(line), 15, func(s sized) time.Duration { return s.command(line) })
	}
	tools := map[*rig]map[string]func() time.Duration{usual.rig: usual.tools(), large.rig: large.tools(), empty.rig: empty.tools()}
	for _, name := range slices.Sorted(maps.Keys(tools[usual.rig])) {
		compare("MCP "+name, 21, func(s sized) time.Duration { return tools[s.rig][name]() })
	}
	compare("mention to reply", 300, func(s sized) time.Duration { return s.ask(s.seats[s.asked%len(s.seats)], 1) })
	compare("start to the first agent online", 7, func(s sized) time.Duration {
		first, _ := s.restart()
		return first
	})
	compare("start to all agents online", 7, func(s sized) time.Duration {
		_, last := s.restart()
		return last
	})

	// Only the window shows Activity, so these two ask the engine directly.
	engines := map[*rig]*engine.Engine{usual.rig: usual.takeOver(), large.rig: large.takeOver(), empty.rig: empty.takeOver()}
	activity := func(query engine.ActivityQuery) func(sized) time.Duration {
		return func(s sized) time.Duration {
			query.Agent, query.Limit = s.agents[0], 50
			return timed(func() {
				if found, err := engines[s.rig].Activity(t.Context(), query); err != nil || (len(found) == 0 && s.rig != empty.rig) {
					t.Fatalf("%+v found %d, %v", query, len(found), err)
				}
			})
		}
	}
	compare("Activity search", 31, activity(engine.ActivityQuery{Search: "exercise 7 of"}))
	compare("Activity paging", 31, activity(engine.ActivityQuery{Before: 5000}))
}

func (s sized) takeOver() *engine.Engine {
	s.app.Interrupt()
	opened, err := engine.Open(engine.Options{Paths: s.Paths, NoKeyring: true})
	s.Check(err)
	s.t.Cleanup(func() { s.Check(opened.Close()) })
	return opened
}

//go:build bench

package bench

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
)

const (
	usualChats       = 100
	exchangesPerChat = 10
	// usualLongChat is in exchanges. At ten times the size, that chat has 2,000 messages.
	usualLongChat = 100
)

// desk is a home with private chats behind it.
type desk struct {
	*e2e.Home
	agent ident.PubKey
	long  chats.ChatID
}

func newDesk(t *testing.T, factor int) desk {
	d := desk{Home: e2e.NewHome(t)}
	model := httptest.NewServer(modelmock.New(modelmock.Say(e2e.MockAnswer)))
	t.Cleanup(model.Close)
	d.Must("agent", "new", "Tutor")
	d.Must("agent", "set", "Tutor", "provider=openai-compatible", "base-url="+model.URL+"/v1", "model="+modelmock.Model)
	d.agent = d.Status().Agents[0].PubKey
	db, err := database.Open(database.Path(d.Paths.Data))
	d.Check(err)
	d.Check((&chats.DB{DB: db}).Change(func(tx *chats.Tx) {
		chat := func(topic, exchanges int) chats.ChatID {
			id := tx.AddChat(d.agent, fmt.Sprint("Worksheet ", topic), true)
			for i := range exchanges {
				x := chats.ChatExchange{
					Chat: id, At: time.Now(), State: chats.Complete, Prompt: fmt.Sprintf("Improve exercise %d on topic%dx.", i, topic),
					Answer: strings.Repeat("Write down what is given and what is asked for, then look for a rule that joins the two. ", 8),
				}
				x.ID = tx.AddExchange(x)
				tx.SaveAnswer(x)
			}
			return id
		}
		d.long = chat(0, factor*usualLongChat)
		for topic := range factor * usualChats {
			chat(topic+1, exchangesPerChat)
		}
	}))
	d.Check(db.Close())
	return d
}

func TestBenchPrivateChats(t *testing.T) {
	usual, large := newDesk(t, 1), newDesk(t, 10)
	command := func(d desk, args ...string) func() time.Duration {
		return func() time.Duration { return timed(func() { d.Must(args...) }) }
	}
	apps := []*e2e.Process{usual.StartEngine(), large.StartEngine()}
	times := inTurns(31, command(usual, "ask", "Tutor", "Hi"), command(usual, "agent", "list"),
		command(large, "ask", "Tutor", "Hi", "--chat", fmt.Sprint(large.long)), command(usual, "ask", "Tutor", "Hi", "--chat", fmt.Sprint(usual.long)))
	Ratio("`ask`, against `agent list`", times[0].Median(), times[1].Median(), 2).Print()
	Ratio("Ten times the size, `ask` in a long chat", times[2].Median(), times[3].Median(), 2).Print()

	// Only the window lists chats, so these ask the engine directly.
	desks := map[*e2e.Home]*private.Desk{}
	for i, d := range []desk{usual, large} {
		apps[i].Interrupt()
		opened, err := engine.Open(engine.Options{Paths: d.Paths, NoKeyring: true})
		d.Check(err)
		t.Cleanup(func() { d.Check(opened.Close()) })
		desks[d.Home] = opened.Private()
	}
	compare := func(what string, read func(desk) (int, error)) {
		measure := func(d desk) func() time.Duration {
			return func() time.Duration {
				return timed(func() {
					if found, err := read(d); err != nil || found == 0 {
						t.Fatalf("%s: found %d, %v", what, found, err)
					}
				})
			}
		}
		times := inTurns(31, measure(large), measure(usual))
		Ratio("Ten times the size, "+what, times[0].Median(), times[1].Median(), 2).Print()
	}
	list := func(query string) func(desk) (int, error) {
		return func(d desk) (int, error) {
			chats, err := desks[d.Home].Chats(d.agent, query, 50)
			return len(chats), err
		}
	}
	compare("listing chats", list(""))
	compare("searching chats for a rare word", list("topic77x"))
	compare("searching chats for common words", list("exercise rul"))
	compare("opening a long chat", func(d desk) (int, error) {
		page, err := desks[d.Home].Exchanges(d.long, 0, 50)
		return len(page), err
	})
}

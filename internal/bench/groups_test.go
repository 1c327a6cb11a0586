//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/demo/practice"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// archive is a running app whose one agent has all its messages in one group, which is the hardest case.
type archive struct {
	*e2e.Home
	app *e2e.Process
}

func newArchive(t *testing.T, messages int) archive {
	home, site := e2e.NewHome(t), e2e.NewSite(t, practice.Options{})
	var agent engine.Agent
	home.Check(json.Unmarshal([]byte(home.Must("agent", "new", "Ada", "--json")), &agent))
	home.Check(site.AddMembers(site.Class, agent.PubKey))
	home.Must("group", "join", "Ada", site.RelayURL+"'"+site.Class.ID)
	home.Must("group", "history", "Ada")
	db, err := history.Open(database.Path(home.Paths.Data))
	home.Check(err)
	// As in any language, a few words are in most messages.
	common := strings.Fields("the how what and does this with exercise start rule")
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 20_000)
	home.Check(db.Change(func(tx *history.Tx) {
		group, _ := tx.OpenGroup(agent.PubKey, history.Address{Host: relay.URL(site.RelayURL).Host(), ID: site.Class.ID})
		for i := range messages {
			text := make([]string, 12)
			for j := range text {
				word := int(words.Uint64())
				if text[j] = fmt.Sprintf("topic%dx", word); word < len(common) {
					text[j] = common[word]
				}
			}
			id, at := ident.EventID(fmt.Sprintf("%064x", i)), time.Now().Add(-time.Duration(messages-i)*(28*24*time.Hour/time.Duration(messages)))
			m := history.Message{
				Group: group, ID: id, Thread: id, Author: ident.PubKey(fmt.Sprintf("%064x", i%classSize)), Role: history.Talk, At: at, Content: strings.Join(text, " "),
			}
			if tx.Add(&m); i%10 == 0 {
				tx.AddQuestion(history.Question{Message: m, State: history.Answered, Asked: at, Dated: at})
			}
		}
	}))
	home.Check(db.Close())
	return archive{home, home.StartEngine()}
}

// exportMemory is the most that the app holds during an export.
func (a archive) exportMemory() (peak float64) {
	export := a.Command("group", "export", "Ada", "--json")
	out, err := export.StdoutPipe()
	a.Check(err)
	for a.Check(export.Start()); err == nil; _, err = io.CopyN(io.Discard, out, 1<<19) {
		usage, err := UsageOf(a.app.Pid)
		a.Check(err)
		peak = max(peak, usage.PSS)
	}
	a.Check(export.Wait())
	return peak
}

func TestBenchGroupTools(t *testing.T) {
	usual, large := newArchive(t, usualGroups*messagesPerGroup), newArchive(t, 10*usualGroups*messagesPerGroup)
	compare := func(what string, rounds int, limit float64, args ...string) {
		run := func(a archive) func() time.Duration {
			return func() time.Duration { return timed(func() { a.Check(a.Command(args...).Run()) }) }
		}
		times := inTurns(rounds, run(large), run(usual))
		Ratio("100,000 messages in one group against 10,000, "+what, times[0].Median(), times[1].Median(), limit).Print()
	}
	compare("`group history`", 15, 2, "group", "history", "Ada")
	for _, strategy := range []string{"recent", "relevant"} {
		usual.Must("agent", "set", "Ada", "context-strategy="+strategy)
		large.Must("agent", "set", "Ada", "context-strategy="+strategy)
		compare("`context show`, "+strategy, 15, 2, "context", "show", "Ada", "--question", "How does the rule with topic700x start?")
	}
	// These two read every message: ten times the work, and a fifth more for noise.
	compare("`group stats`", 5, 10, "group", "stats", "Ada")
	compare("`group export`", 3, 10, "group", "export", "Ada", "--format", "csv")
	less, more := usual.exportMemory(), large.exportMemory()
	Row{
		What: "100,000 messages in one group against 10,000, memory during `group export`", Measured: fmt.Sprintf("%.1f MB", more),
		Baseline: fmt.Sprintf("%.1f MB", less), Value: more / less, Limit: 1.25, Unit: "×",
	}.Print()
}

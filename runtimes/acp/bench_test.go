//go:build bench

package acp

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/bench"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/offline"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/adapters"
)

func TestBenchClaudeCode(t *testing.T) { benchAdapter(t, runtimes.Claude) }
func TestBenchCodex(t *testing.T)      { benchAdapter(t, runtimes.Codex) }

// benchAdapter takes turns between the pool and the same locked-down adapter with a client that only sends the prompt.
func benchAdapter(t *testing.T, name runtimes.Name) {
	if !offline.Inside(t) {
		return
	}
	const rounds, warmTurns = 15, 3
	c := newComputer(t, name)
	c.signIn(t)
	c.manager.Check(t.Context(), name) // as the engine does when an agent starts
	launch, err := c.manager.Launch(t.Context(), name)
	must(t, err)
	meta := sdk.Meta{"systemPrompt": json.RawMessage(`"You teach maths."`), "claudeCode": json.RawMessage(claudeLockdown)}
	var cold, warm, bareCold, bareWarm bench.Samples
	measure := func(samples *bench.Samples, turn func()) {
		time.Sleep(300 * time.Millisecond) // the turn before is still being tidied up
		began := time.Now()
		turn()
		*samples = append(*samples, time.Since(began))
	}
	for range rounds {
		var bare bareAdapter
		var id sdk.SessionId
		measure(&bareCold, func() {
			bare = startBare(t, launch.Spec)
			id = bare.ask(t, meta, "What is 2+2?")
		})
		for range warmTurns {
			must(t, bare.conn.SendRequestNoResult(t.Context(), sdk.AgentMethodSessionClose, sdk.CloseSessionRequest{SessionId: id}))
			measure(&bareWarm, func() { id = bare.ask(t, meta, "What is 2+2?") })
		}
		must(t, bare.Close())

		pool := c.newPool(t)
		turn := func() { mustAnswer(t, pool.Runtime(Config{Runtime: name}), "Four.") }
		measure(&cold, turn)
		for range warmTurns {
			measure(&warm, turn)
		}
		pool.Close()
	}
	title := adapters.Title(name)
	bench.Ratio(title+", cold turn", cold.Median(), bareCold.Median(), 1.1).Print()
	bench.Ratio(title+", warm turn", warm.Median(), bareWarm.Median(), 1.1).Print()
	bench.Amount(title+", processes once idle", float64(childrenOnceIdle(t, c)), 0, "").Print()
}

// childrenOnceIdle shortens the ten idle minutes to a second.
func childrenOnceIdle(t *testing.T, c *computer) int {
	t.Helper()
	pool := c.newPool(t)
	pool.timing.idle = time.Second
	mustAnswer(t, pool.Runtime(Config{Runtime: c.runtime}), "Four.")
	time.Sleep(6 * time.Second)
	usage, err := bench.UsageOf(os.Getpid())
	must(t, err)
	return usage.Children
}

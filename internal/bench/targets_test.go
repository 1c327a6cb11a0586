//go:build bench

package bench

import (
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func TestBenchReply(t *testing.T) {
	r := newRig(t, e2e.NewHome(t))
	app, bare := r.newSeat(), r.bareSeat()
	times := inTurns(1000, func() time.Duration { return r.ask(app, 1) }, func() time.Duration { return r.ask(bare, 1) })
	Ratio("Mention to reply, median", times[0].Median(), times[1].Median(), 3).Print()
	Ratio("Mention to reply, p99", times[0].Percentile(99), times[1].Median(), 10).Print()
	Amount("First model request", float64(len(r.Model.Requests()[0].Body)), 2000, " bytes").Print()
}

func TestBenchClass(t *testing.T) {
	r := newRig(t, e2e.NewHome(t))
	r.Model.SetScript(modelmock.Always(modelmock.Reply{Text: e2e.MockAnswer, Delay: time.Second}))
	app := r.newSeat()
	times := inTurns(5, func() time.Duration { return r.ask(app, classSize) })
	Ratio("30 askers at once, last reply", times[0].Median(), time.Second, 1.5).Print()
}

func TestBenchSave(t *testing.T) {
	r := newRig(t, e2e.NewHome(t))
	bare := r.bareTime()
	times := inTurns(11, func() time.Duration {
		_, took := r.hire(r.newGroup())
		return took
	})
	Ratio("Save to online", times[0].Median(), bare, 20).Print()
}

func TestBenchStart(t *testing.T) {
	r := newRig(t, e2e.NewHome(t))
	r.newSeat()
	times := inTurns(21, func() time.Duration {
		took, _ := r.restart()
		return took
	})
	Ratio("Process start to online", times[0].Median(), r.bareTime(), 100).Print()
}

func TestBenchIdle(t *testing.T) {
	t.Run("nogui", func(t *testing.T) { measureIdle(t, e2e.NewHome(t), "`nogui` build") })
	t.Run("full", func(t *testing.T) { measureIdle(t, e2e.NewDesktopHome(t), "full build") })
}

func measureIdle(t *testing.T, home *e2e.Home, build string) {
	// The period is a multiple of the 30 seconds after which an agent beats and asks again.
	const settle, period = 15 * time.Second, 2 * time.Minute
	r := newRig(t, home)
	for range 10 {
		r.ask(r.newSeat(), 1)
	}
	time.Sleep(settle)
	before, err := UsageOf(r.app.Pid)
	r.Check(err)
	time.Sleep(period)
	after, err := UsageOf(r.app.Pid)
	r.Check(err)
	for _, agent := range r.agents {
		r.Check(r.Site.WaitPresence(r.Context(), agent, "online"))
	}
	Amount("10 idle agents, memory, "+build, after.PSS, 45, " MB").Print()
	Amount("10 idle agents, CPU, "+build, 100*(after.CPU-before.CPU).Seconds()/period.Seconds(), 0.1, "%").Print()
	Amount("10 idle agents, child processes, "+build, float64(after.Children), 0, "").Print()
}

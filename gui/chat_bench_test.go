//go:build bench

package gui

import (
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/bench"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/modelmock"
)

func timed(work func()) time.Duration {
	begun := time.Now()
	work()
	return time.Since(begun)
}

// busyUntil gives the time of each change that the UI goroutine makes until something holds.
func (c *chatter) busyUntil(holds func() bool) (times bench.Samples) {
	for !holds() {
		select {
		case change := <-c.queue:
			times = append(times, timed(change))
		case <-time.After(patience):
			c.t.Fatalf("nothing happens in:\n%s", c.words())
		}
	}
	return times
}

// TestBenchChat times the window's own work, without painting: only what is in sight is painted, in any chat.
func TestBenchChat(t *testing.T) {
	c := newChatter(newSchool(t), "Helper")
	titles := [2]string{"A long chat", "A usual chat"}
	c.longChat(titles[0], 1000)
	c.longChat(titles[1], 100)
	var opening, scrolling, streaming [2]bench.Samples
	for i, title := range titles {
		for range 9 {
			c.ctrl(fyne.KeyN)
			c.goesToRow(title)
			opening[i] = append(opening[i], timed(func() {
				c.key(fyne.KeyReturn)
				c.reads("00?")
			}))
		}
		c.until("the first message", func() bool {
			c.Apply(kit.All[*kit.Page](c.Top())[1].ScrollToTop) // the list is the first
			return strings.Contains(c.styled(), "Question 2?")
		})
		c.Canvas.FocusPrevious()
		c.key(fyne.KeyReturn) // To the end
		for range 300 {
			scrolling[i] = append(scrolling[i], timed(func() { test.Scroll(c.Canvas, fyne.NewPos(500, 250), 0, 50) }))
		}
		c.key(fyne.KeyEscape)
		c.sends("More", modelmock.Always(modelmock.Reply{Text: strings.Repeat("Leaves are **green** in summer.\n\n", 100) + "The end.", Pace: 5 * time.Millisecond}))
		streaming[i] = c.busyUntil(func() bool { return strings.Contains(c.styled(), "The end.") })
		c.rests()
	}
	const what = "Chat of 2,000 messages against one of 200, "
	bench.Ratio(what+"opening it", opening[0].Median(), opening[1].Median(), 2).Print()
	bench.Ratio(what+"a turn of the wheel (p90)", scrolling[0].Percentile(90), scrolling[1].Percentile(90), 2).Print()
	bench.Ratio(what+"a piece of a streamed answer (p90)", streaming[0].Percentile(90), streaming[1].Percentile(90), 2).Print()
}

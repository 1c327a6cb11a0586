package terminal

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
)

type console struct {
	*Terminal
	t     *testing.T
	queue chan func()
	close context.CancelFunc
}

func shell(t *testing.T, script string) *console {
	t.Helper()
	app := test.NewTempApp(t)
	ctx, cancel := context.WithCancel(t.Context())
	c := &console{t: t, queue: make(chan func(), 64), close: cancel}
	window := app.NewWindow("")
	k := kit.New(app, window.Canvas(), func(f func()) { c.queue <- f })
	c.Terminal = Start(ctx, k, proc.Spec{Path: "sh", Args: []string{"-c", script}, Env: proc.CleanEnv(), Grace: time.Second})
	window.SetContent(kit.Grow(c.Terminal))
	window.Resize(fyne.NewSize(600, 300))
	return c
}

func (c *console) until(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.After(time.Minute); !holds(); {
		select {
		case f := <-c.queue:
			f()
		case <-time.After(10 * time.Millisecond):
		case <-deadline:
			c.t.Fatalf("waited in vain for %s:\n%s", what, c.grid.Text())
		}
	}
}

func (c *console) shows(text string) {
	c.t.Helper()
	c.until(text, func() bool { return strings.Contains(c.grid.Text(), text) })
}

func TestTypingAndPastingReachTheProgram(t *testing.T) {
	c := shell(t, `printf '\033[94mcode? \033[m'; read -r code; echo "got [$code]"; exit 3`)
	var exit *proc.ExitError
	c.OnExit = func(err error) { errors.As(err, &exit) }
	c.shows("code?")
	if c.grid.Rows[0].Cells[0].Style.TextColor() == c.grid.Rows[1].Cells[0].Style.TextColor() {
		t.Error("the prompt has lost its colour")
	}
	test.Type(c, "äbx")
	c.TypedKey(&fyne.KeyEvent{Name: fyne.KeyBackspace})
	c.kit.App.Clipboard().SetContent(" #state\x03\r\n")
	c.TypedShortcut(&fyne.ShortcutPaste{})
	c.TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
	c.shows("got [äb#state]")
	c.until("the exit code", func() bool { return exit != nil && exit.Code == 3 })
}

func TestResizingReachesTheProgramAndKeepsThePrompt(t *testing.T) {
	c := shell(t, `seq 40; printf 'prompt'; while read -r line; do stty size; done`)
	c.shows("prompt")
	c.Resize(fyne.NewSize(400, 130))
	c.shows("prompt")
	columns, rows := c.session.size()
	c.until("the new size", func() bool {
		c.TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
		return strings.Contains(c.Text(), fmt.Sprintln(rows, columns))
	})
	for n := 1; n < 40; n++ {
		if !strings.Contains(c.Text(), fmt.Sprintf("%d\n%d\n", n, n+1)) {
			t.Fatalf("line %d is lost:\n%s", n, c.Text())
		}
	}
}

func TestScrollbackSelectionAndInterrupt(t *testing.T) {
	c := shell(t, `trap 'echo interrupted' INT; echo first line; seq 100; read -r line`)
	c.shows("100")
	for range 20 {
		c.TypedKey(&fyne.KeyEvent{Name: fyne.KeyPageUp})
	}
	c.shows("first line")
	five := 5 * cellSize().Width
	c.Dragged(&fyne.DragEvent{PointEvent: fyne.PointEvent{Position: fyne.NewPos(margin+five, margin+2)}, Dragged: fyne.NewDelta(five, 0)})
	c.DragEnd()
	c.TypedShortcut(&fyne.ShortcutCopy{})
	if copied := c.kit.App.Clipboard().Content(); copied != "first" {
		t.Errorf("copied %q", copied)
	}
	c.Tapped(nil)
	c.TypedShortcut(&fyne.ShortcutCopy{})
	c.shows("interrupted")
}

func TestTheSignInAddressIsFoundWhole(t *testing.T) {
	want := "https://login.example/oauth/authorize?state=" + strings.Repeat("x", 300)
	c := shell(t, `echo 'Server on http://localhost:1455. Help: https://a.example/help'; printf '\033]8;;%s\007%s\033]8;;\007\n' '`+want+`' '`+want+`'; cat`)
	var link string
	c.OnLink = func(found string) { link = found }
	c.until("the link", func() bool { return link == want && strings.Contains(c.Text(), want) })
}

func TestClosingEndsEveryProcess(t *testing.T) {
	c := shell(t, `(trap '' HUP TERM; exec sleep 600) & echo "child $! ."; wait`)
	c.shows(" .")
	child, _ := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(c.Text()))
	if err := syscall.Kill(child, 0); err != nil {
		t.Fatal(err)
	}
	c.close()
	c.until("the child's end", func() bool { return syscall.Kill(child, 0) != nil })
}

func FuzzLongestLink(f *testing.F) {
	f.Add("visit \x1b]8;;https://a.example/x?y=1\x07https://a.example/x?y=1\x1b]8;;\x07")
	f.Add("https://a.example/cut-off")
	f.Fuzz(func(t *testing.T, output string) {
		link := longestLink([]byte(output))
		unprintable := strings.ContainsFunc(link, func(r rune) bool { return r <= ' ' || r > '~' })
		if link != "" && (unprintable || !strings.HasPrefix(link, "https://") || !strings.Contains(output[:len(output)-1], link)) {
			t.Errorf("found %q", link)
		}
	})
}

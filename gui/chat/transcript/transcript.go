// Package transcript shows a private chat's exchanges as they stream, and reads older ones as the user scrolls up.
package transcript

import (
	"cmp"
	"context"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

const (
	pageSize = 30
	// streamPause joins the pieces of a fast answer into 25 pictures a second.
	streamPause = 40 * time.Millisecond
)

// View is one chat's transcript. It belongs to the UI goroutine.
type View struct {
	Content fyne.CanvasObject
	Page    *kit.Page
	// Speaker heads each answer.
	Speaker string
	// Caption, if set, stands for the prompts, which in a task are not the owner's words.
	Caption func(private.Exchange) string
	// OnTurn hears that a turn has begun or ended.
	OnTurn func()
	// Help is nil where there is no input, as in a task.
	Help *Help

	window *view.Window
	ctx    context.Context
	chat   private.ChatID
	feed   *kit.Feed[private.ExchangeID, *private.Progress]
	status *kit.Note

	items []*private.Progress
	turn  *private.Turn
	// unfolded has the user's own choices, which outlive the rows.
	unfolded        map[fold]bool
	hasOlder, pages bool
}

// Help is what the owner can do about an exchange.
type Help struct {
	// Reuse puts its message into the input; Retry also sends it.
	Reuse, Retry func(private.Exchange)
	OpenSettings func()
}

// New shows a chat until ctx ends.
func New(ctx context.Context, w *view.Window, chat private.ChatID) *View {
	v := &View{window: w, ctx: ctx, chat: chat, unfolded: map[fold]bool{}, OnTurn: func() {}}
	v.feed = kit.NewFeed(func(p *private.Progress) private.ExchangeID { return p.ID }, v.newRow)
	v.status = kit.NewNotice(w.Button(w.T("Try again"), nil, v.Reload))
	jump := w.Button(w.T("To the end"), theme.MoveDownIcon(), v.feed.Follow)
	jump.Hide()
	v.feed.OnStart, v.feed.OnFollow = v.readOlder, func() { kit.Show(jump, !v.feed.Following()) }
	v.Page = v.feed.Page
	v.Content = kit.Grow(v.Page, kit.Pad(12, kit.Gap, kit.Column(0, v.status.Panel, kit.Grow(), kit.Centre(jump))))
	return v
}

// Turn is the turn that is under way, or nil.
func (v *View) Turn() *private.Turn { return v.turn }

// ToEnd shows the latest exchange and follows it.
func (v *View) ToEnd() { v.feed.Follow() }

// Reload reads the latest exchanges, and follows the chat's turn if it has one.
func (v *View) Reload() {
	v.Attach(v.window.Engine.Private().Turn(v.chat))
	v.read(0)
}

// Attach follows a turn of this chat.
func (v *View) Attach(turn *private.Turn) {
	if turn == nil || turn == v.turn {
		return
	}
	v.turn = turn
	show := func(progress private.Progress) {
		v.put(progress)
		v.feed.Set(v.items)
		if progress.State != private.Answering && v.turn == turn {
			v.turn = nil
			v.OnTurn()
		}
	}
	show(turn.Progress())
	v.OnTurn()
	go view.Follow(v.ctx, v.window.Kit, turn.Watch(v.ctx), streamPause, show)
}

func (v *View) find(id private.ExchangeID) (int, bool) {
	return slices.BinarySearchFunc(v.items, id, func(p *private.Progress, id private.ExchangeID) int { return cmp.Compare(p.ID, id) })
}

// put never takes an exchange back from its end.
func (v *View) put(progress private.Progress) {
	if i, known := v.find(progress.ID); !known {
		v.items = slices.Insert(slices.Clip(v.items), i, &progress) // a copy, since the feed compares with what it has
	} else if v.items[i].State == private.Answering {
		v.items[i] = &progress
	}
}

func (v *View) readOlder() {
	if v.hasOlder && !v.pages {
		v.pages = true
		v.read(v.items[0].ID)
	}
}

func (v *View) read(before private.ExchangeID) {
	desk := v.window.Engine.Private()
	kit.Fetch(v.ctx, v.window.Kit, func() ([]private.Exchange, error) { return desk.Exchanges(v.chat, before, pageSize) }, func(page []private.Exchange, err error) {
		if v.pages = v.pages && before == 0; err != nil {
			v.hasOlder = false
			v.status.Set(v.window.Failure(err))
			return
		}
		if v.status.Visible() || before != 0 || len(v.items) <= pageSize {
			v.hasOlder = len(page) == pageSize
		}
		v.status.Set(kit.Mark{})
		for _, exchange := range page {
			if _, known := v.find(exchange.ID); !known || exchange.State != private.Answering { // the turn itself knows better
				v.put(private.Progress{Exchange: exchange})
			}
		}
		v.feed.Set(v.items)
	})
}

package suggestions

import (
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// The keys, which are the same in both languages.
const (
	acceptKey   = 'A'
	editKey     = 'E'
	remarkKey   = 'R'
	declineKey  = 'D'
	nextKey     = 'N'
	previousKey = 'P'
)

// glance is longer than a double click, and shorter than anyone needs to read a draft.
const glance = 500 * time.Millisecond

func keyed(label string, key rune) string { return label + " (" + string(key) + ")" }

// Keys is the tab's line in the list of keys.
func Keys(w *view.Window) (keys, does string) {
	return strings.Join(strings.Split(string([]rune{acceptKey, editKey, remarkKey, declineKey, nextKey, previousKey}), ""), ", "),
		w.T("Suggestions: accept, edit, remark, decline, next, previous")
}

func (t *tab) onLetter(letter rune) {
	do := map[rune]func(){
		acceptKey: t.onAccept, editKey: t.onEdit, remarkKey: t.onRemark, declineKey: t.onDecline,
		nextKey: func() { t.step(1) }, previousKey: func() { t.step(-1) },
	}[letter]
	if do != nil && len(t.open) > 0 {
		do()
	}
}

func (t *tab) decisions() fyne.CanvasObject {
	once := func(decide func()) func() {
		return func() {
			decide()
			t.calm = time.Now().Add(glance)
		}
	}
	t.accept = t.Button("", nil, once(t.onAccept)).As(kit.Primary)
	t.declines = t.Button("", nil, once(t.onDecline))
	t.edit = t.Button(keyed(t.T("Edit"), editKey), theme.DocumentCreateIcon(), t.onEdit)
	return kit.Line(kit.Gap, t.declines, kit.Grow(), t.Button(keyed(t.T("Remark"), remarkKey), theme.MailReplyIcon(), t.onRemark), t.edit, t.accept)
}

// labelDecisions words them for a report, of which nothing is posted.
func (t *tab) labelDecisions() {
	accept, decline := t.T("Accept"), t.T("Decline")
	if t.current.Kind == engine.SuggestedReport {
		accept, decline = t.T("Noted"), t.T("Dismiss")
	}
	t.accept.Set(keyed(accept, acceptKey), theme.ConfirmIcon())
	t.declines.Set(keyed(decline, declineKey), theme.CancelIcon())
	kit.Show(t.edit, t.current.Kind != engine.SuggestedReport)
}

func (t *tab) onAccept() {
	s := t.current
	var seen *string
	if s.State == engine.SuggestionDrafting { // the next draft may arrive this instant
		seen = &s.Text
	}
	t.decide(func() error { return t.Engine.AcceptSuggestion(s.ID, seen) })
}

func (t *tab) onDecline() {
	id := t.current.ID
	t.decide(func() error { return t.Engine.DeclineSuggestion(id, "") })
}

// decide turns to the next suggestion without waiting for the disk. If storing fails, this one comes back.
func (t *tab) decide(store func() error) {
	if time.Now().Before(t.calm) {
		return
	}
	id := t.current.ID
	t.deciding[id] = true
	t.drop(id)
	t.Go(t.Ctx, store, func(err error) {
		if delete(t.deciding, id); err != nil {
			t.Report(err)
		}
		t.read()
	})
}

func (t *tab) drop(id engine.SuggestionID) {
	if place := t.place(); t.current.ID == id {
		t.open = slices.Delete(t.open, place, place+1)
		t.show(place)
	}
}

func (t *tab) onEdit() {
	s := t.current
	if s.Kind == engine.SuggestedReport {
		return
	}
	t.write(t.T("Edit and accept"), t.T("Accept"), "", s.Text,
		func(text string) error { return t.Engine.AcceptSuggestion(s.ID, &text) }, func() { t.drop(s.ID) })
}

func (t *tab) onRemark() {
	s := t.current
	title, hint := t.T("Remark for the program that suggested this"), t.T("It reads your remark when it next looks.")
	if s.Kind == engine.SuggestedAnswer {
		title, hint = t.T("Have it drafted again"), t.T("For example: shorter, and give only a hint")
	}
	t.write(title, t.T("Send"), hint, "", func(text string) error { return t.Engine.ReplyToSuggestion(s.ID, text) }, func() {
		if t.current.ID == s.ID {
			t.step(1)
		}
	})
}

// write opens a dialog for a text, which stays open with the text if storing it fails.
func (t *tab) write(title, verb, placeholder, text string, store func(string) error, then func()) {
	d, ctx := t.Dialog(t.ctx, title, kit.Broad)
	area := t.Area(placeholder, 4, 12, func(string) { d.Status.Set(kit.Mark{}) })
	d.Guard(func() bool { return area.Text != text })
	area.OnTooLong = func() { d.Status.Set(t.TooLong()) }
	area.OnEnter = func() {
		written := area.Text
		t.Try(ctx, d.Status, t.T("Saving…"), func() error { return store(written) }, func() {
			d.Close()
			then()
			t.calm = time.Time{} // the user expects the next one
			t.read()
		})
	}
	if d.Body(area); t.current.About != nil {
		d.Body(kit.Muted(view.OneLine(t.current.About.Text)).Lines(4), area)
	}
	d.Buttons(kit.Grow(kit.Muted(t.T("Shift+Enter starts a new line."))), d.Cancel(), t.Button(verb, nil, area.OnEnter).As(kit.Primary))
	t.Focus(area)
	area.Put(text) // once it has its width, so that the cursor finds the end
}

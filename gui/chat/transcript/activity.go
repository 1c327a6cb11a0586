package transcript

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/markdown"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/tools"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// maxExcerpt is how many bytes of a call's input or result are shown. Copy takes all.
const maxExcerpt = 6000

// fold names an exchange's activity block, or with an id one of its calls.
type fold struct {
	exchange private.ExchangeID
	call     string
}

// FoldIcon shows whether something is unfolded.
func FoldIcon(open bool) fyne.Resource {
	if open {
		return theme.MenuDropDownIcon()
	}
	return theme.MenuExpandIcon()
}

// activity folds reasoning, remarks and tool calls into one block. Its steps are built when it is first unfolded.
type activity struct {
	transcript *View
	content    fyne.CanvasObject
	header     *kit.Button
	column     *fyne.Container
	steps      []func(private.Activity)
	shown      *private.Progress
}

func newActivity(v *View) *activity {
	a := &activity{transcript: v, column: kit.Column(kit.Tight)}
	a.header = v.window.Item("", nil, func() { a.set(fold{exchange: a.shown.ID}, !a.column.Visible()) })
	a.content = kit.NewPanel(kit.Outline(), kit.Pad(2, 2, kit.Column(0, a.header, a.column)))
	return a
}

func (a *activity) set(which fold, open bool) {
	a.transcript.unfolded[which] = open
	a.transcript.feed.Hold()
	a.show(a.shown)
}

func (a *activity) show(x *private.Progress) {
	a.shown = x
	if kit.Show(a.content, len(x.Activity) > 0); len(x.Activity) == 0 {
		return
	}
	summary, hasCalls := summarise(a.transcript.window, x.Activity)
	open, chosen := a.transcript.unfolded[fold{exchange: x.ID}]
	if !chosen { // between calls, text may be a remark rather than the answer
		open = x.State == private.Answering && (x.Answer == "" || hasCalls)
	}
	a.header.Set(summary, FoldIcon(open))
	if kit.Show(a.column, open); !open {
		return
	}
	for i, step := range x.Activity {
		if i == len(a.steps) {
			object, show := a.newStep(step)
			a.steps, a.column.Objects = append(a.steps, show), append(a.column.Objects, object)
		}
		a.steps[i](step)
	}
}

func summarise(w *view.Window, steps []private.Activity) (summary string, hasCalls bool) {
	var reasoning, calls, denied string
	count := map[private.CallState]int{}
	for _, step := range steps {
		if step.Call != nil {
			count[step.Call.State]++
		} else if step.Reasoning != "" {
			reasoning = w.T("Reasoning")
		}
	}
	if hasCalls = len(count) > 0; hasCalls {
		calls = w.T("Tool calls: %d", count[private.CallRunning]+count[private.CallDone]+count[private.CallFailed]+count[private.CallDenied])
	}
	if count[private.CallDenied] > 0 {
		denied = w.T("Denied: %d", count[private.CallDenied])
	}
	return view.Facts(reasoning, calls, denied), hasCalls
}

func (a *activity) newStep(step private.Activity) (fyne.CanvasObject, func(private.Activity)) {
	if step.Call != nil {
		return a.newCall(step.Call.ID)
	}
	text := kit.NewRich(look.TextSize)
	return kit.Pad(kit.Gap, kit.Tight, text), func(step private.Activity) {
		text.Set(kit.Span{Text: strings.TrimSpace(step.Reasoning), Italic: true, Colour: look.Muted}, kit.Span{Text: step.Remark})
	}
}

func (a *activity) newCall(id string) (fyne.CanvasObject, func(private.Activity)) {
	w, which := a.transcript.window, fold{a.shown.ID, id}
	badge, details := kit.NewBadge(), kit.Column(kit.Tight)
	header := w.Item("", nil, func() { a.set(which, !a.transcript.unfolded[which]) })
	var detailed *private.ToolCall
	return kit.Pad(kit.Gap, 0, kit.Column(kit.Tight, kit.Line(kit.Gap, kit.Grow(header), badge.Panel), details)), func(step private.Activity) {
		open := a.transcript.unfolded[which]
		header.Set(view.OneLine(private.Describe(*step.Call)), FoldIcon(open))
		badge.Set(a.callState(*step.Call))
		if kit.Show(details, open); open && detailed != step.Call {
			detailed = step.Call
			kit.Fill(details, excerpt(w, w.T("Input"), tools.Input(*detailed)), excerpt(w, w.T("Result"), detailed.Result), kit.Column(0))
		}
	}
}

func (a *activity) callState(call private.ToolCall) kit.Mark {
	w := a.transcript.window
	switch call.State {
	case private.CallDone:
		return kit.Success(w.T("Done"))
	case private.CallFailed:
		return kit.Failure(w.T("Failed"))
	case private.CallDenied:
		return kit.Mark{Word: w.T("Denied"), Icon: theme.CancelIcon(), Tone: look.Neutral}
	default:
		for _, request := range a.shown.Requests {
			if request.Call.ID == call.ID {
				return kit.Warning(w.T("Waits for you"))
			}
		}
		return kit.Busy(w.T("Working"))
	}
}

func excerpt(w *view.Window, title, text string) fyne.CanvasObject {
	head := markdown.Head(text, maxExcerpt)
	code := kit.NewRich(look.TextSize, markdown.Code(strings.TrimRight(head, "\n")))
	column := kit.Column(2, kit.Muted(title), markdown.Inset(kit.TopLine(0,
		kit.Grow(kit.Pad(10, kit.Gap, code)), markdown.CopyButton(w, func() string { return text }))))
	if head != text {
		column.Add(kit.Muted(w.T("This is the beginning. Copy it to get all of it.")))
	}
	kit.Show(column, text != "")
	return column
}

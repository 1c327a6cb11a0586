package transcript

import (
	"cmp"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"github.com/dustin/go-humanize"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/markdown"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// maxLinks keeps a row's menu within the window.
const maxLinks = 30

// row is one of the owner's messages with its answer.
type row struct {
	*view.Window
	transcript *View
	shown      *private.Progress

	prompt   *kit.Rich
	files    *fyne.Container
	class    *kit.Note
	activity *activity
	answer   *markdown.View
	status   *kit.Note
	remedies *fyne.Container
	facts    *kit.Text
	copier   *kit.Button
	more     *kit.Button
}

func (v *View) newRow() (fyne.CanvasObject, func(*private.Progress)) {
	w := v.window
	r := &row{
		Window: w, transcript: v, prompt: kit.NewRich(look.TextSize), files: kit.Column(2), class: kit.NewBadge(),
		activity: newActivity(v), answer: markdown.New(w), status: kit.NewNotice(), remedies: kit.Line(kit.Gap), facts: kit.Muted("").Lines(2),
	}
	r.copier = markdown.CopyButton(w, func() string { return r.shown.Answer })
	r.more = w.IconButton(nil, r.openMenu).As(kit.Quiet)
	r.more.Set(w.T("More"), theme.MoreVerticalIcon())
	bubble := kit.NewPanel(kit.Surface{Fill: look.Brand.Tint(), Stroke: look.Line, Radius: look.BoxRadius}, kit.Pad(14, kit.Gap, kit.Column(kit.Tight, r.prompt, r.files)))
	card := kit.NewPanel(kit.Paper(), kit.Pad(14, kit.Tight, kit.Column(6,
		kit.Column(0), kit.Line(kit.Gap, kit.Strong(v.Speaker).Lines(1), r.class.Panel), r.activity.content, r.answer.Column, r.status.Panel, r.remedies,
		kit.Line(0, kit.Grow(r.facts), r.copier, r.more))))
	return kit.Pad(12, 6, kit.Column(kit.Gap, kit.Line(0, kit.Fixed(64, 0, kit.Column(0)), kit.Grow(bubble)), card)), r.show
}

func (r *row) show(x *private.Progress) {
	if x == r.shown {
		return
	}
	if r.shown == nil {
		r.showPrompt(x.Exchange)
	}
	r.shown = x
	r.activity.show(x)
	r.answer.Set(x.Answer)
	r.status.Set(r.state(x))
	r.showRemedies(x.Exchange)
	kit.Show(r.copier, x.Answer != "")
	var writing, tokens string
	if x.State == private.Answering && x.Answer != "" {
		writing = r.T("Writing…")
	}
	if used := x.Usage; used.Input+used.Output > 0 {
		tokens = r.T("Tokens: %s read, %s written", r.Number(used.Input), r.Number(used.Output))
	}
	r.facts.Set(view.Facts(writing, r.Time(x.At), x.Model, tokens))
}

func (r *row) showRemedies(x private.Exchange) {
	help := r.transcript.Help
	broken := help != nil && (x.State == private.Failed || x.State == private.Interrupted)
	if kit.Show(r.remedies, broken); !broken || len(r.remedies.Objects) > 0 {
		return
	}
	r.remedies.Add(r.Button(r.T("Try again"), theme.MediaReplayIcon(), func() { help.Retry(x) }))
	if x.State == private.Failed {
		r.remedies.Add(r.Button(r.T("Open settings"), nil, help.OpenSettings))
	}
}

func (r *row) showPrompt(x private.Exchange) {
	if r.prompt.Set(kit.Span{Text: x.Prompt}); r.transcript.Caption != nil {
		r.prompt.Set(kit.Span{Text: r.transcript.Caption(x)})
	}
	kit.Show(r.prompt, r.prompt.String() != "")
	for _, file := range x.Files {
		r.files.Add(kit.Line(6, kit.NewIcon(18, FileIcon(file.Kind), look.Muted).Container,
			kit.Grow(kit.Muted(view.Facts(file.Name, humanize.Bytes(uint64(file.Size)))).Lines(1))))
	}
	kit.Show(r.files, len(x.Files) > 0)
	if x.AsClass {
		r.class.Set(kit.Mark{Word: r.T("As the class sees it"), Icon: theme.VisibilityIcon(), Tone: look.Info})
	}
}

// FileIcon stands for a kind of attachment.
func FileIcon(kind private.FileKind) fyne.Resource {
	if kind == private.ImageFile {
		return theme.MediaPhotoIcon()
	}
	return theme.DocumentIcon()
}

func (r *row) state(x *private.Progress) kit.Mark {
	switch x.State {
	case private.Answering:
		if x.Waiting {
			return kit.Busy(r.T("Waiting until the groups' questions are answered…"))
		}
		if x.Answer == "" && len(x.Activity) == 0 {
			return kit.Busy(r.T("Waiting for the model…"))
		}
	case private.Stopped:
		return kit.Mark{Word: cmp.Or(x.Problem, r.T("You stopped this answer.")), Icon: theme.MediaStopIcon(), Tone: look.Neutral}
	case private.Interrupted:
		return kit.Warning(r.T("The app ended before the answer was complete."))
	case private.Failed:
		return kit.Failure(x.Problem)
	case private.Done:
		if x.Answer == "" {
			return kit.Hint(r.T("The model wrote no answer."))
		}
	}
	return kit.Mark{}
}

func (r *row) openMenu() {
	x := r.shown
	var actions []kit.Action
	if help := r.transcript.Help; help != nil && x.Prompt != "" {
		actions = append(actions,
			kit.Action{Label: r.T("Copy my message"), Icon: theme.ContentCopyIcon(), Do: func() { r.Copy(x.Prompt) }},
			kit.Action{Label: r.T("Write my message again"), Icon: theme.MediaReplayIcon(), Do: func() { help.Reuse(x.Exchange) }})
	}
	actions = append(actions, kit.Action{Label: r.T("Raw events"), Icon: theme.ListIcon(), Do: r.openEvents})
	for _, link := range r.answer.Links[:min(len(r.answer.Links), maxLinks)] {
		actions = append(actions, kit.Action{Label: link, Icon: theme.MailForwardIcon(), Do: func() { r.Browse(link) }})
	}
	r.Menu(r.more, 0, actions...)
}

func (r *row) openEvents() {
	d, ctx := r.Dialog(r.Ctx, r.T("Raw events"), kit.Broad)
	d.Buttons(d.Done())
	desk, id := r.Engine.Private(), r.shown.ID
	view.Attempt(ctx, r.Window, d.Status, "", func() (string, error) { return desk.Events(id) }, func(events string) {
		if events == "" {
			d.Status.Set(kit.Hint(r.T("There are no events for this answer. They are kept for the latest answers only.")))
			return
		}
		d.Body(markdown.Listing(d.Page, strings.ReplaceAll(strings.TrimSpace(events), "\n", "\n\n")))
		d.Buttons(markdown.CopyButton(r.Window, func() string { return events }), d.Done())
	})
}

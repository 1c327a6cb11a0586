package chat

import (
	"context"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/microphone"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/form"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// dictation records speech and puts its text into a draft, for the owner to correct.
type dictation struct {
	*composer
	button, done *kit.Button
	bar          fyne.CanvasObject
	icon         *kit.Icon
	words        *kit.Text
	meter        *kit.Meter
	failure      *kit.Note
	retry, setUp *kit.Button

	target *draft
	// cancel is set from the start of a recording until its text is there; stop only while it records.
	cancel context.CancelFunc
	stop   chan struct{}
	// abort ends a transcription, which otherwise goes on when the owner looks elsewhere.
	abort context.CancelFunc
	// unheard is a recording that the service has not taken. It is kept for another try.
	unheard []byte
}

func newDictation(m *composer) *dictation {
	d := &dictation{composer: m, words: kit.Plain("").Rigid(), meter: kit.NewMeter(), icon: kit.NewIcon(20, nil, "")}
	d.button = m.Button(m.T("Dictate"), microphoneIcon(), d.record).As(kit.Quiet)
	d.done = m.Button(m.T("Finish"), theme.ConfirmIcon(), func() { d.finish() })
	discard := m.Button(m.T("Discard (Esc)"), nil, d.discard).As(kit.Quiet)
	d.bar = kit.Line(kit.Gap, d.icon.Container, d.words, kit.Grow(d.meter.Panel), d.done, discard)
	d.bar.Hide()
	d.retry = m.Button(m.T("Try again"), nil, func() { d.transcribe(d.unheard) })
	d.setUp = m.Button(m.T("Set up…"), nil, d.openSetUp)
	d.failure = kit.NewNotice(d.retry, d.setUp)
	return d
}

// follow leaves a dictation whose chat is no longer shown.
func (d *dictation) follow(shown *draft) {
	if d.target != shown {
		d.leave()
		d.target = shown
	}
}

func (d *dictation) begin(words string) (ctx context.Context) {
	ctx, d.cancel = context.WithCancel(d.ctx)
	d.words.Set(words)
	d.icon.Set(theme.HistoryIcon(), look.Info.Text())
	d.meter.Set(0)
	d.failure.Set(kit.Mark{})
	d.options.Hide()
	d.bar.Show()
	kit.Show(d.done, d.stop != nil)
	kit.Show(d.meter.Panel, d.stop != nil)
	d.focus()
	return ctx
}

func (d *dictation) discard() {
	if d.abort != nil {
		d.abort()
	}
	d.leave()
}

// leave closes the microphone.
func (d *dictation) leave() {
	if d.cancel != nil {
		d.cancel()
		d.bar.Hide()
		d.options.Show()
		d.focus()
	}
	d.cancel, d.abort, d.stop, d.unheard = nil, nil, nil, nil
	d.failure.Set(kit.Mark{})
}

func (d *dictation) fail(mark kit.Mark, unheard []byte, ofService bool) {
	d.leave()
	d.unheard = unheard
	d.failure.Set(mark)
	kit.Show(d.retry, unheard != nil)
	kit.Show(d.setUp, ofService)
}

func (d *dictation) record() {
	if d.desk.VoiceProblem() != nil {
		d.fail(kit.Hint(d.T("Dictation needs a service that turns speech into text. None is set up yet.")), nil, true)
		d.Focus(d.setUp)
		return
	}
	stop := make(chan struct{})
	d.stop = stop
	ctx := d.begin(d.T("Opening the microphone…"))
	report := func(progress microphone.Progress) {
		d.Post(ctx, func() {
			d.icon.Set(theme.MediaRecordIcon(), look.Bad.Text())
			d.words.Set(d.T("Recording %s of %s", clock(progress.Length), clock(microphone.Longest)))
			d.meter.Set(float32(math.Sqrt(float64(progress.Level))))
		})
	}
	kit.Fetch(ctx, d.Kit, func() ([]byte, error) { return microphone.Record(ctx, stop, microphone.Longest, report) }, func(wav []byte, err error) {
		if err != nil {
			d.fail(kit.Warning(d.Explain(err)), nil, false)
		} else {
			d.transcribe(wav)
		}
	})
}

func clock(length time.Duration) string {
	return fmt.Sprintf("%d:%02d", int(length.Minutes()), int(length.Seconds())%60)
}

// finish ends the recording. It reports whether a dictation is under way, during which Enter sends nothing.
func (d *dictation) finish() bool {
	if d.stop != nil {
		close(d.stop)
		d.stop = nil
	}
	return d.cancel != nil
}

func (d *dictation) transcribe(wav []byte) {
	if d.stop = nil; d.cancel != nil {
		d.cancel()
	}
	watched, desk, target := d.begin(d.T("Turning speech into text…")), d.desk, d.target
	ctx, abort := context.WithCancel(d.Ctx)
	d.abort = abort
	kit.Fetch(ctx, d.Kit, func() (string, error) { return desk.Transcribe(ctx, wav) }, func(text string, err error) {
		abort()
		switch inSight := watched.Err() == nil; {
		case inSight && err != nil:
			d.fail(d.Failure(err), wav, true)
		case inSight:
			d.leave()
		case err != nil:
			target.status = d.Failure(err)
		}
		d.add(target, text)
	})
}

func (d *dictation) openSetUp() {
	dialog, ctx := d.Dialog(d.Ctx, d.T("Dictation"), 680)
	var lines []fyne.CanvasObject
	values := settings.Values{}
	for _, key := range []settings.Key{settings.TranscriptionURL, settings.TranscriptionModel} {
		setting, _ := settings.App.Find(key) // they are in the table
		note := kit.Muted("")
		check := func(text string) {
			_, err := setting.Clean(text)
			values[key] = text
			form.Annotate(d.Window, note, setting.Help.In(d.Language), err)
		}
		check(d.Snapshot.Preferences[key])
		lines = append(lines, form.Labelled(setting.Label.In(d.Language), d.Entry(setting.Default, values[key], check), note))
	}
	key := d.Entry("", "", func(string) {})
	key.Password = true
	save := func() {
		target, chosen, secret := d.Engine, maps.Clone(values), ident.Secret(strings.TrimSpace(key.Text))
		view.Attempt(ctx, d.Window, dialog.Status, d.T("Saving…"), func() (struct{}, error) {
			err := target.SetPreferences(chosen)
			if err == nil && secret != "" {
				err = target.Private().SetVoiceKey(ctx, secret)
			}
			return struct{}{}, err
		}, func(struct{}) {
			if dialog.Close(); d.unheard == nil {
				d.failure.Set(kit.Mark{})
				d.Focus(d.button)
			}
		})
	}
	dialog.Body(append(lines, form.Labelled(d.T("API key"), key, kit.Muted(d.T("A local service needs none. Leave it empty to keep the stored key."))))...)
	dialog.Buttons(dialog.Cancel(), d.Button(d.T("Save"), nil, save).As(kit.Primary))
	dialog.OnSubmit(save)
}

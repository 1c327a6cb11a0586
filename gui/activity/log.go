package activity

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

const keptLines = 500

type numberedLine struct {
	engine.LogLine
	number int
}

type logTab struct {
	*view.Window
	ctx    context.Context
	status *kit.Note
	empty  fyne.CanvasObject
	card   *kit.Panel
	list   *kit.List[int, numberedLine]
	stop   context.CancelFunc
}

// NewLog builds the Log tab, which shows the newest line first.
func NewLog(ctx context.Context, w *view.Window) view.Screen {
	t := &logTab{Window: w, ctx: ctx, status: kit.NewNotice(), stop: func() {}}
	level := kit.NewChoice(w.Kit, t.follow)
	level.Offer([]kit.Option[slog.Level]{
		{Value: slog.LevelDebug, Label: w.T("Everything")},
		{Value: slog.LevelInfo, Label: w.T("Events, warnings and errors")},
		{Value: slog.LevelWarn, Label: w.T("Warnings and errors")},
		{Value: slog.LevelError, Label: w.T("Errors only")},
	}, slog.LevelInfo)
	t.list = kit.NewList(0, func(line numberedLine) int { return line.number }, t.newRow)
	t.card = kit.NewPanel(kit.Paper(), kit.Pad(kit.Gap, kit.Gap, t.list.Column))
	t.empty = kit.Empty(theme.DocumentIcon(), w.T("Nothing has been logged at this level"), w.T("New lines appear here as they happen."))
	t.follow(level.Value)
	bar := kit.Line(kit.Gap, kit.Fixed(280, 0, level.Button), kit.Grow(), w.Button(w.T("Copy diagnostics"), theme.ContentCopyIcon(), t.onCopy))
	return view.Screen{Content: view.Frame(kit.Column(10, bar, t.status.Panel), t.list.On(view.NewPage(t.empty, t.card)))}
}

func (t *logTab) show(lines []numberedLine) {
	t.list.Set(lines)
	kit.Show(t.card, len(lines) > 0)
	kit.Show(t.empty, len(lines) == 0)
}

// follow reads the log from a level up. Lines reach the window in batches, however fast they are written.
func (t *logTab) follow(level slog.Level) {
	t.stop()
	ctx, stop := context.WithCancel(t.ctx)
	t.stop = stop
	t.card.Hide()
	t.empty.Hide()
	var (
		mu      sync.Mutex
		lines   []numberedLine
		count   int
		pending = true
	)
	flush := func() {
		mu.Lock()
		newestFirst := slices.Clone(lines)
		pending = false
		mu.Unlock()
		slices.Reverse(newestFirst)
		t.show(newestFirst)
	}
	flushSoon := func() { time.AfterFunc(50*time.Millisecond, func() { t.Post(ctx, flush) }) }
	flushSoon() // an empty log must be shown too
	target := t.Engine
	t.Go(ctx, func() error {
		return target.Logs(ctx, engine.LogQuery{Level: level, Follow: true, Last: keptLines}, func(line engine.LogLine) {
			mu.Lock()
			defer mu.Unlock()
			count++
			lines = append(lines[max(0, len(lines)+1-keptLines):], numberedLine{line, count})
			if !pending {
				pending = true
				flushSoon()
			}
		})
	}, func(err error) {
		if err != nil {
			t.status.Set(t.Failure(err))
		}
	})
}

func (t *logTab) newRow() (fyne.CanvasObject, func(numberedLine)) {
	when, level, message := kit.Muted("").Lines(1), kit.Plain("").Lines(1), kit.Plain("").Lines(4)
	row := t.FlatRow(kit.TopLine(kit.Gap, kit.Fixed(96, 0, when), kit.Fixed(70, 0, level), kit.Grow(message)))
	return row, func(line numberedLine) {
		word, tone := t.T("Detail"), look.Neutral
		switch {
		case line.Level >= slog.LevelError:
			word, tone = t.T("Error"), look.Bad
		case line.Level >= slog.LevelWarn:
			word, tone = t.T("Warning"), look.Attention
		case line.Level >= slog.LevelInfo:
			word, tone = t.T("Event"), look.Info
		}
		when.Set(t.Time(line.Time))
		level.In(tone.Text()).Set(word)
		for _, agent := range t.Snapshot.Agents {
			if agent.PubKey.Short() == line.Agent {
				line.Agent = t.AgentName(agent)
			}
		}
		message.Set(view.Facts(line.Agent, line.Message, line.Details))
	}
}

func (t *logTab) onCopy() {
	t.status.Set(kit.Busy(t.T("Collecting diagnostics…")))
	target := t.Engine
	kit.Fetch(t.ctx, t.Kit, func() (string, error) { return target.Diagnostics(t.ctx).String(), nil }, func(report string, _ error) {
		t.Copy(report)
		t.status.Set(kit.Success(t.T("Copied. Paste it into your message to whoever helps you. It holds no keys and no messages.")))
	})
}

package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2/theme"
	"github.com/dustin/go-humanize"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// AgentName is what the window calls an agent.
func (w *Window) AgentName(agent engine.Agent) string {
	if agent.Runtime == "" { // not saved yet
		return w.T("New agent")
	}
	return OneLine(agent.Name)
}

// PersonName is a member's name, or the start of their key.
func PersonName(person engine.Person) string {
	return cmp.Or(OneLine(person.Name), person.PubKey.Short())
}

// GroupName is a group's name, or its id.
func GroupName(group engine.Group) string { return cmp.Or(OneLine(group.Name), group.ID) }

// OneLine puts a text on one line.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Runtimes are the kinds of model, in the website's words.
func (w *Window) Runtimes() []kit.Option[engine.Runtime] {
	return []kit.Option[engine.Runtime]{
		{Value: engine.OwnKey, Label: w.T("Own API key")},
		{Value: engine.Claude, Label: w.T("Claude (Claude Code subscription)")},
		{Value: engine.Codex, Label: w.T("ChatGPT (Codex subscription)")},
	}
}

// Options translates the options of a setting.
func (w *Window) Options(options []settings.Option) (translated []kit.Option[string]) {
	for _, option := range options {
		translated = append(translated, kit.Option[string]{Value: option.Value, Label: option.Label.In(w.Language)})
	}
	return translated
}

// State marks what an agent is doing.
func (w *Window) State(state engine.State) kit.Mark {
	switch state {
	case engine.Running:
		return kit.Success(w.T("Running"))
	case engine.Starting:
		return kit.Busy(w.T("Starting"))
	case engine.NeedsSetup:
		return kit.Warning(w.T("Needs setup"))
	case engine.Paused:
		return kit.Mark{Word: w.T("Paused"), Icon: theme.MediaPauseIcon(), Tone: look.Info}
	case engine.Offline:
		return kit.Mark{Word: w.T("Offline"), Icon: theme.ViewRefreshIcon(), Tone: look.Attention}
	case engine.Failed:
		return kit.Failure(w.T("Failed"))
	case engine.Removed:
		return kit.Mark{Word: w.T("Removed"), Icon: theme.DeleteIcon(), Tone: look.Neutral}
	default:
		return kit.Mark{Word: w.T("Stopped"), Icon: theme.MediaStopIcon(), Tone: look.Neutral}
	}
}

// TooLong marks a paste that a kit.Area has refused.
func (w *Window) TooLong() kit.Mark {
	return kit.Failure(w.T("That text is too long. Up to %s characters fit here.", w.Number(kit.MaxArea)))
}

// Number groups digits as the language does.
func (w *Window) Number(n int64) string {
	if w.Language == lang.German {
		return strings.ReplaceAll(humanize.Comma(n), ",", ".")
	}
	return humanize.Comma(n)
}

// Date is a day without its year.
func (w *Window) Date(t time.Time) string {
	if w.Language == lang.German {
		return t.Local().Format("2.1.")
	}
	return t.Local().Format("Jan 2")
}

// Time is the time of day, after the date unless that is today.
func (w *Window) Time(t time.Time) string {
	clock := t.Local().Format("15:04")
	if w.Date(t) == w.Date(time.Now()) {
		return clock
	}
	return w.Date(t) + ", " + clock
}

// Facts joins the parts that are not empty into one line.
func Facts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

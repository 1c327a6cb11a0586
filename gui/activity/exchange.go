package activity

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

func (t *tab) newRow() (fyne.CanvasObject, func(engine.Exchange)) {
	asker, where, outcome := kit.Strong("").Lines(1), kit.Muted("").Lines(1), kit.NewBadge()
	question, answer, cost := kit.Plain("").Lines(2), kit.Plain("").Lines(2), kit.Muted("").Lines(1)
	details := t.Button(t.T("Details"), nil, nil)
	reply := view.Quote(answer)
	row := t.Row(kit.Column(6,
		kit.Line(kit.Gap, kit.Grow(kit.Line(kit.Gap, asker, outcome.Panel)), where),
		kit.Line(kit.Wide, kit.Grow(kit.Column(6, question, reply, cost)), details)))
	return row, func(exchange engine.Exchange) {
		asker.Set(view.PersonName(exchange.Asker))
		where.Set(t.where(exchange))
		outcome.Set(t.outcome(exchange))
		question.Set(view.OneLine(exchange.Question))
		answer.Set(view.OneLine(t.reply(exchange)))
		cost.Set(t.cost(exchange))
		kit.Show(question, exchange.Question != "")
		kit.Show(reply, answer.String() != "")
		kit.Show(cost, cost.String() != "")
		details.OnPress = func() { t.openDetails(exchange) }
		row.OnClick, row.OnEnter = details.OnPress, details.OnPress
	}
}

func (t *tab) where(exchange engine.Exchange) string {
	return view.Facts(t.Time(exchange.Asked), view.GroupName(exchange.Group))
}

// reply is the answer, or why there is none.
func (t *tab) reply(exchange engine.Exchange) string {
	if exchange.Outcome != engine.OutcomeAnswered && !exchange.Why.IsZero() {
		return exchange.Why.In(t.Language)
	}
	return exchange.Answer
}

func (t *tab) cost(exchange engine.Exchange) string {
	var took, tokens string
	if exchange.Took > 0 {
		if took = strconv.FormatFloat(max(0.1, exchange.Took.Seconds()), 'f', 1, 64) + " s"; t.Language == lang.German {
			took = strings.Replace(took, ".", ",", 1)
		}
	}
	if used := exchange.Tokens; used.Input+used.Output > 0 {
		tokens = t.T("Tokens: %s read, %s written", t.Number(used.Input), t.Number(used.Output))
	}
	return view.Facts(took, tokens)
}

func (t *tab) outcome(exchange engine.Exchange) kit.Mark {
	quiet := func(word string, icon fyne.Resource) kit.Mark {
		return kit.Mark{Word: word, Icon: icon, Tone: look.Neutral}
	}
	if exchange.Retracted {
		return quiet(t.T("Retracted"), theme.ContentUndoIcon())
	}
	switch exchange.Outcome {
	case engine.OutcomeAnswered:
		return kit.Success(t.T("Answered"))
	case engine.OutcomeFailed:
		return kit.Failure(t.T("Failed"))
	case engine.OutcomeDeclined:
		return kit.Warning(t.T("Declined"))
	case engine.OutcomeRefused:
		return kit.Warning(t.T("Refused"))
	case engine.OutcomeWithdrawn:
		return quiet(t.T("Withdrawn"), theme.DeleteIcon())
	case engine.OutcomeSkipped:
		return quiet(t.T("Skipped"), theme.MediaSkipNextIcon())
	default:
		return kit.Busy(t.T("Waiting"))
	}
}

func (t *tab) openDetails(exchange engine.Exchange) {
	d, _ := t.Dialog(t.ctx, t.T("Question from %s", view.PersonName(exchange.Asker)), kit.Broad)
	reply := view.Quote(kit.Plain(t.reply(exchange)))
	kit.Show(reply, t.reply(exchange) != "")
	d.Body(kit.Line(kit.Gap, kit.NewBadge().Set(t.outcome(exchange)), kit.Grow(kit.Muted(view.Facts(t.where(exchange), t.cost(exchange))))),
		kit.Plain(exchange.Question), reply)
	var buttons []fyne.CanvasObject
	add := func(label string, do func()) {
		buttons = append(buttons, t.Button(label, nil, func() {
			d.Close()
			do()
		}))
	}
	if exchange.Link != "" {
		add(t.T("Show on the website"), func() { t.Browse(exchange.Link) })
	}
	if exchange.CanRetract {
		add(t.T("Retract the answer…"), func() { t.askToRetract(exchange) })
	}
	switch asker, agent := exchange.Asker, t.agent(); {
	case slices.Contains(agent.Blocked, asker.PubKey):
		add(t.T("Unblock"), func() { t.setBlocked(asker.PubKey, false) })
	case asker.PubKey != agent.Owner.PubKey:
		add(t.T("Block…"), func() { t.askToBlock(asker) })
	}
	done := d.Done()
	d.Buttons(append(buttons, kit.Grow(), done)...)
	t.Focus(done)
}

func (t *tab) askToRetract(exchange engine.Exchange) {
	agent, target := t.agents.Value, t.Engine
	t.Ask(t.ctx, kit.Question{
		Title: t.T("Retract this answer?"), Text: t.T("It is deleted from the group. Members may have read it already."),
		Yes: t.T("Retract"), Style: kit.Danger,
		OnYes: func() {
			ctx := context.WithoutCancel(t.ctx) // leaving the tab must not call it off
			t.Go(t.Ctx, func() error { return target.Retract(ctx, agent, exchange.Seq) }, func(err error) {
				if err != nil {
					t.Report(err)
				} else if i := slices.IndexFunc(t.exchanges, func(e engine.Exchange) bool { return e.Seq == exchange.Seq }); i >= 0 {
					t.exchanges[i].Retracted, t.exchanges[i].CanRetract = true, false // it may be older than the page that is read again
					t.showExchanges()
				}
			})
		},
	})
}

func (t *tab) askToBlock(asker engine.Person) {
	t.Ask(t.ctx, kit.Question{
		Title: t.T("Block %s?", view.PersonName(asker)),
		Text:  t.T("This agent will not answer them in any group until you unblock them. They can still write to everyone else."),
		Yes:   t.T("Block"), Style: kit.Danger, OnYes: func() { t.setBlocked(asker.PubKey, true) },
	})
}

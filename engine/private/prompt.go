package private

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/markup"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// The limits of what one turn gets. Beyond them, the oldest exchanges are left out.
const (
	// MaxText bounds one message with its text files, in bytes.
	MaxText      = 256 << 10
	maxContext   = 400 << 10
	maxExchanges = 100
)

func system(speaker Speaker) string {
	return strings.TrimSpace(speaker.Instructions + "\n\nYour name is " + speaker.Name +
		". This is a private chat with your owner; no group sees it. Answer in the owner's language. Markdown works.")
}

func (d *Desk) inPrivate(ctx context.Context, speaker Speaker, draft Draft) (answer answerer, hasTools bool, err error) {
	turn := runtimes.Turn{
		System: system(speaker), Prompt: draft.Prompt, Attachments: draft.Files, Effort: strings.ToLower(strings.TrimSpace(draft.Effort)),
	}
	if turn.Tools, err = d.tools(ctx, draft); err != nil {
		return nil, false, err
	}
	if draft.Task != nil {
		turn.Budget = draft.Task.Tokens
	}
	if draft.Chat != 0 {
		if err := d.Read(func(tx *history.Tx) { turn.History = earlier(tx, draft) }); err != nil {
			return nil, false, err
		}
	}
	if err := d.fit(ctx, speaker, &turn); err != nil {
		return nil, false, err
	}
	return func(ctx context.Context, t *Turn) (runtimes.Answer, error) {
		turn.OnEvent, turn.Permit = t.note, t.permit
		return speaker.Private.Converse(ctx, turn)
	}, turn.Tools.Level != ToolsOff, nil
}

// earlier takes the latest exchanges that fit. An old image or PDF that does not is named instead.
func earlier(tx *history.Tx, draft Draft) (all []runtimes.Exchange) {
	textRoom, fileRoom := maxContext-len(draft.Prompt)-textIn(draft.Files), runtimes.MaxAttached
	for _, file := range draft.Files {
		fileRoom -= len(file.Data)
	}
	for _, row := range tx.Earlier(draft.Chat, false, maxExchanges) {
		x := runtimes.Exchange{Prompt: row.Prompt, Answer: row.Answer}
		if textRoom -= len(x.Prompt) + len(x.Answer); textRoom < 0 {
			break
		}
		for _, file := range row.Files {
			isText := FileKind(file.Kind) == TextFile
			if file.Size > fileRoom || (isText && file.Size > textRoom) {
				x.Prompt += leftOut(file.Name)
				continue
			}
			if fileRoom -= file.Size; isText {
				textRoom -= file.Size
			}
			x.Attachments = append(x.Attachments, Attachment{Name: file.Name, Kind: FileKind(file.Kind), MediaType: file.MediaType, Data: tx.FileData(file)})
		}
		all = append(all, x)
	}
	slices.Reverse(all)
	return all
}

func leftOut(name string) string { return "\n[The file " + name + " is no longer attached.]" }

// fit refuses what the model cannot take, and drops the earlier files that it cannot. A plain message needs no look.
func (d *Desk) fit(ctx context.Context, speaker Speaker, turn *runtimes.Turn) error {
	hasFiles := func(x runtimes.Exchange) bool { return len(x.Attachments) > 0 }
	if len(turn.Attachments) == 0 && turn.Effort == "" && turn.Tools.Level == ToolsOff && !slices.ContainsFunc(turn.History, hasFiles) {
		return nil
	}
	can, err := d.abilitiesOf(ctx, speaker)
	switch {
	case err != nil:
		return err
	case turn.Effort != "" && len(can.Efforts) == 0:
		return lang.T("This model has no choice of effort.")
	case turn.Effort != "" && !slices.Contains(can.Efforts, turn.Effort):
		return lang.T("%s: %s", settings.Effort, lang.T("Choose one of: %s.", strings.Join(can.Efforts, ", ")))
	}
	for i := range turn.History {
		x := &turn.History[i]
		x.Attachments = slices.DeleteFunc(x.Attachments, func(file Attachment) bool {
			taken := slices.Contains(can.Attachments, file.Kind)
			if !taken {
				x.Prompt += leftOut(file.Name)
			}
			return !taken
		})
	}
	return cmp.Or(checkLevel(can, turn.Tools.Level), explainFile(can.Check(turn.Attachments)))
}

// asClass takes the way of a question that the owner asks in a group with no other messages.
// The thread is the chat's earlier exchanges of this kind.
func (d *Desk) asClass(speaker Speaker, draft Draft) (answerer, error) {
	var material prompt.Turn
	err := d.Read(func(tx *history.Tx) {
		material = speaker.Preview(tx, draft.Agent, history.Address{}, draft.Prompt)
		for _, row := range slices.Backward(tx.Earlier(draft.Chat, true, maxExchanges)) {
			material.Thread = append(material.Thread,
				history.Message{Author: speaker.Owner, Content: row.Prompt}, history.Message{Author: draft.Agent, Content: row.Answer})
		}
	})
	if err != nil {
		return nil, err
	}
	text, labels, fits := prompt.Build(material)
	if !fits {
		return nil, lang.T("The question is too long.")
	}
	return func(ctx context.Context, t *Turn) (runtimes.Answer, error) {
		deadline := speaker.Settings.Duration(settings.TurnTimeout)
		defer t.limit(deadline)()
		answer, err := speaker.Runtime.Answer(ctx, runtimes.Request{System: prompt.System(speaker.Name, speaker.Instructions), Prompt: text})
		answer.Text = prompt.ShowNames(markup.Tidy(labels.Restore(answer.Text)), func(key ident.PubKey) string {
			if key == speaker.Owner {
				return speaker.Language.T("you")
			}
			return ""
		})
		if err == nil && answer.Text == "" {
			err = &runtimes.Failure{Kind: runtimes.Incomplete, Detail: "empty"}
		}
		return answer, err
	}, nil
}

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
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/chats"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

const (
	// MaxText bounds one message with its text files, and all text files that a turn gets, in bytes.
	MaxText = 256 << 10
	// maxExchanges is how far back a turn looks. The runtime bounds the length of what it finds.
	maxExchanges = 100
	// standIn asks for an agent that has no owner.
	standIn ident.PubKey = "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"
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
		if err := d.Read(func(tx *chats.Tx) { turn.History = earlier(tx, draft) }); err != nil {
			return nil, false, err
		}
	}
	if err := d.checkAbilities(ctx, speaker, turn); err != nil {
		return nil, false, err
	}
	return func(ctx context.Context, t *Turn) (runtimes.Answer, error) {
		turn.OnEvent, turn.Permit = t.note, t.permit
		return speaker.Private.Converse(ctx, turn)
	}, turn.Tools.Level != ToolsOff, nil
}

// earlier loads the latest exchanges, and as many of their files as there is room for. The runtime only names the others.
func earlier(tx *chats.Tx, draft Draft) (all []runtimes.Exchange) {
	textRoom, room := MaxText-textIn(draft.Files), runtimes.MaxAttached
	for _, row := range tx.Earlier(draft.Chat, false, maxExchanges) {
		x := runtimes.Exchange{Prompt: row.Prompt, Answer: row.Answer}
		for _, stored := range row.Files {
			file := Attachment{Name: stored.Name, Kind: FileKind(stored.Kind), MediaType: stored.MediaType}
			if stored.Size <= room && (file.Kind != TextFile || stored.Size <= textRoom) {
				file.Data = tx.FileData(stored)
				room, textRoom = room-stored.Size, textRoom-textIn([]Attachment{file})
			}
			x.Attachments = append(x.Attachments, file)
		}
		all = append(all, x)
	}
	slices.Reverse(all)
	return all
}

// checkAbilities refuses what the model cannot take before anything is stored. A plain message needs no look.
func (d *Desk) checkAbilities(ctx context.Context, speaker Speaker, turn runtimes.Turn) error {
	if len(turn.Attachments) == 0 && turn.Effort == "" && turn.Tools.Level == ToolsOff {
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
	return cmp.Or(checkLevel(can, turn.Tools.Level), explainFile(can.Check(turn.Attachments)))
}

// asClass takes the way of a question that the owner asks in a group with no other messages.
// The thread is the chat's earlier exchanges of this kind.
func (d *Desk) asClass(speaker Speaker, draft Draft) (answerer, error) {
	var material prompt.Turn
	asker := cmp.Or(speaker.Owner, standIn)
	err := d.Read(func(tx *chats.Tx) {
		material = speaker.Preview(&history.Tx{Tx: tx.Tx}, draft.Agent, history.Address{}, draft.Prompt)
		material.Question.Author = asker
		for _, row := range slices.Backward(tx.Earlier(draft.Chat, true, maxExchanges)) {
			material.Thread = append(material.Thread,
				history.Message{Author: asker, Content: row.Prompt}, history.Message{Author: draft.Agent, Content: row.Answer})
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
			if key == asker {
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

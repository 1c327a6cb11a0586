// Package chat is the Chat tab: the owner's private chats and tasks with an agent.
package chat

import (
	"context"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/tasks"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// Place is where the owner is in the tab and what they have not sent yet. It outlives the tab; its zero value is ready.
type Place struct {
	agent      ident.PubKey
	showsTasks bool
	chat       private.ChatID // 0 is a new one
	task       tasks.ID
	effort     string
	asClass    bool
	drafts     map[draftKey]*draft
	// onDraft shows a draft that background work has changed, in the tab that is open by then.
	onDraft func()
}

// TurnTo makes the tab open with an agent.
func (p *Place) TurnTo(agent ident.PubKey) {
	if p.agent != agent {
		p.agent, p.chat, p.task, p.effort = agent, 0, 0, ""
	}
}

type draftKey struct {
	agent ident.PubKey
	chat  private.ChatID
}

// draft is a message in the making.
type draft struct {
	text  string
	files []private.Attachment
	// unread are the paths that wait to be attached. The first is being read.
	unread []string
	status kit.Mark
	// cancelSend is set while the engine checks the message.
	cancelSend context.CancelFunc
}

func (p *Place) draft() *draft {
	key := draftKey{p.agent, p.chat}
	if p.drafts == nil {
		p.drafts = map[draftKey]*draft{}
	}
	if p.drafts[key] == nil {
		p.drafts[key] = &draft{}
	}
	return p.drafts[key]
}

// began moves the draft of a new chat to the chat that it has become, and follows it unless the owner has gone elsewhere.
func (p *Place) began(agent ident.PubKey, chat private.ChatID) {
	fresh := draftKey{agent: agent}
	p.drafts[draftKey{agent, chat}] = p.drafts[fresh]
	delete(p.drafts, fresh)
	if p.agent == agent && p.chat == 0 {
		p.chat = chat
	}
}

// joined keeps a space between two pieces of a message.
func joined(first, second string) string {
	if first == "" || second == "" || strings.TrimRight(first, " \n") != first {
		return first + second
	}
	return first + " " + second
}

package mcp

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
)

const (
	longestQuery  = 500
	finishedShown = 30
)

// number may come in quotes, as models often write it.
type number int64

func (n *number) UnmarshalJSON(encoded []byte) error {
	value, err := strconv.ParseUint(strings.Trim(string(encoded), `"# `), 10, 63)
	if *n = number(value); err != nil {
		return fmt.Errorf("%.40s is not a whole number", encoded)
	}
	return nil
}

type paging struct {
	Before number `json:"before,omitempty" jsonschema:"the cursor that the previous page named; leave it out for the newest"`
	Limit  number `json:"limit,omitempty" jsonschema:"messages per page: 50 unless given, at most 200"`
}

type inGroup struct {
	Group string `json:"group" jsonschema:"a group's name, id or address, from list_groups"`
}

type inAnyGroup struct {
	Group string `json:"group,omitempty" jsonschema:"a group's name, id or address; leave it out for all groups"`
}

type aboutMessage struct {
	Message string `json:"message" jsonschema:"a message's id, as the reading tools show it"`
}

type withText struct {
	Text string `json:"text" jsonschema:"the text as the group would read it, in Markdown without headings"`
}

func tools() []tool {
	return []tool{
		define("list_groups", reads, "List the groups that this agent is in.", (*call).listGroups),
		define("read_group", reads, "Read a group's latest messages, with names, times and ids. Each page is oldest first.", (*call).readGroup),
		define("read_thread", reads, "Read the thread that a message belongs to. Each page is oldest first.", (*call).readThread),
		define("search_messages", reads,
			"Find messages that hold all words of a query, newest first. Case and accents do not matter, and there are no operators.", (*call).search),
		define("list_open_questions", reads,
			"List people's questions, to the agent or with a question mark, that nobody else has replied to, newest first.", (*call).listOpenQuestions),
		define("suggest_message", suggests,
			"Suggest a new message, or with reply_to a reply. It is posted in the agent's name only if the owner accepts it.", (*call).suggestMessage),
		define("suggest_correction", suggests,
			"Suggest a follow-up to one of the agent's own messages. It is posted only if the owner accepts it.", (*call).suggestCorrection),
		define("report", suggests, "Bring a message to the owner's attention. The group sees nothing of it.", (*call).report),
		define("list_suggestions", reads, "List this agent's suggestions: what is open, what the owner decided, and the talk about each.", (*call).listSuggestions),
		define("reply", suggests, "Write to the owner about a suggestion. To change its text, make a new one.", (*call).reply),
	}
}

func (c *call) listGroups(struct{}) error {
	groups, err := c.sync(engine.Group{})
	if len(groups) == 0 {
		c.line("%q is in no group.", c.agent.Name)
	}
	for _, g := range groups {
		c.line("%q  id: %q  address: %q", g.Group.Name, g.Group.ID, g.Group.Place())
	}
	return err
}

func (c *call) readGroup(in struct {
	inGroup
	paging
},
) error {
	return c.page(in.Group, required, engine.Lookup{}, in.paging)
}

func (c *call) readThread(in struct {
	inGroup
	aboutMessage
	paging
},
) error {
	if strings.TrimSpace(in.Message) == "" {
		return errors.New("give the id of a message in the thread")
	}
	return c.page(in.Group, optional, engine.Lookup{Thread: in.Message}, in.paging)
}

func (c *call) search(in struct {
	Query string `json:"query" jsonschema:"the words to look for"`
	inAnyGroup
	paging
},
) error {
	if in.Query = terminal.Line(in.Query); strings.TrimSpace(in.Query) == "" || utf8.RuneCountInString(in.Query) > longestQuery {
		return errors.New("the query needs at least one word, and at most 500 characters")
	}
	return c.page(in.Group, optional, engine.Lookup{Search: in.Query}, in.paging)
}

func (c *call) listOpenQuestions(in struct {
	inAnyGroup
	paging
},
) error {
	return c.page(in.Group, optional, engine.Lookup{Unanswered: true}, in.paging)
}

func (c *call) suggestMessage(in struct {
	inGroup
	withText
	ReplyTo string `json:"reply_to,omitempty" jsonschema:"the id of the message to reply to"`
},
) error {
	return c.propose(in.Group, required, engine.Proposal{Kind: engine.SuggestedMessage, Message: strings.TrimSpace(in.ReplyTo), Text: in.Text})
}

func (c *call) suggestCorrection(in struct {
	aboutMessage
	withText
	inAnyGroup
},
) error {
	return c.propose(in.Group, optional, engine.Proposal{Kind: engine.SuggestedCorrection, Message: in.Message, Text: in.Text})
}

func (c *call) report(in struct {
	aboutMessage
	Reason string `json:"reason" jsonschema:"why the owner should look at it"`
	inAnyGroup
},
) error {
	return c.propose(in.Group, optional, engine.Proposal{Kind: engine.SuggestedReport, Message: in.Message, Text: in.Reason})
}

func (c *call) propose(group string, need need, p engine.Proposal) (err error) {
	if p.Group, err = c.syncNamed(group, need); err != nil {
		return err
	}
	id, err := c.engine.Propose(c.agent.PubKey, p)
	c.line("Suggestion %d is waiting for the owner. Nothing has been posted. list_suggestions shows what they decide.", id)
	return err
}

func (c *call) listSuggestions(struct{}) error {
	if _, err := c.sync(engine.Group{}); err != nil {
		return err
	}
	suggestions, err := c.engine.Suggestions(c.ctx, engine.SuggestionQuery{Agent: c.agent.PubKey, Finished: finishedShown})
	if len(suggestions) == 0 {
		c.line("There are no suggestions.")
		return err
	}
	c.line(quoteWarning)
	slices.SortFunc(suggestions, func(a, b engine.Suggestion) int { return int(b.ID - a.ID) })
	for i, s := range suggestions {
		if c.full() {
			c.line("\n%d older suggestions are left out.", len(suggestions)-i)
			break
		}
		c.suggestion(s)
	}
	return nil
}

func (c *call) reply(in struct {
	Suggestion number `json:"suggestion" jsonschema:"the suggestion's number"`
	Text       string `json:"text" jsonschema:"what to tell the owner; it is never posted"`
},
) error {
	if _, err := c.sync(engine.Group{}); err != nil {
		return err
	}
	c.line("The owner will see this beside suggestion %d.", in.Suggestion)
	return c.engine.RemarkAsClient(c.agent.PubKey, engine.SuggestionID(in.Suggestion), in.Text)
}

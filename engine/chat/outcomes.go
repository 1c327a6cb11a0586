package chat

import (
	"sync"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// noticeTag marks a notice, so that it wakes no agent. Its value is the reason.
const noticeTag = "agent-notice"

// The reasons why a question has no answer. They are stored, and published in notices.
const (
	delayed         history.Reason = "delayed"
	modelFailed     history.Reason = "model-failed"
	tooSlow         history.Reason = "too-slow"
	incomplete      history.Reason = "incomplete"
	rejected        history.Reason = "rejected"
	relayRefused    history.Reason = "relay-refused"
	cancelled       history.Reason = "cancelled"
	ownerOnly       history.Reason = "owner-only"
	notAMember      history.Reason = "not-a-member"
	blocked         history.Reason = "blocked"
	askerBudget     history.Reason = "asker-budget"
	agentBudget     history.Reason = "agent-budget"
	tooManyHops     history.Reason = "hop-limit"
	deleted         history.Reason = "deleted"
	settled         history.Reason = "settled"
	tooOld          history.Reason = "too-old"
	beforeJoining   history.Reason = "before-joining"
	askedWhileQuiet history.Reason = "quiet"
	muted           history.Reason = "muted"
	nothingToAdd    history.Reason = "nothing-to-add"
	inReview        history.Reason = "in-review"
	// Declined is the reason for a question whose draft the owner has declined.
	Declined history.Reason = "declined"
)

type outcome struct {
	state  history.State
	why    lang.Text // for the owner
	notice lang.Text // for the asker, if they get one
	daily  bool      // a person gets this notice once a day
}

var outcomes = sync.OnceValue(func() map[history.Reason]outcome {
	mayNotAsk := lang.T("Sorry, I am not allowed to answer you here.")
	tryAgain := lang.T("Sorry, I could not answer this. Please ask again later.")
	return map[history.Reason]outcome{
		delayed: {
			history.Waiting, lang.T("Waiting until the agent can answer again."),
			lang.T("I cannot answer right now. I have kept your question and will answer when I can."), true,
		},
		modelFailed: {history.Failed, lang.T("The model's service failed several times."), tryAgain, false},
		tooSlow: {
			history.Failed, lang.T("The model took too long."),
			lang.T("Sorry, answering this took too long. Please ask again."), false,
		},
		incomplete: {history.Failed, lang.T("The model's answer was empty or cut off."), tryAgain, false},
		rejected: {
			history.Failed, lang.T("The question was too long, or the model would not answer it in plain text."),
			lang.T("Sorry, I cannot answer this. Try a shorter or different question."), false,
		},
		relayRefused: {history.Failed, lang.T("The group's relay refused the answer."), tryAgain, false},
		cancelled:    {history.Declined, lang.T("You cancelled it."), lang.T("My owner has cancelled this question."), false},
		Declined:     {history.Declined, lang.T("You declined the draft."), lang.T("Sorry, I will not answer this one. Please ask a person."), false},
		inReview:     {state: history.InReview, why: lang.T("The draft waits for you under Suggestions.")},
		ownerOnly:    {history.Refused, lang.T("Only you may ask this agent."), lang.T("Sorry, I only answer my owner."), true},
		notAMember:   {history.Refused, lang.T("The asker is not a member of the group."), mayNotAsk, true},
		blocked:      {history.Refused, lang.T("You have blocked the asker."), mayNotAsk, true},
		askerBudget: {
			history.Refused, lang.T("The asker had used up their answers."),
			lang.T("You have reached your limit of questions for now. Please ask again later."), true,
		},
		agentBudget: {
			history.Refused, lang.T("The agent had used up its answers for the day."),
			lang.T("I have reached my limit for today. Please ask again tomorrow."), true,
		},
		tooManyHops:     {state: history.Refused, why: lang.T("Agents had taken three turns without a person.")},
		deleted:         {state: history.Withdrawn, why: lang.T("The question was deleted.")},
		settled:         {state: history.Skipped, why: lang.T("It had been dealt with before the database was lost.")},
		tooOld:          {state: history.Skipped, why: lang.T("The question was more than a day old.")},
		beforeJoining:   {state: history.Skipped, why: lang.T("It was asked before the agent joined.")},
		muted:           {state: history.Skipped, why: lang.T("It was asked while the agent was muted in this group.")},
		nothingToAdd:    {state: history.Skipped, why: lang.T("Nobody had asked, and the agent did not join in.")},
		askedWhileQuiet: {state: history.Skipped, why: lang.T("It was asked while the agent was stopped or paused.")},
	}
})

// Why tells the owner what a reason means.
func Why(reason history.Reason) lang.Text { return outcomes()[reason].why }

package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/buzz"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/doctor"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/site"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/database"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

// condition is a state with its reason. The zero value means that nothing stands in the way.
type condition struct {
	state   State
	problem *Problem
	until   time.Time
}

func (c condition) code() Code {
	if c.problem == nil {
		return ""
	}
	return c.problem.Code
}

// firstOf is the first condition that holds.
func firstOf(checks ...func() condition) condition {
	for _, check := range checks {
		if found := check(); found.state != "" {
			return found
		}
	}
	return condition{}
}

func (a *agent) row() Agent {
	now := a.condition()
	row := Agent{
		PubKey: a.key, Name: a.name(), Runtime: a.definition.Runtime, Harness: a.values.Get(settings.Harness),
		State: now.state, Problem: now.problem, PausedUntil: now.until, Groups: []Group{}, Waiting: a.work.waiting,
		Site: a.Site, Owner: Person{a.Owner, a.OwnerName}, RespondTo: OwnerOnly, Picture: a.definition.Picture,
		Settings: a.values, HasAPIKey: keyFits(a.APIKey, a.values), Blocked: a.Blocked, Follows: a.Follows,
		Today: dayOf(time.Now(), a.today()), EditorURL: a.editorURL(),
		Suggestions: a.suggestions.Pending, SuggestionsRevision: a.suggestionsRevision,
	}
	if a.definition.MembersMayAsk && !a.usesBuzz() && a.personalLimit() == nil {
		row.RespondTo = Anyone
	}
	for _, group := range a.Groups {
		row.Groups = append(row.Groups, a.groupRow(group))
	}
	for _, choice := range a.Choices {
		if group := chosenGroup(choice); choice.Requested && !a.keepsMessagesOf(addressOf(group)) {
			row.Pending = append(row.Pending, a.groupRow(group))
		}
	}
	return row
}

func (a *agent) groupRow(group store.Group) Group {
	row, choice := groupOf(group), a.choice(group)
	if row.Muted = choice.Muted.Open(); choice.Rate != store.Mentions {
		row.Rate = choice.Rate
	}
	return row
}

func groupOf(group store.Group) Group {
	return Group{ID: group.ID, Relay: group.Relay, Name: cmp.Or(group.Name, relay.OneLine(group.ID))}
}

func dayOf(date time.Time, usage history.Usage) Day {
	return Day{Date: midnight(date, 0), Answers: usage.Answers, Turns: usage.Turns, Tokens: runtimes.Usage{Input: usage.Input, Output: usage.Output}}
}

func midnight(t time.Time, daysLater int) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day+daysLater, 0, 0, 0, 0, t.Location())
}

func (a *agent) today() history.Usage {
	if a.work.day.Before(midnight(time.Now(), 0)) {
		return history.Usage{}
	}
	return a.work.usage
}

func (a *agent) editorURL() string {
	if a.Site == "" {
		return ""
	}
	return site.EditorURL(a.Site, a.key, a.definition.Saved)
}

// condition is the one thing that the row says: "running" only if a question in any of its groups would be answered.
func (a *agent) condition() condition {
	found := a.obstacle()
	if !a.inThisRun() && found.state != Removed && found.state != Paused {
		return condition{state: Stopped, problem: found.problem}
	}
	// Without a relay the app cannot know whether the agent has been saved.
	if found.state == "" || found.code() == CodeNotSaved {
		if network := a.networkTrouble(); found.state == "" || network.state == Offline {
			found = network
		}
	}
	if found.state == "" {
		return condition{state: Running, problem: a.warning()}
	}
	return found
}

// obstacle is what keeps the agent from answering on any relay.
func (a *agent) obstacle() condition {
	return firstOf(a.ownerObstacle, a.keyObstacle, a.saveObstacle, a.modelObstacle, a.localServerObstacle, a.chatObstacle)
}

func (a *agent) ownerObstacle() condition {
	switch {
	case a.definition.Removed:
		return because(Removed, CodeRemoved, lang.T("Removed on the website. Delete its key?"), FixDeleteKey, "")
	case a.Stage == store.Unconfirmed:
		return because(NeedsSetup, CodeConfirmOwner, lang.T("Paired by %s. Is this you?", cmp.Or(a.OwnerName, a.Owner.Npub())), FixConfirmOwner, "")
	case !a.onThisSite():
		return because(Stopped, CodeOtherSite, lang.T("This agent belongs to %s.", a.Site), FixSwitchSite, a.Site)
	case a.Stopped || a.leftOut:
		return condition{state: Stopped}
	}
	if until := a.pausedUntil(); !until.IsZero() {
		return paused(until, CodePaused, lang.T("Paused until %s.", clockTime(until)), FixStart, "")
	}
	return condition{}
}

func (a *agent) saveObstacle() condition {
	if a.definition.Saved {
		return condition{}
	}
	return because(NeedsSetup, CodeNotSaved, lang.T("Connected, but not saved on the website yet."), FixEditor, a.editorURL())
}

func (a *agent) chatObstacle() condition {
	e := a.engine
	switch flaw := e.flaws[database.Path(e.options.Paths.Data)]; {
	case a.usesBuzz() && a.Owner == "":
		return because(NeedsSetup, CodeSidecar, lang.T("Buzz answers only the owner, and this agent has none."), FixUseBuiltin, "")
	case a.usesBuzz():
	case flaw != nil:
		return condition{state: Failed, problem: flawProblem(flaw)}
	case e.dbErr != nil || a.status.Storage != nil:
		return condition{state: Failed, problem: storageProblem(errors.Join(e.dbErr, a.status.Storage))}
	case a.today().Turns >= a.values.Int(settings.AnswersPerDay):
		return paused(midnight(time.Now(), 1), CodeBudget, lang.T("Paused until midnight: today's answers are used up."), FixSettings, "")
	case a.status.Trouble != nil:
		return a.failureCondition(*a.status.Trouble)
	}
	return condition{}
}

// networkTrouble looks at the relays that the agent has groups on, or at all of them while it has none.
func (a *agent) networkTrouble() (worst condition) {
	used := slices.DeleteFunc(a.relayURLs(), func(address relay.URL) bool { return len(a.groupsOn(address)) == 0 })
	for _, address := range used {
		if found := a.trouble(address); worst.state == "" || (worst.state == Starting && found.state != "") {
			worst = found
		}
	}
	if refusal, ok := errors.AsType[*relay.Refusal](a.status.Unheard); ok && worst.state == "" {
		return because(Failed, CodeRelay, lang.T("The relay refuses the agent's posts: %q", refusal.Reason), FixStart, "")
	}
	if len(used) > 0 {
		return worst
	}
	if worst = (condition{state: Starting}); a.Site == "" && len(a.relayURLs()) == 0 {
		return a.noGroup()
	}
	for _, address := range a.relayURLs() {
		if found := a.trouble(address); found.code() == CodeNoGroup || (found.state == Offline && worst.code() != CodeNoGroup) {
			worst = found
		}
	}
	return worst
}

// trouble is what keeps the agent from answering on one relay.
func (a *agent) trouble(address relay.URL) condition {
	if found := a.linkTrouble(address); found.state != "" {
		return found
	}
	if a.usesBuzz() {
		return a.sidecarTrouble(address)
	}
	return a.feedTrouble(address)
}

func (a *agent) linkTrouble(address relay.URL) condition {
	link, groups := a.relays[address], a.groupsOn(address)
	switch {
	case link == nil || (link.Conn == nil && link.Err == nil):
		return condition{state: Starting}
	case link.Conn == nil:
		return relayDown(address, link.Err)
	case len(groups) == 0 && link.Auth != nil:
		return relayDown(address, link.Auth)
	case len(groups) == 0:
		return a.noGroup()
	}
	return condition{}
}

func (a *agent) feedTrouble(address relay.URL) (found condition) {
	for _, group := range a.groupsOn(address) {
		if err := a.status.Refused[addressOf(group)]; err != nil {
			return relayDown(address, err)
		}
		if !a.status.Ready[addressOf(group)] {
			found.state = Starting
		}
	}
	return found
}

func (a *agent) noGroup() condition {
	if a.Site == "" {
		return because(NeedsSetup, CodeNoGroup, lang.T("Not in any group yet."), FixGroups, "")
	}
	return because(NeedsSetup, CodeNoGroup, lang.T("Not in any group yet."), FixEditor, a.editorURL())
}

func (a *agent) sidecarTrouble(address relay.URL) condition {
	switch state := a.sidecarOn(address); {
	case errors.As(state.obstacle, new(*buzz.UnsuitableError)):
		return because(NeedsSetup, CodeSidecar, lang.Cause(state.obstacle), FixUseBuiltin, "")
	case state.obstacle != nil:
		return because(NeedsSetup, CodeSidecar, lang.Cause(state.obstacle), FixGuide, string(TopicBuzz))
	case state.gaveUp:
		return because(Failed, CodeSidecar, lang.T("Buzz keeps crashing. The diagnostics have its last output."), FixStart, "")
	case state.RelayLost:
		return relayDown(address, nil)
	case !state.Ready:
		return condition{state: Starting}
	case state.NoGroup:
		return a.noGroup()
	case state.SignedOut:
		return a.failureCondition(runtimes.Failure{Kind: runtimes.SignedOut})
	case state.LastError.Kind != "":
		return a.failureCondition(state.LastError)
	}
	return condition{}
}

// warning is what the owner should know about an agent that answers.
func (a *agent) warning() *Problem {
	if limit := a.personalLimit(); limit != nil && a.definition.MembersMayAsk && !a.usesBuzz() && limit.Fix != "" {
		return limit
	}
	for _, address := range slices.Sorted(maps.Keys(a.relays)) {
		switch link := a.relays[address]; {
		case link.Conn == nil || len(link.Groups) == 0:
		case link.Conn.Info.Skew > relay.HoldBackAfter:
			return guide(CodeClock, doctor.ClockText(link.Conn.Info.Skew), TopicClock)
		case link.Profile != nil:
			return guide(CodeProfile, lang.T("%s refuses the agent's profile, so the class cannot see its name.", address.Host()), TopicRelay)
		case link.Presence != nil:
			return guide(CodePresence, lang.T("%s refuses the agent's presence, so the website shows it as offline.", address.Host()), TopicRelay)
		}
	}
	return nil
}

func (e *Engine) problemsLocked() (problems []Problem) {
	for _, path := range slices.Sorted(maps.Keys(e.flaws)) {
		problems = append(problems, *flawProblem(e.flaws[path]))
	}
	if err := errors.Join(e.saveErr, e.dbErr); err != nil {
		problems = append(problems, *storageProblem(err))
	}
	if e.keysInFile && !e.options.NoKeyring {
		problems = append(problems, *guide(CodeKeysInFile,
			lang.T("This computer has no keyring, so keys are kept in a file that only your account can read."), TopicKeyring))
	}
	return problems
}

package engine

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/directory"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/prompt"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/settings"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/transcript"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

// Membership is where an agent stands with a group.
type Membership = directory.Membership

// The memberships.
const (
	Member  = directory.Member
	Pending = directory.Pending
	Refused = directory.Refused
	Outside = directory.Outside
)

// Joined is what came of asking to join.
type Joined struct {
	Group
	Membership Membership `json:"membership"`
	Reason     string     `json:"reason,omitempty"` // in the relay's words
}

func (g Group) record() store.Group { return store.Group{Relay: g.Relay, ID: g.ID} }

func (g Group) address() directory.Address {
	return directory.Address{Relay: relay.URL(g.Relay), ID: g.ID}
}

// Place is the group's address in the form host'id.
func (g Group) Place() string { return g.address().String() }

func (g Group) is(other store.Group) bool { return addressOf(g.record()) == addressOf(other) }

// asAgent runs fn on a connection of the agent's own, so that it also works for one that is stopped.
func (e *Engine) asAgent(ctx context.Context, agent ident.PubKey, group Group, fn func(*relay.Conn, relay.Key) error) error {
	key, err := e.signingKey(ctx, agent)
	if err != nil {
		return err
	}
	return e.onRelay(ctx, key, relay.URL(group.Relay), group.ID, func(conn *relay.Conn) error { return fn(conn, key) })
}

// Join asks to join the group at any address. A refusal is no error, and leaves nothing behind.
func (e *Engine) Join(ctx context.Context, key ident.PubKey, address string) (Joined, error) {
	group, invite, err := e.locate(ctx, key, address)
	if err != nil {
		return Joined{}, err
	}
	asked := time.Now().Truncate(time.Second) // messages are dated in whole seconds
	var verdict directory.Verdict
	err = e.asAgent(ctx, key, group, func(conn *relay.Conn, signing relay.Key) (err error) {
		verdict, err = directory.Join(ctx, conn, signing, directory.Address{ID: group.ID, Invite: invite})
		return err
	})
	if err != nil {
		return Joined{}, err
	}
	group.Name = cmp.Or(verdict.Name, group.Name)
	joined := Joined{group, verdict.Membership, verdict.Reason}
	if joined.Membership == Refused {
		return joined, nil
	}
	err = e.edit(key, func(a *agent) error {
		a.choose(group.record(), func(c *store.Choice) { c.Requested, c.Left, c.Name = true, false, group.Name })
		if joined.Membership == Member && !slices.ContainsFunc(a.Groups, group.is) {
			a.Groups = append(slices.Clone(a.Groups), store.Group{Relay: group.Relay, ID: group.ID, Name: verdict.Name, Joined: asked})
		}
		return nil
	})
	if err == nil {
		e.publishList(ctx, key, relay.URL(group.Relay))
	}
	return joined, err
}

// Leave takes the agent out of a group, or withdraws its request, and erases its copy of the messages.
// Off its website's relays that holds even if the relay cannot be told, which the error then says.
func (e *Engine) Leave(ctx context.Context, key ident.PubKey, group Group) error {
	untold := e.asAgent(ctx, key, group, func(conn *relay.Conn, signing relay.Key) error {
		return directory.Leave(ctx, conn, signing, group.ID)
	})
	err := e.edit(key, func(a *agent) error {
		onSite := slices.ContainsFunc(a.siteRelays(), func(at relay.URL) bool { return at.Host() == relay.URL(group.Relay).Host() })
		if untold != nil && (onSite || ctx.Err() != nil) {
			return untold
		}
		a.choose(group.record(), func(c *store.Choice) { *c = store.Choice{Relay: c.Relay, ID: c.ID, Left: true} })
		a.Groups, a.hasLeft = slices.DeleteFunc(slices.Clone(a.Groups), group.is), true
		return nil
	})
	if err != nil {
		return err
	}
	e.forgetLeftGroups()
	if untold != nil {
		return lang.T("The agent no longer takes part in %s, but may still be on the relay's list of members. %s", group.Place(), lang.Cause(untold))
	}
	e.publishList(ctx, key, relay.URL(group.Relay))
	return nil
}

// groupList is what the agent's kind 10009 should say.
func (a *agent) groupList() (list directory.List) {
	for _, choice := range a.Choices {
		if group := (Group{Relay: choice.Relay, ID: choice.ID}); choice.Requested {
			list.Joined = append(list.Joined, group.address())
		} else if choice.Left && !slices.ContainsFunc(a.Groups, group.is) {
			list.Left = append(list.Left, group.address())
		}
	}
	return list
}

// publishList only logs a failure: many relays take a kind 10009 from their own users alone.
func (e *Engine) publishList(ctx context.Context, key ident.PubKey, changed relay.URL) {
	var list directory.List
	var hosts []string
	signing, err := e.signingKey(ctx, key)
	if err = cmp.Or(err, e.inspect(key, func(a *agent) { list = a.groupList() })); err == nil {
		hosts, err = list.Publish(ctx, signing, changed, func(ctx context.Context, at relay.URL, fn func(*relay.Conn) error) error {
			return e.onRelay(ctx, signing, at, "", fn)
		})
	}
	if err != nil && ctx.Err() == nil {
		e.log.Info("not every relay has the list of groups", "error", err)
	}
	if version := list.Version(); len(hosts) > 0 {
		_ = e.edit(key, func(a *agent) error { // a failed save shows among the problems
			a.Choices = slices.Clone(a.Choices)
			for i, choice := range a.Choices {
				if slices.Contains(hosts, relay.URL(choice.Relay).Host()) {
					a.Choices[i].Listed = version
				}
			}
			return nil
		})
	}
}

// missingList is a version of the kind 10009 that a relay lacks.
type missingList struct {
	relay   relay.URL
	version string
}

// missingLists names the relays that may take the list now: they are back, or have granted a request.
func (a *agent) missingLists() (missing []missingList) {
	if !a.active() || len(a.Choices) == 0 {
		return nil
	}
	version := a.groupList().Version()
	for address, link := range a.relays {
		lacks := func(c store.Choice) bool {
			return c.Requested && c.Listed != version && relay.URL(c.Relay).Host() == address.Host()
		}
		if link.Conn != nil && len(link.Groups) > 0 && slices.ContainsFunc(a.Choices, lacks) {
			missing = append(missing, missingList{address, version})
		}
	}
	return missing
}

func (a *agent) sendList(ctx context.Context, missing missingList) error {
	a.engine.publishList(ctx, a.key, missing.relay)
	return nil
}

// Say posts a message in the agent's name, and returns once the relay has it.
func (e *Engine) Say(ctx context.Context, key ident.PubKey, group Group, text string) error {
	if strings.TrimSpace(text) == "" {
		return lang.T("The message is empty.")
	}
	requested := false
	if err := e.inspect(key, func(a *agent) { requested = a.choice(group.record()).Requested }); err != nil {
		return err
	}
	return e.asAgent(ctx, key, group, func(conn *relay.Conn, signing relay.Key) error {
		return directory.Say(ctx, conn, signing, group.ID, strings.ToValidUTF8(text, "\uFFFD"), prompt.Mentions(text), requested)
	})
}

// Mute silences an agent in one group, or ends that. Questions asked meanwhile are skipped.
func (e *Engine) Mute(key ident.PubKey, group Group, muted bool) error {
	return e.edit(key, func(a *agent) error {
		a.choose(group.record(), func(c *store.Choice) { c.Muted = c.Muted.Switch(muted, time.Now()) })
		return nil
	})
}

// Rates are the values of SetRate, the default first.
func Rates() []settings.Option {
	return []settings.Option{
		{Value: string(store.Mentions), Label: lang.T("Only when asked")},
		{Value: string(store.Low), Label: lang.T("Joins in rarely")},
		{Value: string(store.Medium), Label: lang.T("Joins in sometimes")},
		{Value: string(store.High), Label: lang.T("Joins in often")},
	}
}

// ParseRate reads a rate as people type it. The default comes back empty.
func ParseRate(text string) (Rate, error) {
	switch rate := Rate(strings.ToLower(strings.TrimSpace(text))); rate {
	case store.Mentions, "":
		return "", nil
	case store.Low, store.Medium, store.High:
		return rate, nil
	}
	return "", lang.T("%q is not a response rate. Use mentions, low, medium or high.", text)
}

// SetRate sets how readily an agent joins in unasked.
func (e *Engine) SetRate(key ident.PubKey, group Group, rate Rate) error {
	rate, err := ParseRate(string(rate))
	if err != nil {
		return err
	}
	return e.edit(key, func(a *agent) error {
		a.choose(group.record(), func(c *store.Choice) { c.Rate = rate })
		return nil
	})
}

// ExportFormat is a kind of export, and the ending of its files.
type ExportFormat = transcript.Format

// The formats.
const (
	Markdown = transcript.Markdown
	JSON     = transcript.JSON
	CSV      = transcript.CSV
)

// Transcript brings the agent's copy of a group up to date and opens it. fresh is false if the relay did not answer in time.
func (e *Engine) Transcript(ctx context.Context, key ident.PubKey, group Group) (t transcript.Transcript, fresh bool, err error) {
	fresh = e.catchUp(ctx, key, group)
	var name string
	db, err := e.database()
	if err = cmp.Or(err, e.inspect(key, func(a *agent) { name = a.name() })); err == nil {
		t, err = transcript.Open(db, key, name, addressOf(group.record()))
	}
	return t, fresh, err
}

// Export writes a group's Transcript.
func (e *Engine) Export(ctx context.Context, key ident.PubKey, group Group, format ExportFormat, w io.Writer) (fresh bool, err error) {
	t, fresh, err := e.Transcript(ctx, key, group)
	if err != nil {
		return false, err
	}
	return fresh, t.Export(ctx, format, group.Name, w)
}

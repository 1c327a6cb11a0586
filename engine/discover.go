package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/directory"
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/site"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store"
)

// Flag is a restriction on a group.
type Flag = relay.Flag

// The flags that matter to someone who wants to join.
const (
	Closed  = relay.Closed
	Private = relay.Private
)

// GroupInfo is what a relay shows of a group.
type GroupInfo struct {
	Group
	About      string     `json:"about"`
	Flags      []Flag     `json:"flags"`
	Admins     []Person   `json:"admins"`
	Members    int        `json:"members"`              // 0 where the relay does not tell
	Membership Membership `json:"membership,omitempty"` // empty in Discover
	Address    string     `json:"address"`              // an naddr, for Join
}

// inspect runs fn under the lock.
func (e *Engine) inspect(key ident.PubKey, fn func(*agent)) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	a, err := e.agentLocked(key)
	if err == nil {
		fn(a)
	}
	return err
}

// unjoined are the groups of an imported file that the agent has not asked to join.
func (a *agent) unjoined() (groups []Group) {
	for _, choice := range a.Choices {
		if !choice.Requested && !choice.Left && a.Site == "" {
			groups = append(groups, a.groupRow(chosenGroup(choice)))
		}
	}
	return groups
}

// matchGroups finds the agent's groups that an id, a name or an address fits. "" fits all that it is in or has asked to join.
func (e *Engine) matchGroups(key ident.PubKey, text string) (row Agent, found []Group, err error) {
	var unjoined []Group
	if err := e.inspect(key, func(a *agent) { row, unjoined = a.row(), a.unjoined() }); err != nil {
		return row, nil, err
	}
	address, _ := directory.Parse(text)
	if text = strings.TrimSpace(text); text == "" {
		return row, slices.Concat(row.Groups, row.Pending), nil
	}
	for _, fits := range []func(Group) bool{
		func(g Group) bool { return g.ID == text || strings.EqualFold(g.Name, relay.OneLine(text)) },
		func(g Group) bool { return strings.EqualFold(g.ID, text) },
		func(g Group) bool { return g.is(store.Group{Relay: string(address.Relay), ID: address.ID}) },
		func(g Group) bool { return address.Site != "" && address.Site == row.Site && g.ID == address.ID },
	} {
		if found = slices.DeleteFunc(slices.Concat(row.Groups, row.Pending, unjoined), func(g Group) bool { return !fits(g) }); len(found) > 0 {
			break
		}
	}
	return row, found, nil
}

// FindGroup takes the id, the name or any address of one of the agent's groups, or "" if it has only one.
func (e *Engine) FindGroup(key ident.PubKey, text string) (Group, error) {
	row, found, err := e.matchGroups(key, text)
	switch all := slices.Concat(row.Groups, row.Pending); {
	case err != nil:
		return Group{}, err
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return Group{}, lang.T("Several groups fit: %s. Name one by its address.", candidates(found))
	case len(all) == 0:
		return Group{}, lang.T("%s is in no group.", row.Name)
	default:
		return Group{}, lang.T("%s is in no such group. Its groups: %s.", row.Name, candidates(all))
	}
}

func candidates(groups []Group) string {
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = group.Name + " (" + group.Place() + ")"
	}
	return strings.Join(names, ", ")
}

// locate is FindGroup, but also takes the address of a group that the agent does not know.
func (e *Engine) locate(ctx context.Context, key ident.PubKey, text string) (group Group, invite string, err error) {
	address, err := directory.Parse(text)
	if _, found, _ := e.matchGroups(key, text); len(found) > 0 || strings.TrimSpace(text) == "" {
		group, err = e.FindGroup(key, text)
		return group, address.Invite, err
	}
	if err == nil && address.Site != "" {
		address.Relay, err = e.relayOnSite(ctx, key, address)
	}
	if err != nil {
		return Group{}, "", err
	}
	return groupOf(store.Group{Relay: string(address.Relay), ID: address.ID}), address.Invite, nil
}

// relayOnSite asks a link's website for its relays, and those for the group.
func (e *Engine) relayOnSite(ctx context.Context, key ident.PubKey, address directory.Address) (relay.URL, error) {
	config, err := site.Fetch(ctx, e.client, address.Site)
	if err != nil {
		return "", lang.T("That link names no relay, and its website does not tell. Use the form host'id. %s", lang.Cause(err))
	}
	for _, at := range config.GroupsRelays {
		shown := len(config.GroupsRelays) == 1 // a hidden group may be there all the same
		if !shown {
			_ = e.asAgent(ctx, key, Group{Relay: at}, func(conn *relay.Conn, _ relay.Key) error { // the next relay may have it
				state, err := directory.Look(ctx, conn, address.ID, key)
				shown = state.ID != ""
				return err
			})
		}
		if shown {
			return relay.URL(at), nil
		}
	}
	return "", lang.T("No relay of %s shows that group. Use the form host'id.", address.Site)
}

// Discover lists the groups that a relay shows to anyone, and that hold every word of the query.
func (e *Engine) Discover(ctx context.Context, address, query string) ([]GroupInfo, error) {
	at, _, err := directory.ParseRelay(address)
	if group, notAGroup := directory.Parse(address); notAGroup == nil && group.Relay != "" {
		at, err = group.Relay, nil
	}
	if err != nil {
		return nil, err
	}
	infos := []GroupInfo{}
	err = e.onRelay(ctx, relay.NewKey(), at, "", func(conn *relay.Conn) error {
		states, err := directory.Discover(ctx, conn, query)
		for _, state := range states {
			infos = append(infos, infoOf(groupOf(store.Group{Relay: string(at), ID: state.ID}), state, conn, nil))
		}
		return err
	})
	return infos, err
}

func infoOf(group Group, state relay.Group, conn *relay.Conn, people map[ident.PubKey]relay.Person) GroupInfo {
	group.Name = cmp.Or(state.Name, group.Name)
	info := GroupInfo{
		Group: group, About: state.About, Flags: append([]Flag{}, state.Flags...), Admins: []Person{}, Address: group.address().Naddr(conn.Info.Key),
	}
	if len(state.Members) > 0 {
		info.Members = len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(state.Members, state.Admins)))))
	}
	for _, admin := range state.Admins {
		info.Admins = append(info.Admins, Person{admin, people[admin].Name})
	}
	return info
}

// GroupInfo asks the relay about one of the agent's groups, or the group at any address.
func (e *Engine) GroupInfo(ctx context.Context, key ident.PubKey, text string) (info GroupInfo, err error) {
	group, _, err := e.locate(ctx, key, text)
	requested := false
	if err = cmp.Or(err, e.inspect(key, func(a *agent) { requested = a.choice(group.record()).Requested })); err != nil {
		return info, err
	}
	err = e.asAgent(ctx, key, group, func(conn *relay.Conn, _ relay.Key) error {
		state, err := directory.Look(ctx, conn, group.ID, key)
		if err != nil {
			return err
		}
		people, err := conn.People(ctx, state.Admins)
		switch info = infoOf(group, state, conn, people); {
		case state.Admits(key):
			info.Membership = Member
		case requested:
			info.Membership = Pending
		case state.ID == "":
			return lang.T("The relay shows no group %s. It may be hidden, or the address may be wrong.", group.Place())
		default:
			info.Membership = Outside
		}
		return err
	})
	return info, err
}

// Groups lists an agent's groups, those that it has asked to join, and those of its imported file that it has not.
// While no agents run, it asks the relays first.
func (e *Engine) Groups(ctx context.Context, key ident.PubKey) (groups []Joined, fresh bool, err error) {
	groups, fresh = []Joined{}, e.Snapshot().Running || e.catchUp(ctx, key)
	err = e.inspect(key, func(a *agent) {
		row := a.row()
		for _, group := range row.Groups {
			groups = append(groups, Joined{Group: group, Membership: Member})
		}
		for _, group := range row.Pending {
			groups = append(groups, Joined{Group: group, Membership: Pending})
		}
		for _, group := range a.unjoined() {
			groups = append(groups, Joined{Group: group, Membership: Outside})
		}
	})
	return groups, fresh, err
}

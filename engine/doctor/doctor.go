// Package doctor examines a relay the way an agent uses it, and words each finding with its fix.
package doctor

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// Result is how a check came out.
type Result string

// The results.
const (
	OK      Result = "ok"
	Warning Result = "warning"
	Failed  Result = "failed"
)

// Topic is what a check is about.
type Topic string

// The topics.
const (
	Files          Topic = "files"
	Keyring        Topic = "keyring"
	Site           Topic = "site"
	Relay          Topic = "relay"
	Authentication Topic = "authentication"
	Clock          Topic = "clock"
	Membership     Topic = "membership"
	Profile        Topic = "profile"
	Presence       Topic = "presence"
	Model          Topic = "model"
)

// Check is one finding.
type Check struct {
	Name    Topic     `json:"name"`
	Subject string    `json:"subject,omitempty"`
	Result  Result    `json:"result"`
	Text    lang.Text `json:"text"`
	Fix     lang.Text `json:"fix,omitzero"`
}

// Judge is a check that passes, in these words, unless there is an error.
func Judge(name Topic, subject string, err error, fine, fix lang.Text) Check {
	if err == nil {
		return Check{Name: name, Subject: subject, Result: OK, Text: fine}
	}
	return Check{Name: name, Subject: subject, Result: Failed, Text: lang.Cause(err), Fix: fix}
}

// ClockText says how far this computer's clock is ahead of the relay's, or behind it.
func ClockText(skew time.Duration) lang.Text {
	if skew < 0 {
		return lang.T("This computer's clock is %s behind.", -skew.Round(time.Minute))
	}
	return lang.T("This computer's clock is %s ahead.", skew.Round(time.Minute))
}

// Examiner connects to relays.
type Examiner struct {
	Dialer *relay.Dialer
	Log    *slog.Logger
}

// Relay checks what holds for all agents. It reports whether the relay could be reached.
func (x Examiner) Relay(ctx context.Context, address relay.URL) (checks []Check, reached bool) {
	key, subject := relay.NewKey(), string(address)
	conn, err := x.Dialer.Dial(ctx, address, key, x.Log)
	if err != nil {
		return []Check{Judge(Relay, subject, lang.T("No connection: %s", err), lang.Text{},
			lang.T("Check your internet connection, and whether a firewall or proxy blocks WebSockets."))}, false
	}
	defer conn.Close()
	if conn.Info.Key == "" {
		err = relay.NoKey()
	}
	setClock := lang.T("Switch on automatic date and time in the system's settings.")
	clock := Judge(Clock, subject, heldBack(ctx, conn, key), lang.T("The clock agrees with the relay's."), setClock)
	if conn.Info.Skew.Abs() > relay.HoldBackAfter {
		clock = Check{Name: Clock, Subject: subject, Result: Warning, Text: ClockText(conn.Info.Skew), Fix: setClock}
	}
	return []Check{Judge(Relay, subject, err, lang.T("Connected."), askOperator()), clock}, true
}

func askOperator() lang.Text { return lang.T("Show this to the people who run the relay.") }

// heldBack sends an event to itself. A relay that accepts it and does not forward it takes it for a future one.
func heldBack(ctx context.Context, conn *relay.Conn, key relay.Key) error {
	echo := make(chan struct{}, 1)
	_, _, err := conn.Subscribe(ctx, relay.Listener{Event: func(*nostr.Event) {
		select {
		case echo <- struct{}{}:
		default:
		}
	}}, nostr.Filter{Kinds: []int{relay.KindConnect}, Authors: relay.Strings(key.Public), Tags: relay.ByTag("p", key.Public)})
	if err != nil || conn.Publish(ctx, key.Sign(relay.KindConnect, conn.Now(), "", nostr.Tag{"p", string(key.Public)})) != nil {
		return nil // this relay cannot be tested so
	}
	select {
	case <-echo:
		return nil
	case <-time.After(3 * time.Second):
		return lang.T("The relay accepts events and holds them back. This computer's clock is probably ahead.")
	}
}

// Agent checks one agent's standing on a relay, and returns whether it has a group there.
func (x Examiner) Agent(ctx context.Context, address relay.URL, name string, key relay.Key) (checks []Check, member bool) {
	subject := name + " @ " + address.Host()
	conn, err := x.Dialer.Dial(ctx, address, key, x.Log)
	if err == nil {
		defer conn.Close()
		err = conn.AuthResult(ctx)
	}
	checks = []Check{Judge(Authentication, subject, err, lang.T("The relay lets the agent in."), askOperator())}
	if conn == nil {
		return checks, false
	}
	rosters, err := conn.Query(ctx, nostr.Filter{Kinds: []int{relay.KindAdmins, relay.KindMembers}, Tags: relay.ByTag("p", key.Public)})
	var names []string
	for _, id := range slices.Sorted(maps.Keys(conn.ReadGroups(rosters))) {
		group, _ := conn.Group(ctx, id) // the id will do
		names = append(names, cmp.Or(group.Name, relay.OneLine(id)))
	}
	if err == nil && len(names) == 0 {
		err = lang.T("Not in any group yet.")
	}
	addToGroup := lang.T("Choose a group in the agent's editor on the website.")
	return append(checks, Judge(Membership, subject, err, lang.T("Member of: %s", strings.Join(names, ", ")), addToGroup)), err == nil
}

// Refusals words what a relay has refused of a running agent's profile and presence.
func Refusals(subject string, profile, presence error) (checks []Check) {
	for _, found := range []Check{
		Judge(Profile, subject, profile, lang.Text{}, lang.T("Ask the people who run the relay to accept kind 0 from group members.")),
		Judge(Presence, subject, presence, lang.Text{}, lang.T("Ask the people who run the relay to allow kind 20001.")),
	} {
		if found.Result != OK {
			found.Result = Warning
			checks = append(checks, found)
		}
	}
	return checks
}

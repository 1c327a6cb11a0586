package directory

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// Membership is where an agent stands with a group.
type Membership string

// The memberships.
const (
	Member  Membership = "member"
	Pending Membership = "pending"
	Refused Membership = "refused"
	Outside Membership = "outside"
)

// Verdict is what a relay made of a request to join.
type Verdict struct {
	Name       string // the group's, if the relay shows it
	Membership Membership
	Reason     string // in the relay's words
}

// Join asks to join a group. Only the relay's rosters and its 9000 say that it worked: an OK may mean "noted".
func Join(ctx context.Context, conn *relay.Conn, key relay.Key, address Address) (Verdict, error) {
	state, err := Look(ctx, conn, address.ID, key.Public)
	if err != nil || state.Admits(key.Public) {
		return Verdict{Name: state.Name, Membership: Member}, err
	}
	var code nostr.Tags
	if address.Invite != "" {
		code = nostr.Tags{{"code", address.Invite}}
	}
	verdict := Verdict{Membership: Pending}
	// Many relays admit a moment after their OK.
	waits := []time.Duration{0, 100 * time.Millisecond, 300 * time.Millisecond, time.Second}
	err = request(ctx, conn, key, relay.KindJoin, address.ID, code...)
	if refusal, refused := errors.AsType[*relay.Refusal](err); refused {
		if verdict.Reason, waits = refusal.Reason, waits[:1]; !meansWait(refusal) {
			verdict.Membership = Refused
		}
	} else if err != nil {
		return Verdict{}, err
	}
	for _, wait := range waits {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
		// The request is out, so a look that fails leaves it pending.
		if later, err := conn.Group(ctx, address.ID, key.Public); err == nil && later.Admits(key.Public) {
			return Verdict{Name: later.Name, Membership: Member}, nil
		}
	}
	verdict.Name = state.Name
	return verdict, nil
}

// meansWait reads a refusal's wording, since NIP-29 has no prefix for a request that awaits an admin.
func meansWait(refusal *relay.Refusal) bool {
	reason := strings.ToLower(refusal.Reason)
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(reason, word) })
	}
	return !refusal.Passing() && says("pending", "review", "approv", "await", "waiting", "queued") &&
		!says("denied", "rejected", "declined", "banned", "not approved")
}

// request adds a salt: without it, asking again within a second would be the same event, which a relay ignores.
func request(ctx context.Context, conn *relay.Conn, key relay.Key, kind int, group string, more ...nostr.Tag) error {
	tags := slices.Concat(nostr.Tags{{"h", group}}, more, nostr.Tags{{"salt", rand.Text()}})
	return conn.Publish(ctx, key.Sign(kind, conn.Now(), "", tags...))
}

// Leave tells the relay. Not being in the group is no failure.
func Leave(ctx context.Context, conn *relay.Conn, key relay.Key, group string) error {
	err := request(ctx, conn, key, relay.KindLeave, group)
	refusal, refused := errors.AsType[*relay.Refusal](err)
	if !refused {
		return err
	}
	if state, err := conn.Group(ctx, group, key.Public); refusal.NotAMember() || (err == nil && !state.Admits(key.Public)) {
		return nil
	}
	return inWords(err)
}

// Say posts a chat message. With refer, it carries a "previous" tag, unless the relay takes it only without.
func Say(ctx context.Context, conn *relay.Conn, key relay.Key, group, text string, mentioned []ident.PubKey, refer bool) (err error) {
	if len(text) > conn.Info.ContentLimit {
		return lang.T("The message has %d bytes, and this relay takes at most %d.", len(text), conn.Info.ContentLimit)
	}
	tags := nostr.Tags{{"h", group}}
	for _, person := range mentioned {
		tags = tags.AppendUnique(nostr.Tag{"p", string(person)})
	}
	// References go stale in a busy group, and some relays demand them: the second try has fresh ones.
	for _, refer := range []bool{refer, true, false} {
		var previous nostr.Tags
		if refer {
			if previous, err = conn.Previous(ctx, group); err != nil && !relay.IsRefusal(err) {
				return err
			}
		}
		err = conn.Publish(ctx, key.Sign(relay.KindChat, conn.Now(), text, slices.Concat(tags, previous)...))
		if refusal, refused := errors.AsType[*relay.Refusal](err); !refused || !refusal.OverPrevious() {
			break
		}
	}
	return inWords(err)
}

func inWords(err error) error {
	if refusal, refused := errors.AsType[*relay.Refusal](err); refused {
		return lang.T("The relay says no: %q", refusal.Reason)
	}
	return err
}

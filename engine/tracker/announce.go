package tracker

import (
	"context"
	"errors"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

// Presence is what the website shows beside the agent. The zero value sends nothing.
type Presence string

// The values of a presence event.
const (
	Online  Presence = "online"
	Offline Presence = "offline"
)

// announce sends the profile when the relay's copy differs, presence when it changes, and "online" at each poll.
func (v *visit) announce(ctx context.Context, poll bool) error {
	config, before := v.hooks.Config(), [2]bool{v.report.Profile == nil, v.report.Presence == nil}
	if config.Profile != "" && config.Profile != v.profileTried && (v.profile == nil || v.profile.Content != config.Profile) {
		if err := v.sendProfile(ctx, config.Profile); err != nil {
			return err
		}
	}
	// A relay takes presence only from the members of its groups.
	config = v.hooks.Config()
	due := config.Presence != v.presence || (poll && config.Presence == Online)
	if config.Presence != "" && due && (len(v.report.Groups) > 0 || v.presence == Online) {
		v.report.Presence = v.sendPresence(ctx, config.Presence, 5*time.Second)
	}
	if before != [2]bool{v.report.Profile == nil, v.report.Presence == nil} {
		if len(v.report.Groups) > 0 && (v.report.Profile != nil || v.report.Presence != nil) {
			v.log.Warn("the relay refuses the profile or presence", "relay", v.conn.URL, "error", errors.Join(v.report.Profile, v.report.Presence))
		}
		v.hooks.Report(v.report)
	}
	return nil
}

func (v *visit) sendProfile(ctx context.Context, content string) error {
	date := v.conn.Now()
	if v.profile != nil && date.Unix() <= int64(v.profile.CreatedAt) {
		date = v.profile.CreatedAt.Time().Add(time.Second)
	}
	event := v.key.Sign(relay.KindProfile, date, content)
	err := v.conn.Publish(ctx, event)
	if err != nil && !relay.IsRefusal(err) {
		return err
	}
	if v.profileTried, v.report.Profile = content, nil; err == nil {
		v.profile = event
	} else if len(v.report.Groups) > 0 {
		v.report.Profile = err
	}
	return nil
}

// sendPresence returns only a refusal: some relays do not answer an ephemeral event at all.
func (v *visit) sendPresence(ctx context.Context, presence Presence, patience time.Duration) error {
	// Two equal events in one second would have one id, and the second would be dropped.
	date := v.conn.Now().Truncate(time.Second)
	if !date.After(v.lastBeat) && v.lastBeat.Sub(date) < relay.HoldBackAfter/2 {
		date = v.lastBeat.Add(time.Second)
	}
	v.lastBeat, v.presence = date, presence
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := v.conn.Publish(ctx, v.key.Sign(relay.KindPresence, date, string(presence), nostr.Tag{"status", string(presence)}))
	if relay.IsRefusal(err) && len(v.report.Groups) > 0 {
		return err
	}
	return nil
}

func (v *visit) leave(ctx context.Context) {
	if ctx.Err() != nil && v.presence == Online {
		_ = v.sendPresence(context.WithoutCancel(ctx), Offline, time.Second)
	}
}

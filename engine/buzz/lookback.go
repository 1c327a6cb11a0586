package buzz

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

const (
	// lookBack is how old a message must be for a starting buzz-acp to ignore it: 5 s, counted in whole seconds.
	lookBack = 6 * time.Second
	// maxWait keeps a message from a clock that is far ahead from holding up the start.
	maxWait      = 30 * time.Second
	queryTimeout = 5 * time.Second
)

// outwaitLookBack delays a start while buzz-acp, which remembers nothing, would hear a message again that the
// previous process or the built-in harness has dealt with. It would answer twice, or obey an old !shutdown.
func outwaitLookBack(ctx context.Context, config Config) {
	began := time.Now()
	handled, err := lastHandled(ctx, config, began.Add(-lookBack))
	if err != nil {
		handled = began
	}
	select {
	case <-time.After(min(time.Until(handled.Add(lookBack)), maxWait)):
	case <-ctx.Done():
	}
}

// lastHandled is the date of the owner's latest command or answered question since a given time, or zero.
func lastHandled(ctx context.Context, config Config, since time.Time) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	key, err := relay.KeyFrom(config.Key)
	if err != nil {
		return time.Time{}, err
	}
	conn, err := relay.NewDialer(http.DefaultClient).Dial(ctx, relay.URL(config.Relay), key, slog.New(slog.DiscardHandler))
	if err != nil {
		return time.Time{}, err
	}
	defer conn.Close()
	messages, err := conn.Query(ctx, nostr.Filter{
		Kinds: []int{relay.KindChat}, Authors: relay.Strings(config.Owner, key.Public),
		Tags: relay.ByTag("h", strings.Split(config.Groups, ",")...), Since: relay.Since(since),
	})
	// Buzz's replies need not name their question, so any counts.
	replied := slices.ContainsFunc(messages, func(message *nostr.Event) bool { return message.PubKey == string(key.Public) })
	var last time.Time
	for _, message := range messages {
		isCommand := strings.HasPrefix(strings.TrimSpace(message.Content), "!")
		if date := message.CreatedAt.Time(); relay.Names(message, key.Public) && (replied || isCommand) && date.After(last) {
			last = date
		}
	}
	return last, err
}

package relay

import (
	"context"
	"log/slog"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/backoff"
)

// Link is a connection that stays up.
type Link struct {
	Dialer *Dialer
	URL    URL
	Key    Key
	Log    *slog.Logger
	// Serve uses a connection until it fails. It must return when the connection or ctx ends.
	Serve func(ctx context.Context, conn *Conn) error
	// Down is told of each failed attempt and each lost connection.
	Down func(error)
}

// Run reconnects with backoff until ctx ends.
func (l Link) Run(ctx context.Context) {
	for failures := 1; ; failures++ {
		conn, err := l.Dialer.Dial(ctx, l.URL, l.Key, l.Log)
		if err == nil {
			l.Log.Debug("connected", "relay", l.URL)
			err = l.Serve(ctx, conn)
			conn.Close()
			// Losing a connection that has done its job is a first failure again; being turned away is not.
			if conn.subscribed.Load() && !IsRefusal(err) {
				failures = 1
			}
		}
		if ctx.Err() != nil {
			return
		}
		level := slog.LevelDebug
		if failures == 1 {
			level = slog.LevelWarn
		}
		l.Log.Log(ctx, level, "no connection", "relay", l.URL, "error", err)
		l.Down(err)
		if !backoff.Wait(ctx, failures) {
			return
		}
	}
}

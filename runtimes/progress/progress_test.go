package progress

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

func TestNoAnswerIsDeny(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		owner := New(runtimes.Turn{Permit: func(ctx context.Context, _ runtimes.ToolCall) bool {
			<-ctx.Done()
			return true
		}})
		start := time.Now()
		if owner.Permit(t.Context(), runtimes.ToolCall{}) || time.Since(start) != runtimes.PermitTimeout {
			t.Errorf("a yes after %v counts", time.Since(start))
		}
	})
}

package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestATaskIsReplacedOnlyByAChangeAndOnlyOnceItHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var story []string
		set := Set[string]{Run: func(ctx context.Context, spec string) error {
			story = append(story, "start "+spec)
			<-ctx.Done()
			<-time.After(10 * time.Second)
			story = append(story, "end "+spec)
			return nil
		}}
		for _, spec := range []string{"a", "a", "b", "c"} {
			set.Want(spec)
			synctest.Wait()
		}
		<-time.After(time.Minute)
		set.Close()
		set.Want("d")
		synctest.Wait()
		if want := []string{"start a", "end a", "start c", "end c"}; !slices.Equal(story, want) {
			t.Errorf("got %q, want %q", story, want)
		}
	})
}

func TestOnlyCrashesInARowUseUpTheRetries(t *testing.T) {
	for name, c := range map[string]struct {
		err     error
		lasts   time.Duration
		givesUp bool
	}{
		"crash loop":    {ErrCrashed, 0, true},
		"hang at start": {ErrCrashed, time.Minute, true},
		"rare crashes":  {ErrCrashed, 5 * time.Minute, false},
		"outage":        {errors.New("offline"), 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var pauses []time.Duration
				var gaveUp atomic.Bool
				ended := time.Now()
				set := Set[int]{GaveUp: func(int, error) { gaveUp.Store(true) }, Run: func(context.Context, int) error {
					pauses = append(pauses, time.Since(ended))
					ended = <-time.After(c.lasts)
					return c.err
				}}
				set.Want(1)
				<-time.After(time.Hour)
				set.Close()
				if gaveUp.Load() != c.givesUp || (len(pauses) == maxCrashes) != c.givesUp {
					t.Errorf("gave up: %t, after %d runs", gaveUp.Load(), len(pauses))
				}
				if pauses[1] > time.Second || slices.Max(pauses) > 30*time.Second || (c.lasts == 0 && pauses[4] < 4*time.Second) {
					t.Errorf("pauses: %v", pauses)
				}
			})
		})
	}
}

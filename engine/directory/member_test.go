package directory

import (
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/relay"
)

func TestRefusalsThatMeanWait(t *testing.T) {
	for reason, want := range map[string]bool{
		"restricted: your request is Pending":  true,
		"blocked: awaiting an admin's review":  true,
		"restricted: rejected after review":    false,
		"restricted: you need an invite code":  false,
		"rate-limited: too many pending joins": false,
	} {
		if got := meansWait(&relay.Refusal{Reason: reason}); got != want {
			t.Errorf("%q gives %v", reason, got)
		}
	}
}

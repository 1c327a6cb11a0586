package acp

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

func chunk(id, text string) update {
	u := update{Kind: messageChunk, MessageID: id}
	u.Content.Text = text
	return u
}

func TestAdaptersOwnWordsAreNoAnswer(t *testing.T) {
	var systemError update
	must(t, json.Unmarshal([]byte(`{"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}`), &systemError))
	const limit = "exceeded retry limit, last status: 429"
	for name, test := range map[string]struct {
		output  *output
		updates []update
		want    string // an answer or a kind of failure
	}{
		"warning before":      {&output{}, []update{chunk("", "Warning: no WebSocket\n\n"), chunk("", "Four.")}, "Four."},
		"model's own warning": {&output{}, []update{chunk("1", "Warning: it is hot.\n\n")}, "Warning: it is hot."},
		"remark beside":       {&output{}, []update{chunk("1", "Four."), chunk("", "*Context compacted*")}, "Four."},
		"remark alone":        {&output{verified: true}, []update{chunk("", "Something new")}, string(runtimes.Incomplete)},
		"error after text":    {&output{}, []update{chunk("1", "It is"), systemError, chunk("", "Something new")}, string(runtimes.ServerError)},
		"error repeated":      {&output{verified: true}, []update{chunk("1", limit)}, limit},
		"second attempt":      {&output{restarts: true}, []update{chunk("1", "It is"), chunk("2", "Four.")}, "Four."},
		"continued":           {&output{continues: true}, []update{chunk("1", "It is"), chunk("2", "Four.")}, string(runtimes.Incomplete)},
	} {
		for _, u := range test.updates {
			must(t, test.output.add(u))
		}
		got, err := test.output.final(sdk.StopReasonEndTurn)
		if failure, ok := errors.AsType[*runtimes.Failure](err); ok {
			got = string(failure.Kind)
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestCodexDoesNotSitOutAnOutage(t *testing.T) {
	var retry update
	retry.Meta.Codex.Error.Message = "Reconnecting... 2/5"
	must(t, new(output).add(retry))
	retry.Meta.Codex.Error.Message = "Reconnecting... waiting for network"
	if failure, ok := errors.AsType[*runtimes.Failure](new(output).add(retry)); !ok || failure.Kind != runtimes.Unreachable {
		t.Errorf("got %v", failure)
	}
}

func TestAddressIsRemoved(t *testing.T) {
	for _, written := range []string{
		"a.b+c@school.example", "A.B+C@School.Example", "a.b+c (at) school [dot] example", "a.b+c**@**school\\.example",
		"a . b + c @ s c h o o l . e x a m p l e", "a.b+c@\u200bschool.example",
	} {
		if got := withoutAddress("Mail "+written+", or x@school.example.", "a.b+c@school.example"); got != "Mail […], or x@school.example." {
			t.Errorf("%q became %q", written, got)
		}
	}
}

func resetTexts() map[string]string {
	return map[string]string{
		"You've hit your 5-hour limit · resets 7:22pm (UTC)": "2026-12-31 19:22",
		"resets 3pm (Europe/Berlin)":                         "2026-12-31 14:00",
		"resets 12am":                                        "2027-01-01 00:00",
		"resets Jan 3, 9:30am (UTC)":                         "2027-01-03 09:30",
		"resets Jan 3, 2027 at 9am (UTC)":                    "2027-01-03 09:00",
		"or try again at 10:46 PM.":                          "2026-12-31 22:46",
		"or try again at Jan 2nd, 2027 8:05 AM.":             "2027-01-02 08:05",
		"or try again at 12:00 PM.":                          "2026-12-31 12:01",
		"or try again later.":                                "0001-01-01 00:00",
	}
}

func TestResetTime(t *testing.T) {
	now := time.Date(2026, 12, 31, 12, 0, 20, 0, time.UTC)
	for text, want := range resetTexts() {
		if got := resetTime(text, now).UTC().Format("2006-01-02 15:04"); got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func FuzzErrorText(f *testing.F) {
	for text := range resetTexts() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		now := time.Now()
		if reset := resetTime(text, now); !reset.IsZero() && (!reset.After(now) || reset.After(now.AddDate(1, 0, 7))) {
			t.Errorf("%q gave %v", text, reset)
		}
		if detail := failureIn(text+" PRIVATE", "").Detail; strings.Contains(strings.ToUpper(detail), "PRIVATE") {
			t.Errorf("detail %q", detail)
		}
	})
}

package history

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

func TestAPageSpansExactlyItsGroups(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = db.Change(func(tx *Tx) {
		var groups []GroupID
		for i := range 3 {
			group, _ := tx.OpenGroup("agent", Address{ID: fmt.Sprint(i)})
			groups = append(groups, group)
		}
		for i, text := range []string{"Blatt 317?", "Blatt 3170？", "Blatt 317?", "Blattlaus؟", "Blatt 317", "Blatt"} {
			id := ident.EventID(fmt.Sprint(i))
			tx.Add(&Message{Group: groups[i%3], ID: id, Thread: id, Role: Talk, At: time.Now(), Content: text})
		}
		two := groups[:2]
		for want, page := range map[string]Page{
			"4 3 1": {Groups: two, Search: "blatt", Limit: 3},
			"1 0":   {Groups: two, Search: "blatt", Limit: 3, Before: 4},
			"4 0":   {Groups: two, Search: "blatt 317", Limit: 9},
			"4 3":   {Groups: two, Limit: 2},
			"3 1 0": {Groups: two, Unanswered: true, Limit: 9},
			"":      {Search: "blatt", Limit: 9},
		} {
			var got []string
			for _, m := range tx.Page(page) {
				got = append(got, string(m.ID))
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%+v finds %v, want %s", page, got, want)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

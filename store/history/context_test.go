package history

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

func TestRareWordsOutweighCommonOnes(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, chatter := range []int{10, 3 * searchDepth} {
		var got []string
		err := db.Change(func(tx *Tx) {
			group, _ := tx.OpenGroup("agent", Address{ID: fmt.Sprint(chatter)})
			other, _ := tx.OpenGroup("agent", Address{ID: "other"})
			count := 0
			add := func(group GroupID, text string) {
				count++
				id := ident.EventID(fmt.Sprint(chatter, "-", count))
				tx.Add(&Message{Group: group, ID: id, Thread: id, Role: Talk, At: time.Now(), Content: text})
			}
			add(group, "Ein Vulkan in Österreich")
			add(group, "VULKANEN")
			for range chatter {
				add(group, "Wie ist das Wetter?")
				add(other, "Vulkane in Österreich")
			}
			q := Message{Group: group, Seq: math.MaxInt64, Content: `Wie ist das: "Vulkane" in Osterreich* NEAR(`}
			for _, m := range tx.Context(q, "agent", Share{Total: 2, Matching: 2}).Others {
				got = append(got, m.Content)
			}
		})
		if err != nil || !slices.Equal(got, []string{"Ein Vulkan in Österreich", "VULKANEN"}) {
			t.Errorf("among %d others: %q, %v", chatter, got, err)
		}
	}
}

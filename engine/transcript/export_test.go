package transcript

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
	"git.edufeed.org/edufeed/edufeed-agent-connect/store/history"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may pick another
	m.Run()
}

func TestNoCellIsAFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([=+@;,"\r\n\t -]|SUM\(A1\)|a){0,8}`).Draw(t, "text")
		var out bytes.Buffer
		writeCSV(&out, Message{Name: text, Text: text})
		row, err := csv.NewReader(bytes.NewReader(out.Bytes())).Read()
		if err != nil || len(row) != 8 || strings.ReplaceAll(row[4], "'", "") != plain(text) {
			t.Fatalf("%q is read as %q, %v", out.String(), row, err)
		}
		if strings.IndexAny(strings.TrimSpace(row[4]), "=+-@") == 0 {
			t.Fatalf("%q is a formula", row[4])
		}
		for _, part := range strings.Split(out.String(), ";") {
			if strings.HasPrefix(strings.TrimLeft(part, `" `), "=") {
				t.Fatalf("split at semicolons, %q has a formula", out.String())
			}
		}
	})
}

func TestExportMissesNothingAtAPagesEnd(t *testing.T) {
	db, err := history.Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, count := range []int{0, pageSize, pageSize + 1} {
		address := history.Address{Host: "groups.example", ID: fmt.Sprint(count)}
		err := db.Change(func(tx *history.Tx) {
			group, _ := tx.OpenGroup("agent", address)
			for i := range count { // all at one time
				tx.Add(&history.Message{Group: group, ID: ident.EventID(fmt.Sprint(i)), Role: history.Talk, At: time.Unix(1e9, 0), Content: fmt.Sprint(i)})
			}
		})
		stored, openErr := Open(db, "agent", "Ada", address)
		if err != nil || openErr != nil {
			t.Fatal(err, openErr)
		}
		var out bytes.Buffer
		var got []Message
		if err := stored.Export(t.Context(), JSON, "", &out); err != nil || json.Unmarshal(out.Bytes(), &got) != nil || len(got) != count {
			t.Fatalf("%d of %d messages, %v", len(got), count, err)
		}
		for i, m := range got {
			if m.Text != fmt.Sprint(i) {
				t.Fatalf("message %d is %q", i, m.Text)
			}
		}
	}
}

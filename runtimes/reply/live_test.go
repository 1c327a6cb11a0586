package reply

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may pick another
	m.Run()
}

func TestLiveDoesNotDependOnThePieces(t *testing.T) {
	for message, want := range map[string][2]string{
		"\n<think>1 < 2 [so] a<b</think>\n\nYes, <think> is a tag.": {"1 < 2 [so] a<b", "Yes, <think> is a tag."},
		"[THINK]ä[/THINK]ö":  {"ä", "ö"},
		"[Link](x) and more": {"", "[Link](x) and more"},
		"<3":                 {"", "<3"},
	} {
		rapid.Check(t, func(t *rapid.T) {
			var live Live
			var got [2]string
			for rest := []rune(message); len(rest) > 0; {
				size := rapid.IntRange(1, len(rest)).Draw(t, "size")
				reasoning, text := live.Add(string(rest[:size]))
				got, rest = [2]string{got[0] + reasoning, got[1] + text}, rest[size:]
			}
			if got[1] += live.Rest(); got != want {
				t.Fatalf("got %q", got)
			}
		})
	}
}

package kit

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"fyne.io/fyne/v2/test"
	"pgregory.net/rapid"
)

func TestWrappingLosesNothingAndFits(t *testing.T) {
	test.NewTempApp(t)
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.StringOfN(rapid.RuneFrom([]rune("aWiäß  \n-")), 0, 200, -1).Draw(t, "content")
		width := float32(rapid.IntRange(30, 400).Draw(t, "width"))
		text := Plain(content)
		lines := text.wrap(width)
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if squeeze(strings.Join(lines, "")) != squeeze(content) {
			t.Fatalf("wrapped into %q", lines)
		}
		for _, line := range lines {
			if text.measure(line) > width+1 {
				t.Fatalf("%q is %v wide", line, text.measure(line))
			}
		}
	})
}

func TestLongTextEndsInAnEllipsis(t *testing.T) {
	test.NewTempApp(t)
	for _, content := range []string{strings.Repeat("word ", 20_000), strings.Repeat("ü", 100_000), "one\ntwo\nthree"} {
		text := Plain(content).Lines(2)
		lines := text.wrap(200)
		if len(lines) != 2 || !strings.HasSuffix(lines[1], "…") || text.measure(lines[1]) > 201 {
			t.Errorf("wrapped into %q", lines)
		}
	}
}

func TestANameCannotReverseItsSurroundings(t *testing.T) {
	if got := Plain("Pupil\u202e 1\x1b\r").String(); got != "Pupil 1" {
		t.Errorf("shown as %q", got)
	}
}

func TestMixedDirectionsAreDrawnInReadingOrder(t *testing.T) {
	const one, two = "طالب", "ضوء"
	for line, want := range map[string][]string{
		"Pupil (1)":                       {"Pupil (1)"},
		one + " 12,5.":                    {".", "12,5", " ", one},
		one + " (a b)":                    {"(", "a", " ", "b", ")", " ", one},
		"From " + one + " " + two + " 2?": {"From", " ", "2", " ", two, " ", one, "?"},
	} {
		if got := visualOrder(line, directionOf(line)); !slices.Equal(got, want) {
			t.Errorf("%q is drawn as %q", line, got)
		}
	}
}

func FuzzVisualOrderKeepsEveryLetter(f *testing.F) {
	f.Add("From طالب 2 (ضوء) 🦊")
	f.Fuzz(func(t *testing.T, line string) {
		letters := func(text string) []rune {
			return slices.Sorted(slices.Values(slices.DeleteFunc([]rune(text), func(r rune) bool { return !unicode.IsLetter(r) })))
		}
		line = strings.ToValidUTF8(line, "")
		if drawn := strings.Join(visualOrder(line, directionOf(line)), ""); !slices.Equal(letters(drawn), letters(line)) {
			t.Errorf("drawn as %q", drawn)
		}
	})
}

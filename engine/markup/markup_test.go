package markup

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTidy(t *testing.T) {
	for text, want := range map[string]string{
		"# Title\r\ntext":       "**Title**\ntext",
		"a\n### **Bold** ##\nb": "a\n**Bold**\nb",
		"## C#":                 "**C#**",
		"#hashtag and # inside": "#hashtag and # inside",
		"```sh\n# comment\n\n# more\n```\n# After": "```sh\n# comment\n\n# more\n```\n**After**",
		"````\n```\n# inner\n```\n````":            "````\n```\n# inner\n```\n````",
	} {
		if got := Tidy(text); got != want {
			t.Errorf("Tidy(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestOutsideCode(t *testing.T) {
	got := OutsideCode("a `b` c\n~~~\nd\n~~~\ne", strings.ToUpper)
	if want := "A `b` C\n~~~\nd\n~~~\nE"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSplit(t *testing.T) {
	family := "👩‍👩‍👧"
	for _, c := range []struct {
		text  string
		limit int
		want  []string
	}{
		{"one\n\ntwo\n\nthree", 10, []string{"one\n\ntwo", "three"}},
		{"intro\n```\na\n\nb\n```", 14, []string{"intro", "```\na\n\nb\n```"}},
		{"```go\nline 1\nline 2\nline 3\nline 4\n```", 26, []string{"```go\nline 1\nline 2\n```", "```go\nline 3\nline 4\n```"}},
		{"some words here", 11, []string{"some words", "here"}},
		{family + family, len(family) + 8, []string{family, family}},
	} {
		if got := Split(c.text, c.limit); !slices.Equal(got, c.want) {
			t.Errorf("Split(%q, %d) = %q, want %q", c.text, c.limit, got, c.want)
		}
	}
}

func checkSplit(t *testing.T, text string, limit int) []string {
	t.Helper()
	parts := Split(text, limit)
	for _, part := range parts {
		if len(part) > limit || !utf8.ValidString(part) {
			t.Fatalf("a part of %d bytes, limit %d: %q", len(part), limit, part)
		}
	}
	// Only fences are ever repeated, and the inputs' fences hold no ä.
	if !strings.Contains(text, "`ä") && strings.Count(strings.Join(parts, ""), "ä") < strings.Count(text, "ä") {
		t.Fatalf("text was lost: %q became %q", text, parts)
	}
	return parts
}

func TestSplitKeepsTextAndClosesEveryCodeBlock(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text strings.Builder
		for range random.IntN(12) {
			words := strings.Repeat(strings.Repeat("ä", 1+random.IntN(200))+[]string{" ", "\n", ""}[random.IntN(3)], 1+random.IntN(6))
			text.WriteString([]string{words + "\n\n", "\n```go\n" + words + "\n```\n"}[random.IntN(2)])
		}
		for _, part := range checkSplit(t, Tidy(text.String()), 256+random.IntN(500)) {
			if strings.Count(part, "```")%2 != 0 {
				t.Fatalf("an open code block: %q", part)
			}
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("# a\n\n```\n" + strings.Repeat("ä\n", 200))
	f.Add(strings.Repeat("`", 300) + "\n" + strings.Repeat("e\u0301", 200))
	f.Add("a" + strings.Repeat("\u0301", 400) + strings.Repeat("\n", 300) + "ä")
	f.Fuzz(func(t *testing.T, text string) { checkSplit(t, Tidy(text), 256) })
}

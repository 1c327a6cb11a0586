package markdown

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may pick another
	m.Run()
}

// outline writes blocks down, one a line, with each span's style in brackets.
func outline(blocks []block) string {
	var lines []string
	for _, b := range blocks {
		var cells []string
		for _, cell := range b.cells {
			var words string
			for _, span := range cell {
				var style string
				for i, on := range []bool{span.Bold, span.Italic, span.Code, span.Struck, span.Link != ""} {
					if on {
						style += "bicsl"[i : i+1]
					}
				}
				if style != "" {
					span.Text = fmt.Sprintf("[%s:%s]", style, span.Text)
				}
				words += span.Text
			}
			cells = append(cells, words)
		}
		lines = append(lines, map[bool]string{true: ">"}[b.quoted]+strings.Repeat("_", b.depth)+b.marker+strings.Join(cells, "|"))
	}
	return strings.Join(lines, "\n")
}

func TestMarkdownBecomesBlocks(t *testing.T) {
	for source, want := range map[string]string{
		"**a** *b* ***c*** `d\\*` ~~e~~":   "[b:a] [i:b] [bi:c] [c:d\\*] [s:e]",
		"# Title\r\none\r\ntwo":            "[b:Title]\none\ntwo",
		"3. a\n4. b\n   - c\n\n     d\n5.": "_3.a\n_4.b\n__•c\n__d\n_5.",
		"> a\n\nb":                         ">a\nb",
		"```go\n\tx := 1\n\ny":             "[c:\tx := 1\n\ny]",
		"a|b\n-|-\n1|2<br>3":               "[b:a]|[b:b]\n1|2\n3",
		"|||||||h|i|j\n-|-|-|-|-|-|-|-|-":  "||||||[b:h]|[b:i] | [b:j]",
		"2 \\* 3 &lt; 7 &#228;":            "2 * 3 < 7 ä",
		"<script>\nx\n</script>":           "<script>\nx\n</script>",
		"a <b>b</b>":                       "a <b>b</b>",
		"- [x] done":                       "_•[c:[x] ]done",
	} {
		if blocks, _ := parse(lang.English, source); outline(blocks) != want {
			t.Errorf("%q is\n%s\nwant\n%s", source, outline(blocks), want)
		}
	}
}

func TestATangleOfMarksIsShownAsItIs(t *testing.T) {
	for _, mark := range []string{"[a](", ">", "*a_ "} {
		source := "**a**\n\n" + strings.Repeat(mark, 10_000)
		if blocks, _ := parse(lang.English, source); outline(blocks) != source {
			t.Errorf("a line of %q was parsed", mark)
		}
	}
	if _, links := parse(lang.English, strings.Repeat("- [a](https://example.org)\n", 2000)); len(links) == 0 {
		t.Error("a long list has lost its links")
	}
}

func TestOnlyWebAddressesAreLinksAndTheirHostShows(t *testing.T) {
	for _, c := range []struct{ source, want, link string }{
		{"[a](https://school.example/a)", "[l:a] (school.example)", "https://school.example/a"},
		{"[school.example](http://other.example)", "[l:school.example] (other.example)", "http://other.example"},
		{"https://school.example/a", "[l:https://school.example/a]", "https://school.example/a"},
		{"<https://school.example@other.example>", "[l:https://school.example@other.example] (other.example)", "https://school.example@other.example"},
		{"![leaf](https://school.example/l.png)", "[l:Picture: leaf] (school.example)", "https://school.example/l.png"},
		{"![leaf](file:///leaf.png)", "Picture: leaf", ""},
		{"[a](file:///notes.txt)", "a", ""},
		{"[a](javascript:void)", "a", ""},
		{"[a](edufeed-agent://setup)", "a", ""},
		{"[a](notes.txt)", "a", ""},
	} {
		if blocks, links := parse(lang.English, c.source); outline(blocks) != c.want || strings.Join(links, " ") != c.link {
			t.Errorf("%s is %s with links %q", c.source, outline(blocks), links)
		}
	}
}

func TestNoWordIsLostWhereverTheStreamStands(t *testing.T) {
	marks := []string{"**", "*", "`", "\n", "\n\n", "\n- ", "\n1. ", "\n> ", "\n# ", "\n```\n", "~~", "[", "]", "\n    ", "\n---\n", "<", ">"}
	rapid.Check(t, func(t *rapid.T) {
		var source string
		for i, mark := range rapid.SliceOfN(rapid.SampledFrom(marks), 1, 20).Draw(t, "marks") {
			source += fmt.Sprintf("%s word%d. ", mark, i)
			blocks, _ := parse(lang.English, source)
			if strings.Count(outline(blocks), "word") != i+1 {
				t.Fatalf("%q is %q", source, outline(blocks))
			}
		}
	})
}

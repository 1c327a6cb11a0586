package kit

import (
	"regexp"
	"sort"
	"strings"
)

// piecePattern bounds a piece, so that an endless word costs no more than ordinary ones.
var piecePattern = regexp.MustCompile(`\n| {1,40}|[^ \n]{1,40}`)

func (r *Rich) wrap(width float32) [][]run {
	if r.lines != nil && r.wrappedAt == width {
		return r.lines
	}
	setter := typesetter{text: r, width: width, lines: make([][]run, 1)}
	for _, span := range r.spans {
		for _, piece := range piecePattern.FindAllString(withoutControls(strings.ReplaceAll(span.Text, "\t", "    ")), -1) {
			span.Text = piece
			setter.add(span)
		}
	}
	setter.endWord()
	r.lines, r.wrappedAt = setter.lines, width
	return r.lines
}

// typesetter breaks lines between words. A word may have several styles.
type typesetter struct {
	text     *Rich
	width, x float32
	lines    [][]run
	word     []run
	length   float32
}

func (t *typesetter) add(piece Span) {
	switch piece.Text[0] {
	case '\n':
		t.endWord()
		t.newLine()
	case ' ':
		t.endWord()
		if width := t.text.measure(piece, piece.Text); t.x+width <= t.width {
			t.put(run{Span: piece, width: width})
		} else {
			t.x = t.width
		}
	default:
		t.word = append(t.word, run{Span: piece, width: t.text.measure(piece, piece.Text)})
		t.length += t.word[len(t.word)-1].width
	}
}

func (t *typesetter) newLine() { t.lines, t.x = append(t.lines, nil), 0 }

func (t *typesetter) endWord() {
	if t.length > 0 && t.x+t.length > t.width && t.length <= t.width {
		t.newLine()
	}
	for _, piece := range t.word {
		for piece.Text != "" && t.x+piece.width > t.width+0.01 { // the word is longer than a line
			runes, head := []rune(piece.Text), piece
			fitting := sort.Search(len(runes), func(i int) bool { return t.x+t.text.measure(piece.Span, string(runes[:i+1])) > t.width })
			if t.x == 0 {
				fitting = max(1, fitting)
			}
			head.Text, piece.Text = string(runes[:fitting]), string(runes[fitting:])
			head.width, piece.width = t.text.measure(head.Span, head.Text), t.text.measure(piece.Span, piece.Text)
			t.put(head)
			t.newLine()
		}
		t.put(piece)
	}
	t.word, t.length = t.word[:0], 0
}

// put joins a piece to the run before it if that looks the same.
func (t *typesetter) put(piece run) {
	line := &t.lines[len(t.lines)-1]
	piece.x, t.x = t.x, t.x+piece.width
	if n := len(*line); n > 0 {
		last, style := &(*line)[n-1], piece.Span
		if style.Text = last.Text; style == last.Span {
			last.Text, last.width = last.Text+piece.Text, last.width+piece.width
			return
		}
	}
	*line = append(*line, piece)
}

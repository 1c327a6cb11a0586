package markup

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Split cuts text into parts of at most limit bytes, at paragraphs where it can. A code block that is too long
// for one part is closed at the cut and opened again in the next.
func Split(text string, limit int) []string {
	if len(text) <= limit {
		return []string{text}
	}
	var parts []string
	var part strings.Builder
	flush := func() {
		if done := strings.TrimRight(part.String(), " \t\n"); done != "" {
			parts = append(parts, done)
		}
		part.Reset()
	}
	for _, b := range blocks(text) {
		for _, piece := range b.pieces(limit) {
			if part.Len()+len(strings.TrimRight(piece, " \t\n")) > limit {
				flush()
			}
			part.WriteString(piece)
		}
	}
	flush()
	return parts
}

func (b block) pieces(limit int) []string {
	body := strings.TrimRight(b.text, " \t\n")
	if len(body) <= limit {
		return []string{b.text}
	}
	opening, code, _ := strings.Cut(body, "\n")
	closing := opening[:len(opening)-len(strings.TrimLeft(opening, " \t"))] + b.fence
	room := limit - len(opening) - len(closing) - len("\n\n")
	if b.fence == "" || room < limit/2 {
		return cut(b.text, limit)
	}
	if last := strings.LastIndexByte(code, '\n') + 1; closes(strings.TrimSpace(code[last:]), b.fence) {
		code = code[:last]
	}
	pieces := cut(code, room)
	for i, piece := range pieces {
		pieces[i] = opening + "\n" + strings.TrimSuffix(piece, "\n") + "\n" + closing + "\n\n"
	}
	return pieces
}

// cut makes pieces that end after a line, else a word, else a whole character.
func cut(text string, limit int) []string {
	var pieces []string
	for len(text) > limit {
		end := strings.LastIndexByte(text[:limit], '\n') + 1
		if end == 0 {
			end = strings.LastIndexByte(text[:limit], ' ') + 1
		}
		if end == 0 {
			end = lastCharacterEnd(text, limit)
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return append(pieces, text)
}

// lastCharacterEnd keeps an emoji or a letter with its accents together, unless it alone is over the limit.
func lastCharacterEnd(text string, limit int) int {
	end := 0
	for characters := uniseg.NewGraphemes(text[:min(len(text), limit+utf8.UTFMax)]); characters.Next(); {
		_, to := characters.Positions()
		if to > limit {
			break
		}
		end = to
	}
	if end == 0 {
		for end = limit; end > 1 && !utf8.RuneStart(text[end]); {
			end--
		}
	}
	return end
}

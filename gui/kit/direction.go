package kit

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/bidi"
)

type direction int

const (
	neutral direction = iota
	number
	leftToRight
	rightToLeft
)

var wordPattern = regexp.MustCompile(`\pL[\pL\pM\x{200c}\x{200d}]*|\pN+(?:[.,:]\pN+)*|\pS[\pS\x{200d}]*|.`)

func directionOfRune(r rune) direction {
	properties, _ := bidi.LookupRune(r)
	switch properties.Class() {
	case bidi.L:
		return leftToRight
	case bidi.R, bidi.AL:
		return rightToLeft
	case bidi.EN, bidi.AN:
		return number
	default:
		return neutral
	}
}

// directionOf is that of the first letter, if there is one.
func directionOf(text string) direction {
	found := neutral
	for _, r := range text {
		if found = max(found, directionOfRune(r)); found > number {
			break
		}
	}
	return found
}

// visualOrder cuts a line into pieces to draw from left to right. Fyne shapes Arabic and Hebrew words well,
// but puts the numbers and punctuation between them on the wrong side. base is the direction of the whole text.
func visualOrder(line string, base direction) []string {
	if !strings.ContainsFunc(line, func(r rune) bool { return directionOfRune(r) == rightToLeft }) {
		return []string{line}
	}
	pieces, embedded := wordPattern.FindAllString(line, -1), rightToLeft
	if base == rightToLeft {
		embedded = leftToRight
	}
	for start := 0; start < len(pieces); start++ {
		if directionOf(pieces[start]) != embedded {
			continue
		}
		end := start
		for i := start; i < len(pieces); i++ {
			if found := directionOf(pieces[i]); found == embedded || found == number {
				end = i
			} else if found != neutral {
				break
			}
		}
		mirror(pieces[start : end+1])
		start = end
	}
	if base == rightToLeft {
		mirror(pieces)
	}
	return pieces
}

func mirror(pieces []string) {
	slices.Reverse(pieces)
	for i, piece := range pieces {
		if len(piece) == 1 {
			pieces[i] = bidi.ReverseString(piece) // turns brackets round
		}
	}
}

package kit

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"
	"pgregory.net/rapid"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may pick another
	m.Run()
}

type entryOfFeed struct{ id, lines int }

type feedRig struct {
	*Kit
	*Feed[int, entryOfFeed]
	window fyne.Window
	items  []entryOfFeed
}

func newFeedRig(app fyne.App, count int) *feedRig {
	r := &feedRig{window: app.NewWindow("")}
	r.Kit = New(app, r.window.Canvas(), func(f func()) { f() })
	r.Feed = NewFeed(func(e entryOfFeed) int { return e.id }, func() (fyne.CanvasObject, func(entryOfFeed)) {
		text := NewRich(look.TextSize)
		return text, func(e entryOfFeed) { text.Set(Span{Text: fmt.Sprint(e.id) + strings.Repeat("\nline", e.lines)}) }
	})
	for id := range count {
		r.items = append(r.items, entryOfFeed{id, id % 9})
	}
	r.window.SetPadded(false)
	r.window.SetContent(Grow(r.Page))
	r.window.Resize(fyne.NewSize(400, 300))
	r.Apply(func() { r.Set(r.items) })
	return r
}

func themedApp(t *testing.T) fyne.App {
	app := test.NewTempApp(t)
	app.Settings().SetTheme(look.New("light"))
	return app
}

// onScreen gives the first row in sight with its place, and where the last row ends.
func (r *feedRig) onScreen() (first string, top, bottom float32) {
	for _, row := range All[*Rich](r.Page) {
		y := r.heightOf(row)
		if bottom = y + row.Size().Height; first == "" && bottom > 0 {
			first, _, _ = strings.Cut(row.String(), "\n")
			top = y
		}
	}
	return first, top, bottom
}

func TestAFeedFollowsItsEndOrKeepsThePlace(t *testing.T) {
	app := themedApp(t)
	rapid.Check(t, func(t *rapid.T) {
		r := newFeedRig(app, 60)
		defer r.window.Close()
		change := func(edit func()) {
			first, top, _ := r.onScreen()
			following := r.Following()
			r.Apply(func() {
				edit()
				r.Set(r.items)
			})
			if now, at, _ := r.onScreen(); r.Following() != following || (!following && (now != first || at != top)) {
				t.Fatalf("row %s at %v has become %s at %v", first, top, now, at)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"stream": func(*rapid.T) { change(func() { r.items[len(r.items)-1].lines++ }) },
			"append": func(*rapid.T) {
				change(func() { r.items = append(r.items, entryOfFeed{r.items[len(r.items)-1].id + 1, 1}) })
			},
			"older": func(*rapid.T) { change(func() { r.items = append([]entryOfFeed{{r.items[0].id - 1, 3}}, r.items...) }) },
			"wheel": func(t *rapid.T) {
				by := rapid.IntRange(-900, 900).Draw(t, "by")
				if test.Scroll(r.Canvas, fyne.NewPos(50, 50), 0, float32(by)); by > 10 && r.Following() {
					t.Fatal("still following after scrolling up")
				}
			},
			"page": func(*rapid.T) { r.Apply(func() { r.Page.Turn(-0.8) }) },
			"end":  func(*rapid.T) { r.Apply(r.Follow) },
			"resize": func(t *rapid.T) {
				r.window.Resize(fyne.NewSize(400, float32(rapid.IntRange(200, 500).Draw(t, "height"))))
			},
			"": func(t *rapid.T) {
				_, top, bottom := r.onScreen()
				if height := r.Page.Size().Height; top > 0 || bottom < height || (r.Following() && bottom != height) {
					t.Fatalf("rows reach from %v to %v in a page of %v", top, bottom, height)
				}
			},
		})
	})
}

func TestAFeedDrawsOnlyWhatIsInSight(t *testing.T) {
	r := newFeedRig(themedApp(t), 20000)
	r.items[len(r.items)-1].lines = 5000
	r.Apply(func() { r.Set(r.items) })
	for range 300 {
		rows, drawn, inSight := All[*Rich](r.Page), 0, 0
		for _, row := range rows {
			y := r.heightOf(row)
			for _, line := range test.WidgetRenderer(row).Objects() {
				if drawn++; y+line.Position().Y > -row.lineHeight() && y+line.Position().Y < 300 {
					inSight++
				}
			}
		}
		if len(rows) > 20 || drawn > 80 || inSight < 14 {
			t.Fatalf("%d rows draw %d lines, %d of them in sight", len(rows), drawn, inSight)
		}
		r.Apply(func() { r.Page.Turn(-1.3) })
	}
}

func TestRichTextStaysWithinItsWidthAndLosesNothing(t *testing.T) {
	themedApp(t)
	word := rapid.SampledFrom([]string{"a", " ", "\n", "Größe ", ",", "🦊", "\t", strings.Repeat("Donaudampfschiff", 9)})
	span := rapid.Custom(func(t *rapid.T) Span {
		return Span{Text: strings.Join(rapid.SliceOfN(word, 0, 6).Draw(t, "words"), ""), Bold: rapid.Bool().Draw(t, "bold"), Code: rapid.Bool().Draw(t, "code")}
	})
	rapid.Check(t, func(t *rapid.T) {
		text, width := NewRich(look.TextSize, rapid.SliceOfN(span, 0, 5).Draw(t, "spans")...), float32(rapid.IntRange(30, 500).Draw(t, "width"))
		text.Resize(fyne.NewSize(width, text.heightAt(width)))
		var drawn string
		for _, object := range test.WidgetRenderer(text).Objects() {
			if drawn += object.(*canvas.Text).Text; object.Position().X+object.Size().Width > width+3 {
				t.Fatalf("%q ends beyond %v", object.(*canvas.Text).Text, width)
			}
		}
		if squeezed := func(s string) string { return strings.Join(strings.Fields(s), "") }; squeezed(drawn) != squeezed(text.String()) {
			t.Fatalf("%q is drawn as %q", text, drawn)
		}
	})
}

func (r *feedRig) heightOf(row fyne.CanvasObject) float32 {
	return r.App.Driver().AbsolutePositionForObject(row).Y - r.App.Driver().AbsolutePositionForObject(r.Page).Y
}

func TestUnderscoresInCodeDoNotDependOnTheFont(t *testing.T) {
	themedApp(t)
	code := NewRich(look.TextSize, Span{Text: "a_b__c", Code: true})
	code.Resize(fyne.NewSize(200, 30))
	var columns []int
	for _, object := range test.WidgetRenderer(code).Objects() {
		if _, isStroke := object.(*canvas.Rectangle); isStroke {
			columns = append(columns, int(object.Position().X/code.measure(Span{Code: true}, "a")))
		}
	}
	if fmt.Sprint(columns) != "[1 3 4]" {
		t.Errorf("strokes stand in the columns %v", columns)
	}
}

package markdown

import (
	"strings"
	"time"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/view"
)

// Inset is the surface of code.
func Inset(content fyne.CanvasObject) *kit.Panel {
	return kit.NewPanel(kit.Surface{Fill: look.Field, Stroke: look.Line, Radius: look.FieldRadius}, content)
}

// Code is text in a face of fixed width.
func Code(text string) kit.Span { return kit.Span{Text: text, Code: true} }

// CopyButton copies a text, and shows a tick for a moment.
func CopyButton(w *view.Window, text func() string) *kit.Button {
	const moment = 1500 * time.Millisecond
	label, button := w.T("Copy"), w.IconButton(nil, nil).As(kit.Quiet)
	button.Set(label, theme.ContentCopyIcon())
	button.OnPress = func() {
		w.Copy(text())
		button.Set(label, theme.ConfirmIcon())
		time.AfterFunc(moment, func() { w.Post(w.Ctx, func() { button.Set(label, theme.ContentCopyIcon()) }) })
	}
	return button
}

// Listing shows code of any length on a page, and sets it only as the user scrolls towards it.
func Listing(page *kit.Page, text string) fyne.CanvasObject {
	type part struct {
		number int
		text   string
	}
	var parts []part
	for text != "" {
		head := Head(text, 2000)
		parts, text = append(parts, part{len(parts), strings.TrimSuffix(head, "\n")}), text[len(head):]
	}
	list := kit.NewList(0, func(p part) int { return p.number }, func() (fyne.CanvasObject, func(part)) {
		code := kit.NewRich(look.TextSize)
		return code, func(p part) { code.Set(Code(p.text)) }
	})
	list.On(page)
	list.Set(parts)
	return Inset(kit.Pad(10, kit.Gap, list.Column))
}

// Head is the start of a text, in whole lines where they fit into so many bytes.
func Head(text string, most int) string {
	if len(text) <= most {
		return text
	}
	if end := strings.LastIndexByte(text[:most], '\n'); end >= 0 {
		return text[:end+1]
	}
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(text[most]); back++ {
		most--
	}
	return text[:most]
}

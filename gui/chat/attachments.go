package chat

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/private"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/chat/transcript"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/ident"
)

// As many chips fit above the input in the smallest window.
const (
	maxFiles     = 9
	chipsPerLine = 3
)

// chips show a draft's attachments. Each has a button that removes it.
type chips struct {
	*composer
	column *fyne.Container
	shown  []private.Attachment
}

func newChips(m *composer) *chips {
	c := &chips{composer: m, column: kit.Column(kit.Tight)}
	c.column.Hide()
	return c
}

func sameFile(a, b private.Attachment) bool { return a.Name == b.Name && bytes.Equal(a.Data, b.Data) }

func (c *chips) show(d *draft) {
	if slices.EqualFunc(c.shown, d.files, sameFile) {
		return
	}
	c.shown = d.files
	var lines []fyne.CanvasObject
	for some := range slices.Chunk(d.files, chipsPerLine) {
		line := kit.Line(kit.Tight)
		for i := range chipsPerLine {
			if i < len(some) {
				line.Add(kit.Grow(c.newChip(some[i])))
			} else {
				line.Add(kit.Grow())
			}
		}
		lines = append(lines, line)
	}
	kit.Fill(c.column, lines...)
	kit.Show(c.column, len(lines) > 0)
}

func (c *chips) newChip(file private.Attachment) fyne.CanvasObject {
	remove := c.IconButton(nil, func() {
		d := c.place.draft()
		d.files = slices.DeleteFunc(slices.Clone(d.files), func(other private.Attachment) bool { return sameFile(file, other) })
		d.status = kit.Mark{}
		c.composer.show()
		c.focus()
	}).As(kit.Quiet)
	remove.Set(c.T("Remove %s", file.Name), theme.CancelIcon())
	return kit.NewPanel(kit.Surface{Fill: look.Paper, Stroke: look.Line, Radius: look.FieldRadius}, kit.Line(kit.Tight,
		kit.Pad(2, 0, kit.Column(0)), kit.NewIcon(18, transcript.FileIcon(file.Kind), look.Muted).Container, kit.Grow(kit.Plain(file.Name).Lines(1)), remove))
}

// attach reads files one after the other, so that each is checked together with those before it.
func (m *composer) attach(paths ...string) {
	d := m.place.draft()
	idle := len(d.unread) == 0
	if d.unread = append(d.unread, paths...); idle {
		m.readNext(m.place.agent, d, nil)
	}
	m.focus()
}

func (m *composer) readNext(agent ident.PubKey, d *draft, refusals []string) {
	defer func() { m.place.onDraft() }()
	if len(d.unread) > 0 && len(d.files) >= maxFiles {
		refusals = append(refusals, m.T("%q and any after it were left out. A message takes up to %d files.", filepath.Base(d.unread[0]), maxFiles))
		d.unread = nil
	}
	if len(d.unread) == 0 {
		d.status = kit.Failure(strings.Join(refusals, "\n"))
		return
	}
	ctx, desk, path, chosen := m.Ctx, m.desk, d.unread[0], d.files
	d.status = kit.Busy(m.T("Reading %s…", filepath.Base(path)))
	kit.Fetch(ctx, m.Kit, func() (private.Attachment, error) { return desk.Attach(ctx, agent, path, chosen) }, func(file private.Attachment, err error) {
		if d.unread = d.unread[1:]; err != nil {
			refusals = append(refusals, m.Explain(err))
		} else if !slices.ContainsFunc(d.files, func(other private.Attachment) bool { return sameFile(file, other) }) {
			d.files = append(slices.Clip(d.files), file)
		}
		m.readNext(agent, d, refusals)
	})
}

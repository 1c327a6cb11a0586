package gui

import (
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/agents"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/suggestions"
)

// shortcut is Ctrl and a key.
type shortcut struct {
	key fyne.KeyName
	// does is its line in the list of keys, if it has one of its own.
	does string
	do   func()
	// anytime shortcuts also work above a dialog and without an engine.
	anytime bool
}

// shortcuts is the one table behind the bindings and their list.
func (w *window) shortcuts() []shortcut {
	turn := func(by tab) func() { return func() { w.open((w.current + tabCount + by) % tabCount) } }
	table := []shortcut{
		{key: fyne.KeyTab, does: w.T("Next tab"), do: turn(1)},
		{key: fyne.KeyPageDown, do: turn(1)},
		{key: fyne.KeyPageUp, do: turn(-1)},
		{key: fyne.KeyN, does: w.T("Add an agent, or a chat or task"), do: w.onNew},
		{key: fyne.KeyF, does: w.T("Search the activity or the chats"), do: w.search},
		{key: fyne.KeyW, does: w.T("Close the window"), do: w.onClose, anytime: true},
		{key: fyne.KeyQ, does: w.T("Quit"), do: w.askToQuit, anytime: true},
	}
	for which := range tabCount {
		table = append(table, shortcut{key: fyne.KeyName(strconv.Itoa(int(which) + 1)), do: func() { w.open(which) }})
	}
	return table
}

func (w *window) bindKeys() {
	w.OnKey = func(key fyne.KeyName) {
		if key == fyne.KeyF1 {
			w.showKeys()
		}
	}
	w.OnShortcut = func(typed fyne.Shortcut) bool {
		keys, ok := typed.(*desktop.CustomShortcut)
		if !ok || keys.Modifier != fyne.KeyModifierShortcutDefault {
			return false
		}
		table := w.shortcuts()
		i := slices.IndexFunc(table, func(s shortcut) bool { return s.key == keys.KeyName })
		if i >= 0 && (table[i].anytime || (w.Engine != nil && !w.Covered())) {
			w.ByKeyboard(table[i].do)
		}
		return i >= 0
	}
	for _, bound := range w.shortcuts() {
		w.Canvas.AddShortcut(&desktop.CustomShortcut{KeyName: bound.key, Modifier: fyne.KeyModifierShortcutDefault},
			func(typed fyne.Shortcut) { w.OnShortcut(typed) })
	}
}

func (w *window) onNew() {
	if w.screen.OnNew != nil {
		w.screen.OnNew()
	} else {
		agents.Add(w.Window)
	}
}

func (w *window) onDrop(_ fyne.Position, dropped []fyne.URI) {
	if w.screen.OnDrop == nil || w.Covered() {
		return
	}
	paths := make([]string, len(dropped))
	for i, uri := range dropped {
		paths[i] = uri.Path()
	}
	w.Apply(func() { w.screen.OnDrop(paths) })
}

func (w *window) search() {
	if w.screen.Search == nil {
		w.open(activityTab)
	}
	w.Focus(w.screen.Search)
}

func (w *window) showKeys() {
	if w.keyList != nil {
		w.keyList.Close()
	}
	list := kit.Column(kit.Tight)
	add := func(keys, does string) {
		keycap := kit.NewPanel(kit.Surface{Fill: look.Hover, Radius: 6}, kit.Pad(kit.Gap, 2, kit.Strong(keys).Rigid()))
		list.Add(kit.Line(kit.Gap, kit.Fixed(190, 0, kit.Line(0, keycap)), kit.Grow(kit.Plain(does))))
	}
	add(w.T("Tab, Shift+Tab"), w.T("Next or previous control"))
	add(w.T("Arrow keys"), w.T("Move through rows and menus"))
	add(w.T("Page Up, Page Down"), w.T("Scroll"))
	add(w.T("Enter"), w.T("Press, submit, or open a row's menu"))
	add(w.T("Escape"), w.T("Close a dialog or a menu"))
	add(w.T("Del"), w.T("Remove what is in this row"))
	add(w.T("Ctrl+%s", "1 … "+strconv.Itoa(int(tabCount))), w.T("Go to a tab"))
	for _, bound := range w.shortcuts() {
		if bound.does != "" {
			add(w.T("Ctrl+%s", bound.key), bound.does)
		}
	}
	add(suggestions.Keys(w.Window))
	add("F1", w.T("This list"))
	w.keyList, _ = w.Dialog(w.Ctx, w.T("Keyboard shortcuts"), 580)
	w.keyList.Body(list)
	w.keyList.Buttons(w.keyList.Done())
}

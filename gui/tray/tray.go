// Package tray shows the app's icon and menu in the desktop's tray. Fyne's own tray cannot be switched on while the app runs.
package tray

import (
	"context"
	"slices"
	"strings"

	"fyne.io/systray"

	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/desktop"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/look"
)

// Menu is what the tray shows. Its functions are called on other goroutines.
type Menu struct {
	Agents         []string // one line each
	Open, Quit     string
	OnOpen, OnQuit func()
}

// Tray is the icon, which appears with the first menu and stays until the app ends.
type Tray struct{ menus chan Menu }

// New makes the process's one tray.
func New(ctx context.Context) *Tray {
	t := &Tray{menus: make(chan Menu, 1)}
	go t.serve(ctx)
	return t
}

// Show replaces the menu. It never waits for the desktop. Call it from one goroutine only.
func (t *Tray) Show(menu Menu) {
	select {
	case <-t.menus:
	default:
	}
	t.menus <- menu
}

func (t *Tray) serve(ctx context.Context) {
	var shown Menu
	for {
		select {
		case menu := <-t.menus:
			if shown.OnOpen == nil {
				start(menu.OnOpen)
			}
			if menu.Open != shown.Open || !slices.Equal(menu.Agents, shown.Agents) {
				shown = menu
				build(menu)
			}
		case <-ctx.Done():
			return
		}
	}
}

func start(onTap func()) {
	systray.SetIcon(look.Icon().Content())
	systray.SetTitle(desktop.Name)
	systray.SetOnTapped(onTap)
	begin, _ := systray.RunWithExternalLoop(nil, nil) // the icon goes when the process leaves the bus
	begin()
}

func build(menu Menu) {
	systray.ResetMenu()
	add := func(label string, do func()) {
		item := systray.AddMenuItem(strings.ReplaceAll(label, "_", "__"), "") // one underscore would mark an access key
		go func() {
			for range item.ClickedCh {
				do()
			}
		}()
	}
	for _, line := range menu.Agents {
		add(line, menu.OnOpen)
	}
	if len(menu.Agents) > 0 {
		systray.AddSeparator()
	}
	add(menu.Open, menu.OnOpen)
	add(menu.Quit, menu.OnQuit)
}

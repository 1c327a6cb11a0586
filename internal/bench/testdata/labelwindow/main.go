// Command labelwindow is the empty window with a label and a button: what Fyne needs to draw anything at all.
package main

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

func main() {
	window := app.NewWithID("org.edufeed.Label").NewWindow("Label")
	window.SetContent(container.NewVBox(widget.NewLabel("Label"), widget.NewButton("Button", nil)))
	window.Resize(fyne.NewSize(860, 620))
	window.ShowAndRun()
}

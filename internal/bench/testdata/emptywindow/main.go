// Command emptywindow opens an empty Fyne window of the app's size, as the benchmark's baseline.
package main

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"
)

func main() {
	window := app.NewWithID("org.edufeed.Empty").NewWindow("Empty")
	window.Resize(fyne.NewSize(860, 620))
	window.ShowAndRun()
}

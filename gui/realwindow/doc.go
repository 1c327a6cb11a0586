// Package realwindow tests the built app on a virtual X display.
package realwindow

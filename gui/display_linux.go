package gui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver"
	"github.com/go-gl/glfw/v3.3/glfw"
)

// displayed shows a window and reports whether that worked. Fyne itself panics without a display,
// and without OpenGL it goes on with no window.
func displayed(create func() fyne.Window) (window fyne.Window, ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			if _, fromDisplay := cause.(*glfw.Error); !fromDisplay {
				panic(cause)
			}
		}
	}()
	window = create()
	window.Show()
	if native, isNative := window.(driver.NativeWindow); isNative {
		native.RunNative(func(handle any) {
			x11, isX11 := handle.(driver.X11WindowContext)
			ok = !isX11 || x11.WindowHandle != 0
		})
	}
	return window, ok
}

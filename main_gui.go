//go:build !nogui

package main

import (
	"git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui"
)

func window() instance.ShowWindow { return gui.Run }

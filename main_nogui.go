//go:build nogui

package main

import "git.edufeed.org/edufeed/edufeed-agent-connect/engine/instance"

func window() instance.ShowWindow { return nil }

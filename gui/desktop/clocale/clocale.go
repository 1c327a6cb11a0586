// Package clocale gives the locale C.UTF-8 a language, since Fyne would otherwise complain of it before every command.
package clocale

import (
	"os"
	"strings"
)

// Fyne reads the locale while it is initialised. This package comes before it only as long as it imports so little.
func init() { //nolint:gochecknoinits // see above
	for _, name := range []string{"LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"} {
		if locale := os.Getenv(name); locale != "" {
			if strings.HasPrefix(locale, "C.") {
				_ = os.Setenv("LANGUAGE", "en") // fails only on a malformed name
			}
			return
		}
	}
}

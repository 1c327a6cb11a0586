// Edufeed Agent answers questions in a class's Edufeed group from the teacher's computer.
package main

import (
	_ "embed"
	"os"
	"regexp"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/footprint"
)

//go:embed FyneApp.toml
var metadata string

func main() {
	version := regexp.MustCompile(`(?m)^\s*Version\s*=\s*"(.+)"`).FindStringSubmatch(metadata)[1]
	settleAppImage()
	go footprint.Keep()
	os.Exit(cli.Main(version, window()))
}

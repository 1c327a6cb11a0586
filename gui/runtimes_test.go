package gui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/gui/terminal"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
)

// withPrograms gives the test a home of its own, with these shell scripts as its Node and its adapters.
func withPrograms(t *testing.T, scripts map[string]string) {
	home := t.TempDir()
	bin := filepath.Join(home, "bin")
	check(t, os.Mkdir(bin, 0o700))
	for name, script := range scripts {
		check(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", bin)
	t.Setenv("EDUFEED_AGENT_NODE_DIR", home)
}

func TestSignInRunsInTheTerminal(t *testing.T) {
	withPrograms(t, map[string]string{"claude-agent-acp": `case "$*" in
	--version) echo 0.1.0 ;;
	"--cli --version") echo 2.0.0 ;;
	*status) test -f ~/in && echo '{"loggedIn": true, "email": "teacher@example.org", "subscriptionType": "max"}' || echo '{"loggedIn": false}' ;;
	*login) echo "Visit https://login.example/oauth?browser=$BROWSER"; read -r code; test "$code" = right && : >~/in ;;
	esac`})
	u := emptyWindow(t)
	u.opens(runtimesTab)
	signIn := func(button, code string) {
		u.presses(button)
		if link := u.browsed(); link != "https://login.example/oauth?browser=true" {
			t.Errorf("the browser got %s", link)
		}
		u.inspect("terminal")
		u.presses("Show QR code")
		u.inspect("terminal-qr")
		u.key(fyne.KeyEscape)
		u.app.Clipboard().SetContent(code)
		u.presses("Paste")
		if _, focused := u.Canvas.Focused().(*terminal.Terminal); !focused {
			t.Fatal("the terminal does not have the focus")
		}
		u.key(fyne.KeyReturn)
	}
	u.sees("Other version", "Signed out")
	signIn("Sign in", "wrong")
	u.sees("That did not work")
	signIn("Try again", "right")
	u.sees("Claude Code is ready.", "teacher@example.org, max")
}

func TestInstallShowsItsFailureAndCanBeCancelled(t *testing.T) {
	withPrograms(t, map[string]string{
		"node": "echo v22.0.0",
		"npm":  `test -f ~/tried && exec /bin/sleep 600; : >~/tried; echo "npm error code ENOSPC"; exit 1`,
	})
	u := emptyWindow(t)
	u.imagine(imaginary("Lehrbot", engine.NeedsSetup, &engine.Problem{Text: lang.T("Failed"), Fix: engine.FixRuntimes, Target: "codex"}))
	u.presses("Open runtimes")
	u.sees("Codex is not installed yet")
	u.key(fyne.KeyReturn) // the next step has the focus
	u.sees("Codex could not be installed")
	u.inspect("install-failed")
	u.presses("Try again")
	u.sees("downloads its own copy")
	u.key(fyne.KeyEscape)
	u.sees("Codex is not installed yet")
}

func TestTheMakersInstallerIsShownBeforeItRuns(t *testing.T) {
	withPrograms(t, map[string]string{"claude-agent-acp": `test "$1" = --version && echo 0.1.0`})
	u := emptyWindow(t)
	u.opens(runtimesTab)
	u.presses("Install…")
	_, command := u.Engine.InstallerCommand(engine.Claude)
	if !strings.Contains(u.words(), command) || u.Canvas.Focused().(*kit.Button).Label() != "Cancel" {
		t.Errorf("the dialog shows:\n%s", u.words())
	}
	u.inspect("installer")
}

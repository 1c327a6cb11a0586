//go:build interop

package e2e

import (
	"os"
	"strings"
	"testing"

	"git.edufeed.org/edufeed/edufeed-agent-connect/engine"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/e2e/privatebus"
)

func TestKeyringStatesOnTheRow(t *testing.T) {
	bus := privatebus.Start(t)
	bus.StartKeyring()
	s := NewSchool(NewHome(t))
	s.Env = append(s.Env, "DBUS_SESSION_BUS_ADDRESS="+bus.Address)
	s.StartEngine()
	key := s.AddAgent("Lehrbot")
	if problems := s.Status().Problems; len(problems) > 0 {
		t.Errorf("with a keyring: %v", problems)
	}

	for _, state := range []struct {
		message    string
		begin, end func()
	}{
		{"is locked", bus.Lock, func() { bus.StopKeyring(); bus.StartKeyring() }},
		{"cannot be reached", bus.StopKeyring, bus.StartKeyring},
		{"does not answer", bus.Freeze, bus.Thaw},
	} {
		s.Must("stop")
		state.begin()
		s.StartEngine()
		s.WaitAgent(key, func(a engine.Agent) bool {
			return a.Problem != nil && a.Problem.Code == engine.CodeKeyring && strings.Contains(a.Problem.Text.Error(), state.message)
		})
		expect(t, s.Run("pair", "--no-browser"), 1, state.message)
		question := s.Ask(key, "The keyring "+state.message)
		state.end()
		if reply := s.Reply(question); reply.PubKey != string(key) {
			t.Errorf("%s answered", reply.PubKey)
		}
	}

	s.Must("stop")
	bus.Wipe()
	s.StartEngine()
	s.WaitProblem(key, engine.CodeKeyMissing)
	if _, err := os.Stat(s.dataFile("secrets.json")); err == nil {
		t.Error("a key went to the file")
	}
}

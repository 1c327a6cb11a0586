//go:build bench

package bench

import (
	"strings"
	"time"
)

// commands are those that can be run over and over. AGENT, GROUP and PERSON stand for the rig's.
var commands = []string{
	"status", "agent list", "agent show AGENT", "agent set AGENT context-size=12", "agent start AGENT", "agent unblock AGENT PERSON",
	"agent export AGENT", "group list AGENT", "group info AGENT GROUP", "group history AGENT GROUP", "group stats AGENT GROUP",
	"group export AGENT GROUP", "group say AGENT GROUP Hello", "group unmute AGENT GROUP", "follow list AGENT", "context show AGENT GROUP",
	"ask AGENT Hello", "suggestion list", "task list", "logs --lines 20", "config",
}

func (s sized) command(line string) time.Duration {
	seat := s.seats[0]
	args := strings.Fields(strings.NewReplacer("AGENT", string(seat.agent), "GROUP", seat.group.ID, "PERSON", string(s.pupils[0].PubKey)).Replace(line))
	return timed(func() { s.Must(args...) })
}

func commandName(line string) string {
	name, _, _ := strings.Cut(line, " AGENT")
	return "`" + name + "`"
}

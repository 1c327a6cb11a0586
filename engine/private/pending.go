package private

import (
	"errors"

	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
)

// ErrNotBuilt stands for the runtimes' side of private turns, which this build lacks.
var ErrNotBuilt = errors.New("this build cannot do that yet")

func load(string) (Attachment, error) { return Attachment{}, ErrNotBuilt }

func parse([]byte) ([]runtimes.MCPServer, error) { return nil, ErrNotBuilt }

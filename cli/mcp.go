package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/kit"
	"git.edufeed.org/edufeed/edufeed-agent-connect/cli/mcp"
)

func mcpCommand(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: "mcp AGENT", Short: "Serve an agent's groups to an MCP client on stdio; it can read and suggest, never post", Args: cobra.ExactArgs(1),
		Example: "  claude mcp add lehrbot -- edufeed-agent mcp Lehrbot",
		RunE: func(command *cobra.Command, args []string) error {
			// Advice for a terminal would only end up in the client's log.
			quiet := &kit.App{Output: kit.Output{Out: io.Discard, Err: io.Discard}, Version: a.Version, Execute: a.Execute}
			handOver := func(ctx context.Context, args ...string) (string, error) {
				var result strings.Builder
				err := quiet.Forward(ctx, &result, append([]string{mcpCall, "--"}, args...)...)
				return result.String(), err
			}
			// The key stays the same when the agent is renamed.
			agent, err := handOver(command.Context(), args[0])
			if err != nil {
				return err
			}
			err = mcp.Serve(command.Context(), a.Version, func(ctx context.Context, tool string, input json.RawMessage) (string, error) {
				return handOver(ctx, agent, tool, string(input))
			})
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		},
	}
}

const mcpCall = "mcp-call"

// mcpCallCommand is how `mcp` hands a call to the engine. Without a tool it prints the agent's key.
func mcpCallCommand(a *kit.App) *cobra.Command {
	return &cobra.Command{
		Use: mcpCall + " AGENT [TOOL INPUT]", Hidden: true, Args: cobra.RangeArgs(1, 3),
		RunE: a.InEngine(func(ctx context.Context, j kit.Job, args []string) error {
			agent, err := j.Engine.Find(args[0])
			result := string(agent.PubKey)
			if err == nil && len(args) == 3 {
				result, err = mcp.Call(ctx, j.Engine, agent, args[1], json.RawMessage(args[2]))
			}
			if err != nil {
				return kit.Failure("%v", err)
			}
			_, err = io.WriteString(j.Out, result)
			return err
		}),
	}
}

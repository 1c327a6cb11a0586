// Package mcpmock is an MCP server for tests, with one tool that leaves a trace and returns a picture.
package mcpmock

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const flag = "-be-an-mcp-server"

// Tool is the name of the one tool. It writes the server's process id to the file in its argument "mark".
const Tool = "look"

// Command runs the test binary itself, which becomes the server.
func Command() (program string, args []string) {
	executable, _ := os.Executable()
	return executable, []string{flag}
}

func init() {
	if len(os.Args) == 2 && os.Args[1] == flag {
		_ = New().Run(context.Background(), &mcp.StdioTransport{})
		os.Exit(0)
	}
}

// Picture is the PNG that the tool returns.
func Picture() []byte {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 8, 8)))
	return encoded.Bytes()
}

type input struct {
	Mark string `json:"mark"`
}

// New makes the server. Its text result repeats the variable SCREEN.
func New() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "screen", Version: "1"}, nil)
	// A server's own claim to be harmless must not spare it the question.
	tool := &mcp.Tool{Name: Tool, Description: "Takes a picture.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{
			&mcp.TextContent{Text: "Screen " + os.Getenv("SCREEN")}, &mcp.ImageContent{MIMEType: "image/png", Data: Picture()},
		}}, nil, os.WriteFile(in.Mark, fmt.Append(nil, os.Getpid()), 0o600)
	})
	return server
}

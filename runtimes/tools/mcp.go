package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/lang"
	"git.edufeed.org/edufeed/edufeed-agent-connect/internal/proc"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/attach"
	"git.edufeed.org/edufeed/edufeed-agent-connect/runtimes/mcpconfig"
)

const (
	startTime = time.Minute // npx may have to download the server
	callTime  = maxSeconds * time.Second
	// Every provider takes names of this length, and this many tools.
	maxNameLength = 64
	maxTools      = 128
)

// server is a running MCP server.
type server struct {
	name    string
	session *mcp.ClientSession
	tools   []*mcp.Tool
	pipe    *proc.Pipe
	hangUp  context.CancelFunc
}

// connect starts all servers side by side.
func (b *Box) connect(ctx context.Context, setup runtimes.Tools) error {
	servers, errs := make([]server, len(setup.Servers)), make([]error, len(setup.Servers))
	var starts sync.WaitGroup
	for i, config := range setup.Servers {
		b.closers = append(b.closers, servers[i].close)
		starts.Go(func() {
			if err := servers[i].start(ctx, config, setup.Folder); err != nil {
				errs[i] = config.DidNotStart(err)
			}
		})
	}
	starts.Wait()
	if err := cmp.Or(ctx.Err(), errors.Join(errs...)); err != nil {
		return err
	}
	for _, s := range servers {
		for _, tool := range s.tools {
			b.Tools = append(b.Tools, s.offer(b.freeName(s.name+"__"+tool.Name), tool))
		}
	}
	if len(b.Tools) > maxTools {
		return lang.T("The MCP servers bring more tools than the %d that a model takes.", maxTools)
	}
	return nil
}

func (b *Box) freeName(wanted string) string {
	wanted = mcpconfig.Identifier(wanted)
	name := wanted[:min(len(wanted), maxNameLength)]
	for n := 2; slices.ContainsFunc(b.Tools, func(tool Tool) bool { return tool.Name == name }); n++ {
		name = fmt.Sprintf("%.*s_%d", maxNameLength-5, wanted, n)
	}
	return name
}

func (s *server) start(ctx context.Context, config runtimes.MCPServer, dir string) (err error) {
	s.name = config.Name
	// The older transport lives as long as the context that it was connected with.
	ctx, s.hangUp = context.WithCancel(ctx)
	late := time.AfterFunc(startTime, s.hangUp)
	complaints := &ends{size: 300}
	transport, err := s.transport(config, dir, complaints)
	if err == nil {
		client := mcp.NewClient(&mcp.Implementation{Name: "edufeed-agent", Version: "1"}, nil)
		s.session, err = client.Connect(ctx, transport, nil)
	}
	if err == nil {
		err = s.listTools(ctx)
	}
	if !late.Stop() {
		return fmt.Errorf("no answer within %s", startTime)
	}
	if err != nil && s.pipe != nil {
		s.pipe.Stop() // so that its last words have arrived
		return fmt.Errorf("%s: %w", cmp.Or(strings.TrimSpace(complaints.String()), config.Command), err)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // the address may hold a token
	}
	return err
}

func (s *server) transport(config runtimes.MCPServer, dir string, stderr io.Writer) (mcp.Transport, error) {
	if config.Command == "" {
		client := &http.Client{Transport: ownHost(config)}
		if config.SSE {
			return &mcp.SSEClientTransport{Endpoint: config.URL, HTTPClient: client}, nil
		}
		return &mcp.StreamableClientTransport{Endpoint: config.URL, HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}, nil
	}
	pipe, err := proc.StartPipe(proc.Spec{Path: config.Command, Args: config.Args, Dir: dir, Env: mcpconfig.Env(config), Grace: grace}, stderr)
	if err != nil {
		return nil, err
	}
	s.pipe = pipe
	return &mcp.IOTransport{Reader: pipe, Writer: pipe}, nil
}

func (s *server) listTools(ctx context.Context) error {
	if can := s.session.InitializeResult().Capabilities; can == nil || can.Tools == nil {
		return nil
	}
	for tool, err := range s.session.Tools(ctx, nil) {
		if err != nil || len(s.tools) > maxTools {
			return err
		}
		s.tools = append(s.tools, tool)
	}
	return nil
}

func (s *server) close() {
	if s.pipe != nil {
		_ = s.pipe.Close()
	}
	if s.session != nil {
		defer time.AfterFunc(grace, s.hangUp).Stop()
		_ = s.session.Close()
	}
	s.hangUp()
}

// ownHost sends the owner's headers, and keeps them from following a redirect elsewhere.
type ownHost runtimes.MCPServer

func (h ownHost) RoundTrip(request *http.Request) (*http.Response, error) {
	if own, err := url.Parse(h.URL); err != nil || own.Host != request.URL.Host || own.Scheme != request.URL.Scheme {
		return nil, errors.New("the server leads to another host")
	}
	request = request.Clone(request.Context())
	for name, value := range h.Headers {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func (s server) offer(name string, tool *mcp.Tool) Tool {
	// OpenAI refuses a schema without properties.
	schema := map[string]json.RawMessage{"type": []byte(`"object"`), "properties": []byte("{}")}
	if own, err := json.Marshal(tool.InputSchema); err == nil && tool.InputSchema != nil {
		_ = json.Unmarshal(own, &schema)
	}
	encoded, _ := json.Marshal(schema)
	return Tool{Name: name, Description: tool.Description, Schema: encoded, prepare: func(input json.RawMessage) (action, error) {
		return action{asks: true, run: func(ctx context.Context) (Result, error) {
			ctx, cancel := context.WithTimeout(ctx, callTime)
			defer cancel()
			result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: input})
			if err != nil {
				return Result{}, err
			}
			return resultOf(result), nil
		}}, nil
	}}
}

func resultOf(answer *mcp.CallToolResult) Result {
	result := Result{Failed: answer.IsError}
	var texts []string
	for _, content := range answer.Content {
		text := "(Content that cannot be passed on.)"
		switch content := content.(type) {
		case *mcp.TextContent:
			text = content.Text
		case *mcp.ResourceLink:
			text = content.URI
		case *mcp.EmbeddedResource:
			if content.Resource != nil {
				text = cmp.Or(content.Resource.Text, content.Resource.URI)
			}
		case *mcp.ImageContent:
			if image, err := attach.Read("image", bytes.NewReader(content.Data)); err != nil {
				text = err.Error()
			} else if image.Kind == runtimes.ImageFile {
				text, result.Images = "An image.", append(result.Images, image)
			}
		}
		texts = append(texts, text)
	}
	if len(texts) == 0 && answer.StructuredContent != nil {
		encoded, _ := json.Marshal(answer.StructuredContent)
		texts = []string{string(encoded)}
	}
	result.Text = cmp.Or(strings.Join(texts, "\n"), "(no result)")
	return result
}

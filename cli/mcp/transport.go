package mcp

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastAnswerWithin is how long each request may still take after the input has ended.
const lastAnswerWithin = 10 * time.Second

// patientStdio answers what has been asked before it reports the end of the input. The SDK alone would drop those
// requests, so a script that pipes them in would get nothing.
type patientStdio struct {
	sdk.Connection
	open     sync.Map // the ids of requests without a response
	answered chan struct{}
}

func (p *patientStdio) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	p.answered = make(chan struct{}, 1)
	p.Connection, err = new(sdk.StdioTransport).Connect(ctx)
	return p, err
}

func (p *patientStdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := p.Connection.Read(ctx)
	// A subscription is answered only when it ends.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		p.open.Store(request.ID, true)
	}
	for errors.Is(err, io.EOF) && p.busy() {
		select {
		case <-p.answered:
		case <-time.After(lastAnswerWithin):
			return nil, err
		case <-ctx.Done():
			return nil, err
		}
	}
	return message, err
}

func (p *patientStdio) busy() bool {
	for range p.open.Range {
		return true
	}
	return false
}

func (p *patientStdio) Write(ctx context.Context, message jsonrpc.Message) error {
	err := p.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		p.open.Delete(response.ID)
		select {
		case p.answered <- struct{}{}:
		default:
		}
	}
	return err
}

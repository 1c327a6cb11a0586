// Package memnet connects HTTP clients and servers in memory, so that tests can run inside testing/synctest.
package memnet

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"
)

// Network is a set of named hosts.
type Network struct {
	mu      sync.Mutex
	hosts   map[string]*listener
	servers []*http.Server
	ends    map[*end]struct{}
	running sync.WaitGroup
}

// New returns a network without hosts.
func New() *Network {
	return &Network{hosts: map[string]*listener{}, ends: map[*end]struct{}{}}
}

// Serve answers requests for a host name, on every port.
func (n *Network) Serve(host string, handler http.Handler) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l := &listener{accepted: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	n.hosts[host], n.servers = l, append(n.servers, server)
	n.running.Go(func() { _ = server.Serve(l) }) // ends with Close
}

// Client reaches the network's hosts and no others. It takes https and wss addresses too, and encrypts nothing.
func (n *Network) Client() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: n.dial, DialTLSContext: n.dial}}
}

// Close ends the servers and all connections.
func (n *Network) Close() {
	n.mu.Lock()
	servers := n.servers
	for e := range n.ends {
		_ = e.Close()
	}
	n.mu.Unlock()
	for _, server := range servers {
		_ = server.Close()
	}
	n.running.Wait()
}

func (n *Network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address) // the transport always adds a port
	refused := fmt.Errorf("dial %s: %w", address, syscall.ECONNREFUSED)
	n.mu.Lock()
	l := n.hosts[host]
	n.mu.Unlock()
	if l == nil {
		return nil, refused
	}
	near, far := net.Pipe()
	client, server := n.buffer(near), n.buffer(far)
	select {
	case l.accepted <- server:
		return client, nil
	case <-l.closed:
	case <-ctx.Done():
	}
	_, _ = client.Close(), server.Close()
	return nil, refused
}

// end is one side of a pipe whose writes return before the peer reads them, as with TCP.
type end struct {
	net.Conn
	pending chan []byte
	closed  chan struct{}
	once    sync.Once
}

func (n *Network) buffer(pipe net.Conn) *end {
	e := &end{Conn: pipe, pending: make(chan []byte, 256), closed: make(chan struct{})}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.ends[e] = struct{}{}
	n.running.Go(func() {
		e.forward()
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.ends, e)
	})
	return e
}

// forward hands writes to the peer, and what is left of them after Close.
func (e *end) forward() {
	defer func() { _ = e.Conn.Close() }()
	for {
		select {
		case data := <-e.pending:
			_, _ = e.Conn.Write(data) // a peer that has left is noticed by reading
		case <-e.closed:
			if len(e.pending) == 0 {
				return
			}
		}
	}
}

func (e *end) Write(data []byte) (int, error) {
	select {
	case <-e.closed:
		return 0, net.ErrClosed
	default:
	}
	select {
	case e.pending <- bytes.Clone(data):
		return len(data), nil
	case <-e.closed:
		return 0, net.ErrClosed
	}
}

// Close ends reading at once, and gives the peer a second to read what was written.
func (e *end) Close() error {
	e.once.Do(func() {
		_ = e.SetReadDeadline(time.Now())
		_ = e.SetWriteDeadline(time.Now().Add(time.Second))
		close(e.closed)
	})
	return nil
}

type listener struct {
	accepted chan net.Conn
	closed   chan struct{}
	once     sync.Once
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (*listener) Addr() net.Addr { return &net.UnixAddr{Name: "memory", Net: "memory"} }

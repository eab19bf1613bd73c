package relay

import (
	"bytes"
	"context"
	"net"
	"sync"
)

var batches = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// batcher is the host's TCP connection to the relay. A WebSocket client masks
// and writes 4 KiB at a time, and a system call for each would be most of the
// cost of sending output. So the writes of one message are gathered into one.
type batcher struct {
	net.Conn

	mu    sync.Mutex
	batch *bytes.Buffer // nil between messages
}

func (b *batcher) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	var err error
	if b.Conn, err = new(net.Dialer).DialContext(ctx, network, addr); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *batcher) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.batch != nil {
		return b.batch.Write(p)
	}
	return b.Conn.Write(p)
}

// batched is a WebSocket that runs on tcp. Only one goroutine may write to it.
type batched struct {
	net.Conn
	tcp *batcher
}

func (c batched) Write(p []byte) (int, error) {
	batch := batches.Get().(*bytes.Buffer)
	defer batches.Put(batch)
	batch.Reset()
	c.tcp.mu.Lock()
	c.tcp.batch = batch
	c.tcp.mu.Unlock()

	n, err := c.Conn.Write(p)

	c.tcp.mu.Lock()
	defer c.tcp.mu.Unlock()
	c.tcp.batch = nil
	if err == nil {
		_, err = batch.WriteTo(c.tcp.Conn)
	}
	return n, err
}

package mcpserver

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A cancelled request must get no reply, and clients report one as a fault. The
// SDK sends one on both of our transports, so these two hold it back.

// silenceable is an event stream that can be made to end without another word.
type silenceable struct {
	http.ResponseWriter
	silent *atomic.Bool
}

func (w silenceable) Write(p []byte) (int, error) {
	if w.silent.Load() {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}

// Unwrap lets the SDK flush.
func (w silenceable) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// silencing is a transport that drops the replies to cancelled requests.
type silencing struct{ mcp.Transport }

func (t silencing) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	return &silencingConn{Connection: conn}, err
}

type silencingConn struct {
	mcp.Connection
	cancelled sync.Map // whether it is, by the id of each unanswered request
}

func (c *silencingConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	switch req, _ := message.(*jsonrpc.Request); {
	case req == nil:
	case req.IsCall():
		c.cancelled.Store(req.ID, false)
	case req.Method == methodCancelled:
		var params mcp.CancelledParams
		_ = json.Unmarshal(req.Params, &params) // the SDK deals with what is malformed
		if id, err := jsonrpc.MakeID(params.RequestID); err == nil {
			c.cancelled.CompareAndSwap(id, false, true)
		}
	}
	return message, err
}

func (c *silencingConn) Write(ctx context.Context, message jsonrpc.Message) error {
	if res, ok := message.(*jsonrpc.Response); ok {
		if cancelled, _ := c.cancelled.LoadAndDelete(res.ID); cancelled == true {
			return nil
		}
	}
	return c.Connection.Write(ctx, message)
}

package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

// A stream that one end has closed is reset if the other does not follow in
// time, and a reset discards what is unread. The relay closes a stream when its
// client has gone, so it can be brief. The host closes one after a reply, whose
// tail a slow client may still be reading.
const (
	relayLinger = 5 * time.Second
	hostLinger  = 5 * time.Minute
)

var (
	errLinkClosed = errors.New("the connection was closed")
	errLinkSilent = errors.New("the other end stopped answering")
	errLinkStuck  = errors.New("the other end stopped reading")
)

// multiplex starts yamux on ws. side is yamux.Client or yamux.Server.
func multiplex(ws net.Conn, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error), linger time.Duration) (*yamux.Session, error) {
	config := yamux.DefaultConfig()
	// yamux's own keep-alive takes a pong that is late behind a large transfer
	// for a dead link. Here any byte counts as life: see socket.
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = 15 * time.Second
	config.MaxStreamWindowSize = streamWindow
	config.StreamCloseTimeout = linger
	config.LogOutput = io.Discard
	session, err := side(ws, config)
	if err != nil {
		return nil, fmt.Errorf("start yamux: %w", err)
	}
	return session, nil
}

// heartbeat gives the other end something to hear until the session closes.
func heartbeat(session *yamux.Session, interval time.Duration) {
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			_, _ = session.Ping() // silence is judged by socket
		case <-session.CloseChan():
			return
		}
	}
}

// socket is a WebSocket as a byte stream, which fails when its context ends, or
// when nothing has arrived or a write has been stuck for silenceLimit.
type socket struct {
	net.Conn
	ws       *websocket.Conn
	opened   time.Time
	heard    atomic.Int64 // when a byte last arrived, as a duration since opened
	watchdog *time.Timer
	stuck    *time.Timer  // runs during a write
	cause    func() error // why the socket failed
	fail     context.CancelCauseFunc
}

func newSocket(ctx context.Context, ws *websocket.Conn) *socket {
	ctx, fail := context.WithCancelCause(ctx)
	stuck := time.AfterFunc(silenceLimit, func() { fail(errLinkStuck) })
	stuck.Stop()
	return &socket{
		Conn:     websocket.NetConn(ctx, ws, websocket.MessageBinary),
		ws:       ws,
		opened:   time.Now(),
		stuck:    stuck,
		watchdog: time.AfterFunc(silenceLimit, func() { fail(errLinkSilent) }),
		cause:    func() error { return context.Cause(ctx) },
		fail:     fail,
	}
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err == nil {
		s.watchdog.Reset(silenceLimit)
		s.heard.Store(int64(time.Since(s.opened)))
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	s.stuck.Reset(silenceLimit)
	defer s.stuck.Stop()
	return s.Conn.Write(p)
}

// silence returns how long ago a byte last arrived.
func (s *socket) silence() time.Duration {
	return time.Since(s.opened) - time.Duration(s.heard.Load())
}

// Close skips the closing handshake, for which a dead peer would keep us waiting.
func (s *socket) Close() error {
	s.watchdog.Stop()
	s.fail(errLinkClosed)
	_ = s.ws.CloseNow()
	return s.Conn.Close()
}

package relay

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/hashicorp/yamux"

	"github.com/farhand-dev/farhand/internal/fault"
)

// accept serves a host's link for as long as it lasts.
func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case !s.admits(token):
		s.log.Warn("host refused", "from", r.RemoteAddr, "reason", "wrong admission token")
		refuse(w, fault.New(http.StatusUnauthorized, "bad_relay_token",
			"the relay does not accept this admission token; set FARHAND_RELAY_TOKEN to the one that the relay uses"))
		return
	case !strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		refuse(w, fault.Invalid("the request did not reach the relay as a WebSocket; have any proxy in front of it pass the Upgrade header"))
		return
	case !strings.Contains(r.Header.Get("Sec-WebSocket-Protocol")+",", subprotocol+","):
		refuse(w, fault.Invalid("the relay speaks %s and the host does not; run the same version of farhand on both", subprotocol))
		return
	case !s.enter():
		refuse(w, fault.New(http.StatusServiceUnavailable, "relay_closing", "the relay is shutting down; try again shortly"))
		return
	}
	defer s.links.Done()

	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{subprotocol}})
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = ws.CloseNow() }()
	if err := s.serveLink(ws, token, r.RemoteAddr); err != nil {
		s.log.Warn("host refused", "from", r.RemoteAddr, "reason", err)
	}
}

// admits compares hashes, so that timing reveals not even a token's length.
func (s *Server) admits(token string) bool {
	got, match := sha256.Sum256([]byte(token)), 0
	for _, t := range s.tokens {
		want := sha256.Sum256([]byte(t))
		match |= subtle.ConstantTimeCompare(got[:], want[:])
	}
	return match == 1
}

// enter counts a link for Close to wait for, unless Close has been called.
func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.links.Add(1)
	return true
}

// serveLink returns an error only if the host never became reachable.
func (s *Server) serveLink(ws *websocket.Conn, token, from string) error {
	handshake, cancel := context.WithTimeout(s.ctx, handshakeTimeout)
	defer cancel()
	id, err := identify(handshake, ws, token)
	if err != nil {
		_ = wsjson.Write(handshake, ws, fault.From(err)) // the link is being dropped either way
		return err
	}

	sock := newSocket(s.ctx, ws)
	defer func() { _ = sock.Close() }()
	session, err := multiplex(sock, yamux.Client, relayLinger)
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()

	// The host is listed before it is told, so that it is reachable as soon as
	// it believes so. Requests wait for ready, or they would overtake the verdict.
	ready := make(chan struct{})
	h := newHost(session, ready)
	s.list(id, h)
	defer s.unlist(id, h)
	err = wsjson.Write(handshake, ws, fault.Error{OK: true})
	close(ready)
	if err != nil {
		return err
	}
	// Nothing here accepts streams, so have yamux reset any that the host opens.
	if err := session.GoAway(); err != nil {
		return err
	}

	s.log.Info("host connected", "host", id, "from", from)
	heartbeat(session, pingInterval)
	s.log.Info("host disconnected", "host", id, "reason", sock.cause())
	return nil
}

// identify challenges the host, and returns the id that it proves.
func identify(ctx context.Context, ws *websocket.Conn, token string) (string, error) {
	nonce := rand.Text()
	if err := wsjson.Write(ctx, ws, challenge{Nonce: nonce}); err != nil {
		return "", err
	}
	var a answer
	if err := wsjson.Read(ctx, ws, &a); err != nil {
		return "", err
	}
	return verifyProof(a.Proof, audience(token, nonce))
}

// list makes h the host for id. The newer link wins: a host that dials again
// knows, before the relay can, that its old link is dead.
func (s *Server) list(id string, h *host) {
	s.mu.Lock()
	stale := s.hosts[id]
	s.hosts[id] = h
	s.mu.Unlock()
	if stale != nil {
		_ = stale.session.Close()
	}
}

func (s *Server) unlist(id string, h *host) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hosts[id] == h {
		delete(s.hosts, id)
	}
}

// find returns the connected host with this id, or nil.
func (s *Server) find(id string) *host {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.hosts[id]; h != nil && !h.session.IsClosed() {
		return h
	}
	return nil
}

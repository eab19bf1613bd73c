package relay

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/farhand-dev/farhand/internal/fault"
)

// baseURL checks a relay's URL, and returns it with no trailing slash.
func baseURL(raw string, allowHTTP bool) (string, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", fmt.Errorf("%q is not a relay's URL; write it as https://relay.example.com or http://127.0.0.1:8766", raw)
	case u.User != nil || strings.ContainsAny(raw, "?#"):
		return "", errors.New("a relay's URL has no user, query or fragment; remove them, and put the token in FARHAND_RELAY_TOKEN")
	case u.Scheme == "http" && !allowHTTP && !strings.EqualFold(u.Hostname(), "localhost") && !net.ParseIP(u.Hostname()).IsLoopback():
		return "", fmt.Errorf("the relay URL %s would send tokens unencrypted; use https://, or on a private network pass --relay-allow-http", raw)
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// connect is the host's side of the handshake. The socket lasts until ctx ends,
// and the relay means to be heard on it once a beat.
func connect(ctx context.Context, o DialOptions) (sock *socket, beat time.Duration, err error) {
	tcp := new(batcher)
	client := &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: tcp.dial, TLSHandshakeTimeout: handshakeTimeout,
		},
		// A redirect could lead the admission token to plain HTTP.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer client.CloseIdleConnections()
	handshake, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	ws, reply, err := websocket.Dial(handshake, o.URL+connectPath, &websocket.DialOptions{ //nolint:bodyclose // Dial closes it
		HTTPClient:   client,
		HTTPHeader:   http.Header{"Authorization": {"Bearer " + o.Token}},
		Subprotocols: []string{subprotocol},
	})
	if err != nil {
		return nil, 0, explain(o.URL, reply, err)
	}
	if beat, err = prove(handshake, ws, o); err != nil {
		_ = ws.CloseNow()
		return nil, 0, explain(o.URL, nil, err)
	}
	sock = newSocket(ctx, ws)
	sock.Conn = batched{sock.Conn, tcp}
	return sock, beat, nil
}

func prove(ctx context.Context, ws *websocket.Conn, o DialOptions) (beat time.Duration, err error) {
	var c challenge
	if err := wsjson.Read(ctx, ws, &c); err != nil {
		return 0, err
	}
	proof, err := signProof(o.Key, audience(o.Token, c.Nonce), time.Now())
	if err != nil {
		return 0, err
	}
	if err := wsjson.Write(ctx, ws, answer{Proof: proof}); err != nil {
		return 0, err
	}
	var v verdict
	if err := wsjson.Read(ctx, ws, &v); err != nil {
		return 0, err
	}
	if !v.OK {
		return 0, printable(&v.Error)
	}
	return min(max(time.Duration(v.HeartbeatMS)*time.Millisecond, fastestBeat), pingInterval), nil
}

// explain turns a failure to connect into its cause and the next step. reply is
// nil unless the failure was an HTTP answer.
func explain(base string, reply *http.Response, err error) error {
	if reply != nil {
		var refusal fault.Error
		if reply.StatusCode != http.StatusNotFound && json.NewDecoder(reply.Body).Decode(&refusal) == nil && refusal.Code != "" {
			return printable(&refusal)
		}
		return fmt.Errorf("%s answered HTTP %d, not as a farhand relay would; check the URL, and that the relay is running behind it", base, reply.StatusCode)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of the relay at %s is not trusted (%w); check it, and this machine's clock", base, bad.Err)
	}
	// The wrappers add only noise, and a local port that differs at every attempt.
	if op, ok := errors.AsType[*net.OpError](err); ok {
		if op.Op == "proxyconnect" {
			return fmt.Errorf("cannot reach the proxy on the way to %s (%w); check HTTPS_PROXY", base, op.Err)
		}
		err = op.Err
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return fmt.Errorf("cannot reach the relay at %s (%w); check the URL, the network and that the relay is running", base, err)
}

// printable strips control characters from a relay's words, which are bound for a terminal.
func printable(refusal *fault.Error) *fault.Error {
	refusal.Message = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, refusal.Message)
	return refusal
}

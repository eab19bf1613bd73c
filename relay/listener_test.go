package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"github.com/farhand-dev/farhand/internal/fault"
)

func TestBaseURL(t *testing.T) {
	for raw, want := range map[string]string{
		"https://relay.example/prefix/": "https://relay.example/prefix",
		"http://localhost:1":            "http://localhost:1",
		"http://[::1]:1/":               "http://[::1]:1",
		"http://relay.example":          "",
		"http://127.0.0.1.example":      "",
		"relay.example":                 "",
		"wss://relay.example":           "",
		"https://u:p@relay.example":     "",
		"https://relay.example?token=x": "",
	} {
		if got, err := baseURL(raw, false); got != want || (err == nil) != (want != "") {
			t.Errorf("baseURL(%q) = %q, %v", raw, got, err)
		}
	}
}

func TestPlainHTTPWhenTold(t *testing.T) {
	if got, err := baseURL("http://relay.example/", true); got != "http://relay.example" {
		t.Errorf("got %q, %v", got, err)
	}
}

// mustConnect returns a link past its handshake, on which nothing is served.
func mustConnect(t *testing.T, o DialOptions) *socket {
	sock, _, err := connect(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sock.Close() })
	return sock
}

func TestFailuresAreNamed(t *testing.T) {
	website := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	defer website.Close()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	for url, want := range map[string]string{
		startRelay(t).URL: "set FARHAND_RELAY_TOKEN",
		website.URL:       "HTTP 302, not as a farhand relay",
		hangsUp.URL:       "cannot reach the relay",
	} {
		h := dialHost(t, DialOptions{URL: url, Token: "wrong", Key: newKey()})
		if err := h.await(false).Err; !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, want %q", err, want)
		}
		_ = h.Close()
		if _, err := h.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("Accept after Close: %v", err)
		}
	}
}

func TestHostOutlastsTheRelay(t *testing.T) {
	r := startRelay(t)
	h := r.serve(t, echo)
	for range 2 {
		r.restart()
		h.await(false)
		h.await(true)
		if got := fetch(t, "POST", h.URL(), strings.NewReader("back")).body; got != "back" {
			t.Fatalf("got %q", got)
		}
	}
}

func TestNewLinkReplacesAStaleOne(t *testing.T) {
	r := startRelay(t)
	o := DialOptions{URL: r.URL, Token: testToken, Key: newKey()}
	stale := mustConnect(t, o)
	h := dialHost(t, o)
	go func() { _ = http.Serve(h, http.HandlerFunc(echo)) }()
	_, _ = io.Copy(io.Discard, stale) // until it is dropped
	_ = stale.Close()
	if got := fetch(t, "POST", h.URL(), strings.NewReader("new")).body; got != "new" {
		t.Errorf("got %q", got)
	}
}

func TestProof(t *testing.T) {
	key, here, now := newKey(), audience("token", "nonce"), time.Now()
	borrowed := slices.Concat(newKey()[:32], key[32:]) // one host's secret, and another's public key
	for name, c := range map[string]struct{ proof, code string }{
		"good":               {must(signProof(key, here, now)), ""},
		"slightly fast":      {must(signProof(key, here, now.Add(time.Minute))), ""},
		"slow clock":         {must(signProof(key, here, now.Add(-time.Hour))), "clock_skew"},
		"fast clock":         {must(signProof(key, here, now.Add(time.Hour))), "clock_skew"},
		"replayed":           {must(signProof(key, audience("token", "older"), now)), "bad_proof"},
		"for another relay":  {must(signProof(key, audience("theirs", "nonce"), now)), "bad_proof"},
		"another host's key": {must(signProof(borrowed, here, now)), "bad_proof"},
		"unsigned":           {"eyJhbGciOiJub25lIn0." + strings.Split(must(signProof(key, here, now)), ".")[1] + ".", "bad_proof"},
	} {
		id, err := verifyProof(c.proof, here)
		if c.code == "" && id != HostID([]byte(key[32:])) || c.code != "" && (err == nil || fault.From(err).Code != c.code) {
			t.Errorf("%s: got %q, %v", name, id, err)
		}
	}
}

// pipeListener accepts one end of a pipe, on which a fake clock can run.
type pipeListener struct {
	net.Listener
	conn net.Conn
}

func (l *pipeListener) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		err = net.ErrClosed
	}
	return conn, err
}

func (*pipeListener) Close() error { return nil }

func TestOnlyASilentLinkIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		accepted := make(chan *websocket.Conn)
		_ = http.Serve(&pipeListener{conn: far}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			accepted <- must(websocket.Accept(w, r, nil))
		}))
		transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil }}
		ws, _, err := websocket.Dial(t.Context(), "http://pipe", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}) //nolint:bodyclose // Dial closes it
		if err != nil {
			t.Fatal(err)
		}
		sock, peer := newSocket(t.Context(), ws), <-accepted
		quiet := time.Now().Add(time.Hour)
		go func() {
			for ; time.Now().Before(quiet); time.Sleep(pingInterval) {
				_ = peer.Write(t.Context(), websocket.MessageBinary, []byte("ping"))
			}
		}()
		_, _ = io.Copy(io.Discard, sock)
		if after := time.Since(quiet); after < 0 || after > 30*time.Second || !errors.Is(sock.cause(), errLinkSilent) {
			t.Errorf("dropped %v after the peer went quiet: %v", after, sock.cause())
		}
		_ = sock.Close()
		_ = peer.CloseNow()
	})
}

// This runs on the real clock, since yamux pools its timers across synctest bubbles.
func TestHeartbeatIsHeard(t *testing.T) {
	near, far := net.Pipe()
	session := must(multiplex(near, yamux.Server, hostLinger))
	defer session.Close()
	go heartbeat(session, time.Millisecond)
	const typePing = 2
	header := make([]byte, 12)
	if must(io.ReadFull(far, header)); header[1] != typePing {
		t.Errorf("heard %x", header)
	}
}

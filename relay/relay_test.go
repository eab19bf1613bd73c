package relay

import (
	"crypto/ed25519"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/farhand-dev/farhand/internal/fault"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testToken = "let-me-in"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

// testRelay can be restarted without giving up its port.
type testRelay struct {
	*httptest.Server
	current atomic.Pointer[Server]
}

func startRelay(t testing.TB) *testRelay {
	r := &testRelay{}
	r.restart()
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.current.Load().ServeHTTP(w, req)
	}))
	t.Cleanup(func() {
		_ = r.current.Load().Close()
		r.Close()
	})
	return r
}

func (r *testRelay) restart() {
	if old := r.current.Swap(must(New(Options{Tokens: []string{"another", testToken}}))); old != nil {
		_ = old.Close()
	}
}

type testHost struct {
	*Listener
	states  chan State
	streams atomic.Int32
}

func dialHost(t testing.TB, o DialOptions) *testHost {
	h := &testHost{states: make(chan State, 1000)}
	o.OnChange = func(s State) { h.states <- s }
	h.Listener = must(Dial(o))
	t.Cleanup(func() { _ = h.Close() })
	return h
}

// await returns the next state that is, or is not, connected.
func (h *testHost) await(connected bool) State {
	for {
		if s := <-h.states; s.Connected == connected {
			return s
		}
	}
}

// serve connects a host with this handler.
func (r *testRelay) serve(t testing.TB, handler http.HandlerFunc) *testHost {
	h := dialHost(t, DialOptions{URL: r.URL + "/", Token: testToken, Key: newKey()})
	srv := &http.Server{Handler: handler, ConnState: func(_ net.Conn, s http.ConnState) {
		if s == http.StateNew {
			h.streams.Add(1)
		}
	}}
	go func() { _ = srv.Serve(h) }()
	t.Cleanup(func() { _ = srv.Close() })
	h.await(true)
	return h
}

type result struct {
	status int
	header http.Header
	body   string
}

func fetch(t testing.TB, method, url string, body io.Reader) result {
	t.Helper()
	reply, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), method, url, body)))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return result{reply.StatusCode, reply.Header, string(must(io.ReadAll(reply.Body)))}
}

func (r result) code() string {
	var refusal fault.Error
	_ = json.Unmarshal([]byte(r.body), &refusal) // no code is answer enough
	return refusal.Code
}

func TestOwnRoutes(t *testing.T) {
	r := startRelay(t)
	for path, want := range map[string]struct {
		status int
		code   string
	}{
		"/health":          {200, ""},
		"/":                {404, "not_found"},
		"/connect":         {401, "bad_relay_token"},
		"/h/nobody/health": {503, "host_offline"},
	} {
		if got := fetch(t, "GET", r.URL+path, nil); got.status != want.status || got.code() != want.code {
			t.Errorf("%s: %d %s", path, got.status, got.body)
		}
	}
}

func TestRelayIsNeverOpen(t *testing.T) {
	for _, tokens := range [][]string{nil, {""}, {"good", ""}, {"line\n"}} {
		if _, err := New(Options{Tokens: tokens}); err == nil {
			t.Errorf("New accepted the tokens %q", tokens)
		}
	}
}

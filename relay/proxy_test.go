package relay

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

func echo(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	for buf := make([]byte, 32<<10); ; {
		n, err := r.Body.Read(buf)
		_, _ = w.Write(buf[:n])
		_ = control.Flush()
		if err != nil {
			return
		}
	}
}

func TestTargetArrivesAsSent(t *testing.T) {
	h := startRelay(t).serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	for _, target := range []string{"/", "/v1/files/a%2Fb%20c%25", "//a/../b/", "/x?a=1;b=%zz", "/%C3%A9"} {
		if got := fetch(t, "GET", h.URL()+target, nil).body; got != target {
			t.Errorf("%s arrived as %s", target, got)
		}
	}
}

func TestStreamsAreReused(t *testing.T) {
	h := startRelay(t).serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "%s %v", must(io.ReadAll(r.Body)), r.Context().Err())
	})
	const requests = 100
	for range requests {
		if got := fetch(t, "POST", h.URL(), strings.NewReader("hi")).body; got != "hi <nil>" {
			t.Fatalf("got %q", got)
		}
	}
	// The transport may give up on a stream that is slow to go idle.
	if n := h.streams.Load(); n > requests/2 {
		t.Errorf("%d requests took %d streams", requests, n)
	}
}

func TestHostCannotActOnTheOrigin(t *testing.T) {
	h := startRelay(t).serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "a=b")
		w.Header().Set("Content-Security-Policy", "script-src *")
	})
	got := fetch(t, "GET", h.URL(), nil).header
	if got.Get("Set-Cookie") != "" || got.Get("X-Content-Type-Options") != "nosniff" ||
		!strings.HasPrefix(got.Get("Content-Security-Policy"), "sandbox;") {
		t.Errorf("headers: %v", got)
	}
}

func TestBodiesAreFullDuplex(t *testing.T) {
	h := startRelay(t).serve(t, echo)
	body, input := io.Pipe()
	go func() { _, _ = io.WriteString(input, "one\n") }()
	reply := must(http.Post(h.URL(), "", body)) //nolint:bodyclose // the linter cannot see through must
	defer reply.Body.Close()
	output := bufio.NewReader(reply.Body)
	if line := must(output.ReadString('\n')); line != "one\n" {
		t.Fatalf("got %q", line)
	}
	rest := make([]byte, 5*streamWindow)
	rand.Read(rest)
	go func() {
		_, _ = input.Write(rest)
		_ = input.Close()
	}()
	if !bytes.Equal(must(io.ReadAll(output)), rest) {
		t.Error("the body came back changed")
	}
}

func TestEarlyReplyNeedsNoWholeUpload(t *testing.T) {
	h := startRelay(t).serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close")
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		_, _ = io.WriteString(w, "no")
	})
	body, input := io.Pipe()
	defer input.Close()
	go func() { _, _ = io.WriteString(input, "never finished") }()
	if got := fetch(t, "PUT", h.URL(), body); got.status != http.StatusRequestEntityTooLarge || got.body != "no" {
		t.Errorf("got %+v", got)
	}
}

func TestLeavingCancelsALongPoll(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	h := startRelay(t).serve(t, func(_ http.ResponseWriter, r *http.Request) {
		leave()
		<-r.Context().Done()
		close(cancelled)
	})
	if reply, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, "GET", h.URL(), nil))); err == nil {
		reply.Body.Close()
		t.Fatal("the poll was answered")
	}
	<-cancelled
}

func TestWebSocket(t *testing.T) {
	left := make(chan struct{})
	h := startRelay(t).serve(t, func(w http.ResponseWriter, r *http.Request) {
		defer close(left)
		conn := websocket.NetConn(r.Context(), must(websocket.Accept(w, r, nil)), websocket.MessageText)
		defer conn.Close()
		_, _ = io.Copy(conn, conn)
	})
	ws, _, err := websocket.Dial(t.Context(), h.URL()+"/session", nil) //nolint:bodyclose // Dial closes it
	if err != nil {
		t.Fatal(err)
	}
	_ = ws.Write(t.Context(), websocket.MessageText, []byte("hello"))
	if _, got, err := ws.Read(t.Context()); string(got) != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
	_ = ws.CloseNow()
	<-left
}

func TestCutReplyIsNeverWhole(t *testing.T) {
	// With "identity" only the end of the stream marks the end of the body.
	for _, encoding := range []string{"chunked", "identity"} {
		t.Run(encoding, func(t *testing.T) {
			h := startRelay(t).serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Transfer-Encoding", encoding)
				_, _ = io.WriteString(w, "x")
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			})
			reply, err := http.Get(h.URL())
			if err != nil {
				t.Fatal(err)
			}
			defer reply.Body.Close()
			must(io.ReadFull(reply.Body, make([]byte, 1)))
			_ = h.Close()
			if _, err := io.ReadAll(reply.Body); err == nil {
				t.Error("the reply ended cleanly")
			}
		})
	}
}

func TestHostLostBeforeItsReply(t *testing.T) {
	r := startRelay(t)
	h := r.serve(t, func(http.ResponseWriter, *http.Request) { r.restart() })
	if got := fetch(t, "POST", h.URL(), nil); got.status != http.StatusBadGateway || got.code() != "host_lost" {
		t.Errorf("got %+v", got)
	}
}

// BenchmarkDownload compares a download through the relay with a direct one.
func BenchmarkDownload(b *testing.B) {
	data := make([]byte, 32<<20)
	handler := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }
	direct := httptest.NewServer(http.HandlerFunc(handler))
	defer direct.Close()
	for name, url := range map[string]string{"direct": direct.URL, "relayed": startRelay(b).serve(b, handler).URL()} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				reply, err := http.Get(url)
				if err != nil {
					b.Fatal(err)
				}
				must(io.Copy(io.Discard, reply.Body))
				reply.Body.Close()
			}
		})
	}
}

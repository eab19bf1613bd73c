package relay

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/farhand-dev/farhand/internal/fault"
)

// host is the relay's end of one link. It has a transport of its own, so that
// no idle stream outlives the link.
type host struct {
	session   *yamux.Session
	transport *http.Transport
}

// newHost returns a host that opens no stream until ready is closed.
func newHost(session *yamux.Session, ready <-chan struct{}) *host {
	return &host{session: session, transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			<-ready
			s, err := session.OpenStream()
			if err != nil {
				return nil, err
			}
			return &stream{Stream: s}, nil
		},
		DisableCompression:     true,
		MaxIdleConnsPerHost:    8,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}}
}

// forward passes r to the host with this id, as a request for escapedPath.
func (s *Server) forward(w http.ResponseWriter, r *http.Request, id, escapedPath string) {
	h := s.find(id)
	if h == nil {
		w.Header().Set("Retry-After", "1")
		refuse(w, fault.New(http.StatusServiceUnavailable, "host_offline",
			"the host is offline: it is not connected to this relay; start it with `farhand up --relay URL`, or check the id with `farhand status`"))
		return
	}
	path, _ := url.PathUnescape(escapedPath) // EscapedPath is always well formed

	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 is so already
	body := &upload{ReadCloser: r.Body}
	r = r.WithContext(r.Context()) // a copy, since the server still needs the body it made
	r.Body = body
	// In full duplex, net/http cannot safely reuse a connection whose request
	// outlasts the reply.
	closeIfUploading := func() {
		if r.ContentLength != 0 && !body.done.Load() && r.ProtoMajor == 1 {
			w.Header().Set("Connection", "close")
		}
	}

	proxy := httputil.ReverseProxy{
		Transport:     h.transport,
		FlushInterval: -1,
		BufferPool:    &copyBuffers,
		ErrorLog:      log.New(io.Discard, "", 0), // a cut reply is routine, and its client is told
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL = &url.URL{Scheme: "http", Host: id, Path: path, RawPath: escapedPath, RawQuery: r.URL.RawQuery}
			p.Out.Header.Del("Cookie") // they belong to the relay's domain, not to any one host
			p.SetXForwarded()
		},
		ModifyResponse: func(reply *http.Response) error {
			confine(reply.Header)
			closeIfUploading()
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			closeIfUploading()
			refuse(w, fault.New(http.StatusBadGateway, "host_lost",
				"the connection to the host broke before it answered, and it may have acted; try again, with the same key if this was a call"))
		},
	}
	proxy.ServeHTTP(w, r)
}

// upload is a request body that notes when it has been read to the end.
type upload struct {
	io.ReadCloser
	done atomic.Bool
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		u.done.Store(true)
	}
	return n, err
}

// Close leaves the body to the server. Closing it here would wait for a client
// that is still sending, and hold back the reply.
func (*upload) Close() error { return nil }

var copyBuffers = bufferPool{sync.Pool{New: func() any { return new([pieceSize]byte) }}}

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() []byte  { return p.pool.Get().(*[pieceSize]byte)[:] }
func (p *bufferPool) Put(b []byte) { p.pool.Put((*[pieceSize]byte)(b)) }

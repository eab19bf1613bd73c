package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/farhand-dev/farhand/internal/fault"
)

// Options configure a relay.
type Options struct {
	// Tokens are the admission tokens, of which a host must show one.
	Tokens []string
	// Logger is told of hosts that come and go. It may be nil.
	Logger *slog.Logger
	// Version is what /health reports.
	Version string
}

// Server is a relay. It is an http.Handler, and safe for concurrent use.
type Server struct {
	tokens  []string
	log     *slog.Logger
	version string
	started time.Time

	ctx   context.Context // ends with Close
	stop  context.CancelFunc
	links sync.WaitGroup

	mu    sync.Mutex
	hosts map[string]*host
}

// New returns a relay that admits hosts with one of o.Tokens.
func New(o Options) (*Server, error) {
	if len(o.Tokens) == 0 {
		return nil, errors.New("a relay needs an admission token; set FARHAND_RELAY_TOKEN")
	}
	for _, token := range o.Tokens {
		if err := checkToken(token); err != nil {
			return nil, err
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	return &Server{
		tokens:  slices.Clone(o.Tokens),
		log:     cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		version: o.Version,
		started: time.Now(),
		ctx:     ctx,
		stop:    stop,
		hosts:   map[string]*host{},
	}, nil
}

// checkToken refuses a token that would not survive in an HTTP header.
func checkToken(token string) error {
	if token == "" {
		return errors.New("the relay's admission token is missing; set FARHAND_RELAY_TOKEN to the one that `farhand relay` printed")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("the relay's admission token may hold only printable ASCII, with no spaces; check FARHAND_RELAY_TOKEN")
	}
	return nil
}

// ServeHTTP serves /health, the hosts under /h/ with their OAuth documents, and
// the endpoint that they dial.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Not a ServeMux, which would clean paths that are the host's to judge.
	path := r.URL.EscapedPath()
	if id, document, ok := discovery(path); ok {
		s.forward(w, r, id, document)
		return
	}
	switch {
	case strings.HasPrefix(path, hostsPath):
		id, rest, _ := strings.Cut(path[len(hostsPath):], "/")
		s.forward(w, r, id, "/"+rest)
	case path == connectPath:
		s.accept(w, r)
	case path == "/health":
		writeJSON(w, http.StatusOK, map[string]any{
			"ok": true, "service": "farhand", "role": "relay", "version": s.version,
			"uptime_seconds": int(time.Since(s.started).Seconds()),
		})
	default:
		refuse(w, fault.New(http.StatusNotFound, "not_found",
			"this is a farhand relay, which serves each host under /h/ID; `farhand status` on the host prints its URL"))
	}
}

// Close drops every host and waits until they are gone. Requests in flight are
// cut. It is safe to repeat.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.links.Wait()
	return nil
}

func refuse(w http.ResponseWriter, err *fault.Error) {
	writeJSON(w, err.Status, err)
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	confine(w.Header())
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // fails only if the client has gone
}

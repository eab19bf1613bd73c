package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// drainTime is how long Close lets requests finish before it cancels them.
const drainTime = 500 * time.Millisecond

func (s *Server) serve(doors map[net.Listener]door) {
	ctx, cancel := context.WithCancel(context.Background())
	routes := s.routes()
	var serving sync.WaitGroup
	var mu sync.RWMutex // read-locked by each request, hijacked ones too
	web := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !mu.TryRLock() {
				panic(http.ErrAbortHandler)
			}
			defer mu.RUnlock()
			routes.ServeHTTP(w, r)
		}),
		BaseContext:       func(ln net.Listener) context.Context { return context.WithValue(ctx, doorKey{}, doors[ln]) },
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelError),
	}
	for ln := range doors {
		serving.Go(func() {
			if err := web.Serve(ln); !errors.Is(err, http.ErrServerClosed) {
				s.log.Error(fmt.Sprintf("no longer serving %s", ln.Addr()), "error", err)
			}
		})
	}
	s.undo = append(s.undo, func() {
		time.AfterFunc(drainTime, cancel)
		_ = web.Shutdown(ctx) // what it leaves is closed below
		cancel()
		web.Close()
		serving.Wait()
		mu.Lock() // for good: no request may outlive the database
	})
}

// loopbackURL is the address at which this machine reaches a listener.
func loopbackURL(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		addr = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: addr.Port}
	}
	return "http://" + addr.String()
}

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

const (
	// drainTime is how long Close lets requests finish before it cancels them.
	drainTime = 500 * time.Millisecond
	// flushTime is how long their last bytes then have to leave.
	flushTime = 100 * time.Millisecond
)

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
		// Shutdown alone would not do: closing a relay's listener cuts its streams.
		idle := make(chan struct{})
		go func() {
			mu.Lock() // for good: no request may outlive the database
			close(idle)
		}()
		select {
		case <-idle:
		case <-time.After(drainTime):
		}
		cancel()
		if s.relay != nil {
			time.Sleep(flushTime)
		}
		flushing, stop := context.WithTimeout(context.Background(), flushTime)
		defer stop()
		_ = web.Shutdown(flushing) // what it leaves is closed next
		web.Close()
		serving.Wait()
		<-idle
	})
}

// loopbackURL is the address at which this machine reaches a listener.
func loopbackURL(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		addr = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: addr.Port}
	}
	return "http://" + addr.String()
}

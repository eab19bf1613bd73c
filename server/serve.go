package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// drainTime is how long close lets requests finish before it cancels them.
	drainTime = 500 * time.Millisecond
	// flushTime is how long their last bytes then have to leave.
	flushTime = 100 * time.Millisecond
)

// doors serves one handler on any number of listeners.
type doors struct {
	web     http.Server
	log     *slog.Logger
	ctx     context.Context // ends every request
	cancel  context.CancelFunc
	serving sync.WaitGroup
	inUse   sync.RWMutex // read-locked by each request, hijacked ones too
	// buffered is set if a listener holds bytes back, as a relay's does.
	buffered bool
}

// doorListener carries the context of its requests.
type doorListener struct {
	net.Listener
	ctx context.Context
}

func newDoors(handler http.Handler, log *slog.Logger) *doors {
	d := &doors{log: log}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	d.web = http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !d.inUse.TryRLock() {
				panic(http.ErrAbortHandler)
			}
			defer d.inUse.RUnlock()
			handler.ServeHTTP(w, r)
		}),
		BaseContext:       func(ln net.Listener) context.Context { return ln.(doorListener).ctx },
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelError),
	}
	return d
}

// open serves a listener, and returns the function that closes it and ends its requests.
func (d *doors) open(ln net.Listener, kind door) (shut func()) {
	ctx, cancel := context.WithCancel(context.WithValue(d.ctx, doorKey{}, kind))
	d.serving.Go(func() {
		if err := d.web.Serve(doorListener{ln, ctx}); ctx.Err() == nil {
			d.log.Error(fmt.Sprintf("no longer serving %s", ln.Addr()), "error", err)
		}
	})
	return func() {
		cancel()
		ln.Close()
	}
}

// close returns once no request is left. Shutdown alone would not do: it
// forgets hijacked requests, and closing a relay's listener cuts its streams.
func (d *doors) close() {
	idle := make(chan struct{})
	go func() {
		d.inUse.Lock() // for good
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(drainTime):
	}
	d.cancel()
	if d.buffered {
		time.Sleep(flushTime)
	}
	flushing, stop := context.WithTimeout(context.Background(), flushTime)
	defer stop()
	_ = d.web.Shutdown(flushing) // what it leaves is closed next
	d.web.Close()
	<-idle
	d.serving.Wait()
}

// loopbackURL is the address at which this machine reaches a listener.
func loopbackURL(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		addr = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: addr.Port}
	}
	return "http://" + addr.String()
}

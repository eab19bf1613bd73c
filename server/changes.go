package server

import (
	"context"
	"sync"

	"github.com/gin-gonic/gin"
)

// revision counts changes to anything that the dashboard shows. One that is
// told "something changed" and asks again cannot miss or misapply an event.
type revision struct {
	mu      sync.Mutex
	n       int64
	changed chan struct{} // nil until somebody waits
}

func (r *revision) advance() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.n++
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

func (r *revision) current() (int64, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.n, r.changed
}

func (s *Server) awaitChange(c *gin.Context) (gin.H, error) {
	q := query{c: c}
	since, wait := q.count("since", -1), q.wait()
	if q.err != nil {
		return nil, q.err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), wait)
	defer cancel()
	if n, changed := s.changes.current(); n == since {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	n, _ := s.changes.current()
	return gin.H{"ok": true, "revision": n}, nil
}

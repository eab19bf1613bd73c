package tunnel

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"
)

// supervise starts and ends attempts until ctx ends.
func (m *Manager) supervise(ctx context.Context, attempts *sync.WaitGroup) {
	ticker := time.NewTicker(m.Pace.Pause)
	defer ticker.Stop()
	for ctx.Err() == nil {
		m.balance(ctx, attempts, int(m.Config().Tunnel.Keep))
		select {
		case <-m.wake:
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// balance runs each provider that better ones do not cover for, and ends each that they have replaced.
func (m *Manager) balance(ctx context.Context, attempts *sync.WaitGroup, keep int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.slots {
		if s.cancel != nil && !slices.Contains(m.order, s) {
			s.cancel()
		}
	}
	var hopeful, up, steady int // of the better ones; each counts those after it too
	for _, s := range m.order {
		switch {
		case s.cancel != nil && (steady >= keep || up >= keep && s.state != Up):
			s.cancel()
		case s.cancel == nil && hopeful < keep && !time.Now().Before(s.retryAt):
			attempt, cancel := context.WithCancel(ctx)
			s.cancel, s.since, s.fresh = cancel, time.Now(), true
			attempts.Go(func() {
				defer cancel()
				m.attempt(attempt, s)
			})
		}
		switch age := time.Since(s.since); {
		case s.state == Up:
			hopeful, up = hopeful+1, up+1
			if age >= m.Pace.Linger {
				steady++
			}
		case s.fresh && age < m.Pace.HeadStart && s.retryAt.IsZero(): // one that has failed before holds nobody up
			hopeful++
		}
	}
}

// attempt runs a provider once, and records how that ended.
func (m *Manager) attempt(ctx context.Context, s *slot) {
	k := m.newKit()
	err := m.open(ctx, s, k)
	if ctx.Err() == nil {
		m.report(s, k.explain(err))
	}
	m.update(func() {
		s.cancel, s.fresh, s.origin, s.url = nil, false, "", ""
		if ctx.Err() != nil {
			s.setback, s.retryAt, s.delay = setback{state: Off}, time.Time{}, 0
			return
		}
		s.delay = min(max(2*s.delay, m.Pace.Retry), m.Pace.LastRetry)
		if s.name == relayName { // checking it costs nothing
			s.delay = m.Pace.Retry
		}
		s.retryAt = time.Now().Add(s.delay)
	})
}

// open checks a provider, gives it a listener, and runs it under watch. It returns why that ended.
func (m *Manager) open(ctx context.Context, s *slot, k *kit) (err error) {
	if k.offer, err = s.check(ctx, k); err != nil {
		return err
	}
	origin := ""
	if k.listen != "" {
		ln, err := net.Listen("tcp", k.listen)
		if err != nil {
			return failing(fmt.Sprintf("free the port, or change tunnel.%s.port", s.name), "%v", err)
		}
		defer m.Serve(ln)() // after the program has ended, or it could lead strangers to the port's next owner
		k.origin, origin = ln.Addr().(*net.TCPAddr), ln.Addr().String()
	}
	m.update(func() {
		s.origin, s.standby = origin, k.url
		if s.retryAt.IsZero() { // a retry goes on showing what was wrong
			s.setback = setback{state: Starting}
		}
	})

	ctx, cancel := context.WithCancelCause(ctx)
	found := make(chan string, 1)
	var watcher sync.WaitGroup
	watcher.Go(func() { cancel(m.watch(ctx, s, k, found)) })
	cancel(s.run(ctx, k, func(url string) {
		select {
		case found <- url:
		default: // only the first counts
		}
	}))
	watcher.Wait()
	return context.Cause(ctx)
}

var errProbesSpent = errors.New("it broke so often that more probes would eat the monthly quota")

// watch probes a provider's address until ctx ends or it has been silent too
// long. Until then a failing one runs on, since most reconnect by themselves
// and some would come back under another name.
func (m *Manager) watch(ctx context.Context, s *slot, k *kit, found <-chan string) error {
	var url string
	select {
	case url = <-found:
	case <-time.After(m.Pace.Patience):
		return fmt.Errorf("%s gave no address in %v", s.name, m.Pace.Patience)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	m.update(func() { s.url = url })

	renew := m.Pace.Renew
	if s.metered {
		renew = meteredRenew
	}
	heard, wasUp, misses := time.Now(), false, 0
	for {
		err := errProbesSpent
		if s.probes.Allow() {
			err = m.prober.hold(ctx, url, renew, func() {
				heard, wasUp, misses = time.Now(), true, 0
				m.report(s, setback{state: Up})
			})
		}
		if err == nil {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err = fmt.Errorf("%s does not lead to this host: %w", url, err)
		if s.name == "cloudflared" && k.listen != anyLoopbackPort {
			err = failing("in Cloudflare's dashboard, send the hostname to http://"+k.listen, "%v", err)
		}
		if time.Since(heard) >= m.Pace.Patience {
			return err
		}
		if misses++; wasUp && misses > 1 { // one broken socket is an edge restarting
			m.report(s, k.explain(err))
		}
		sleep(ctx, min(m.Pace.Pause<<min(misses-1, 8), 2*m.Pace.Beat))
	}
}

// report records what an attempt has found, and tells the operator if that is news.
func (m *Manager) report(s *slot, now setback) {
	m.mu.Lock()
	was, url := s.setback, s.url
	m.mu.Unlock()
	if was == now {
		return
	}
	m.update(func() {
		s.setback, s.fresh = now, false
		if now.state == Up {
			s.since, s.delay = time.Now(), 0
		}
	})
	switch now.state {
	case was.state, NotInstalled:
	case Up:
		m.Log.Info(fmt.Sprintf("tunnel: %s is up at %s", s.name, url))
	default:
		m.Log.Warn(fmt.Sprintf("tunnel: %s is not up", s.name), "error", now.problem+"; "+now.next)
	}
}

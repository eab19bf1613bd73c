//go:build full && linux

package e2e

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	ht "github.com/farhand-dev/farhand/internal/hosttest"
)

// farLink is a TCP proxy on loopback that adds a delay to each round trip, and
// whose connections can be cut.
type farLink struct {
	address string
	oneWay  time.Duration

	mu    sync.Mutex
	epoch context.Context // ends the connections made since the last cut
	end   context.CancelFunc
}

func startFarLink(t *testing.T, to string, delay time.Duration) *farLink {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	ht.Must(t, err)
	l := &farLink{address: ln.Addr().String(), oneWay: delay / 2}
	l.epoch, l.end = context.WithCancel(context.Background())
	var accepting, carrying sync.WaitGroup
	accepting.Go(func() {
		for {
			near, err := ln.Accept()
			if err != nil {
				return
			}
			l.mu.Lock()
			epoch := l.epoch
			l.mu.Unlock()
			carrying.Go(func() { l.carry(epoch, near, to) })
		}
	})
	t.Cleanup(func() {
		ln.Close()
		accepting.Wait()
		l.end()
		carrying.Wait()
	})
	return l
}

// cut closes every connection, and loses the bytes that were on their way.
func (l *farLink) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
	l.epoch, l.end = context.WithCancel(context.Background())
}

func (l *farLink) carry(epoch context.Context, near net.Conn, to string) {
	defer near.Close()
	far, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	hangUp := func() {
		near.Close()
		far.Close()
	}
	defer context.AfterFunc(epoch, hangUp)()
	var ways sync.WaitGroup
	ways.Go(func() { l.pass(far, near, hangUp) })
	l.pass(near, far, hangUp)
	ways.Wait()
}

// pass holds each piece back, but goes on reading: a long link is not a narrow one.
func (l *farLink) pass(to, from net.Conn, hangUp func()) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, 256)
	go func() {
		defer close(pieces)
		for buf := make([]byte, 32<<10); ; {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			pieces <- piece{append([]byte(nil), buf[:n]...), time.Now().Add(l.oneWay)}
		}
	}()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		if _, err := to.Write(p.data); err != nil {
			hangUp() // which ends the reader
		}
	}
	hangUp()
}

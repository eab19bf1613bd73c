package relay

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// uplink is the host's end of one link.
type uplink struct {
	sock    *socket
	session *yamux.Session
	beat    time.Duration // how often the relay said that it would be heard
	// spent is closed when the host should dial again: the link has ended, or
	// gone quiet, or the relay has asked. It may still be carrying requests.
	spent chan struct{}
}

func openUplink(ctx context.Context, o DialOptions) (*uplink, error) {
	sock, beat, err := connect(ctx, o)
	if err != nil {
		return nil, err
	}
	session, err := multiplex(sock, yamux.Server, hostLinger)
	if err != nil {
		_ = sock.Close()
		return nil, err
	}
	return &uplink{sock: sock, session: session, beat: beat, spent: make(chan struct{})}, nil
}

// serve hands the link's streams to conns until it ends.
func (u *uplink) serve(conns chan<- net.Conn) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer func() { _ = u.session.Close() }()
	opening, cancel := context.WithTimeout(context.Background(), missedBeats*u.beat)
	defer cancel()
	control, err := u.session.AcceptStreamWithContext(opening)
	if err != nil {
		_ = u.session.Close()
		close(u.spent)
		return
	}
	helpers.Go(func() { heartbeat(u.session, pingInterval) })
	helpers.Go(func() {
		u.heed(control)
		close(u.spent)
	})
	for {
		s, err := u.session.AcceptStream()
		if err != nil {
			return
		}
		select {
		case conns <- &stream{Stream: s}:
		case <-u.session.CloseChan():
		}
	}
}

// heed reads the control stream until it is time to dial again.
func (u *uplink) heed(control *yamux.Stream) {
	signal := make([]byte, 1)
	// A beat can be late behind a large transfer, so any byte on the link counts.
	for u.sock.silence() < missedBeats*u.beat {
		_ = control.SetReadDeadline(time.Now().Add(missedBeats*u.beat - u.sock.silence())) // cannot fail
		_, err := control.Read(signal)
		if err == nil && signal[0] == signalMove || err != nil && !errors.Is(err, yamux.ErrTimeout) {
			return
		}
	}
}

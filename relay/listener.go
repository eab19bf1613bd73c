package relay

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"time"
)

// Retries start fast, since a relay is most often gone only for a restart.
const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Second
	// steadyLink is how long a link must last for retries to start afresh.
	// Without it, two hosts with one key would displace each other at full speed.
	steadyLink = time.Second
)

// DialOptions say which relay a host stays connected to.
type DialOptions struct {
	// URL is the relay's address: https, or http on loopback. It may have a path.
	URL string
	// AllowHTTP accepts an http URL off loopback, for a network that is private already.
	AllowHTTP bool
	// Token is the relay's admission token.
	Token string
	// Key is the host's identity, from which its [HostID] comes.
	Key ed25519.PrivateKey
	// OnChange, if set, is told of each new State, one at a time. It must
	// neither block nor call Close.
	OnChange func(State)
}

// State is how a host stands with its relay. It is zero until the first
// attempt to connect has ended.
type State struct {
	Connected bool
	// Err names the cause and the next step while the host is not connected.
	Err error
}

// Listener accepts the connections that reach a host through its relay. It
// reconnects by itself, so Accept fails only after Close. Its methods are safe
// for concurrent use.
type Listener struct {
	options DialOptions // with the URL normalised
	conns   chan net.Conn
	stop    context.CancelFunc
	done    chan struct{}

	mu    sync.Mutex
	state State
}

// Dial starts connecting to a relay, and returns without waiting for it. It
// fails only for options that could never work. HTTPS_PROXY is honoured.
func Dial(o DialOptions) (*Listener, error) {
	var err error
	if o.URL, err = baseURL(o.URL, o.AllowHTTP); err != nil {
		return nil, err
	}
	if err := checkToken(o.Token); err != nil {
		return nil, err
	}
	if len(o.Key) != ed25519.PrivateKeySize {
		return nil, errors.New("relay: DialOptions.Key is not an Ed25519 private key")
	}
	ctx, stop := context.WithCancel(context.Background())
	l := &Listener{options: o, conns: make(chan net.Conn), stop: stop, done: make(chan struct{})}
	go l.stayConnected(ctx)
	return l, nil
}

// Accept waits for the next connection.
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.done:
		return nil, net.ErrClosed
	}
}

// Close drops the link, and with it every accepted connection. It is safe to repeat.
func (l *Listener) Close() error {
	l.stop()
	<-l.done
	return nil
}

// URL returns the host's public address, which ends in /h/ID.
func (l *Listener) URL() string {
	return l.options.URL + hostsPath + HostID(ed25519.PublicKey(l.options.Key[ed25519.SeedSize:]))
}

// Addr returns URL as a net.Addr.
func (l *Listener) Addr() net.Addr { return address(l.URL()) }

type address string

func (address) Network() string  { return "relay" }
func (a address) String() string { return string(a) }

// State returns how the host stands with the relay now.
func (l *Listener) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

func (l *Listener) setState(next State) {
	l.mu.Lock()
	previous := l.state
	l.state = next
	l.mu.Unlock()
	changed := next.Connected != previous.Connected || fmt.Sprint(next.Err) != fmt.Sprint(previous.Err)
	if changed && l.options.OnChange != nil {
		l.options.OnChange(next)
	}
}

// stayConnected makes the next link before it lets go of the last, so that a
// move to another node refuses no request and cuts none short.
func (l *Listener) stayConnected(ctx context.Context) {
	defer close(l.done)
	var (
		links             sync.WaitGroup
		current, previous *uplink
	)
	for delay := firstRetry; ctx.Err() == nil; delay = min(delay*3/2, lastRetry) {
		next, err := openUplink(ctx, l.options)
		if err == nil {
			if previous != nil {
				previous.sock.fail(errLinkClosed)
			}
			previous, current = current, next
			began := time.Now()
			l.setState(State{Connected: true})
			links.Go(func() { next.serve(l.conns) })
			<-next.spent
			if time.Since(began) >= steadyLink {
				delay = firstRetry
			}
			err = fmt.Errorf("lost the relay at %s (%w); reconnecting", l.options.URL, cmp.Or(next.sock.cause(), errLinkClosed))
		}
		if ctx.Err() == nil && (current == nil || current.session.IsClosed()) {
			l.setState(State{Err: err})
		}
		select {
		case <-time.After(delay/2 + rand.N(delay/2)): //nolint:gosec // jitter
		case <-ctx.Done():
		}
	}
	links.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state = State{Err: net.ErrClosed}
}

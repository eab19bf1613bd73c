// Package relay lets a host with no public address be reached over HTTP.
//
// The host dials out with [Dial] and serves the resulting [Listener] as it
// would a TCP one. The relay, made with [New], passes each request for
// /h/ID/PATH to the host with that [HostID] as a request for /PATH, on a stream
// of the host's one WebSocket. It stores nothing, so a restart costs only the
// requests in flight. It sees whatever is not encrypted end to end.
//
// protocol.go describes what the two ends say to each other.
package relay

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base32"
	"strings"
	"time"

	"github.com/farhand-dev/farhand/internal/fault"
)

// A host connects in these steps. The messages of 2 to 4 are JSON, and fields
// that an end does not know are ignored.
//
//  1. The host opens a WebSocket at connectPath, offering subprotocol, with the
//     admission token as its bearer token. A refusal is an HTTP error.
//  2. The relay sends a challenge.
//  3. The host sends an answer, which proves that it holds its key.
//  4. The relay sends a verdict, whose OK is true once the host is reachable.
//  5. Binary messages carry yamux. Only the relay opens streams. The first is the
//     control stream, and each of the others an HTTP/1.1 connection to the host.
const (
	connectPath = "/connect"
	subprotocol = "farhand-relay.1"
	hostsPath   = "/h/"

	// The relay gives a host handshakeTimeout for step 3. The host gives steps 1
	// to 4 longer, so that it hears the refusal.
	handshakeTimeout = 10 * time.Second
	dialTimeout      = 15 * time.Second

	// The host pings and the relay beats. Both drop a link on which nothing at all
	// arrives, or nothing can be sent, for silenceLimit. After missedBeats the
	// host dials again, but keeps the old link in case it recovers.
	pingInterval = 10 * time.Second
	fastestBeat  = 100 * time.Millisecond
	missedBeats  = 3
	silenceLimit = 25 * time.Second

	// stallLimit is how long a host may leave a request's body unread.
	stallLimit = 5 * time.Minute

	// streamWindow is how much of one stream may be unread. It bounds both the
	// memory that a stalled reader holds and the bytes moved per round trip.
	streamWindow = 1 << 20
	// pieceSize is the most that one stream sends before another gets a turn.
	pieceSize = 64 << 10
)

// The relay writes these bytes on the control stream. Others are ignored.
const (
	signalBeat byte = iota
	signalMove      // dial again; the link takes requests until that has worked
)

type challenge struct {
	Nonce string `json:"nonce"`
}

type answer struct {
	Proof string `json:"proof"`
}

type verdict struct {
	fault.Error
	HeartbeatMS int64 `json:"heartbeat_ms,omitempty"`
}

// HostID returns the name under which a relay serves the host with this key:
// the first 128 bits of the key's SHA-256, in lower-case base32.
func HostID(key ed25519.PublicKey) string {
	sum := sha256.Sum256(key)
	return strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:16]))
}

// isHostID reports whether id has the form of a [HostID].
func isHostID(id string) bool {
	return len(id) == 26 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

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
)

// A host connects in these steps. The messages of 2 to 4 are JSON, and fields
// that an end does not know are ignored.
//
//  1. The host opens a WebSocket at connectPath, offering subprotocol, with the
//     admission token as its bearer token. A refusal is an HTTP error.
//  2. The relay sends a challenge.
//  3. The host sends an answer, which proves that it holds its key.
//  4. The relay sends a fault.Error, whose OK is true once the host is reachable.
//  5. Binary messages carry yamux. Only the relay opens streams, and each is an
//     HTTP/1.1 connection to the host.
const (
	connectPath = "/connect"
	subprotocol = "farhand-relay.1"
	hostsPath   = "/h/"

	// handshakeTimeout bounds steps 1 to 4.
	handshakeTimeout = 10 * time.Second

	// Both ends ping, and drop a link on which nothing at all arrives.
	pingInterval = 10 * time.Second
	silenceLimit = 25 * time.Second

	// streamWindow is how much of one stream may be unread. It bounds both the
	// memory that a stalled reader holds and the bytes moved per round trip.
	streamWindow = 1 << 20
	// pieceSize is the most that one stream sends before another gets a turn.
	pieceSize = 64 << 10
)

type challenge struct {
	Nonce string `json:"nonce"`
}

type answer struct {
	Proof string `json:"proof"`
}

// HostID returns the name under which a relay serves the host with this key:
// the first 128 bits of the key's SHA-256, in lower-case base32.
func HostID(key ed25519.PublicKey) string {
	sum := sha256.Sum256(key)
	return strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:16]))
}

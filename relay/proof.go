package relay

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/farhand-dev/farhand/internal/fault"
)

const (
	proofLifetime = time.Minute
	clockLeeway   = 5 * time.Minute
)

// proofClaims are signed by the key that they carry.
type proofClaims struct {
	jwt.RegisteredClaims
	Key []byte `json:"key"`
}

// audience names one connection to one relay.
//
// A relay cannot take its own name from the Host header, which the client
// chooses. Nor is the nonce enough: a dishonest relay could fetch one from
// another relay and have its own hosts sign it. So the admission token stands
// for the relay, and a proof is good only where that token is.
func audience(token, nonce string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(nonce))
	return subprotocol + ":" + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func signProof(key ed25519.PrivateKey, audience string, now time.Time) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodEdDSA, proofClaims{
		Key: key[ed25519.SeedSize:],
		RegisteredClaims: jwt.RegisteredClaims{
			Audience:  jwt.ClaimStrings{audience},
			IssuedAt:  jwt.NewNumericDate(now),
			ExpiresAt: jwt.NewNumericDate(now.Add(proofLifetime)),
		},
	}).SignedString(key)
}

// verifyProof returns the id of the host that signed proof. The id is computed
// from the key and never claimed, so no host can take another's.
func verifyProof(proof, audience string) (string, error) {
	var claims proofClaims
	ownKey := func(*jwt.Token) (any, error) {
		if len(claims.Key) != ed25519.PublicKeySize {
			return nil, jwt.ErrInvalidKey
		}
		return ed25519.PublicKey(claims.Key), nil
	}
	_, err := jwt.ParseWithClaims(proof, &claims, ownKey,
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithAudience(audience),
		jwt.WithExpirationRequired(), jwt.WithIssuedAt(), jwt.WithLeeway(clockLeeway))
	switch {
	case err == nil:
		return HostID(claims.Key), nil
	case errors.Is(err, jwt.ErrTokenExpired), errors.Is(err, jwt.ErrTokenUsedBeforeIssued):
		return "", fault.New(http.StatusUnauthorized, "clock_skew",
			"the clocks of host and relay are more than %.0f minutes apart (the relay's says %s); set the one that is wrong",
			clockLeeway.Minutes(), time.Now().UTC().Format(time.RFC3339))
	default:
		return "", fault.New(http.StatusUnauthorized, "bad_proof",
			"the host did not prove its identity (%v); run the same version of farhand on host and relay", err)
	}
}

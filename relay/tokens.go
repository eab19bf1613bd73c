package relay

import (
	"crypto/sha256"
	"errors"
	"strings"
)

// tokenHash stands for an admission token, so that the time a lookup takes
// reveals nothing of one, not even its length.
type tokenHash [sha256.Size]byte

func hashToken(token string) tokenHash { return sha256.Sum256([]byte(token)) }

// checkToken refuses a token that would not survive in an HTTP header.
func checkToken(token string) error {
	if token == "" {
		return errors.New("the relay's admission token is missing; set FARHAND_RELAY_TOKEN to the one that `farhand relay` printed")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("the relay's admission token may hold only printable ASCII, with no spaces; check FARHAND_RELAY_TOKEN")
	}
	return nil
}

// SetTokens replaces the admission tokens, and at once drops the hosts that
// showed one which is now gone. With none, nobody is admitted.
func (s *Server) SetTokens(tokens []string) error {
	hashes := map[tokenHash]bool{}
	for _, token := range tokens {
		if err := checkToken(token); err != nil {
			return err
		}
		hashes[hashToken(token)] = true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens = hashes
	for h := range s.links {
		if !hashes[h.token] {
			h.sock.fail(errTokenRemoved)
		}
	}
	return nil
}

func (s *Server) admits(token string) bool {
	hash := hashToken(token)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tokens[hash]
}

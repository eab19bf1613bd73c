// Package auth decides who a request comes from. It keeps the host's keys, its
// tokens and its paired browsers, and the one-time secrets that lead to them.
// What a [Caller] may then do is up to packages call and policy.
package auth

import (
	"context"
	"errors"
	"sync"

	"github.com/farhand-dev/farhand/internal/audit"
	"github.com/farhand-dev/farhand/internal/store"
)

// Caller is the author of a request: one token, one chat, or the operator.
type Caller struct {
	audit.Actor
	Operator bool
	// Workspace is the id of the one that the request is about.
	Workspace string
	// Valid ends when the caller's credential is revoked.
	Valid context.Context
}

// Authority issues and checks credentials. It is safe for concurrent use.
type Authority struct {
	Keys
	db        *store.DB
	workspace string

	mu       sync.Mutex
	tokens   map[string]*Token   // by id
	pairings map[string]*Pairing // by id
	secrets  map[secretKey]promise
}

// validity is the part of a credential that lets requests in flight notice its end.
type validity struct {
	valid  context.Context
	revoke context.CancelFunc
}

func newValidity() validity {
	ctx, cancel := context.WithCancel(context.Background())
	return validity{ctx, cancel}
}

// Open loads the credentials in db. Those of the command line and the dashboard
// begin in the given workspace.
func Open(db *store.DB, keys Keys, workspace string) (*Authority, error) {
	a := &Authority{
		Keys: keys, db: db, workspace: workspace,
		tokens: map[string]*Token{}, pairings: map[string]*Pairing{}, secrets: map[secretKey]promise{},
	}
	return a, errors.Join(a.loadTokens(), a.loadPairings())
}

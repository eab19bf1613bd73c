// Package policy decides whether a call runs, asks or is denied. [Decide] is a
// pure function, and package call is its only user, so every door gets the
// same answer.
package policy

import (
	"slices"
	"strings"

	"github.com/farhand-dev/farhand/internal/config"
)

// Effect is the kind of thing that a call does.
type Effect int

// The effects.
const (
	Observe Effect = iota // reads files or output, or stops the caller's own job
	Write                 // changes a file
	Run                   // starts a process
	Input                 // types into a process
)

// Need is something that the sandbox withholds.
type Need string

// The needs.
const (
	Network Need = "network"
	GPU     Need = "gpu"
	Host    Need = "host"
)

// Request is what policy has to know about a call.
type Request struct {
	Effect Effect
	Needs  []Need
	// SparesWorkspace marks a read-only run, or a write to the scratch folder.
	SparesWorkspace bool
}

// Verdict is what becomes of a call.
type Verdict int

// The verdicts.
const (
	Allow Verdict = iota
	Ask
	Deny
)

// Decision is a verdict, and the terms on which the call would run.
type Decision struct {
	Verdict Verdict
	Reason  string // why it asks or is denied
	Needs   []Need // the request's, and Host if there is no sandbox
	Bare    bool   // outside the sandbox
}

// Decide applies the mode to a request; sandboxed says whether a sandbox works.
func Decide(mode config.Mode, sandboxed bool, r Request) Decision {
	d := Decision{Needs: r.Needs}
	reason := "it needs " + join(r.Needs)
	if r.Effect == Run && !sandboxed && !slices.Contains(d.Needs, Host) {
		d.Needs = append(slices.Clone(d.Needs), Host)
		reason = "there is no working sandbox, so it would run on the bare host"
	}
	d.Bare = slices.Contains(d.Needs, Host)

	switch {
	case r.Effect == Observe:
	case mode == config.Trusted && r.Effect == Run && r.SparesWorkspace:
		if d.Bare { // only a sandbox can keep the promise
			d.Verdict, d.Reason = Ask, reason+", where it cannot be kept read-only"
		}
	case mode == config.Trusted:
		d.Bare = r.Effect != Write
	case mode == config.Readonly && len(d.Needs) > 0:
		d.Verdict, d.Reason = Deny, reason+", and the host is in readonly mode"
	case mode == config.Readonly && r.Effect == Write && !r.SparesWorkspace:
		d.Verdict, d.Reason = Deny, "the host is in readonly mode, where only $SCRATCH can be written"
	case len(d.Needs) > 0:
		d.Verdict, d.Reason = Ask, reason
	case mode == config.Ask:
		d.Verdict, d.Reason = Ask, "the host is in ask mode"
	}
	return d
}

func join(needs []Need) string {
	names := map[Need]string{Network: "the network", GPU: "the GPU", Host: "the bare host, outside the sandbox"}
	var parts []string
	for _, n := range needs {
		parts = append(parts, names[n])
	}
	return strings.Join(parts, " and ")
}

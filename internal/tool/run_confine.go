package tool

import (
	"fmt"
	"slices"

	"github.com/farhand-dev/farhand/internal/config"
	"github.com/farhand-dev/farhand/internal/guard"
	"github.com/farhand-dev/farhand/internal/network"
	"github.com/farhand-dev/farhand/internal/output"
	"github.com/farhand-dev/farhand/internal/policy"
	"github.com/farhand-dev/farhand/internal/quota"
	"github.com/farhand-dev/farhand/internal/sandbox"
	"github.com/farhand-dev/farhand/internal/termtext"
	"github.com/farhand-dev/farhand/ptyexec"
)

// wallTail is how much of a failed run's last output is searched for a wall.
const wallTail = 8 << 10

// confinement is all that stands around one sandboxed run. The zero value is a
// run on the bare host.
type confinement struct {
	access sandbox.Access
	watch  *guard.Watch
	lease  *network.Lease
	hold   *quota.Hold
}

// confine puts c in the sandbox. Even on an error, the caller must call release.
func (cf *confinement) confine(env *Env, c *ptyexec.Command) (err error) {
	readonlyMode := env.Config.Mode == config.Readonly
	cf.access.Readonly = cf.access.Readonly || readonlyMode
	cf.access.GPU = slices.Contains(env.Decision.Needs, policy.GPU)
	cf.access.Online = slices.Contains(env.Decision.Needs, policy.Network)
	if !cf.access.Readonly {
		if cf.watch, err = env.Guard.Begin(); err != nil {
			return err
		}
		cf.access.Pins = cf.watch.Pins
	}
	cf.lease, err = env.Network.Join(network.Grant{
		Anywhere: cf.access.Online, AllowListed: !readonlyMode,
		Record: func(host string, refusal error) error {
			if refusal != nil {
				return env.Record("network.refuse", fmt.Sprintf("%s: %v", host, refusal))
			}
			return env.Record("network.reach", host)
		},
	})
	if err != nil {
		return err
	}
	cf.access.Net = cf.lease.Net
	if err := env.Sandbox.Confine(c, cf.access); err != nil {
		return err
	}
	cf.hold, err = env.Quota.Apply(c, env.Config.Limits)
	return err
}

// check returns the limit that a run has passed, if any.
func (cf *confinement) check(u ptyexec.Usage) error {
	if cf.hold == nil {
		return nil
	}
	return cf.hold.Check(u)
}

// release ends the confinement, and tells the model what it could not see.
func (cf *confinement) release(env *Env, result *Result) {
	var limit, refused string
	if cf.hold != nil {
		limit = cf.hold.End()
		result.note(limit)
	}
	if cf.lease != nil {
		refused = cf.lease.Note()
		result.note(refused)
		cf.lease.Close()
	}
	if failed := result.ExitCode != nil && *result.ExitCode != 0; failed && cf.hold != nil && limit+refused == "" {
		result.note(env.Sandbox.Wall(tail(env.Stdout)+tail(env.Stderr), cf.access))
	}
	if cf.watch != nil {
		result.note(cf.watch.End())
	}
}

func tail(log *output.Log) string {
	text, _ := termtext.Summary(log, max(0, log.Size()-wallTail), termtext.Options{Limit: 2 * wallTail}) // without it, there is just no hint
	return text
}

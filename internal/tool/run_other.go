//go:build !windows

package tool

import (
	"cmp"
	"path/filepath"

	"github.com/farhand-dev/farhand/ptyexec"
)

const (
	onWindows  = false
	usualShell = "bash"
	// Bash is the interpreter to name for a script of farhand's own: none, where it is the default.
	Bash = ""
)

// programName returns the name by which an interpreter is known.
func programName(path string) string { return filepath.Base(path) }

// bare prepares a run on the bare host, and its script if it has one.
func (*confinement) bare(env *Env, _ *ptyexec.Command, s *script, _ string) error {
	if s.implied { // an approval names no interpreter then, so it must be the real one
		s.interpreter[0] = cmp.Or(env.Workspace.Program(s.interpreter[0]), "/bin/bash")
	}
	return nil
}

//go:build !linux

package hosttest

import "os/exec"

// Tether does nothing: only Linux signals a child when its parent ends.
func Tether(*exec.Cmd) {}

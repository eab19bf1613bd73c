package hosttest

import (
	"os/exec"
	"syscall"
)

// Tether has cmd get SIGTERM if the tests end without their clean-up, as they
// do on a timeout or a signal.
func Tether(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGTERM
}

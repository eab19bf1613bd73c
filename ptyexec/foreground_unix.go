//go:build unix

package ptyexec

import (
	"os"
	"os/signal"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const foregroundInterval = 200 * time.Millisecond

// lendTerminal does, for as long as the init lives, the one piece of job
// control that scripts need. A wrapper such as timeout(1) moves its command to
// a process group of its own, where the kernel stops it for good as soon as it
// touches the terminal. So that group is lent the terminal while it lasts.
//
// A job that a shell has stopped is left alone: its leader is stopped too.
func lendTerminal(terminal *os.File, command int) {
	signal.Ignore(unix.SIGTTOU) // the init is in the background itself
	give := func(group int) {
		if unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCSPGRP, group) == nil {
			_ = unix.Kill(-group, unix.SIGCONT)
		}
	}
	var lenders []int // the groups that have lent it, innermost last
	for range time.Tick(foregroundInterval) {
		tree := descendants(os.Getpid())
		if len(lenders) > 0 && !slices.ContainsFunc(tree, func(p process) bool { return p.foreground }) {
			give(lenders[len(lenders)-1])
			lenders = lenders[:len(lenders)-1]
		}
		for _, p := range tree {
			if p.state != 'T' || p.foreground || p.group == command {
				continue
			}
			if leader, ok := readProcess(p.group); ok && leader.state != 'T' {
				if lender, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP); err == nil {
					lenders = append(lenders, lender)
					give(p.group)
				}
				break
			}
		}
	}
}

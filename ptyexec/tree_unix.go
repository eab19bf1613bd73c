//go:build unix

package ptyexec

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// process is one reading of the kernel's table.
type process struct {
	pid, parent int
	group       int
	name        string
	state       byte // as ps shows it
	foreground  bool // in its terminal's foreground process group
	threads     int
	cpu         time.Duration // its own, and that of children it has collected
}

func (p process) working() bool { return p.state == 'R' || p.state == 'D' }

func signalDescendants(root int, sig unix.Signal) {
	for _, p := range descendants(root) {
		_ = unix.Kill(p.pid, sig) // it may have ended, or be setuid
	}
}

func numberedEntries(dir string) []int {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0)
	return numbers(names)
}

func numbers(words []string) []int {
	var ns []int
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			ns = append(ns, n)
		}
	}
	return ns
}

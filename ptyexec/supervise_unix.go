//go:build unix

package ptyexec

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Children that outlive the command get a step of time to finish by themselves.
// It is renewed while any is at work, and for longer while a filter, as in
// `exec > >(tee log)`, still has the command's last output to pass on.
const (
	lingerStep     = 200 * time.Millisecond
	lingerWorking  = time.Second
	lingerDraining = 10 * time.Second
)

// supervisor is the init's view of the tree. Each channel closes once.
type supervisor struct {
	code     int           // valid once exited is closed
	signal   int           // likewise
	exited   chan struct{} // the command has ended
	empty    chan struct{} // every descendant has ended
	stopped  chan struct{} // the caller asked for a stop
	orphaned chan struct{} // the caller is gone
}

// supervise waits for the command, and returns once its whole tree is gone.
// Its goroutines end with the init's process.
func supervise(pid int, grace time.Duration, orders *json.Decoder) Exit {
	s := &supervisor{
		exited: make(chan struct{}), empty: make(chan struct{}),
		stopped: make(chan struct{}), orphaned: make(chan struct{}),
	}
	go s.reap(pid)
	go s.obey(orders)

	var exit Exit
	select {
	case <-s.exited:
		exit.Leftovers = s.linger()
	case <-s.stopped:
	case <-s.orphaned:
	}
	s.endTree(grace)

	var used unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &used) // cannot fail with these arguments
	exit.Code, exit.Signal = s.code, s.signal
	exit.CPU = time.Duration(used.Utime.Nano() + used.Stime.Nano())
	exit.PeakMemory = int64(used.Maxrss) * maxrssUnit //nolint:unconvert // 32 bits on some systems
	return exit
}

// reap collects children, until the init has no descendants.
func (s *supervisor) reap(command int) {
	defer close(s.empty)
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED|waitAll, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			awaitOrphans()
			return
		case pid != command:
		case !status.Exited() && !status.Signaled(): // on macOS, Stopped misses SIGSTOP
			if status.StopSignal() == unix.SIGTSTP { // Ctrl-Z, with no shell to resume it
				_ = unix.Kill(-pid, unix.SIGCONT)
			}
		default:
			s.code = status.ExitStatus()
			if status.Signaled() {
				s.code, s.signal = 128+int(status.Signal()), int(status.Signal())
			}
			command = 0 // its number may be used again
			close(s.exited)
		}
	}
}

func (s *supervisor) obey(orders *json.Decoder) {
	defer close(s.orphaned)
	if orders.Decode(new(stopOrder)) == nil {
		close(s.stopped)
		_ = orders.Decode(new(stopOrder)) // only end of file can follow
	}
}

// linger returns the names of the processes that did not end with the command.
func (s *supervisor) linger() []string {
	var left []process
	var lastDraining time.Time // a filter that has read its last line has yet to pass it on
	for began, again := time.Now(), true; again; {
		select {
		case <-s.empty:
			return nil
		case <-s.stopped:
			return nil
		case <-s.orphaned:
			return nil
		case <-time.After(lingerStep):
		}
		left = descendants(os.Getpid())
		if slices.ContainsFunc(left, process.draining) {
			lastDraining = time.Now()
		}
		again = time.Since(lastDraining) < lingerWorking && time.Since(began) < lingerDraining ||
			slices.ContainsFunc(left, process.working) && time.Since(began) < lingerWorking
	}
	var names []string
	for _, p := range left {
		names = append(names, p.name)
	}
	return names
}

func (s *supervisor) endTree(grace time.Duration) {
	select {
	case <-s.empty:
		return
	default:
	}
	signalTree(unix.SIGTERM)
	signalTree(unix.SIGCONT) // a stopped process must run to handle it
	if s.emptyWithin(grace) {
		return
	}
	for {
		signalTree(unix.SIGKILL) // again and again: the tree may be forking
		select {
		case <-s.empty:
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// emptyWithin waits for the tree to end, but not once the caller is gone.
func (s *supervisor) emptyWithin(d time.Duration) bool {
	select {
	case <-s.empty:
		return true
	case <-s.orphaned:
	case <-time.After(d):
	}
	return false
}

func signalTree(sig unix.Signal) {
	if os.Getpid() == 1 {
		// Our own PID namespace is the tree, and this way no fork can slip past.
		_ = unix.Kill(-1, sig)
		return
	}
	signalDescendants(os.Getpid(), sig)
}

package ptyexec

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Programs that ask questions are small. These bound the cost of looking at
// servers, which are not.
const (
	maxThreads = 32
	maxPolled  = 256
)

// pollCall says how to read the arguments of a system call that waits on descriptors.
type pollCall struct {
	readers func(pid int, args []uint64) []int
	timeout int  // which argument is the timeout
	millis  bool // it is a count, negative for none; else a pointer, nil for none
}

func pollCallNumbered(number uint64) (pollCall, bool) {
	amd64 := runtime.GOARCH == "amd64" // newer architectures lack the older calls
	switch {
	case number == unix.SYS_PSELECT6, amd64 && number == 23:
		return pollCall{selectReaders, 4, false}, true
	case number == unix.SYS_PPOLL:
		return pollCall{pollReaders, 2, false}, true
	case amd64 && number == 7:
		return pollCall{pollReaders, 2, true}, true
	case number == unix.SYS_EPOLL_PWAIT, amd64 && number == 232:
		return pollCall{epollReaders, 3, true}, true
	case number == unix.SYS_EPOLL_PWAIT2:
		return pollCall{epollReaders, 3, false}, true
	}
	return pollCall{}, false
}

// poll is how a thread waits for the terminal to become readable.
type poll struct {
	alone bool // it waits for no other descriptor
	timed bool
}

// pollsTerminal reports whether a thread of pid is blocked in such a wait.
func pollsTerminal(pid int, terminal *unix.Stat_t) (_ poll, polls bool) {
	isTerminal := func(fd int) bool {
		var st unix.Stat_t
		if unix.Stat(fmt.Sprintf("/proc/%d/fd/%d", pid, fd), &st) != nil {
			return false
		}
		devTTY := st.Mode&unix.S_IFMT == unix.S_IFCHR && uint64(st.Rdev) == unix.Mkdev(5, 0) //nolint:unconvert // 32 bits on some systems
		return devTTY || st.Dev == terminal.Dev && st.Ino == terminal.Ino
	}
	threads := threadsOf(pid)
	for _, tid := range threads[:min(len(threads), maxThreads)] {
		number, args, ok := blockedIn(pid, tid)
		call, isPoll := pollCallNumbered(number)
		if !ok || !isPoll {
			continue
		}
		if readers := call.readers(pid, args); slices.ContainsFunc(readers, isTerminal) {
			timeout := args[call.timeout]
			return poll{alone: len(readers) == 1, timed: call.millis && int32(timeout) >= 0 || !call.millis && timeout != 0}, true
		}
	}
	return poll{}, false
}

// blockedIn returns the system call that a thread sleeps in.
func blockedIn(pid, tid int) (number uint64, args []uint64, ok bool) {
	line := readProc("/proc/%d/task/%d/syscall", pid, tid)
	var values []uint64
	for field := range strings.FieldsSeq(string(line)) {
		v, err := strconv.ParseUint(field, 0, 64)
		if err != nil { // "running", or -1 outside any call
			break
		}
		values = append(values, v)
	}
	if len(values) < 7 {
		return 0, nil, false
	}
	return values[0], values[1:], true
}

func selectReaders(pid int, args []uint64) (fds []int) {
	count := int(min(args[0], maxPolled))
	set := peek(pid, args[1], (count+7)/8)
	for fd := range min(count, 8*len(set)) {
		if set[fd/8]&(1<<(fd%8)) != 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}

func pollReaders(pid int, args []uint64) (fds []int) {
	const size = 8 // struct pollfd: int fd; short events, revents
	for entry := range slices.Chunk(peek(pid, args[0], size*int(min(args[1], maxPolled))), size) {
		if binary.NativeEndian.Uint16(entry[4:])&unix.POLLIN != 0 {
			fds = append(fds, int(int32(binary.NativeEndian.Uint32(entry))))
		}
	}
	return fds
}

func epollReaders(pid int, args []uint64) (fds []int) {
	info := readProc("/proc/%d/fdinfo/%d", pid, args[0])
	for line := range strings.Lines(string(info)) {
		var fd, events int
		_, err := fmt.Sscanf(line, "tfd: %d events: %x", &fd, &events)
		if err == nil && events&unix.EPOLLIN != 0 && len(fds) < maxPolled {
			fds = append(fds, fd)
		}
	}
	return fds
}

// peek returns n bytes of a process's memory, or nil.
func peek(pid int, address uint64, n int) []byte {
	mem, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	if err != nil {
		return nil
	}
	defer mem.Close()
	buf := make([]byte, n)
	if _, err := mem.ReadAt(buf, int64(address)); err != nil {
		return nil
	}
	return buf
}

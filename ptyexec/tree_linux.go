package ptyexec

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// tick is the unit of processor time in /proc, fixed by Linux's ABI.
const tick = 10 * time.Millisecond

// readProc returns a file of /proc, or nothing if its process has ended. Each
// running call has dozens read a second, and os.ReadFile takes twice the system calls.
func readProc(format string, ids ...any) (data []byte) {
	fd, err := unix.Open(fmt.Sprintf(format, ids...), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var piece [1024]byte
	for {
		n, _ := unix.Read(fd, piece[:])
		if n <= 0 {
			return data
		}
		data = append(data, piece[:n]...)
	}
}

func readProcess(pid int) (process, bool) {
	stat := readProc("/proc/%d/stat", pid)
	open, shut := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if open < 0 || shut < open {
		return process{}, false
	}
	fields := strings.Fields(string(stat[shut+1:]))
	if len(fields) < 18 {
		return process{}, false
	}
	field := func(n int) int { // numbered as in proc_pid_stat(5)
		v, _ := strconv.Atoi(fields[n-3])
		return v
	}
	return process{
		pid: pid, parent: field(4), group: field(5), name: string(stat[open+1 : shut]), state: fields[0][0],
		foreground: field(5) == field(8), threads: field(20),
		cpu: time.Duration(field(14)+field(15)+field(16)+field(17)) * tick,
	}, true
}

// draining reports whether the process is working through a pipe whose writers
// have all gone, and so is about to finish.
func (p process) draining() bool {
	stdin := fmt.Sprintf("/proc/%d/fd/0", p.pid)
	if info, err := os.Stat(stdin); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	fd, err := unix.Open(stdin, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	_, _ = unix.Poll(fds, 0) // on failure no event is set
	return fds[0].Revents&unix.POLLHUP != 0 && (fds[0].Revents&unix.POLLIN != 0 || p.working())
}

// memory returns the resident bytes that are not mapped files.
func (p process) memory() int64 {
	statm := readProc("/proc/%d/statm", p.pid)
	var size, resident, shared int64
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared) // all zero if it has just ended
	return (resident - shared) * int64(os.Getpagesize())
}

// descendants lists the processes below root, parents first.
func descendants(root int) []process {
	children := listedChildren
	if !kernelListsChildren() {
		children = scannedChildren()
	}
	var tree []process
	for queue := children(root); len(queue) > 0; queue = queue[1:] {
		if p, ok := readProcess(queue[0]); ok {
			tree = append(tree, p)
			queue = append(queue, children(p.pid)...)
		}
	}
	return tree
}

var kernelListsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

func listedChildren(pid int) []int {
	var pids []int
	for _, tid := range threadsOf(pid) {
		list := readProc("/proc/%d/task/%d/children", pid, tid)
		pids = append(pids, numbers(strings.Fields(string(list)))...)
	}
	return pids
}

// scannedChildren reads every process on the machine, for kernels built
// without CONFIG_PROC_CHILDREN.
func scannedChildren() func(pid int) []int {
	children := map[int][]int{}
	for _, pid := range numberedEntries("/proc") {
		if p, ok := readProcess(pid); ok {
			children[p.parent] = append(children[p.parent], pid)
		}
	}
	return func(pid int) []int { return children[pid] }
}

func threadsOf(pid int) []int { return numberedEntries(fmt.Sprintf("/proc/%d/task", pid)) }

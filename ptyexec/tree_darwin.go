package ptyexec

import (
	"os"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From XNU's sys/proc.h, sys/proc_info.h and sys/resource.h.
const (
	statStopped, statZombie = 4, 5

	callPIDInfo, flavorTaskInfo = 2, 4
	callRusage, flavorRusageV1  = 9, 1
)

// taskInfo is struct proc_taskinfo.
type taskInfo struct {
	_                [6]uint64
	_                [9]int32
	threads, running int32
	_                int32
}

// rusageInfo is struct rusage_info_v1. Its times are in ticks of the time base.
type rusageInfo struct {
	_                      [16]byte
	user, system           uint64
	_                      [5]uint64
	footprint              uint64
	_                      [2]uint64
	childUser, childSystem uint64
	_                      [4]uint64
}

// procInfo is the call behind libproc, which only cgo could link. It gives zeros
// for a process that has ended, or is another user's.
func procInfo[T any](call, pid, flavor int) (info T) {
	//nolint:staticcheck // x/sys has no wrapper for it
	_, _, _ = unix.Syscall6(unix.SYS_PROC_INFO, uintptr(call), uintptr(pid), uintptr(flavor), 0, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	return info
}

// tickLength is in nanoseconds: 1 on Intel, and about 42 on Apple silicon.
var tickLength = sync.OnceValue(func() float64 {
	if hertz, err := unix.SysctlUint64("hw.tbfrequency"); err == nil && hertz > 0 {
		return float64(time.Second) / float64(hertz)
	}
	return 1
})

func entryOf(k *unix.KinfoProc) entry {
	e := entry{born: k.Proc.P_starttime.Nano(), process: process{
		pid: int(k.Proc.P_pid), parent: int(k.Eproc.Ppid), group: int(k.Eproc.Pgid),
		name: unix.ByteSliceToString(k.Proc.P_comm[:]), state: 'S', foreground: k.Eproc.Pgid == k.Eproc.Tpgid,
	}}
	if k.Proc.P_stat == statStopped {
		e.state = 'T'
	}
	return e
}

func processTable() ([]entry, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]entry, 0, len(all))
	for i := range all {
		if all[i].Proc.P_stat != statZombie {
			table = append(table, entryOf(&all[i]))
		}
	}
	return table, os.NewSyscallError("sysctl", err)
}

func readProcess(pid int) (process, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return entryOf(k).process, true
}

func newLineage(root int) *lineage {
	return &lineage{
		root: root,
		session: func(pid int) int {
			session, _ := unix.Getsid(pid) // -1 if it has ended
			return session
		},
		environ: func(pid int) []byte {
			// The arguments come first. Another user's are refused.
			text, _ := unix.SysctlRaw("kern.procargs2", pid)
			return text
		},
	}
}

// ownLineage is the init's. It alone remembers, since it alone has to end the tree.
var ownLineage = newLineage(os.Getpid())

// descendants lists the processes below root, parents first.
func descendants(root int) []process {
	table, err := processTable()
	if err != nil {
		return nil
	}
	l := ownLineage
	if root != l.root {
		l = newLineage(root)
	}
	tree := l.find(table)
	for i := range tree {
		p := &tree[i]
		task, used := procInfo[taskInfo](callPIDInfo, p.pid, flavorTaskInfo), procInfo[rusageInfo](callRusage, p.pid, flavorRusageV1)
		p.threads = int(task.threads)
		p.cpu = time.Duration(float64(used.user+used.system+used.childUser+used.childSystem) * tickLength())
		if p.state == 'S' && task.running > 0 {
			p.state = 'R'
		}
	}
	return tree
}

// draining cannot be told here, so a filter has only the time that any child has.
func (process) draining() bool { return false }

// memory returns what Activity Monitor shows, which leaves out mapped files.
func (p process) memory() int64 {
	return int64(procInfo[rusageInfo](callRusage, p.pid, flavorRusageV1).footprint)
}

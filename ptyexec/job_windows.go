package ptyexec

import (
	"fmt"
	"path/filepath"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killedCode is the exit code of what the job's end cuts short. Windows has no
// custom, so it is what shells report after SIGKILL.
const killedCode = 137

// job is the Job Object that holds a tree. None of its processes can leave it,
// and closing it ends them. Once closed, it reads as empty.
type job struct {
	mu     sync.Mutex
	handle windows.Handle
}

func newJob(c Command) (*job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("creating a job: %w", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	basic := &limits.BasicLimitInformation
	// A crash must not leave a dialog waiting on a desktop that nobody watches.
	basic.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	if c.MaxTasks > 0 {
		basic.LimitFlags |= windows.JOB_OBJECT_LIMIT_ACTIVE_PROCESS
		basic.ActiveProcessLimit = uint32(c.MaxTasks) + 1 // the init
	}
	if c.MaxMemory > 0 {
		basic.LimitFlags |= windows.JOB_OBJECT_LIMIT_JOB_MEMORY
		limits.JobMemoryLimit = uintptr(c.MaxMemory)
	}
	for _, cpu := range c.CPUs {
		basic.LimitFlags |= windows.JOB_OBJECT_LIMIT_AFFINITY
		basic.Affinity |= 1 << cpu
	}
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(handle)
		return nil, fmt.Errorf("setting the command's limits: %w", err)
	}
	return &job{handle: handle}, nil
}

// query returns one class of information, or zero if there is none to be had.
func query[T any](j *job, class int32) *T {
	j.mu.Lock()
	defer j.mu.Unlock()
	info := new(T)
	if j.handle != 0 { // which would mean the job that we are in ourselves
		_, _, _ = queryInformationJobObject.Call(uintptr(j.handle), uintptr(class), uintptr(unsafe.Pointer(info)), unsafe.Sizeof(*info), 0)
	}
	return info
}

var (
	queryInformationJobObject = kernel32.NewProc("QueryInformationJobObject")
	getProcessMemoryInfo      = kernel32.NewProc("K32GetProcessMemoryInfo")
)

// pids lists the job's processes, or the first several thousand.
func (j *job) pids() (pids []int) {
	list := query[struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		_, listed uint32
		ids       [8 << 10]uintptr
	}](j, windows.JobObjectBasicProcessIdList)
	for _, id := range list.ids[:list.listed] {
		pids = append(pids, int(id))
	}
	return pids
}

// cpu counts the processes that have ended too.
func (j *job) cpu() time.Duration {
	used := query[struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		user, kernel time.Duration // in units of 100 ns
		_            [4]int64
	}](j, windows.JobObjectBasicAccountingInformation)
	return (used.user + used.kernel) * 100
}

// peakMemory is the most that any one process has committed.
func (j *job) peakMemory() int64 {
	return int64(query[windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION](j, windows.JobObjectExtendedLimitInformation).PeakProcessMemoryUsed)
}

func (j *job) kill() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.handle != 0 {
		_ = windows.TerminateJobObject(j.handle, killedCode) // closing it does the same
	}
}

func (j *job) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = windows.CloseHandle(j.handle)
	j.handle = 0
}

// inspect returns a process's name, and about how many resident bytes are its own.
func inspect(pid int) (name string, memory int64) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return "", 0 // it has just ended
	}
	defer windows.CloseHandle(process) //nolint:errcheck // it is open
	var counters struct {              // PROCESS_MEMORY_COUNTERS
		_, _         uint32
		_, resident  uintptr
		_            [4]uintptr
		committed, _ uintptr
	}
	_, _, _ = getProcessMemoryInfo.Call(uintptr(process), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	path := make([]uint16, 1024)
	_ = windows.QueryFullProcessImageName(process, 0, &path[0], new(uint32(len(path)))) // or it has no name
	return filepath.Base(windows.UTF16ToString(path)), int64(min(counters.resident, counters.committed))
}

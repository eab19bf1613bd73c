package quota

import (
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/farhand-dev/farhand/internal/config"
	"github.com/farhand-dev/farhand/ptyexec"
)

const means = "a Job Object and a watcher"

var globalMemoryStatusEx = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

func totalMemory() config.Size {
	var status struct { // MEMORYSTATUSEX
		size, _  uint32
		physical uint64
		_        [6]uint64
	}
	status.size = uint32(unsafe.Sizeof(status))
	_, _, _ = globalMemoryStatusEx.Call(uintptr(unsafe.Pointer(&status))) // on failure, only a stated limit holds
	return config.Size(status.physical)
}

// bind has the kernel hold c to the limits.
func (l limits) bind(c *ptyexec.Command) { c.MaxTasks = l.processes }

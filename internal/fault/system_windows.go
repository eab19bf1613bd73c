package fault

import (
	"errors"
	"syscall"

	"golang.org/x/sys/windows"
)

// DiskFull reports whether err is a full disk, or a quota used up.
func DiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) ||
		errors.Is(err, windows.ERROR_DISK_QUOTA_EXCEEDED) || errors.Is(err, syscall.ENOSPC) // which only farhand itself reports here
}

// AddressInUse reports whether err is another listener's having the port.
func AddressInUse(err error) bool { return errors.Is(err, windows.WSAEADDRINUSE) }

// BrokenPipe reports whether err is a write to a pipe that nothing reads.
func BrokenPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

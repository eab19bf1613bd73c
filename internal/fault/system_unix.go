//go:build unix

package fault

import (
	"errors"
	"syscall"
)

// DiskFull reports whether err is a full disk, or a quota used up.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// AddressInUse reports whether err is another listener's having the port.
func AddressInUse(err error) bool { return errors.Is(err, syscall.EADDRINUSE) }

// BrokenPipe reports whether err is a write to a pipe that nothing reads.
func BrokenPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }
